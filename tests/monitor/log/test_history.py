"""Past alarms, for the board and for `explain`."""

import json
from datetime import timedelta

import pytest

from logipar.monitor.log import day_summaries
from logipar.monitor.log.history import alarm_history
from tests.monitor.log.rooms import MIDNIGHT, RULES, fall_rules

LONG_AGO = MIDNIGHT - timedelta(days=7)


@pytest.fixture
def answered(room):
    """Two alarms. The first escalates, and is answered on the next day."""
    with room.running(escalate_after=2) as recorder:
        room.play("..DDD.....|.")
        recorder.acknowledge(room.alarms[0], by="board", who="Nurse\u202e", outcome="false", note='"events":[{')
        room.play("ddd|")
    return room


def test_an_alarm_has_its_answer_from_a_later_day(answered):
    first, second = alarm_history(answered.folder, LONG_AGO)
    assert (first.clock, first.ended) == ("2026-12-01T23:00:04.000+00:00", "2026-12-01T23:00:06.000+00:00")
    assert (first.escalated, first.outcome, first.note) == (True, "false", '"events":[{')
    assert first.acknowledged == "2026-12-02T00:00:01.000+00:00" and second.acknowledged is None
    assert alarm_history(answered.folder, MIDNIGHT) == [second]


def test_only_what_is_new_is_read_and_half_a_line_waits(room, monkeypatch):
    monkeypatch.setattr(day_summaries, "_LEAST_BYTES_WORTH_KEEPING", 1)
    room.run("DDD...|...DDD")
    whole = room.files[1].read_bytes()
    cut = whole.index(b'"event":"alarm"') + 50
    room.files[1].write_bytes(whole[:cut])
    assert len(alarm_history(room.folder, LONG_AGO, keep_summaries=True)) == 1

    read = []
    record_type = day_summaries.record_type
    monkeypatch.setattr(day_summaries, "record_type", lambda line: read.append(line) or record_type(line))
    room.files[1].write_bytes(whole)
    assert len(alarm_history(room.folder, LONG_AGO)) == 2
    assert b"".join(read) == whole[whole.rindex(b"\n", 0, cut) + 1 :]


def test_a_copy_with_other_line_endings_has_the_same_history(answered):
    expected = alarm_history(answered.folder, LONG_AGO)
    for path in answered.files:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert alarm_history(answered.folder, LONG_AGO) == expected


def test_explain_uses_the_rules_that_raised_the_alarm(answered, run):
    fall_rules(weight=0.1).save("edited.toml")
    first, second = answered.alarms
    status, out, _ = run("explain", "edited.toml", answered.folder, "--alarm", first)
    assert status == 0 and "by Nurse\\u202e" in out and "as false" in out and "other rules than the model's" in out

    out = run("explain", "edited.toml", answered.files[1], "--alarm", second, "--what-if", "stays_down=0", "--json").out
    answer = json.loads(out)
    assert (answer["state"], answer["facts"]["stays_down"], answer["line"]) == ("fallen", 0.7, 6)
    assert answer["fingerprint"] == RULES.fingerprint and answer["what_if"]


def test_explain_lists_the_alarms_when_none_or_a_wrong_one_is_named(answered, run):
    RULES.save("rules.toml")
    for flags in ([], ["--alarm", "x"]):
        status, _, complaint = run("explain", "rules.toml", answered.folder, *flags)
        assert status == 2 and all(alarm in complaint for alarm in answered.alarms)
    assert "--row is for a table" in run("explain", "rules.toml", answered.folder, "--row", "1").err
