"""Whether a run with `--from` corrects its base's rules or learns new ones, where the user has not said."""

from collections.abc import Sequence

from logipar.data.tables.labels import as_one_word, find_state
from logipar.data.tables.moments import Moments
from logipar.errors import InputError
from logipar.progress import log
from logipar.ruleset import RuleSet
from logipar.spelling import is_typo_of
from logipar.text import printable


def keeps_rules_by_default(rules: RuleSet, labels: Sequence[str], moments: Moments, *, base_name: str) -> bool:
    new_labels = [label for label in labels if find_state(rules.states, label) is None]
    if not new_labels:
        return True
    for label in new_labels:
        _require_no_typo(label, rules, moments)
    lack = f"{printable(base_name)} has no state {printable(repr(new_labels[0]))}"
    if _may_answer_alarms(rules, labels, moments):
        log.info("%s, so it is added, and the rules are kept. To learn them anew, use --no-keep-rules.\n", lack)
        return True
    log.info(
        "%s, so the states are the table's, and the rules are learned anew. "
        "To add to its states and rules, use --keep-rules.\n",
        lack,
    )
    return False


def _require_no_typo(label: str, rules: RuleSet, moments: Moments) -> None:
    """One mistyped cell must not cost a model its rules."""
    for state in rules.states:
        if any(is_typo_of(as_one_word(label), as_one_word(text)) for text in (state.name, state.label)):
            place = moments.place(int((moments.label == label).argmax()))
            raise InputError(
                f"{place}: {label!r} is not one of the model's states. Did you mean {state.label!r}? "
                "If it is a new state, give --keep-rules to add it, or --no-keep-rules to learn the rules anew."
            )


def _may_answer_alarms(rules: RuleSet, labels: Sequence[str], moments: Moments) -> bool:
    """As a table from a log does. New rules would keep the alarm's name, and lose other states and their proofs."""
    labelled = {find_state(rules.states, label) for label in labels}
    has_alarm = any(rules.is_alarm_state[index] for index in labelled if index is not None)
    lacks_a_state = not labelled.issuperset(range(len(rules.states)))
    return not moments.views and has_alarm and lacks_a_state
