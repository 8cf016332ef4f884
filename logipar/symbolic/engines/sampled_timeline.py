"""A generated timeline with people, paced so that the rules' delays and windows both run out and are cut short."""

from dataclasses import replace

import numpy as np

from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import BLIND_SECONDS, SIGHT_SECONDS
from logipar.scene import Person, Scene
from logipar.symbolic.engines.sampling import sample_scenes

_RANDOM_ROWS = 12
_PERSON_IDS = 4
_MINUTES_IN_A_DAY = 24 * 60
_SHORT_STEP = 0.25  # seconds
_LONGEST_SPAN = 1e6  # seconds; after longer steps, the short ones would be lost in rounding
_SHARES_OF_A_SPAN = [0.0, 0.05, 0.25, 0.5, 0.5, 1.0]
# With more, the search for the possible states may be cut short, and not at the same point in each engine.
_MOST_UNKNOWN_FACTS = 6
_CHANCE_OF_CHANGE = 0.3
_CHANCE_OF_TROUBLE = 0.15


def sample_timeline(rules: RuleSet, moments: int, seed: int) -> tuple[list[float], list[Scene]]:
    """People come, go, go unseen and change their ids. Facts are unknown, sensors stale and cameras dead."""
    room = _Room(rules, seed)
    times = []
    scenes = []
    for _ in range(moments):
        room.advance()
        times.append(room.time)
        scenes.append(room.scene)
    return times, scenes


class _Room:
    def __init__(self, rules: RuleSet, seed: int) -> None:
        self._rules = rules
        self._generator = np.random.default_rng(seed)
        self._rows = self._sample_rows(seed)
        self._spans = _spans(rules)
        self._span = _SHORT_STEP
        supplied = [fact.name for fact in rules.facts if fact.supplied]
        self._own_facts = [name for name in supplied if not self._happens(_CHANCE_OF_CHANGE)]
        self.time = 0.0
        self.scene = Scene(self._some_facts())

    def advance(self) -> None:
        if self._happens(_CHANCE_OF_TROUBLE):
            self._span = float(self._generator.choice(self._spans))
        elapsed = self._span * float(self._generator.choice(_SHARES_OF_A_SPAN))
        self.time += elapsed
        people = [replace(each, unseen=each.unseen + elapsed) if each.unseen else each for each in self.scene.people]
        self.scene = replace(self.scene, people=people)
        if self._happens(_CHANCE_OF_CHANGE):
            self._change_people()
        if self._happens(_CHANCE_OF_CHANGE):
            self.scene = replace(self.scene, facts=self._some_facts())
        if self._happens(_CHANCE_OF_TROUBLE):
            self._change_circumstances()

    def _change_people(self) -> None:
        people = {person.id: person for person in self.scene.people}
        chosen = int(self._generator.integers(_PERSON_IDS))
        facts = self._some_facts()
        change = self._generator.choice(["moves", "moves", "leaves", "all leave", "hides", "takes over"])
        if change == "leaves":
            people.pop(chosen, None)
        elif change == "all leave":
            people = {}
        elif change == "hides" and people:
            first = next(iter(people.values()))
            people[first.id] = replace(first, unseen=_SHORT_STEP)
        elif change == "takes over" and people:
            people = {chosen: Person(chosen, people.popitem()[1].facts)}
        else:
            people[chosen] = Person(chosen, {name: facts[name] for name in self._own_facts})
        self.scene = replace(self.scene, people=list(people.values()))

    def _change_circumstances(self) -> None:
        edges = [minute for alarm in self._rules.alarms for minute in alarm.minutes or ()]
        minutes = [None, 0, *edges, *((edge - 1) % _MINUTES_IN_A_DAY for edge in edges)]
        stale_columns = [facts for facts in self._rules.columns.values() if self._happens(_CHANCE_OF_TROUBLE)]
        self.scene = replace(
            self.scene,
            minute=minutes[self._generator.integers(len(minutes))],
            stale={fact.name for facts in stale_columns for fact in facts},
            has_fault=self._happens(_CHANCE_OF_TROUBLE),
        )

    def _sample_rows(self, seed: int) -> np.ndarray:
        rules = self._rules
        may_be_unknown: set[str] = set()
        for index in self._generator.permutation(len(rules.facts))[: 2 * _MOST_UNKNOWN_FACTS]:
            widened = _with_dependents(rules, may_be_unknown | {rules.fact_names[index]})
            if len(widened) <= _MOST_UNKNOWN_FACTS:
                may_be_unknown = widened
        must_be_known = np.array([name not in may_be_unknown for name in rules.fact_names], dtype=bool)
        rows = sample_scenes(rules, _RANDOM_ROWS, seed)
        return np.where(np.isnan(rows) & must_be_known, rules.priors, rows)

    def _some_facts(self) -> dict[str, float]:
        row = self._rows[self._generator.integers(len(self._rows))].tolist()
        return {fact.name: value for fact, value in zip(self._rules.facts, row, strict=True) if not fact.inputs}

    def _happens(self, chance: float) -> bool:
        return bool(self._generator.random() < chance)


def _spans(rules: RuleSet) -> list[float]:
    """Every length of time that matters to the rules."""
    tracking = rules.tracking
    spans = [_SHORT_STEP, BLIND_SECONDS, SIGHT_SECONDS, tracking.delay, tracking.unlikely_delay, tracking.release]
    spans += [tracking.remember, tracking.remember_in_alarm]
    spans += [fact.seconds or 0.0 for fact in rules.facts]
    spans += [seconds for alarm in rules.alarms for seconds in (alarm.delay, alarm.release)]
    return [span for span in spans if 0 < span <= _LONGEST_SPAN]


def _with_dependents(rules: RuleSet, names: set[str]) -> set[str]:
    reached = set(names)
    for fact in rules.derived_facts:
        if any(literal.fact in reached for literal in fact.inputs):
            reached.add(fact.name)
    return reached
