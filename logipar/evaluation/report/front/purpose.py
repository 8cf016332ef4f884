"""What the model is for, and what it is not for."""

from logipar.errors import InputError
from logipar.evaluation.report.front.fitting import Excerpt
from logipar.evaluation.report.front.points import ALARMS_SHOWN, Point, listed, most_urgent_first
from logipar.model import Model
from logipar.ruleset import RuleSet
from logipar.ruleset.words import describe_alarm

LONGEST_USE = 400  # characters. More is refused, since a statement that is signed must not be cut short
_STATES_SHOWN = 6
_LONGEST_ALARM = 300

NOT_FOR = (
    "This is research software, not a medical device, and it has had no clinical validation. Nobody's safety or "
    "treatment may depend on it, and it replaces no check by staff. Nothing here holds for other kinds of people, "
    "rooms or equipment than those tested."
)


def checked_use(text: str | None) -> str | None:
    """The intended use as one paragraph, or None if it is empty."""
    use = " ".join((text or "").split())
    if len(use) > LONGEST_USE:
        raise InputError(
            f"--intended-use has {len(use):,} characters, and the first page has room for {LONGEST_USE}. "
            "Shorten it, or name the document that says more."
        )
    return use or None


def what_it_does(model: Model) -> Point:
    states = model.rules.states
    evidence = "camera pictures" if model.sources else "a table or sensors"
    labels = listed([state.label for state in states], _STATES_SHOWN)
    alarms = [state.label for state in states if state.alarm]
    alarms += [alarm.name for alarm in model.rules.alarms if alarm.enabled]
    alarm = f"It raises an alarm on {listed(alarms)}." if alarms else "It raises no alarm."
    return Point(f"At each moment it reads facts from {evidence}, and its rules choose among {labels}. {alarm}")


def declared_alarms(rules: RuleSet) -> Excerpt:
    """One that is too long is left to a later page. Cut short, it would lose its delay and its hours."""
    texts = [describe_alarm(rules, alarm) for alarm in most_urgent_first(rules.alarms)]
    shown = [Point(text) for text in texts if len(text) <= _LONGEST_ALARM][:ALARMS_SHOWN]
    return Excerpt(shown, len(texts) - len(shown))
