"""A room's folder: one chain through a file for each day, whatever the clock, a kill or a full disk does."""

import errno
import os
from contextlib import closing
from datetime import timedelta

import pytest

from logipar.errors import InputError
from logipar.monitor.log.history import alarm_history
from logipar.monitor.log.replay import replay
from logipar.monitor.log.writer import AuditLog
from tests.monitor.log.rooms import MIDNIGHT, RULES, fall_rules, stored_records


def names(room):
    return [path.stem for path in room.files]


def latched(room):
    with closing(AuditLog.in_folder(room.folder, RULES)) as audit_log:
        return audit_log.recovered.alarms.latched


def test_a_run_goes_on_through_midnight(room):
    room.run("..DD|DD....|..")
    assert names(room) == ["000001_2026-12-01", "000002_2026-12-02", "000003_2026-12-03"]
    assert [(event["time"], event["line"]) for event in room.events if event["event"] == "alarm"] == [(4, 2)]
    found = replay(RULES, room.folder, hashes=[event["hash"] for event in room.events])
    assert (found.problem, found.runs, found.moments, found.moments_not_derived, found.notes) == (None, 1, 12, 0, [])
    assert all(path.stat().st_mode & 0o077 == 0 for path in [room.folder, *room.files])


def test_a_clock_that_goes_back_begins_a_new_file(room):
    with room.running():
        room.play(".|.")
        room.now -= timedelta(hours=2)
        room.play("DDDD|.")
    assert names(room) == ["000001_2026-12-01", "000002_2026-12-02", "000003_2026-12-01", "000004_2026-12-02"]
    assert replay(RULES, room.folder).problem is None
    assert [alarm.id for alarm in alarm_history(room.folder, MIDNIGHT - timedelta(days=1))] == room.alarms


class KilledError(BaseException):
    pass


@pytest.mark.parametrize("step", ["os.write", "os.replace", "os.unlink"])
def test_a_kill_at_midnight_loses_nothing(room, monkeypatch, step):
    def kill(*_):
        raise KilledError

    room.run("DDD|...", keep_days=0)
    with pytest.raises(KilledError), room.running(keep_days=0), monkeypatch.context() as patch:
        patch.setattr(step, kill)
        room.play("|.")
    assert replay(RULES, room.folder).problem is None
    room.run("..|.", keep_days=0)
    assert len(room.files) == 1 and replay(RULES, room.folder).unacknowledged == room.alarms != []


def test_a_line_torn_just_before_midnight_is_recorded_in_its_own_file(room):
    room.run("DDD..", killed=True)
    room.files[0].write_bytes(room.files[0].read_bytes()[:-90])
    room.play("|")
    room.run("..")
    found = replay(RULES, room.folder)
    assert found.problem is None and found.files == 2 and found.unacknowledged == room.alarms
    assert found.notes[0] == "Line 7 of 000001_2026-12-01.jsonl is torn, and line 8 records it."


def test_a_full_disk_puts_off_the_new_file(room, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("logipar.monitor.log.writer._MAX_WAITING_BYTES", 3000)
    with room.running():
        with monkeypatch.context() as patch:
            patch.setattr("os.write", refuse)
            room.play("....DDD....|....DDD...")
        room.play("..")
    found = replay(RULES, room.folder)
    assert found.problem is None and found.files == 2 and "lost to a full disk" in found.notes[0]
    history = alarm_history(room.folder, MIDNIGHT - timedelta(days=1))
    assert found.unacknowledged == room.alarms == [alarm.id for alarm in history]


def test_old_files_go_only_if_asked_and_on_the_record(room):
    room.run("DDD...|.|.|.|.")
    assert len(room.files) == 5
    room.run("|......", keep_days=2)
    assert names(room) == ["000004_2026-12-04", "000005_2026-12-05", "000006_2026-12-06"]
    assert len(stored_records(room.files[-1])[0]["removed"]) == 3
    found = replay(RULES, room.folder)
    assert found.problem is None and found.removed_files == 3
    assert found.unacknowledged == room.alarms == list(latched(room))


def test_a_clock_that_jumps_ahead_does_not_remove_every_file(room):
    with room.running(keep_days=3):
        room.play(".|.|.|.")
        room.now += timedelta(days=9000)
        room.play(".")
        assert len(room.files) == 4
        room.now -= timedelta(days=9000)
        room.play(".|.|.|.|.|.")
    assert [name[7:] for name in names(room)] == ["2026-12-06", "2026-12-07", "2026-12-08", "2026-12-09"]


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda files: files[0].unlink(), "file 2 is missing before it, with no record of a removal"),
        (lambda files: files[1].unlink(), "file 3 is missing"),
        (lambda files: files[1].write_bytes(b""), "does not begin with a day record"),
        (lambda files: files[1].write_bytes(files[1].read_bytes().splitlines(True)[0]), "cut short or replaced"),
        (lambda files: files[1].write_bytes(files[1].read_bytes() + b'{"line":3'), "no kill explains"),
        (lambda files: files[1].rename(files[1].with_name("000003_2020-01-01.jsonl")), "has been renamed"),
    ],
)
def test_a_missing_or_shortened_file_fails(room, harm, message):
    room.run(".|.|.|.", keep_days=2)
    harm(room.files)
    assert message in replay(RULES, room.folder).problem


@pytest.mark.parametrize("script", ["..DD|DD.........", "DDDD|DDDDDDDDDD", "DDDD.|.D.DD.DD?........DDD"])
def test_moments_that_rest_on_a_removed_file_are_derived_from_the_days_record(room, script):
    room.run(script, keep_days=0)
    found = replay(RULES, room.folder)
    assert (found.problem, found.moments, found.moments_not_derived) == (None, len(script.partition("|")[2]), 0)


def test_a_restart_reads_only_the_newest_file(room):
    room.run("DDD...|DDD" + "." * 40)
    older = room.files[0].read_bytes()
    room.files[0].write_bytes(b"not read")
    room.run("..|.")
    room.files[0].write_bytes(older)
    assert len(room.alarms) == 2 and replay(RULES, room.folder).unacknowledged == room.alarms
    assert [alarm.id for alarm in alarm_history(room.folder, MIDNIGHT)] == room.alarms[1:]


def test_waiting_alarms_and_a_pause_outlast_rotation_and_other_rules(room):
    with room.running(keep_days=0, escalate_after=2) as recorder:
        room.play("DDD....")
        room.now = MIDNIGHT - timedelta(seconds=1)
        recorder.pause(by="board", who="Nurse", minutes=5, reason="washing")
        room.play("...")
    room.run(".", fall_rules(weight=4), keep_days=0)
    (alarm,) = latched(room).values()
    assert (alarm.id, alarm.label, alarm.escalated) == (room.alarms[0], "Fallen", True)
    assert "bed7" in alarm.message and room.recorder.alarms.pause["reason"] == "washing"


def test_a_folder_has_one_writer_and_monitor_cannot_add_to_it(room):
    with room.running(), pytest.raises(InputError, match="Another process"):
        AuditLog.in_folder(room.folder, RULES)
    with pytest.raises(InputError, match="only `ward` adds to"):
        AuditLog(room.files[0])
