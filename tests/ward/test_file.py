import pytest

from logipar import RuleSet
from logipar.errors import InputError
from logipar.files import STARTER_FOLDER
from logipar.ruleset.policy import with_policy
from logipar.ward.file import load_ward
from tests.conftest import ROOT
from tests.test_docs import blocks

FOLDER = ROOT / "tests/fixtures/ward-1"
ROOM = '[rooms.bed7]\ncameras = { door = "door.mp4" }\n'


def loaded(tmp_path, text):
    (tmp_path / "ward.toml").write_bytes(text.encode())
    return load_ward(tmp_path / "ward.toml")


def test_a_file_of_format_1_keeps_its_meaning():
    ward = load_ward(FOLDER / "ward.toml")
    assert (ward.logs, ward.keep_days, ward.mqtt) == (FOLDER / "logs", 30, "mqtt://broker/ward3")
    assert (ward.board.users, ward.board.pictures, ward.board.session_hours) == (FOLDER / "users.toml", False, 8)
    bed7, bed8, lounge = map(ward.room, ward.rooms)
    assert (bed7.model, bed7.escalate_after, bed7.frozen_after, bed7.fps) == (STARTER_FOLDER, 120, 20, None)
    assert bed7.cameras == {"door": "env:BED7_CAMERA", "window": "rtsps://camera.invalid/1"}
    assert bed7.certificates == {"window": FOLDER / "window.pem"}
    assert (bed8.model, bed8.escalate_after, bed8.fps, bed8.columns) == (FOLDER / "bed_exit.toml", 60, 2, {"Age": 83})
    assert (bed8.sensors["rail_down"].topic, bed8.sensors["rail_down"].stale_after) == ("ward3/bed8/rail", 30)
    assert lounge.cameras == {"corner": str(FOLDER / "lounge.mp4")} and lounge.loop and not bed7.loop
    assert [ward.zones_file("bed7"), ward.zones_file("lounge")] == [FOLDER / "bed7.toml", FOLDER / "lounge.zones.toml"]


def test_a_file_of_format_2_keeps_its_meaning():
    ward = load_ward(ROOT / "tests/fixtures/ward-2/ward.toml")
    bed7 = ward.room("bed7")
    mat = bed7.sensors["on_bed"]
    assert (ward.timezone, bed7.rotate) == ("Europe/Berlin", {"door": 90})
    assert (mat.on, mat.off, mat.availability) == (["presence", "motion"], ["none"], ["z/mat/availability"])
    rules = with_policy(RuleSet.load(bed7.model), bed7.alarms)
    bed_exit = rules.alarm("bed_exit")
    assert (bed_exit.enabled, bed_exit.priority, bed_exit.between) == (True, "high", ("22:00", "06:00"))
    assert (rules.alarm("not_back").enabled, rules.alarm("not_back").delay) == (True, 600)


def test_the_manuals_example_loads(tmp_path):
    assert list(loaded(tmp_path, blocks(ROOT / "docs/ward.md", "toml")[0]).rooms) == ["bed7", "bed8"]


def test_a_file_from_windows_with_a_webcams_number_is_read(tmp_path):
    text = "\ufeffformat = 1\r\n[rooms.'Süd-2']\r\ncameras = { door = 0 }\r\nset = { Sedated = true }\r\n"
    room = loaded(tmp_path, text).room("Süd-2")
    assert room.cameras == {"door": "0"} and room.columns == {"Sedated": True}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROOM, "no format line"),
        ("format = 3\n" + ROOM, "format 3 is newer"),
        ("format = 1\nrooms = [", "not valid TOML"),
        ("format = 1", "there is no room"),
        ("format = 1\n[[rooms]]\nname = 'bed7'", "`rooms` cannot be used. Write a table"),
        ("format = 1\nrooms = { bed7 = 1 }", "`rooms.bed7` cannot be used. Write a table"),
        ("format = 1\n[rooms.'../bed7']", "cannot name a room's folder"),
        ("format = 1\n[rooms.bed7]\n[rooms.Bed7]", "differ only in case"),
        ("format = 1\nlog = 'x'\n" + ROOM, "no key 'log' here. Did you mean 'logs'?"),
        ("format = 1\nlogs = 3\n" + ROOM, "`logs` cannot be used. Write a path"),
        ('format = 1\nlogs = "a\\u0000"\n' + ROOM, "`logs`: it holds a NUL"),
        ("format = 2\ntimezone = 'Europe/Berln'\n" + ROOM, "is not a time zone"),
        ("format = 1\nmodel = ''\n" + ROOM, "`model`: it is empty"),
        ("format = 1\nkeep_days = 0\n" + ROOM, "`keep_days` cannot be used. It should be greater"),
        ("format = 1\n[board]\npictures = 'no'\n" + ROOM, "`board.pictures` cannot be used. Write true"),
        ("format = 1\n" + ROOM + "fps = nan", "`rooms.bed7.fps` cannot be used. It should be a finite"),
        ("format = 1\n" + ROOM + "sensors.mat = { topic = 'a' }", "sensors.mat.stale_after` is missing"),
        ("format = 1\n" + ROOM + "sensors.mat = { topic = 'a', stale = 1 }", "Did you mean 'stale_after'?"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, message):
    with pytest.raises(InputError) as raised:
        loaded(tmp_path, text)
    assert message in str(raised.value) and str(raised.value).startswith(str(tmp_path / "ward.toml"))


def test_no_message_repeats_a_password(tmp_path):
    address = "rtsp://nurse:s3cret@127.0.0.1/1"
    text = f"format = 1\nmqtt = ['{address}']\n[rooms.a]\ncameras = '{address}'\n[rooms.b]\ncamera = '{address}'"
    with pytest.raises(InputError) as raised:
        loaded(tmp_path, text)
    assert len(str(raised.value).splitlines()) == 3 and "s3cret" not in str(raised.value)
