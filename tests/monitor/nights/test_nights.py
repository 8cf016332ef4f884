"""No alarm is lost in simulated nights, and the oracle finds the faults that the engine once had."""

from collections import Counter

import pytest

from logipar.decide import Decider
from logipar.monitor import alarms, recorder
from logipar.monitor.blindness import Blindness
from logipar.monitor.identities import Identities
from logipar.monitor.log.recovery import Recovered, Undelivered
from logipar.monitor.log.reserve import Reserve
from logipar.ruleset.alarms import Counter as AlarmCounter
from logipar.ruleset.alarms import Verdict
from logipar.ruleset.timeline import Window
from tests.monitor.nights.simulation import simulate

SEEDS = range(20)
HAPPENINGS = {
    "fall",
    "fall beside another",
    "fall unseen",
    "someone hidden",
    "id changed",
    "ids swapped",
    "darkness",
    "lost camera",
    "dead sensor",
    "refused answer",
    "planned stop",
    "kill, short break",
    "kill, long break",
    "kill during a restart",
    "torn line",
    "clock set forward",
    "clock set back",
    "clock set forward in a break",
    "clock set back in a break",
    "new day",
    "full disk",
    "restart on a full disk",
    "damaged byte",
    "broker outage",
    "page from the log",
}
ALARMS = ("on_floor", "bed_exit", "not_back", "off_mat", "not_watched")
EVENTS = {
    *(f"{kind} {name}" for kind in ("alarm", "held_back") for name in ALARMS),
    "alarm for a break",
    "alarm for someone forgotten",
    "alarm_ended",
    "held_back_ended",
    "acknowledged",
    "escalated",
    "reminder",
    "reminder after an answer",
    "paused",
    "paused with all",
    "resumed",
    "new_fault",
    "disk_low",
    "log_failed",
    "log_damaged",
}


@pytest.fixture(scope="module")
def outcomes():
    return {seed: simulate(seed) for seed in SEEDS}


def test_no_night_breaks_a_promise(outcomes):
    assert {seed: outcome.violations for seed, outcome in outcomes.items() if outcome.violations} == {}


def test_the_nights_contain_every_kind_of_trouble_and_event(outcomes):
    happenings = sum((outcome.happenings for outcome in outcomes.values()), Counter())
    events = sum((outcome.events for outcome in outcomes.values()), Counter())
    assert HAPPENINGS - happenings.keys() == set()
    assert EVENTS - events.keys() == set()


def test_a_seed_gives_the_same_night_again(outcomes):
    assert simulate(SEEDS[1]) == outcomes[SEEDS[1]]


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(147, id="a kill before the start record that tells of damage"),
        pytest.param(720, id="a kill before the reserve is cleared"),
        pytest.param(896, id="a damaged start record"),
        pytest.param(935, id="damage just before a torn last line"),
        pytest.param(4021, id="darkness just after someone has left in a break"),
        pytest.param(338, id="a damaged line before a torn one"),
    ],
)
def test_a_night_that_once_lost_an_event_loses_none(seed):
    assert simulate(seed).violations == []


def one_alarm_for_a_room(monkeypatch):
    changes = alarms.Alarms.changes

    def only_the_first(self, conditions, priority_of):
        due = changes(self, conditions, priority_of)
        is_taken = any(alarm.is_on for alarm in self.open.values())
        return [change for change in due if change.kind != "alarm" or not is_taken]

    monkeypatch.setattr(alarms.Alarms, "changes", only_the_first)


def a_pause_silences_a_fall(monkeypatch):
    monkeypatch.setattr(alarms.Alarms, "_is_paused", lambda self, name, priority: self.pause is not None)


def a_pause_follows_the_clock_alone(monkeypatch):
    has_run_out = alarms.Alarms.has_pause_run_out
    monkeypatch.setattr(alarms.Alarms, "has_pause_run_out", lambda self, _, now: has_run_out(self, -1e9, now))


def an_answer_covers_every_alarm(monkeypatch):
    acknowledge = recorder.Recorder.acknowledge
    monkeypatch.setattr(recorder.Recorder, "acknowledge", lambda self, _, **who: acknowledge(self, "all", **who))


def nothing_is_repeated(monkeypatch):
    monkeypatch.setattr(alarms, "REPEAT_SECONDS", 1e9)


def nothing_is_delivered_from_the_log(monkeypatch):
    monkeypatch.setattr(Undelivered, "add", lambda self, event: None)


def a_restart_wipes_the_counters(monkeypatch):
    monkeypatch.setattr(Recovered, "decider", lambda self, rules: None)


def a_restart_wipes_the_windows(monkeypatch):
    restore = Decider.restore

    def without_windows(self, memory):
        with monkeypatch.context() as patch:
            patch.setattr(Window, "restore", lambda self, memory: None)
            restore(self, memory)

    monkeypatch.setattr(Decider, "restore", without_windows)


def a_restart_forgets_who_was_there(monkeypatch):
    begin = Identities.begin
    monkeypatch.setattr(Identities, "begin", lambda self, _, in_alarm, highest: begin(self, [], in_alarm, highest))


def doubt_ends_an_alarm(monkeypatch):
    step = AlarmCounter.step

    def without_doubt(self, elapsed, verdict):
        return step(self, elapsed, Verdict.CLEAR if verdict is Verdict.OPEN else verdict)

    monkeypatch.setattr(AlarmCounter, "step", without_doubt)


def a_blind_room_pages_nobody(monkeypatch):
    monkeypatch.setattr("logipar.ruleset.alarms.BLIND_SECONDS", 1e9)


def an_answer_covers_a_later_fault(monkeypatch):
    monkeypatch.setattr(Blindness, "causes_beyond", lambda self, alarm, seconds: [])


def a_full_disk_has_no_reserve(monkeypatch):
    monkeypatch.setattr(Reserve, "keep", lambda self, backlog: None)


@pytest.mark.parametrize(
    ("put_back", "violation"),
    [
        (one_alarm_for_a_room, "lost: ('on_floor'"),
        (a_pause_silences_a_fall, "pause: on_floor gave an event held_back"),
        (a_pause_follows_the_clock_alone, "pause: it goes on"),
        (an_answer_covers_every_alarm, "answer:"),
        (nothing_is_repeated, "late:"),
        (nothing_is_delivered_from_the_log, "not paged:"),
        (a_restart_wipes_the_counters, "ended too soon: a short break"),
        (a_restart_wipes_the_windows, "ended too soon: ('off_mat'"),
        (a_restart_forgets_who_was_there, "lost: person"),
        (doubt_ends_an_alarm, "ended too soon:"),
        (a_blind_room_pages_nobody, "lost: ('not_watched'"),
        (an_answer_covers_a_later_fault, "lost: an answered not_watched"),
        (a_full_disk_has_no_reserve, "late:"),
    ],
)
def test_the_oracle_finds_a_fault_that_is_put_back(monkeypatch, put_back, violation):
    put_back(monkeypatch)
    assert any(found.startswith(violation) for seed in SEEDS for found in simulate(seed).violations)
