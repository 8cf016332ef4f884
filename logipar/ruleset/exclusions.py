"""Reduces constraints and the definitions of facts to exclusions: pairs of literals that cannot both be true."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

import numpy as np

from logipar.ruleset.columns import column_truths, representative_values
from logipar.ruleset.parts import Fact, Literal

Exclusion = tuple[Literal, Literal]

_MAX_RELATED_WINDOWS = 100_000


def stated_exclusions(
    at_most_one: Sequence[Sequence[str]], implies: Sequence[tuple[Literal, Literal]]
) -> Iterator[Exclusion]:
    """Yield the exclusions that the [constraints] table states."""
    for group in at_most_one:
        for first, second in combinations(group, 2):
            yield Literal(first), Literal(second)
    for premise, consequence in implies:
        yield premise, consequence.opposite()


def column_exclusions(facts: Sequence[Fact]) -> Iterator[Exclusion]:
    """Yield the pairs of literals over one column that no cell makes true together."""
    truth = column_truths(facts, representative_values(facts))
    # Two negated literals never exclude each other, because some cell makes both facts false.
    for first_negated, second_negated in ((False, False), (False, True), (True, False)):
        first_holds = truth != first_negated
        second_holds = truth != second_negated
        hold_together = first_holds.T @ second_holds
        for first, second in np.argwhere(np.triu(~hold_together, k=1)):
            yield Literal(facts[first].name, first_negated), Literal(facts[second].name, second_negated)


def window_exclusions(facts: Sequence[Fact], by_columns: Sequence[Exclusion]) -> list[Exclusion]:
    """The exclusions between each window and its literal, and between windows whose literals imply each other."""
    windows = [fact for fact in facts if fact.is_window]
    with_present = [_implication(occurrence(window).literal, occurrence(window).occurred) for window in windows]
    over_one_literal = [
        _implication(Literal(first.name), Literal(second.name))
        for first, second in permutations(windows, 2)
        if first.inputs == second.inputs and _strictness(first) > _strictness(second)
    ]
    definitions = [*by_columns, *with_present, *combined_exclusions(facts)]
    # Leaving some out only lets a search try scenes that cannot happen.
    over_related_literals = islice(_related_window_exclusions(windows, definitions), _MAX_RELATED_WINDOWS)
    return [*with_present, *over_one_literal, *over_related_literals]


def distinct(exclusions: Iterable[Exclusion]) -> tuple[Exclusion, ...]:
    """Each exclusion once, with its literals in order."""
    return tuple(dict.fromkeys((min(pair), max(pair)) for pair in exclusions))


class Occurrence(NamedTuple):
    """A window in the form that both kinds share: `occurred` is true if `literal` was at some time in `seconds`."""

    occurred: Literal
    literal: Literal
    seconds: float


def occurrence(window: Fact) -> Occurrence:
    """A literal has not held if its opposite was recently true. Nor has it until the span has passed."""
    seconds = window.seconds or 0.0
    if window.takes_maximum:
        return Occurrence(Literal(window.name), window.inputs[0], seconds)
    return Occurrence(Literal(window.name, negated=True), window.inputs[0].opposite(), seconds)


def combined_exclusions(facts: Sequence[Fact]) -> Iterator[Exclusion]:
    for fact in facts:
        for literal in fact.inputs if fact.is_combined else ():
            if fact.takes_maximum:
                yield _implication(literal, Literal(fact.name))
            else:
                yield _implication(Literal(fact.name), literal)


def _related_window_exclusions(windows: Sequence[Fact], definitions: Sequence[Exclusion]) -> Iterator[Exclusion]:
    """If one literal implies another, then its occurring implies that the other occurred in any window as long.

    A `held` window is also false until its span has passed, so its being false says nothing of a `recently` window.
    """
    implications: dict[Literal, list[Literal]] = defaultdict(list)
    for first, second in definitions:
        implications[first].append(second.opposite())
        implications[second].append(first.opposite())
    by_literal: dict[Literal, list[Occurrence]] = defaultdict(list)
    for window in windows:
        by_literal[occurrence(window).literal].append(occurrence(window))

    for literal, premises in by_literal.items():
        for implied in _implied_literals(literal, implications):
            for premise, consequence in product(premises, by_literal.get(implied, [])):
                is_held_to_recently = premise.occurred.negated and not consequence.occurred.negated
                if is_held_to_recently or premise.occurred.fact == consequence.occurred.fact:
                    continue
                if premise.seconds <= consequence.seconds:
                    yield _implication(premise.occurred, consequence.occurred)


def _implied_literals(literal: Literal, implications: Mapping[Literal, list[Literal]]) -> list[Literal]:
    """The literal, and all that follow from it."""
    reached = {literal: None}  # a dict keeps its order, so that an export is always the same bytes
    pending = [literal]
    while pending:
        for implied in implications.get(pending.pop(), []):
            if implied not in reached:
                reached[implied] = None
                pending.append(implied)
    return list(reached)


def _implication(premise: Literal, consequence: Literal) -> Exclusion:
    return premise, consequence.opposite()


def _strictness(window: Fact) -> float:
    """A longer `held` window is harder to make true, and a longer `recently` window is easier."""
    seconds = window.seconds or 0.0
    return -seconds if window.recently else seconds
