"""Damage and wrong values are reported at their line, and never pass or raise anything else."""

import copy
from contextlib import suppress
from datetime import timedelta

import pytest

from logipar.errors import InputError
from logipar.monitor.log.chain import has_events, sound_lines
from logipar.monitor.log.changed_alarms import changed_alarms
from logipar.monitor.log.history import alarm_history
from logipar.monitor.log.records import parse_record
from logipar.monitor.log.replay import replay
from logipar.monitor.log.writer import AuditLog
from logipar.symbolic.engines.prolog_engine import PrologTimeline
from tests.monitor.log.rooms import MIDNIGHT, RULES, reseal, stored_records


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: b"\n".join(line[:-20] for line in lines),
        lambda lines: b"\n".join(b"x" * len(line) for line in lines),
        lambda lines: b" ".join(lines),
        lambda lines: b"".join(line[:-80] for line in lines),
        lambda lines: lines[0][:9] + b"x" * 4000,
        lambda lines: bytes(sum(map(len, lines))),
    ],
    ids=["cut", "overwritten", "joined", "cut and joined", "overwritten from midline", "zeros"],
)
def test_damaged_last_lines_are_not_one_torn_line(room, damage):
    with room.running():
        for number in range(20):
            room.play(".", faults={"door": f"fault {number}"})  # so that each moment has a line of its own
    lines = room.files[0].read_bytes().splitlines()
    room.files[0].write_bytes(b"\n".join([*lines[:-18], damage(lines[-18:])]))
    assert replay(RULES, room.folder).problem_line == 6

    room.run("...")  # the room is watched again, and that does not hide the damage
    found = replay(RULES, room.folder)
    assert found.moments == 6
    assert found.problem_line == 6 or "zero bytes, as after a power cut" in found.notes[0]


def write_every_kind_of_record(room):
    with room.running(escalate_after=1) as recorder:
        room.play("DDDD", columns={"Lux": "0"}, stale=["mat"])
        recorder.pause(by="board", who="Nurse", minutes=1, reason="washing", all=True)
        recorder.acknowledge(room.alarms[0], by="board", who="Nurse", outcome="real", note="Helped up")
        recorder.resume(by="board", who="Nurse")
        room.play("DDDd", columns={"Lux": "9"})
    room.run("")  # its start record has the first run's memory, and its answered alarm


def places(value, place=()):
    if place:
        yield place
    if isinstance(value, dict | list) and place[-1:] not in [("why",), ("counterfactual",), ("latched",)]:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*place, key))


def with_value(records, place, value):
    changed = copy.deepcopy(records)
    holder = changed
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    return changed


@pytest.mark.slow
def test_no_wrong_value_in_any_field_raises_anything_but_a_clear_error(room, monkeypatch):
    engine = PrologTimeline(RULES)
    monkeypatch.setattr("logipar.monitor.log.replay.PrologTimeline", lambda _: engine)
    write_every_kind_of_record(room)
    path = room.files[0]
    records = stored_records(path)
    for place in places(records):
        if (
            len(place) == 1 or place[1:] in [("line",), ("hash",)] or place[0] in (3, 9, 10, 12, 14)
        ):  # those repeat others
            continue
        reseal(path, with_value(records, place, 10**400))
        assert replay(RULES, room.folder).problem_line == place[0] + 1
        for value in (None, -1e308, "\udc80", [{}]):
            reseal(path, with_value(records, place, value))
            replay(RULES, room.folder)
            alarm_history(room.folder, MIDNIGHT - timedelta(days=1))
            with suppress(InputError):
                changed_alarms(RULES, RULES, room.folder)
            with suppress(InputError):
                AuditLog.in_folder(room.folder, RULES).close()


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ((2, "time"), 10**400, "a number of 401 digits"),
        ((2, "facts", "down"), True, "facts.down"),
        ((2, "alarm"), 1, "alarm: Input should be a valid boolean"),
        ((2, "type"), "other", "its type is not one of"),
        ((2, "columns", "Lux"), "7", "do not follow from the logged columns"),
        ((1, "open", "held_back"), [["x"]], "open.held_back"),
        ((-2, "memory", "people"), [{}], "memory.people"),
        ((-2, "open", "alarms"), [], "do not follow from the lines before it"),
        ((1, "run", "policy"), {"x": {}}, "no alarm called 'x'"),
        ((7, "events", 0, "alarm"), "x", "names an alarm that is not waiting"),
        ((7, "events", 0, "outcome"), "maybe", "events.outcome"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_forged_field_fails_at_its_line(room, place, value, message):
    write_every_kind_of_record(room)
    assert replay(RULES, room.folder).problem is None
    reseal(room.files[0], with_value(stored_records(room.files[0]), place, value))
    found = replay(RULES, room.folder)
    assert found.problem_line == stored_records(room.files[0])[place[0]]["line"] and message in found.problem


def test_a_pause_cannot_hide_an_alarm_after_its_time(room):
    with room.running() as recorder:
        recorder.pause(by="board", who="Nurse", minutes=5, reason="washing", all=True)
        room.play("DDDD")
    reseal(room.files[0], with_value(stored_records(room.files[0]), (2, "events", 0, "until"), "2026-01-01T00:00Z"))
    assert "a pause goes on after its time" in replay(RULES, room.folder).problem


@pytest.mark.parametrize("number", [b"NaN", b"1e999", b"9" * 5000, b"[" * 10**5], ids=["NaN", "inf", "long", "deep"])
def test_numbers_that_json_allows_and_a_log_does_not(room, number):
    room.run(".")
    moment = room.files[0].read_bytes().splitlines()[2]
    with pytest.raises(ValueError, match=r"it holds|finite|nested"):
        parse_record(moment.replace(b'"time":0.0', b'"time":' + number))


def test_a_damaged_format_number_does_not_stop_the_room(room):
    room.run("..DDDDDD..")
    (file,) = room.files
    file.write_bytes(file.read_bytes().replace(b'"format":3', b'"format":7', 1))
    room.run("..")
    assert room.heard("log_damaged", "file") == [(file.name,)]
    assert list(room.recorder.alarms.latched) == room.alarms[:1]


@pytest.mark.parametrize("byte", [b"x", b"\xb8", b"\n", b'"'])
def test_no_damaged_byte_of_a_days_first_line_loses_a_later_alarm(room, byte):
    room.run(".|.DDDD")
    whole = room.files[-1].read_bytes()
    for place in range(whole.index(b"\n")):
        texts = (whole[:place] + byte + whole[place + 1 :]).split(b"\n")
        assert any(has_events(line.text) and b'"event":"alarm"' in line.text for line in sound_lines(texts)), place
