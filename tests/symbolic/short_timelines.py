"""Small rule sets with timed properties, and every short timeline for each. Nothing here is shared with the prover."""

import json
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

import numpy as np

from logipar import RuleSet
from logipar.decide import Decider
from logipar.ruleset import Alarm, Fact, Literal, Rule, State, Tracking
from logipar.ruleset.alarms import PersonAlarms, RoomAlarms, Sample
from logipar.ruleset.combined import combined_values, literal_truth
from logipar.ruleset.constraints import violations
from logipar.ruleset.policy import enabling, with_policy
from logipar.ruleset.posterior import winners
from logipar.ruleset.timeline import window_values
from logipar.ruleset.unknown import completions
from logipar.scene import Scene

GAP = 0.5
SPACINGS = (0.01, GAP)
SAMPLES = 5
NIGHT = ("22:00", "06:00")
_NOON = 12 * 60
_APART = 100.0  # seconds between timelines, so that no window reaches from one into the next


@dataclass(frozen=True, eq=False)
class Case:
    rules: RuleSet
    when: list[Literal]
    unknown: list[str]
    alarm: str | None = None

    @cached_property
    def running(self):
        """The rules as they run where the property applies."""
        return with_policy(self.rules, enabling([self.alarm] if self.alarm else []))

    @cached_property
    def watched(self):
        return {self.alarm} if self.alarm else {alarm.name for alarm in self.rules.enabled_alarms if alarm.state}

    def minute(self, kind):
        """The worst time of day that the property covers. With None, every alarm is within its hours."""
        return _NOON if kind == "alarm_within" and self.alarm is None else None

    @cached_property
    def times(self):
        """(timeline, sample)"""
        spacings = np.array(list(product(SPACINGS, repeat=SAMPLES - 1)))
        times = np.pad(spacings.cumsum(axis=1), [(0, 0), (1, 0)]).round(2)
        return np.repeat(times, len(self._scene_sequences), axis=0)

    @cached_property
    def _scene_sequences(self):
        options = [(0.0, 1.0, np.nan) if name in self.unknown else (0.0, 1.0) for name in ("a", "b")]
        scenes = np.array(list(product(*options)))
        picks = np.array(list(product(range(len(scenes)), repeat=SAMPLES)))
        return scenes[picks]

    @cached_property
    def values(self):
        """(timeline, sample, fact)"""
        count = len(self.times)
        given = np.zeros((count, SAMPLES, len(self.rules.facts)))
        given[:, :, :2] = np.tile(self._scene_sequences, (count // len(self._scene_sequences), 1, 1))
        for fact in self.rules.derived_facts:
            values = combined_values(self.rules, fact, given) if fact.is_combined else self._window(fact, given)
            given[:, :, self.rules.fact_index[fact.name]] = values
        return given

    def _window(self, fact, values):
        """All timelines in one call. A known sample stands between them, so that no unknown run joins two."""
        watched = np.pad(literal_truth(self.rules, fact.inputs[0], values), [(0, 0), (0, 1)])
        times = np.pad(self.times, [(0, 0), (0, 1)], constant_values=_APART / 2)
        times += _APART * np.arange(len(times))[:, None]
        # Times that are whole numbers stay exact however far along they are.
        in_hundredths = replace(fact, seconds=round(100 * fact.seconds))
        window = window_values(in_hundredths, (100 * times).round().ravel(), watched.ravel())
        window = window.reshape(watched.shape)[:, :-1]
        return np.where(self.times < fact.seconds, 0.0, window) if fact.held else window

    @cached_property
    def _samples(self):
        """The distinct samples, and (timeline, sample): which of them each is."""
        codes = np.nan_to_num(self.values, nan=2) @ 3 ** np.arange(len(self.rules.facts))
        _, first, which = np.unique(codes, return_index=True, return_inverse=True)
        samples = []
        for values in self.values.reshape(-1, len(self.rules.facts))[first]:
            state, *others = winners(self.rules, np.vstack([values, completions(self.rules, values)])).tolist()
            samples.append(Sample(values, state, {state, *others}))
        return samples, which.reshape(codes.shape)

    def alarms(self, kind):
        """(timeline, sample): whether a watched alarm is on. Timelines that are in one situation share each step."""
        samples, which = self._samples
        is_long = np.diff(self.times, prepend=0) > 2 * SPACINGS[0]
        is_on = np.zeros(which.shape, dtype=bool)
        memories = [None]
        memory_of = np.zeros(len(which), dtype=int)
        for position in range(SAMPLES):
            shape = (len(memories), len(samples), len(SPACINGS))
            codes = np.ravel_multi_index((memory_of, which[:, position], is_long[:, position]), shape)
            steps, step_of = np.unique(codes, return_inverse=True)
            results = [
                self._step(memories[memory], samples[sample], SPACINGS[spacing], self.minute(kind))
                for memory, sample, spacing in zip(*np.unravel_index(steps, shape), strict=True)
            ]
            memories, memory_of_step = np.unique([memory for memory, _ in results], return_inverse=True)
            memory_of = memory_of_step[step_of]
            is_on[:, position] = np.array([on for _, on in results])[step_of]
        return is_on

    def _step(self, memory, sample, elapsed, minute):
        person = PersonAlarms(self.running)
        room = RoomAlarms(self.running)
        if memory is not None:
            of_person, of_room = json.loads(memory)
            person.restore(of_person, 0.0)
            room.restore(of_room, 0.0)
        person.step(elapsed, sample, minute)
        room.step(elapsed, [sample], minute, is_blind=False)
        return json.dumps([person.memory(), room.memory()]), not self.watched.isdisjoint([*person.since, *room.since])

    def decided(self, kind, times, values):
        """For one timeline, the (sample, fact) values and the alarms that the commands' own driver gives."""
        facts = [{"a": a, "b": b} for a, b in np.asarray(values, dtype=float)[:, :2].tolist()]
        scenes = [Scene(facts=each, minute=self.minute(kind)) for each in facts]
        decider = Decider(self.running)
        decisions = [decider.decide(time, scene) for time, scene in zip(times, scenes, strict=True)]
        is_on = [any(condition.name in self.watched for condition in each.conditions) for each in decisions]
        return np.array([each.lead.values for each in decisions]), is_on

    @cached_property
    def runs(self):
        """(timeline, sample): for how long the premises have held, or -1 where they or the constraints do not."""
        return run_lengths(self, self.times, self.values)

    def longest_failure(self, kind):
        """The longest run after which the alarm is still wrong, or -1; and the timeline that has it."""
        failing_runs = np.where(self.alarms(kind) == (kind == "quiet_within"), self.runs, -1).max(axis=1)
        return failing_runs.max(), failing_runs.argmax()


def run_lengths(case, times, values):
    rules = case.rules
    is_broken = violations(rules, values.reshape(-1, len(rules.facts)), rules.stated_exclusions).any(axis=1)
    is_met = ~np.logical_or.accumulate(is_broken.reshape(times.shape), axis=1)
    for fact, negated in case.when:
        value = values[:, :, rules.fact_index[fact]]
        is_met &= (value == (not negated)) | (np.isnan(value) & (fact in case.unknown))
    runs = np.where(is_met, 0.0, -1.0)
    for sample in range(1, times.shape[1]):
        goes_on = is_met[:, sample] & is_met[:, sample - 1]
        runs[goes_on, sample] = (runs[:, sample - 1] + times[:, sample] - times[:, sample - 1])[goes_on]
    return runs.round(6)


@cache
def generated_case(seed):
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    def literals(names, count):
        return [Literal(str(name), pick(False, True)) for name in random.permutation(names)[:count]]

    facts = [Fact("a", prior=pick(0.5, 0.1)), Fact("b", prior=pick(0.5, 0.9))]
    for name in ["c", "d"][: pick(0, 1, 1, 2, 2)]:
        first, second = literals([fact.name for fact in facts], 2)
        kind = pick("recently", "held", "recently", "held", "any", "all")
        if kind in ("any", "all"):
            facts.append(Fact(name, **{kind: [first, second]}))
        else:
            facts.append(Fact(name, **{kind: first}, seconds=pick(0.5, 1.0)))
    names = [fact.name for fact in facts]
    state_names = ["calm", "fall", "other"][: pick(2, 3, 3)]
    states = [State(name, alarm=name == "fall" or (name == "other" and pick(False, True))) for name in state_names]
    rules = [
        Rule(f"r{index}", when=literals(names, pick(1, 1, 2)), weights={pick(*state_names): pick(0.1, 0.2, 0.3, 1.0)})
        for index in range(pick(2, 3, 4))
    ]
    tracking = Tracking(
        delay=pick(0.0, 0.5, 0.5, 1.0),
        unlikely=[tuple(map(str, random.permutation(state_names)[:2]))],
        unlikely_delay=pick(0.0, 1.0),
        release=pick(0.0, 0.5),
        wait_at_start=pick(False, True),
    )
    implies = [literals(names, 2)] if pick(False, False, False, True) else []
    rule_set = RuleSet(states=states, facts=facts, rules=rules, tracking=tracking, implies=implies)
    case = Case(rule_set, literals(names, pick(1, 2, 2)), pick([], [], [], ["a"]))
    if seed % 2 == 0:
        return case

    def alarm(name):
        about = [str(state) for state in random.permutation(state_names)[: pick(1, 1, len(state_names) - 1)]]
        return Alarm(
            name,
            **{pick("state", "state", "nobody"): about},
            when=literals(names, pick(0, 0, 1)),
            delay=pick(0.0, 0.5, 1.0),
            release=pick(0.0, 0.5, 1.0),
            between=pick(None, None, NIGHT),
            enabled=pick(True, True, False),
        )

    alarms = [alarm(name) for name in ["first", "second"][: pick(1, 2)]]
    states = pick(states, [replace(state, alarm=False) for state in states])
    rule_set = replace(rule_set, states=states, alarms=alarms)
    named = pick(None, None, "first", "first", rule_set.all_alarms[0].name)
    return Case(rule_set, case.when, pick([], ["a"]), named)
