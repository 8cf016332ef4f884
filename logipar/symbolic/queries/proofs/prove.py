"""Sends a property to the prover for its kind."""

from collections.abc import Iterable, Sequence

from logipar.errors import InputError
from logipar.ruleset import Literal, RuleSet
from logipar.symbolic.queries.proofs.proof import Proof
from logipar.symbolic.queries.proofs.soft import prove_for_soft_facts
from logipar.symbolic.queries.proofs.states import prove_state
from logipar.symbolic.queries.proofs.timed import prove_timed
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline

DEFAULT_GAP = 1.0  # seconds
_SHORTEST_GAP = 1e-3
_LONGEST_GAP = 1e9


def prove(
    rules: RuleSet,
    when: Iterable[str | Literal] = (),
    *,
    always: str | Sequence[str] | None = None,
    never: str | Sequence[str] | None = None,
    confidence: float | None = None,
    time_limit: float = TIME_LIMIT,
    alarm_within: float | None = None,
    quiet_within: float | None = None,
    unknown: Sequence[str] = (),
    gap: float = DEFAULT_GAP,
    alarm: str | None = None,
) -> Proof:
    """Decide a property over true/false scenes that obey the constraints. The facts in `unknown` may also be unknown.

    `alarm_within` and `quiet_within` are decided over every timeline of such scenes, with samples up to `gap` seconds
    apart. They are about the named `alarm`, or else about any enabled alarm about a person. With `confidence`, `always`
    is decided for premises at least that true and all other facts anywhere from 0 to 1, constraints aside. With neither
    a proof nor a refutation, as past the time limit, this raises UndecidedError.
    """
    claim = Property(
        "claim", when, always, never, alarm_within=alarm_within, quiet_within=quiet_within, unknown=unknown, alarm=alarm
    )
    return prove_property(rules, claim, confidence=confidence, gap=gap, deadline=Deadline(time_limit))


def prove_property(
    rules: RuleSet, claim: Property, *, confidence: float | None, gap: float, deadline: Deadline
) -> Proof:
    check_gap(gap)
    if confidence is not None:
        return prove_for_soft_facts(rules, claim, confidence, deadline)
    if claim.seconds is None:
        return prove_state(rules, claim, deadline)
    return prove_timed(rules, claim, gap, deadline)


def check_gap(gap: float) -> None:
    if not _SHORTEST_GAP <= gap <= _LONGEST_GAP:
        raise InputError(f"The gap is {gap}. Give the most seconds between samples, from {_SHORTEST_GAP:g}, such as 1.")
