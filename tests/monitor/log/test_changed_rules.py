"""A log goes on under changed rules, and `replay` derives each run under its own or fails."""

import json
from pathlib import Path

from logipar.monitor.log.replay import replay
from logipar.monitor.log.writer import AuditLog
from tests.monitor.log.rooms import RULES, fall_rules

EDITED = fall_rules(held=3)


def test_a_monitor_keeps_its_waiting_alarms_and_replay_needs_both_rule_sets(room, run):
    for rules, script in [(RULES, "DDD..."), (EDITED, "..")]:
        room.run(script, rules, audit_log=AuditLog(Path("audit.jsonl")))
    started = [event for event in room.events if event["event"] == "started"]
    assert [alarm["id"] for alarm in started[1]["latched"]] == room.alarms != []

    RULES.save("old.toml")
    EDITED.save("new.toml")
    status, out, _ = run("replay", "new.toml", "audit.jsonl")
    assert status == 1 and "line 1: it was written under other rules" in out and "derives 2 of 8 moments" in out
    status, out, _ = run("replay", "new.toml", "audit.jsonl", "--rules", "old.toml", "--json")
    assert status == 0 and json.loads(out)["rule_sets"] == [RULES.fingerprint, EDITED.fingerprint]


def test_a_folder_has_its_own_copies_but_the_model_must_be_one_of_them(room):
    room.run("DDD...")
    room.run("..", EDITED)
    found = replay(EDITED, room.folder)
    assert found.problem is None and found.moments_not_derived == 0
    assert f"the rules are {RULES.fingerprint[:12]}, not the model's" in found.notes[0]
    assert "other rules" in replay(fall_rules(weight=9), room.folder).problem

    fall_rules(weight=9).save(room.folder / f"rules_{RULES.fingerprint[:12]}.toml")
    assert "Add them with --rules" in replay(EDITED, room.folder).problem
