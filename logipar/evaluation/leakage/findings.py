"""What the leakage check finds, and its words for the terminal and the report.

The fields are the keys of `leakage` in `evaluate --json`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from logipar.ruleset import RuleSet
from logipar.symbolic.queries.sentences import label
from logipar.text import counted

SMALLEST_LEAK = 0.1  # a smaller gap in a fact's value seldom changes a state, however sure it is
FEWEST_GROUPS = 5  # on each side of a comparison; with fewer, not even a plain leak could be told from chance
FALSE_WARNING_CHANCE = 0.05  # for all the comparisons together

Kind = Literal["state", "fact"]
Obstacle = Literal["no labels", "never occurs", "too few groups"]

HEADER = ("Fact", "leakage", "compared", "could not compare", "widest gap")


@dataclass(frozen=True, kw_only=True)
class Question:
    """Among the moments at which a fact's label is `truth`, does its value depend on the label of `other`?"""

    truth: bool
    kind: Kind
    other: str


@dataclass(frozen=True, kw_only=True)
class Comparison(Question):
    reads_with: float
    reads_without: float
    groups_with: int
    groups_without: int
    p: float  # in a leak, multiplied by the number of comparisons

    @property
    def gap(self) -> float:
        return abs(self.reads_with - self.reads_without)


@dataclass(frozen=True, kw_only=True)
class Unchecked(Question):
    reason: Obstacle
    groups_with: int
    groups_without: int


@dataclass(frozen=True, kw_only=True)
class FactLeakage:
    comparisons: int = 0
    not_checked: Obstacle | None = None  # why there is no comparison at all
    widest_gap: float | None = None  # whether or not it can be told from chance
    leaks: list[Comparison] = field(default_factory=list)  # the widest first
    unchecked: list[Unchecked] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        """Whether it shows no leak, and yet nothing was compared or some gap is wide."""
        return not self.leaks and (self.widest_gap is None or self.widest_gap >= SMALLEST_LEAK)


@dataclass(frozen=True, kw_only=True)
class Leakage:
    unit: str  # what counted once: subject, sequence, video or row
    groups: int
    within_subjects: bool  # whether subjects were so few that each one's sequences were compared with each other
    comparisons: int
    facts: dict[str, FactLeakage]


def rows(leakage: Leakage) -> list[tuple[str, str, int, int, float | None]]:
    """The rows under HEADER, for the facts that have labels."""
    return [
        (fact, _verdict(found, leakage.unit), found.comparisons, len(found.unchecked), found.widest_gap)
        for fact, found in leakage.facts.items()
        if found.not_checked != "no labels"
    ]


def _verdict(found: FactLeakage, unit: str) -> str:
    if found.leaks:
        return "LEAKS"
    if found.not_checked == "never occurs":
        return "not checked: no combination to compare"
    if found.not_checked:
        return f"not checked: too few {unit}s"
    return "unclear: its gap may be chance" if found.is_open else "none found"


def widest_leaks(rules: RuleSet, leakage: Leakage, facts: Iterable[str]) -> list[str]:
    """A sentence for each fact's widest leak to another fact, and for its widest to a state. The widest come first."""
    widest: dict[tuple[str, str], Comparison] = {}
    for fact in facts:
        for leak in leakage.facts[fact].leaks:
            widest.setdefault((fact, leak.kind), leak)
    ordered = sorted(widest.items(), key=lambda entry: -entry[1].gap)
    return [_describe_leak(rules, fact, leak) for (fact, _), leak in ordered]


def _describe_leak(rules: RuleSet, fact: str, leak: Comparison) -> str:
    truth = "truly so" if leak.truth else "truly not so"
    if leak.kind == "state":
        present = f"where the label is {label(rules, leak.other)}"
        absent = "elsewhere"
    else:
        present = f"with {leak.other}"
        absent = "without"
    return f"When {fact} is {truth}, it reads {leak.reads_with:.2f} {present} and {leak.reads_without:.2f} {absent}."


def never_together(leakage: Leakage) -> list[str]:
    """A sentence for each fact that is true at some moment, but never together with some others."""
    sentences = []
    for fact, found in leakage.facts.items():
        others = [
            each.other
            for each in found.unchecked
            if each.kind == "fact" and each.truth and each.groups_without and not each.groups_with
        ]
        if others:
            sentences.append(f"No moment has {fact} with {' or '.join(others)}, so that is not checked.")
    return sentences


def notes(leakage: Leakage) -> list[str]:
    """What was not checked, and how the rest was."""
    unlabelled = [fact for fact, found in leakage.facts.items() if found.not_checked == "no labels"]
    sentences = [f"Not checked for leakage, for lack of labels: {', '.join(unlabelled)}."] if unlabelled else []
    return [*sentences, *never_together(leakage), _method(leakage)]


def _method(leakage: Leakage) -> str:
    unit = leakage.unit
    if not leakage.comparisons:
        return (
            "Leakage could not be checked. That needs fact: columns, and a state or another fact that holds in "
            f"{FEWEST_GROUPS} {unit}s and fails in {FEWEST_GROUPS} while the fact's own label is the same."
        )
    scope = " Subjects are few, so their sequences were compared, and it holds for them only."
    return (
        f"A leak is a gap of {SMALLEST_LEAK:g} or more that chance does not explain ({FALSE_WARNING_CHANCE:.0%} over "
        f"{counted(leakage.comparisons, 'comparison')}, in {counted(leakage.groups, unit)}). "
        f"A comparison needs {FEWEST_GROUPS} {unit}s on each side.{scope if leakage.within_subjects else ''}"
    )
