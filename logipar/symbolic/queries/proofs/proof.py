"""The answer to a property, and the words that state one."""

from dataclasses import dataclass, field

from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.words import describe_body, describe_literal
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.queries.sentences import Answer, describe_alternatives
from logipar.text import number_text

TABLE_INDENT = "    "

# What a proof rests on.
ENUMERATION = "enumeration"
Z3 = "Z3"
HIGHS = "HiGHS"
HIGHS_AND_Z3 = "HiGHS and Z3"


@dataclass(frozen=True, kw_only=True)
class Proof(Answer):
    """`margin` is the room in the scores in the worst scene: below 0 the property fails, and at 0 a tie decides.

    `vacuous` means that the premises cannot be met, which never counts as holding. `timeline` has the rows of a
    moments table whose last row shows the failure, and `counterexample` has that row's facts. `tightest` is the
    shortest time, in seconds, for which a timed property is proved.
    """

    holds: bool
    margin: float | None = None
    counterexample: dict[str, float | None] | None = None
    vacuous: bool = False
    timeline: list[dict[str, object]] | None = field(default=None, repr=False)
    tightest: float | None = None
    rests_on: str | None = None

    def __bool__(self) -> bool:
        return self.holds

    @property
    def summary(self) -> str:
        """The text without its table."""
        return self.text.partition(f"\n{TABLE_INDENT}")[0]


def vacuous(reason: str = "no scene meets the premises and the constraints") -> Proof:
    return Proof(holds=False, vacuous=True, text=f"VACUOUS: {reason}.")


def describe_claim(rules: RuleSet, claim: Property, confidence: float | None = None) -> str:
    if claim.seconds is not None:
        scope = f"when {describe_body(rules, claim.premises)}" if claim.premises else "from the first sample"
        alarm = "the alarm" if claim.alarm is None else f"the alarm {claim.alarm}"
        goal = "off" if claim.alarm_within is None else "on"
        statement = f"{scope}, {alarm} is {goal} within {number_text(claim.seconds)} s"
    else:
        scope = f"when {describe_body(rules, claim.premises)}" if claim.premises else "in any scene"
        if claim.premises and confidence is not None:
            scope += f" (each at least {confidence:g} true)"
        quantifier = "always" if claim.never is None else "never"
        statement = f"{scope}, the state is {quantifier} {describe_alternatives(rules, claim.named_states(rules))}"
    if not claim.unknown:
        return statement
    unknown = "; ".join(describe_literal(rules, Literal(fact)) for fact in claim.unknown)
    return f"{statement}, even if any of these is unknown: {unknown}"
