import zipfile
from pathlib import Path

import pytest
from PIL import Image

from tests.data.importers.samples import COLUMNS, NIGHT, sample
from tests.data.video.test_frames import write_video

pytestmark = pytest.mark.slow


def document(meta, *elements):
    return f"<annotations><meta>{meta}</meta>\n" + "\n".join(elements) + "</annotations>"


def track(label, *frames, task=""):
    """A negative frame is outside."""
    boxes = "".join(f'<box frame="{abs(frame)}" outside="{int(frame < 0)}"/>' for frame in frames)
    return f'<track label="{label}" task_id="{task}">{boxes}</track>'


def task(number, source, *, subset="", start=0, step=1, size=40):
    return (
        f"<task><id>{number}</id><name>t</name><size>{size}</size><subset>{subset}</subset><source>{source}</source>"
        f"<start_frame>{start}</start_frame><stop_frame>{start + step * size - 1}</stop_frame>"
        f"<frame_filter>step={step}</frame_filter></task>"
    )


def test_a_zip_is_read_as_its_xml(imported):
    with zipfile.ZipFile("job.zip", "w") as archive:
        archive.writestr("annotations.xml", sample("cvat.xml"))
        archive.writestr("__MACOSX/._annotations.xml", "")
    assert imported("cvat", "job.zip", None).segments(*COLUMNS) == NIGHT


def test_a_project_counts_frames_on_through_the_tasks_of_each_subset(imported, film):
    film("a.mp4", "b.mp4", "c.mp4")
    tasks = [
        task(1, "a.mp4", subset="Test"),
        task(2, "b.mp4", subset="Train", start=10, step=5, size=4),
        task(3, "c.mp4", subset="Train"),
    ]
    tracks = [track("bed", 0, -10, task=1), track("up", 15, task=2), track("bed", 35, -40, 60, task=3)]
    imported("cvat", "p.xml", document(f"<project><tasks>{''.join(tasks)}</tasks></project>", *tracks))
    assert imported.segments("sequence", "split", "label") == [
        (0, 1, "a", "test", "bed"),
        (1.5, 3, "b", "train", "up"),
        (0.5, 1, "c", "train", "bed"),
        (3, 4, "c", "train", "bed"),
    ]


def test_a_job_names_no_video_and_is_false_only_within_its_frames(imported, film):
    text = document("<job><start_frame>10</start_frame><stop_frame>29</stop_frame></job>", track("nurse", 15, -20))
    film("other.mp4")
    assert "Pass the video itself as --videos" in imported("cvat", "j.xml", text).complaint
    imported("cvat", "j.xml", text, "--videos", "other.mp4")
    assert imported.segments("fact:nurse") == [(1, 1.5, 0), (1.5, 2, 1), (2, 3, 0)]


def test_frames_go_by_their_own_timestamps(imported):
    write_video("uneven.mp4", [0, 0.1, 0.2, 1.2, 1.3, 1.4])
    text = document(task(1, "uneven.mp4", size=6), track("bed", 0, -3), track("up", 3, -5))
    assert imported("cvat", "a.xml", text).segments("label") == [(0, 1.2, "bed"), (1.2, 1.4, "up")]


def test_tags_on_the_frames_of_a_video_are_joined(imported):
    labels = {10: "bed", 15: "bed", 20: "up"}
    images = [f'<image id="{n}" name="frame_{n:06}"><tag label="{label}"/></image>' for n, label in labels.items()]
    imported("cvat", "a.xml", document(task(1, "night 1.mp4", start=10, step=5, size=3), *images))
    assert imported.segments("label") == [(1, 2, "bed"), (2, 2.5, "up")]


def test_pictures_have_tags_for_states_and_shapes_and_attributes_for_facts(imported):
    for name in "ab":
        Image.new("RGB", (8, 8)).save(f"videos/{name}.jpg")
    first = (
        '<image id="0" name="a.jpg"><tag label="bed"/><box label="rail"><attribute name="low">true</attribute></box>'
    )
    second = '</image><image id="1" name="b.jpg"><tag label="up"/></image>'
    meta = "<task><mode>annotation</mode></task>"
    complaint = imported("cvat", "a.xml", document(meta, first, '<tag label="up"/>', second)).complaint
    assert "a.xml, line 2: the state is 'bed' here and 'up' in a.xml, line 3" in complaint
    assert 'Export "CVAT for images"' in imported("cvat", "a.xml", document(meta, track("bed", 0))).complaint
    imported("cvat", "a.xml", document(meta, first, second))
    assert imported.rows("label", "fact:rail", "fact:low") == [("bed", 1, 1), ("up", 0, 0)]


def test_an_attribute_of_two_labels_is_two_tiers_and_a_number_is_left_out(imported):
    inputs = {"posture": "select", "height": "number"}
    declared = "".join(
        f"<attribute><name>{n}</name><input_type>{t}</input_type></attribute>" for n, t in inputs.items()
    )
    labels = ""
    tracks = []
    for label, posture in {"patient": "lying", "nurse": "standing"}.items():
        labels += f"<label><name>{label}</name><attributes>{declared}</attributes></label>"
        values = f'<attribute name="posture">{posture}</attribute><attribute name="height">1.7</attribute>'
        tracks.append(f'<track label="{label}"><box frame="0">{values}</box></track>')
    imported("cvat", "a.xml", document(f"<task><labels>{labels}</labels></task>", *tracks))
    assert imported.segments("label", "fact:nurse posture standing") == [(0, 4, "lying", 1)]
    assert "height" not in Path("m.csv").read_text()


def test_a_video_with_fewer_frames_than_the_task_needs_the_rate(imported):
    text = sample("cvat.xml", ("<stop_frame>39<", "<stop_frame>79<"))
    complaint = imported("cvat", "a.xml", text).complaint
    assert "goes on to frame 79" in complaint and "has 40 frames" in complaint and "--fps" in complaint
    assert imported("cvat", "a.xml", text, "--fps", "20").segments("label")[0] == (0, 0.5, "in bed")
