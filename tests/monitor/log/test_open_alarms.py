"""A short restart carries on an open alarm, with none of the wait that `wait_at_start` asks for."""

from contextlib import closing

import pytest

from logipar import RuleSet
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.replay import replay
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from logipar.ruleset import Fact, Rule, State, Tracking
from logipar.scene import Scene


def alarm_events(path, rules, down):
    """Run the monitor with one value of `down` a second, and return each alarm event's kind and time."""
    events = []
    with closing(AuditLog(path)) as audit:
        recorder = Recorder(Run(rules=rules), audit, events.append)
        recorder.start()
        for second, value in enumerate(down):
            recorder.moment(float(second), LiveFacts(Scene({"down": value}), {}))
        recorder.stop()
    return [(event["event"], event["time"]) for event in events if event["event"].startswith("alarm")]


@pytest.mark.parametrize(
    ("delay", "after_restart", "expected"),
    [
        (2, [1] * 5, []),
        (30, [1] * 40, []),
        (30, [1, 0, 0] + [1] * 40, []),
        (2, [1] * 5 + [0] * 5, [("alarm_ended", 6)]),
        (2, [1] + [0] * 12 + [1] * 2, [("alarm_ended", 2), ("alarm", 14)]),
        (2, [0] * 3, [("alarm_ended", 1)]),
    ],
    ids=["still down", "long delay", "flicker", "up later", "up and down again", "up before the restart"],
)
def test_a_restart_neither_ends_an_alarm_nor_raises_it_again(tmp_path, delay, after_restart, expected):
    rules = RuleSet(
        states=[State("fine", bias=1), State("fallen", alarm=True)],
        facts=[Fact("down")],
        rules=[Rule("lies_down", when=["down"], weights={"fallen": 3})],
        tracking=Tracking(delay=delay, wait_at_start=True),
    )
    path = tmp_path / "audit.jsonl"
    assert alarm_events(path, rules, [1] * 35) == [("alarm", delay)]
    assert alarm_events(path, rules, after_restart) == expected
    assert replay(rules, path).problem is None
