"""The phrases that answers share, in the words that the rules file gives to its states and facts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.columns import read_cell_for
from logipar.ruleset.posterior import softmax
from logipar.ruleset.ruleset import Facts
from logipar.ruleset.words import cell_text, describe_literal
from logipar.text import printable


@dataclass(frozen=True, kw_only=True)
class Answer:
    """An answer that prints as plain sentences."""

    text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text


def label(rules: RuleSet, state: int | str) -> str:
    """Return the label, safe to print, of the state with this index or name."""
    index = rules.state_index(state) if isinstance(state, str) else state
    return printable(rules.states[index].label)


def describe_alternatives(rules: RuleSet, states: Iterable[int | str]) -> str:
    return " or ".join(label(rules, state) for state in states)


def describe_scene(rules: RuleSet, facts: Facts) -> str:
    """Name the facts that are true, soft or unknown, and sum up the false ones."""
    if not facts:
        return "any scene"
    phrases = [_describe_fact(rules, fact, value) for fact, value in facts.items() if value != 0]
    if not phrases:
        return "every fact is false"
    if len(phrases) < len(facts):
        phrases.append("every other fact is false")
    return "; ".join(phrases)


def describe_outcome(rules: RuleSet, changes: Facts, columns: Mapping[str, object], score: np.ndarray) -> str:
    """Say what changing some facts and columns does, given the (2, state) scores before and after."""
    conditions = [_describe_fact(rules, fact, value) for fact, value in changes.items()]
    for name, cell in columns.items():
        conditions.append(f"{printable(name)} is {cell_text(read_cell_for(rules.columns[name], cell))}")
    old, new = score.argmax(axis=1).tolist()
    if not conditions:
        return f"The state is {label(rules, old)} already."

    probability = softmax(score)
    alarms = np.flatnonzero(rules.is_alarm_state).tolist()
    effects = []
    for state in dict.fromkeys([old, new, *alarms]):
        # Compared as text, so that a change too small to show is left out.
        before = f"{probability[0, state]:.2f}"
        after = f"{probability[1, state]:.2f}"
        if before != after:
            direction = "falls" if after < before else "rises"
            effects.append(f"{label(rules, state)} {direction} from {before} to {after}")
        elif state == old:
            effects.append(f"{label(rules, state)} stays at {before}")
    verb = "stays" if new == old else "becomes"
    return f"If {' and '.join(conditions)}, the state {verb} {label(rules, new)}: {', '.join(effects)}."


def describe_consequences(rules: RuleSet, follows: Facts) -> list[str]:
    """A line that names the facts that had to change too, if there are any."""
    phrases = [_describe_fact(rules, fact, value) for fact, value in follows.items()]
    return [f"  These follow from the change: {'; '.join(phrases)}."] if phrases else []


def _describe_fact(rules: RuleSet, fact: str, value: float | None) -> str:
    if value in (0, 1):
        return describe_literal(rules, Literal(fact, negated=not value))
    degree = "unknown" if value is None else f"at {value:.2f}"
    return f"{describe_literal(rules, Literal(fact))} ({degree})"
