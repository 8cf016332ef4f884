"""Messages, acknowledgements, escalation and pauses, each with the replay of its log."""

import json
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from logipar import InputError, RuleSet
from logipar.monitor.live_facts import Figures, LiveFacts
from logipar.monitor.log.replay import replay
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.mqtt.connection import Message
from logipar.monitor.recorder import Recorder, Run
from logipar.ruleset import Fact, Rule, State
from logipar.scene import Scene
from logipar.ward.broker import WardBroker

NO_FIGURES = Figures()


def falls(label="On the floor", says="the body is down"):
    return RuleSet(
        states=[State("fine", bias=1), State("on_floor", label=label, alarm=True)],
        facts=[Fact("down", says=says, prior=0), Fact("mat_loaded", column="kg", above=20)],
        rules=[
            Rule("fell", when=["down"], weights={"on_floor": 3}),
            Rule("on_mat", when=["mat_loaded"], weights={"on_floor": 2}),
        ],
    )


class Room:
    """One log, and the events of all its runs."""

    def __init__(self, path):
        self.path = path
        self.rules = falls()
        self.heard = []
        self.now = datetime(2026, 12, 1, tzinfo=UTC)

    @contextmanager
    def run(self, room="bed7", **options):
        self.seconds = 0
        with closing(AuditLog(self.path)) as log:
            run = Run(rules=self.rules, columns={"kg": ""}, room=room, **options)
            self.recorder = Recorder(run, log, self.heard.append, now=lambda: self.now)
            self.recorder.start()
            yield self.recorder

    def see(self, *downs, figures=NO_FIGURES, **sensed):
        """One moment a second. The clock stands still."""
        for down in downs:
            self.recorder.moment(float(self.seconds), LiveFacts(Scene({"down": down}), {}, figures), **sensed)
            self.seconds += 1

    def events(self, *kinds):
        return [event for event in self.heard if event["event"] in kinds]

    def records(self):
        return [json.loads(line) for line in self.path.read_text().splitlines()]

    def assert_replays(self):
        assert replay(self.rules, self.path).problem is None


@pytest.fixture
def room(tmp_path):
    return Room(tmp_path / "audit.jsonl")


def send(recorder, text):
    """As an acknowledgement comes from the broker."""
    ward = Mock(
        acknowledge=lambda room, **request: recorder.acknowledge(**request),
        refuse=lambda room, request, **details: recorder.refuse(request, **details),
    )
    WardBroker({}, ward, {})._receive("bed7", {"bed7/ack": "ack"}, Message("bed7/ack", text.encode()))


def test_an_alarm_has_its_room_a_message_and_its_figure(room):
    figure = {"view": "door", "aspect": 1.5, "label": "down", "is_subject": True, "box": [0, 0, 1, 1], "lines": []}
    with room.run() as recorder:
        room.see(1, figures=Mock(about=lambda person: [figure]))
    (alarm,) = room.events("alarm")
    assert alarm["message"] == "bed7: On the floor. Why: the body is down." and alarm["figure"] == [figure]
    assert {event["room"] for event in [*room.heard, recorder.status()]} == {"bed7"}
    assert "figure" not in recorder.status()["latched"][0] and room.records()[0]["format"] == 3


def test_a_message_is_one_short_line_whatever_the_names(room):
    room.rules = falls(label="Fall\n" * 40, says="down\x1b[2J " * 50)
    with room.run(room="w" * 200, escalate_after=1):
        room.see(1, 1)
    alarm, escalated = room.events("alarm", "escalated")
    for message in (alarm["message"], escalated["message"]):
        assert len(message) <= 160 and message.isprintable() and "www: Fall" in message


def test_without_a_room_no_line_names_one(room):
    with room.run(room=None):
        room.see(1)
    assert room.events("alarm")[0]["message"] == "On the floor. Why: the body is down."
    assert '"room"' not in room.path.read_text()


def test_an_acknowledgement_is_on_disk_at_once_with_who_and_the_outcome(room):
    with room.run() as recorder:
        room.see(1, 0, 1)
        first, second = room.events("alarm")
        recorder.acknowledge(first["id"], by="board", who="nurse", outcome="false", note="<b>a coat</b>")
        (logged,) = room.records()[-1]["events"]
        with pytest.raises(InputError, match="acknowledged it already"):
            recorder.acknowledge(first["id"], by="board", who="porter", outcome="real")
    expected = {"alarm": first["id"], "by": "board", "who": "nurse", "outcome": "false", "note": "<b>a coat</b>"}
    assert expected.items() <= logged.items() and "clock" in logged
    assert replay(room.rules, room.path).unacknowledged == [second["id"]]


@pytest.mark.parametrize(
    ("text", "outcome"), [("ID", None), ("all\r\n", None), (' {"alarm": "ID", "outcome": "real"}', "real")]
)
def test_an_acknowledgement_may_be_a_bare_id_or_json(room, text, outcome):
    with room.run() as recorder:
        room.see(1)
        send(recorder, text.replace("ID", room.events("alarm")[0]["id"]))
        room.see(1)
    assert [event["outcome"] for event in room.events("acknowledged")] == [outcome]


MALFORMED = {
    "": "at least 1 character",
    "s3cret": "No alarm with that id",
    '{"alarm": "s3cret': "not a JSON object",
    '{"alarm": "all", "s3cret": 1}': "unknown key",
    '{"alarm": "all", "outcome": "s3cret"}': "'real', 'false' or 'assisted'",
    '{"alarm": "all", "outcome": false}': "outcome",
    '{"alarm": "all", "who": "\\ud800"}': "who",
    '{"who": "s3cret"}': "alarm: Field required",
    '{"a":' * 1500: "not a JSON object",
    "{" * 10000: "longer than",
}


def test_a_malformed_acknowledgement_is_refused_on_the_record_and_never_repeated(room):
    with room.run() as recorder:
        room.see(1)
        for text in MALFORMED:
            send(recorder, text)
        room.see(1)
    for refusal, reason in zip(room.events("request_refused"), MALFORMED.values(), strict=True):
        assert reason in refusal["reason"] and refusal["logged"]
    assert not room.events("acknowledged") and "s3cret" not in room.path.read_text()
    room.assert_replays()


def test_a_flood_of_refusals_does_not_flood_the_log(room):
    with room.run() as recorder:
        for _ in range(100):
            recorder.refuse("pause", by="mqtt", reason="It is not a JSON object.")
    assert len(room.records()) == 1 + 30


def test_only_an_alarm_that_nobody_answers_escalates_and_only_once(room):
    with room.run(escalate_after=3) as recorder:
        room.see(1, 0, 1)
        unanswered, answered = room.events("alarm")
        recorder.acknowledge(answered["id"], by="board")
        room.see(*[0] * 6)
    with room.run(escalate_after=3):
        room.see(*[0] * 6)
    (escalated,) = room.events("escalated")
    assert (escalated["alarm"], escalated["time"]) == (unanswered["id"], 3)
    assert escalated["message"] == f"NOT ANSWERED: {unanswered['message']}"
    room.assert_replays()


@pytest.mark.parametrize(("restart_seconds", "escalates_at"), [(60, 0), (2, 3), (-3600, 0)])
def test_the_wait_for_an_answer_goes_on_across_a_restart(room, restart_seconds, escalates_at):
    with room.run(escalate_after=5):
        room.see(1)
    room.now += timedelta(seconds=restart_seconds)
    with room.run(escalate_after=5):
        room.see(*[0] * 8)
    assert [event["time"] for event in room.events("escalated") if event["name"] == "on_floor"] == [escalates_at]


def test_a_pause_holds_back_alarms_until_it_runs_out_and_the_rules_are_still_logged(room):
    with room.run() as recorder:
        room.see(0)
        recorder.pause(by="board", who="nurse", minutes=0.1, reason="washing", all=True)
        assert recorder.status()["paused_until"] == room.records()[-1]["events"][0]["until"]
        room.see(1, 0, 1, 1, 1, 1, 1)
    paused, resumed, alarm = room.events("paused", "resumed", "alarm")
    assert (paused["who"], paused["reason"], resumed["who"], alarm["time"]) == ("nurse", "washing", None, 6)
    assert [record["alarm"] for record in room.records() if record["type"] == "moment"][:3] == [False, True, False]
    room.assert_replays()


@pytest.mark.parametrize(("restart_seconds", "is_raised"), [(10, False), (400, True), (-3600, True)])
def test_a_restart_neither_ends_a_pause_nor_lengthens_it(room, restart_seconds, is_raised):
    with room.run() as recorder:
        recorder.pause(by="board", who="nurse", minutes=5, all=True)
    room.now += timedelta(seconds=restart_seconds)
    with room.run():
        room.see(1)
    assert ("on_floor" in [alarm["name"] for alarm in room.events("alarm")]) == is_raised
    room.assert_replays()


def test_a_pause_can_be_ended_early_and_does_not_stop_an_earlier_alarm_escalating(room):
    with room.run(escalate_after=2) as recorder:
        room.see(1, 0)
        recorder.pause(by="board", who="nurse", minutes=5, all=True)
        room.see(1, 1)
        recorder.resume(by="board", who="porter")
        room.see(1)
        with pytest.raises(InputError, match="not paused"):
            recorder.resume(by="board", who="porter")
    kinds = ("alarm", "paused", "escalated", "resumed")
    assert [event["event"] for event in room.events(*kinds)] == [*kinds, "alarm"]


@pytest.mark.parametrize(("who", "minutes"), [("a", 0), ("a", 121), ("a", float("nan")), ("a", "5"), (" ", 5)])
def test_a_pause_needs_a_name_and_a_limited_time(room, who, minutes):
    with room.run() as recorder, pytest.raises(InputError):
        recorder.pause(by="mqtt", who=who, minutes=minutes)
    assert [event["event"] for event in room.heard] == ["started", "request_refused"]


def test_a_sensors_column_decides_and_its_alarm_does_not_end_by_going_stale(room):
    with room.run():
        room.see(0, columns={"kg": 70.0})
        room.see(0, 0, 0, columns={"kg": None}, stale=["kg"])
        room.see(0, 0, 0, columns={"kg": 0.0})
    kinds = ["alarm", "alarm_possible", "sensor_lost", "alarm_ended", "sensor_back", "alarm_possible_ended"]
    assert [event["event"] for event in room.heard[1:]] == kinds
    assert room.events("alarm_possible")[0]["unknown"] == ["kg"]
    room.assert_replays()


TWO_ALARMS = RuleSet(
    states=[State("fine", bias=1), State("leaving", alarm=True), State("on_floor", alarm=True)],
    facts=[Fact("down", prior=0), Fact("mat_loaded", column="kg", above=20)],
    rules=[
        Rule("fell", when=["down"], weights={"on_floor": 5}),
        Rule("up", when=["mat_loaded"], weights={"leaving": 3}),
    ],
)


@pytest.mark.parametrize("name", ["bed7", None])
def test_an_answer_to_one_alarm_state_does_not_silence_another(room, name):
    room.rules = TWO_ALARMS
    with room.run(room=name) as recorder:
        room.see(0, columns={"kg": 70.0})
        recorder.acknowledge("all", by="key")
        room.see(1, 1, columns={"kg": 70.0})
    assert [event["state"] for event in room.events("alarm")] == ["leaving", "on_floor"]
    assert [alarm["state"] for alarm in recorder.status()["latched"]] == ["on_floor"]
    room.assert_replays()


def test_an_alarm_that_follows_an_unanswered_one_waits_and_escalates_by_itself(room):
    room.rules = TWO_ALARMS
    with room.run(escalate_after=2) as recorder:
        room.see(0, 1, 1, 1, columns={"kg": 70.0})
    assert [alarm["state"] for alarm in recorder.status()["latched"]] == ["on_floor", "leaving"]
    assert [(event["name"], event["time"]) for event in room.events("escalated")] == [("leaving", 2), ("on_floor", 3)]
    assert room.events("escalated")[1]["message"].startswith("NOT ANSWERED: bed7: on floor.")
    room.assert_replays()


def test_what_the_broker_has_not_taken_is_announced_again_by_the_next_run_that_has_one(room):
    with room.run(has_broker=True) as recorder:
        room.see(1, 0, 1)
        taken, missed = room.events("alarm")
        recorder.delivered(taken["id"])
        recorder.stop()
    for has_broker, resent in [(False, []), (True, [missed["id"]])]:
        room.heard.clear()
        with room.run(has_broker=has_broker):
            assert [event["id"] for event in room.events("alarm")] == resent


def test_an_alarm_goes_out_even_if_it_cannot_be_explained(room, monkeypatch):
    monkeypatch.setattr("logipar.symbolic.counterfactual", lambda *_, **__: 1 / 0)
    with room.run():
        room.see(1)
    (alarm,) = room.events("alarm")
    assert "ZeroDivisionError" in alarm["counterfactual"]["text"] and "the body is down" in alarm["message"]
