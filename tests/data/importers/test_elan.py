from pathlib import Path

import pytest

from tests.data.importers.samples import COLUMNS, NIGHT, sample

pytestmark = pytest.mark.slow

AUDIO = 'MEDIA_URL="file:///D:/ward/night%201.wav" MIME_TYPE="audio/x-wav"'


def test_a_slot_without_a_time_lies_evenly_between_its_neighbours(imported):
    assert imported("elan", "a.eaf", sample("elan.eaf", (' TIME_VALUE="2000"', ""))).segments(*COLUMNS) == NIGHT
    Path("m.csv").unlink()
    complaint = imported("elan", "a.eaf", sample("elan.eaf", (' TIME_VALUE="3000"', ""))).complaint
    assert "a.eaf, line 21: nothing gives this annotation a time" in complaint


def test_annotations_that_refer_to_another_share_its_time_in_their_order(imported):
    def referring(name, label, more=""):
        value = f"<ANNOTATION_VALUE>{label}</ANNOTATION_VALUE>"
        return f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{name}" ANNOTATION_REF="a2" {more}>{value}</REF_ANNOTATION>'

    annotations = [referring("a5", "no", 'PREVIOUS_ANNOTATION="a4"'), referring("a4", "yes"), ""]
    tier = f'<TIER TIER_ID="moving" PARENT_REF="patient">{"</ANNOTATION>".join(annotations)}</TIER>'
    imported("elan", "a.eaf", sample("elan.eaf", ("</TIME_ORDER>", f"</TIME_ORDER>{tier}")))
    assert imported.rows("fact:moving") == [("",), ("",), (1,), (0,)]


def test_a_second_video_is_a_view_from_its_time_origin_until_it_ends(run, imported, film):
    film("door.mp4")
    medium = 'MEDIA_URL="file:///door.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="1500"'
    imported("elan", "a.eaf", sample("elan.eaf", (AUDIO, medium)))
    assert imported.segments("view:cam2")[2:4] == [(2, 2.5, "door.mp4#t=1.500"), (2.5, 3, "")]
    assert run("check", "m.csv").status == 0


def test_a_folder_is_read_whole_and_a_tier_that_a_file_lacks_is_unknown(imported, film):
    film("all/b.mp4", "all/night 1.mp4")
    for name, changes in {"a": [], "b": [("night 1.mp4", "b.mp4"), ('TIER_ID="rail"', 'TIER_ID="lamp"')]}.items():
        participant = ('TIER_ID="patient"', f'TIER_ID="patient" PARTICIPANT="p_{name}"')
        Path(f"all/{name}.eaf").write_text(sample("elan.eaf", participant, *changes))
    assert imported("elan", "all", None).rows("subject", "fact:rail down")[3:5] == [("p_a", 0), ("p_b", "")]


@pytest.mark.parametrize(
    "text",
    [
        "s\t7\t0\t2000\t2000\tin bed\ns\t7\t2000\t4000\t2000\ton floor\nrail down\t7\t1000\t3000\t2000\t1\n",
        "s;0,0;2,0;in bed;night 1.eaf\ns;2,0;4,0;on floor;night 1.eaf\nrail down;1,0;3,0;;night 1.eaf\n",
        "Début - ss.msec,Fin - ss.msec,Durée - ss.msec,s,rail\n0,2,2,in bed [a1],\n1,3,2,,down\n2,4,2,on floor,\n",
    ],
    ids=["milliseconds and a numbered participant", "several files, from a spreadsheet", "a column for each tier"],
)
def test_every_layout_of_the_text_export(imported, text):
    assert imported("elan", "a.csv", text).segments(*COLUMNS) == NIGHT


def test_a_bad_time_in_the_text_export_is_named(imported):
    text = sample("elan.txt", ("\t00:00:03.000", "\tsoon"))
    assert "a.txt, line 5: 'soon' is no time" in imported("elan", "a.txt", text).complaint


@pytest.mark.parametrize("header", ["", "Begin Time - PAL\tEnd Time - PAL\tstate\n"])
def test_timecodes_in_frames_are_refused(imported, header):
    tier = "" if header else "state\t"
    text = f"{header}{tier}00:00:01:12\t00:00:02:00\tbed\n"
    assert "as hh:mm:ss.ms, ss.msec or msec" in imported("elan", "a.txt", text).complaint
