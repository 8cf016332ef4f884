"""A stored folder of each format is read, and carried on, by every later release."""

import shutil
from datetime import UTC, datetime

from logipar import RuleSet
from logipar.monitor.log.history import alarm_history
from logipar.monitor.log.replay import replay
from tests.conftest import ROOT
from tests.monitor.log.people import FALLEN, people

STORED = ROOT / "tests/fixtures/log-2"
OF_PEOPLE = ROOT / "tests/fixtures/log-3/bed7"


def test_the_stored_folder_is_carried_on_with_its_waiting_alarm(room):
    rules = RuleSet.load(STORED / "new.toml")
    shutil.copytree(STORED / "bed7", room.folder)
    room.now = datetime(2026, 12, 5, tzinfo=UTC)
    room.run("..", rules)

    found = replay(rules, room.folder)
    assert (found.problem, found.removed_files, found.moments, found.moments_not_derived) == (None, 1, 47, 6)
    assert (found.escalations, found.pauses, found.unacknowledged) == (3, 1, ["2b345543d7c9-2"])
    history = alarm_history(room.folder, datetime(2026, 12, 1, tzinfo=UTC))
    answers = [(alarm.outcome, alarm.note) for alarm in history]
    assert answers == [("false", "Tying a shoe"), ("real", None), (None, None)]


def test_the_stored_folder_of_format_3_is_carried_on_with_both_people(room):
    (copy,) = OF_PEOPLE.glob("rules_*.toml")
    rules = RuleSet.load(copy)
    shutil.copytree(OF_PEOPLE, room.folder)
    room.now = datetime(2026, 12, 2, 0, 0, 20, tzinfo=UTC)
    with room.running(rules, columns={}):
        room.see(people(FALLEN, FALLEN), 3)

    assert [event["event"] for event in room.events] == ["started", "stopped"]
    history = alarm_history(room.folder, datetime(2026, 12, 1, tzinfo=UTC))
    answers = [(alarm.name, alarm.person, alarm.outcome) for alarm in history]
    assert answers == [("on_floor", 1, "real"), ("bed_exit", 2, "false"), ("on_floor", 2, None)]
    found = replay(rules, room.folder)
    assert (found.problem, found.files, found.runs, found.moments, found.moments_not_derived) == (None, 2, 3, 42, 0)
    assert (found.pauses, found.held_back, found.unacknowledged) == (1, 1, [history[2].id])


def test_a_log_of_the_first_starter_replays_with_the_starter(run):
    status, out, _ = run("replay", "starter", ROOT / "tests/fixtures/log-1/starter.jsonl")
    assert status == 0 and "SWI-Prolog derives every state and alarm" in out and "1 alarm." in out
