"""Plays one night, has the oracle and SWI-Prolog judge it, and counts what it contained."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from logipar.errors import describe_error
from logipar.monitor.log import replay
from logipar.ruleset import RuleSet
from logipar.symbolic.engines.prolog_engine import PrologTimeline
from tests.monitor.nights.disk import Damage
from tests.monitor.nights.oracle_conditions import SHORT_BREAK_SECONDS, Conditions
from tests.monitor.nights.oracle_paging import Paging
from tests.monitor.nights.room import Room, run_of
from tests.monitor.nights.script import DISK_FULL, ON_FLOOR, Night, night_of
from tests.monitor.nights.transcript import Moment, Request, Restart, Step

_loaded: dict[str, PrologTimeline] = {}


class Outcome(NamedTuple):
    seconds: float
    moments: int
    events: Counter[str]
    happenings: Counter[str]
    violations: list[str]  # each begins with its kind and a colon


def simulate(seed: int) -> Outcome:
    return outcome_of(night_of(seed))


def outcome_of(night: Night) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        room = Room(night, Path(folder))
        try:
            room.play()
        except Exception as error:
            violations = [f"crash: {describe_error(error)}"]
        else:
            violations = [*_judge(night, room.steps), *_check_replay(night, Path(folder), room.damage)]
    steps = room.steps
    moments = sum(isinstance(step, Moment) for step in steps)
    events = Counter(name for step in steps for name in _event_names(step))
    return Outcome(steps[-1].time, moments, events, room.counts + Counter(_happenings(steps)), violations)


def _judge(night: Night, steps: list[Step]) -> list[str]:
    """Those of the first step that has any, since later ones may only follow from them."""
    conditions = Conditions(has_sensors=night.has_sensors)
    paging = Paging()
    for step in steps:
        violations = list(paging.step(step))
        if isinstance(step, Restart):
            violations += conditions.restart(step)
        elif isinstance(step, Moment):
            violations += conditions.moment(step, paging.released)
        if isinstance(step, Moment) and not step.was_cut:
            paging.released = set()
            for (name, _), event in conditions.on.items():
                if event["event"] == "held_back" and not paging.is_paused(name):
                    violations.append(f"pause: {name} is still held back after it")
        if violations:
            return [f"{violation}, at {step.time} s" for violation in violations]
    return []


def _check_replay(night: Night, logs: Path, damage: Damage | None) -> Iterator[str]:
    with mock.patch.object(replay, "PrologTimeline", _prolog_for):
        result = replay.replay(run_of(has_sensors=night.has_sensors).rules, logs)
    found = (Path(result.problem_file).name, result.problem_line) if result.problem_file else None
    if found != (damage and (damage.file, damage.line)):
        yield f"replay: {result.problem or 'it missed the damage'}"
    yield from (f"replay: {note}" for note in result.notes if note.startswith(str(logs)))
    if result.moments_not_derived:
        yield f"replay: {result.moments_not_derived} moments were not derived"


def _prolog_for(rules: RuleSet) -> PrologTimeline:
    """Loading the rules into SWI-Prolog takes longer than a night does."""
    if rules.fingerprint not in _loaded:
        _loaded[rules.fingerprint] = PrologTimeline(rules)
    return _loaded[rules.fingerprint]


def _event_names(step: Step) -> Iterator[str]:
    for event in step.events:
        kind = event["event"]
        if kind == "alarm" and isinstance(step, Restart):
            yield "alarm for a break"
        elif kind == "alarm" and event["name"] == "not_watched" and event["person"]:
            yield "alarm for someone forgotten"
        elif kind in ("alarm", "held_back"):
            yield f"{kind} {event['name']}"
        elif kind == "reminder" and event["answered"]:
            yield "reminder after an answer"
        elif kind == "paused" and event["all"]:
            yield "paused with all"
        else:
            yield kind


def _happenings(steps: list[Step]) -> Iterator[str]:
    last: Moment | None = None
    for step in steps:
        happened = {}
        if isinstance(step, Moment):
            happened = _changes(last, step) if last else {}
            last = step
        elif isinstance(step, Restart) and last:
            happened = _troubles(step, last)
        elif isinstance(step, Request):
            happened = {"refused answer": step.was_refused and isinstance(step.asked, str)}
        happened["page from the log"] = any(event["event"] == "alarm" and "shortened" in event for event in step.paged)
        yield from (name for name, has_happened in happened.items() if has_happened)


def _changes(last: Moment, moment: Moment) -> dict[str, bool]:
    old, new = last.world, moment.world
    has_fallen = new.postures.count(ON_FLOOR) > old.postures.count(ON_FLOOR)
    return {
        "fall": has_fallen,
        "fall beside another": has_fallen and ON_FLOOR in old.postures,
        "fall unseen": has_fallen and not new.is_legible,
        "someone hidden": bool(new.hidden - old.hidden),
        "darkness": new.is_dark > old.is_dark,
        "lost camera": new.is_camera_lost > old.is_camera_lost,
        "dead sensor": new.is_mat_dead > old.is_mat_dead or new.is_badge_dead > old.is_badge_dead,
        "broker outage": new.is_broker_down > old.is_broker_down,
        "full disk": new.disk == DISK_FULL != old.disk,
        "clock set forward": moment.clock_step > 0,
        "clock set back": moment.clock_step < 0,
        "new day": moment.clock.date() != last.clock.date(),
    }


def _troubles(restart: Restart, last: Moment) -> dict[str, bool]:
    outage = restart.outage
    return {
        "planned stop": outage.is_planned,
        "kill, short break": not outage.is_planned and outage.seconds <= SHORT_BREAK_SECONDS,
        "kill, long break": not outage.is_planned and outage.seconds > SHORT_BREAK_SECONDS,
        "restart on a full disk": True in last.refusals,
        "clock set forward in a break": outage.clock_step > 0,
        "clock set back in a break": outage.clock_step < 0,
        "damaged byte": outage.damage_at is not None,
    }
