"""A timeline that the solver proposed, run through the real windows and alarms, and written as a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logipar.errors import UndecidedError
from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import PersonAlarms, RoomAlarms, Sample
from logipar.ruleset.columns import Cell, column_truths, distinct_values
from logipar.ruleset.constraints import violations
from logipar.ruleset.posterior import winners
from logipar.ruleset.timeline import with_derived
from logipar.ruleset.words import cell_text
from logipar.symbolic.queries.possible_states import possible_states
from logipar.symbolic.queries.proofs.alarm_scope import AlarmScope
from logipar.symbolic.queries.proofs.proof import TABLE_INDENT
from logipar.symbolic.queries.sentences import label
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline
from logipar.symbolic.solver.premises import Premises
from logipar.text import aligned_lines, number_text, printable

_MOST_LINES = 12
_MOST_FACTS = 8  # columns of the table in the terminal
_FACT_TEXT = {1: "true", 0: "false", None: "unknown"}


@dataclass(frozen=True, eq=False)
class Replay:
    rules: RuleSet
    premises: Premises
    times: np.ndarray  # (sample,)
    given: np.ndarray  # (sample, fact); the windows and the combined facts in it are not read
    scope: AlarmScope | None = None  # without it, every enabled alarm about a person counts

    @cached_property
    def values(self) -> np.ndarray:
        return with_derived(self.rules, self.times, self.given)

    @cached_property
    def states(self) -> np.ndarray:
        return winners(self.rules, self.values)

    @cached_property
    def tracked_and_alarm(self) -> tuple[np.ndarray, np.ndarray]:
        scope = self.scope or AlarmScope.of_people(self.rules)
        person = PersonAlarms(scope.rules)
        room = RoomAlarms(scope.rules)
        tracked = []
        is_on = []
        for time, sample in zip(self.times.tolist(), self._samples(), strict=True):
            person.step(time, sample, scope.minute)
            room.step(time, [sample], scope.minute, is_blind=False)
            tracked.append(person.tracker.tracked)
            is_on.append(any(name in person.since or name in room.since for name in scope.watched))
        return np.array(tracked), np.array(is_on)

    @cached_property
    def meets_premises(self) -> np.ndarray:
        return self.premises.are_met(self.rules, self.values)

    @property
    def is_valid(self) -> bool:
        """Whether it obeys the constraints throughout, and ends within the premises."""
        return bool(self.meets_premises[-1]) and not violations(self.rules, self.values, self.rules.exclusions).any()

    @property
    def run_start(self) -> float:
        """The time since which the premises have held."""
        not_met = np.flatnonzero(~self.meets_premises)
        return float(self.times[not_met[-1] + 1 if len(not_met) else 0])

    def rows(self) -> list[dict[str, object]]:
        """The rows of a moments table."""
        if "time" in self.rules.columns and len(self.times) > 1:
            raise UndecidedError(
                "Undecided: it would fail if the column 'time' could take any value at any sample. "
                "Let the rules read a column of another name."
            )
        columns: dict[str, list[object]] = {"time": self.times.tolist()}
        for fact in self.rules.facts:
            if fact.supplied:
                columns[f"fact:{fact.name}"] = [*self._fact_cells(fact.name)]
        for column in self.rules.columns:
            columns[column] = [*self._column_cells(column)]
        return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]

    def table(self) -> str:
        lines = self.stretches()
        return "\n".join(TABLE_INDENT + line for line in aligned_lines(lines, left=len(lines[0])))

    def stretches(self) -> list[list[str]]:
        """A header, and a line for each stretch of samples that differ only in their time. A long middle is cut."""
        tracked, alarm = self.tracked_and_alarm
        columns = self._input_texts()
        outcome = [
            ["met" if is_met else "not met" for is_met in self.meets_premises],
            [label(self.rules, state) for state in self.states.tolist()],
            [label(self.rules, state) for state in tracked.tolist()],
            ["ON" if is_on else "off" for is_on in alarm],
        ]
        samples = list(zip(*columns.values(), *outcome, strict=True))
        starts = [index for index in range(len(samples)) if index == 0 or samples[index] != samples[index - 1]]
        ends = [start - 1 for start in [*starts[1:], len(samples)]]
        lines = [[self._stretch(start, end), *samples[start]] for start, end in zip(starts, ends, strict=True)]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES // 2 : -_MOST_LINES // 2] = [["..."] * len(lines[0])]
        return [["seconds", *columns, "premises", "state", "tracked", "alarm"], *lines]

    def _samples(self) -> Iterator[Sample]:
        deadline = Deadline(TIME_LIMIT)
        by_values: dict[bytes, Sample] = {}
        for values, state in zip(self.values, self.states.tolist(), strict=True):
            key = values.tobytes()
            if key not in by_values:
                possible = possible_states(self.rules, values, deadline) if np.isnan(values).any() else [state]
                by_values[key] = Sample(values, state, frozenset(possible))
            yield by_values[key]

    def _input_texts(self) -> dict[str, list[str]]:
        """The facts and columns that tell most, with each sample's value. Those that change are shown for choice."""
        rules = self.rules
        premise_facts = rules.with_inputs([literal.fact for literal in self.premises.literals], through_windows=True)
        texts = {}
        for fact in rules.facts:
            if fact.name not in rules.needed_facts | premise_facts:
                continue
            if fact.column is not None:
                texts[printable(fact.column)] = [cell_text(cell) for cell in self._column_cells(fact.column)]
            elif not fact.is_combined:
                texts[fact.name] = [_FACT_TEXT[cell] for cell in self._fact_cells(fact.name)]

        def rank(name: str) -> tuple[bool, bool, bool]:
            seen = set(texts[name])
            return len(seen) == 1, name not in premise_facts, seen == {"false"}

        shown = sorted(texts, key=rank)[:_MOST_FACTS]
        return {name: texts[name] for name in texts if name in shown}

    def _stretch(self, start: int, end: int) -> str:
        first = number_text(self.times[start])
        return first if start == end else f"{first} to {number_text(self.times[end])}"

    def _fact_cells(self, fact: str) -> list[int | None]:
        values = self.values[:, self.rules.fact_index[fact]]
        return [None if np.isnan(value) else int(value) for value in values.tolist()]

    def _column_cells(self, column: str) -> list[Cell]:
        """For each sample, a cell that makes the column's facts as they are there."""
        facts = self.rules.columns[column]
        cells = distinct_values(facts)
        cell_by_truths = dict(zip(map(tuple, column_truths(facts, cells).tolist()), cells, strict=True))
        is_true = self.values[:, [self.rules.fact_index[fact.name] for fact in facts]] == 1
        try:
            return [cell_by_truths[tuple(truths)] for truths in is_true.tolist()]
        except KeyError:
            raise UndecidedError(f"Undecided: it fails only for a {column!r} that no number can be.") from None
