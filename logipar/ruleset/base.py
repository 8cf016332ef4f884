"""The fields of a rule set, and the lookups and arrays that follow from them.

The functions in this package take a `RuleSetBase`, so that `RuleSet` can call them without an import circle.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np

from logipar.errors import InputError, suggest
from logipar.ruleset.columns import column_truths, distinct_values
from logipar.ruleset.exclusions import Exclusion, column_exclusions, distinct, stated_exclusions, window_exclusions
from logipar.ruleset.parts import Alarm, Fact, Literal, Rule, State, Tracking


@dataclass(frozen=True, kw_only=True)
class RuleSetBase:
    """The data of a `RuleSet`. It checks nothing, so always construct a `RuleSet`."""

    states: Sequence[State]
    facts: Sequence[Fact] = ()
    rules: Sequence[Rule] = ()
    at_most_one: Sequence[Sequence[str]] = ()
    implies: Sequence[tuple[Literal, Literal]] = ()
    alarms: Sequence[Alarm] = ()  # the declared ones
    tracking: Tracking = field(default_factory=Tracking)
    # The text of the file that the rules were loaded from. Saving keeps its comments.
    source: str = field(default="", compare=False, repr=False)

    def state_index(self, state: str) -> int:
        """The position of the state with this name, or else with this label."""
        if state in self.state_names:
            return self.state_names.index(state)
        labels = [each.label for each in self.states]
        if state in labels:
            return labels.index(state)
        raise InputError(f"{state!r} is not a state. {suggest(state, self.state_names)}")

    def fact(self, name: str) -> Fact:
        return self.facts[self.fact_index[name]]

    @cached_property
    def state_names(self) -> tuple[str, ...]:
        return tuple(state.name for state in self.states)

    @cached_property
    def fact_names(self) -> tuple[str, ...]:
        return tuple(fact.name for fact in self.facts)

    @cached_property
    def fact_index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.fact_names)}

    @cached_property
    def used_facts(self) -> frozenset[str]:
        """The names of the facts that appear in a rule."""
        return frozenset(literal.fact for rule in self.rules for literal in rule.when)

    @cached_property
    def input_facts(self) -> frozenset[str]:
        """The names of the facts that decide one moment's state: the used ones, with combined facts taken apart."""
        reached = self.with_inputs(self.used_facts, through_windows=False)
        return frozenset(name for name in reached if not self.fact(name).is_combined)

    @cached_property
    def needed_facts(self) -> frozenset[str]:
        """The names of the facts in a rule or in an enabled alarm, and of all those that they are computed from."""
        of_alarms = [literal.fact for alarm in self.enabled_alarms for literal in alarm.when]
        return frozenset(self.with_inputs([*self.used_facts, *of_alarms], through_windows=True))

    @cached_property
    def made_for_alarms(self) -> frozenset[str]:
        """The names of the windows and combined facts that some alarm's `when` rests on, and no rule."""
        literals = [literal for alarm in self.alarms for literal in alarm.when]
        of_alarms = self.with_inputs([literal.fact for literal in literals], through_windows=True)
        of_rules = self.with_inputs(self.used_facts, through_windows=True)
        return frozenset(fact.name for fact in self.derived_facts if fact.name in of_alarms - of_rules)

    @cached_property
    def all_alarms(self) -> tuple[Alarm, ...]:
        """One for each state with `alarm = true`, whose timing is the tracker's, and then the declared ones."""
        delay = self.tracking.delay
        release = self.tracking.release
        of_states = [
            Alarm(each.name, state=[each.name], delay=delay, release=release) for each in self.states if each.alarm
        ]
        return (*of_states, *self.alarms)

    @cached_property
    def enabled_alarms(self) -> tuple[Alarm, ...]:
        return tuple(alarm for alarm in self.all_alarms if alarm.enabled)

    @cached_property
    def is_alarm_state(self) -> np.ndarray:
        """(state,): whether some enabled alarm is about a person in that state."""
        names = {name for alarm in self.enabled_alarms for name in alarm.state}
        return np.array([name in names for name in self.state_names])

    def alarm(self, name: str) -> Alarm:
        by_name = {alarm.name: alarm for alarm in self.all_alarms}
        if name not in by_name:
            raise InputError(f"{name!r} is not an alarm. {suggest(name, by_name)}")
        return by_name[name]

    def with_inputs(self, names: Iterable[str], *, through_windows: bool) -> set[str]:
        """The named facts and those that they are computed from, at every level."""
        reached = set(names)
        for fact in reversed(self.derived_facts):
            if fact.name in reached and (through_windows or fact.is_combined):
                reached.update(literal.fact for literal in fact.inputs)
        return reached

    @cached_property
    def derived_facts(self) -> tuple[Fact, ...]:
        """The windows and the combined facts, each after those that it is computed from."""
        inputs = {fact.name: [literal.fact for literal in fact.inputs] for fact in self.facts if fact.inputs}
        return tuple(self.fact(name) for name in TopologicalSorter(inputs).static_order() if name in inputs)

    @cached_property
    def has_windows(self) -> bool:
        return any(fact.is_window for fact in self.facts)

    @cached_property
    def combined_facts(self) -> tuple[Fact, ...]:
        """The facts made with `any` or `all`, each after those that it is computed from."""
        return tuple(fact for fact in self.derived_facts if fact.is_combined)

    @cached_property
    def doubts(self) -> dict[str, str]:
        """Each fact that may not mean what its name says, and why. A derived fact shares a doubt about its inputs."""
        doubts = {fact.name: fact.doubt for fact in self.facts if fact.doubt is not None}
        for fact in self.derived_facts:
            for literal in fact.inputs:
                if literal.fact in doubts:
                    doubts.setdefault(fact.name, doubts[literal.fact])
        return {name: doubts[name] for name in self.fact_names if name in doubts}

    @cached_property
    def columns(self) -> dict[str, list[Fact]]:
        """Each column that facts read, with those facts."""
        columns: dict[str, list[Fact]] = {}
        for fact in self.facts:
            if fact.column is not None:
                columns.setdefault(fact.column, []).append(fact)
        return columns

    @cached_property
    def column_patterns(self) -> dict[str, np.ndarray]:
        """For each column, the (pattern, fact) truths that its facts can have together."""
        return {column: column_truths(facts, distinct_values(facts)) for column, facts in self.columns.items()}

    @cached_property
    def exclusions(self) -> tuple[Exclusion, ...]:
        """The pairs of literals that cannot both be true, by a constraint or by the definition of a column or window.

        Combined facts need none, because they are always computed from their inputs.
        """
        by_columns = [pair for facts in self.columns.values() for pair in column_exclusions(facts)]
        by_windows = window_exclusions(self.facts, by_columns)
        return distinct([*self.stated_exclusions, *by_columns, *by_windows])

    @cached_property
    def stated_exclusions(self) -> tuple[Exclusion, ...]:
        """The exclusions of the [constraints] table. Facts that a camera gave may break these."""
        return distinct(stated_exclusions(self.at_most_one, self.implies))

    @cached_property
    def priors(self) -> np.ndarray:
        """The priors, with shape (fact,)."""
        return np.array([fact.prior for fact in self.facts])

    @cached_property
    def biases(self) -> np.ndarray:
        """The biases, with shape (state,)."""
        return np.array([state.bias for state in self.states])

    @cached_property
    def weights(self) -> np.ndarray:
        """The weights, with shape (rule, state). A state that a rule does not name has 0."""
        weights = np.zeros((len(self.rules), len(self.states)))
        for index, rule in enumerate(self.rules):
            weights[index] = [rule.weights.get(state, 0.0) for state in self.state_names]
        return weights
