"""What a run with `--from` takes over from the model that it starts from, which is called its base."""

from collections.abc import Sequence, Set
from dataclasses import replace

from logipar.data.tables.labels import find_state
from logipar.data.tables.moments import Moments
from logipar.errors import InputError
from logipar.progress import log
from logipar.ruleset import RuleSet, State
from logipar.symbolic.queries.properties import Property
from logipar.text import printable
from logipar.training.keeping_rules import keeps_rules_by_default
from logipar.training.kept_alarms import alarms_that_remain
from logipar.training.request import Base, Request
from logipar.training.rules.declarations import states_for
from logipar.training.rules.timed_properties import is_proved
from logipar.training.rules.tracking import without_timing
from logipar.training.settings import CameraSettings
from logipar.training.teaching.plan import looks_of


def starting_from(base: Base, moments: Moments, request: Request, *, keep_rules: bool | None = None) -> Request:
    """The request, with the base's facts, and with its rules and properties as far as they apply to these labels.

    `request.given` stands in for the base's rules, and `request.properties` for its properties.
    """
    _require_no_network_options(request.cameras)
    rules = request.given or base.model.rules
    labels = sorted(set(moments.label) - {""})
    if not labels and not (moments.views and moments.facts):
        raise InputError(
            f"{moments.table.name} has no labels. Fill in `label`, or name the column with --label. "
            "To teach a fact from footage, call its column fact:NAME."
        )
    if keep_rules is None:
        keep_rules = keeps_rules_by_default(rules, labels, moments, base_name=base.name)
    given = rules
    if not keep_rules:
        given = _without_looks(_facts_and_labelled_states(rules, labels, moments), base, moments)
    if not request.alarms and rules.enabled_alarms and not given.enabled_alarms:
        log.warning("None of these states is an alarm, so the model will raise none. Choose one with --alarm LABEL.")
    properties = request.properties or _properties_to_keep(base, given)
    _warn_of_dropped_properties(base, properties, are_given=bool(request.properties))
    _warn_of_facts_with_no_source(base, moments)
    most_rules = request.rules.max_rules
    if most_rules is not None and most_rules < len(given.rules):
        raise InputError(f"--max-rules is {most_rules}, and the {len(given.rules)} old rules are kept. Raise it.")
    # Only an event that is trained on is sure to be caught still, and a correction has few of them.
    holdout = 0.0 if keep_rules else request.holdout
    return replace(request, base=base, keeps_rules=keep_rules, given=given, properties=properties, holdout=holdout)


def _require_no_network_options(cameras: CameraSettings) -> None:
    if replace(cameras, cache_gb=CameraSettings.cache_gb) != CameraSettings():
        raise InputError(
            "With --from no network is trained from its backbone up. Leave out --backbone, --no-pretrained, "
            "--image-size, --steps, --batch-size, --learning-rate, --no-mirror and --swap-parts."
        )


def _warn_of_facts_with_no_source(base: Base, moments: Moments) -> None:
    if moments.views or not base.model.sources:
        return
    unknown = [name for name in moments.facts if name not in base.model.rules.fact_index]
    if unknown:
        log.warning(
            "The cameras of %s do not give %s, and a table with no footage cannot teach that. Rules that read it will "
            "need a sensor. If the table is from a log, start from the model that wrote the log.",
            printable(base.name),
            ", ".join(unknown),
        )


def _facts_and_labelled_states(rules: RuleSet, labels: Sequence[str], moments: Moments) -> RuleSet:
    """A state that the base has too keeps its name and its alarms. The tracking's times are chosen anew."""
    if len(labels) < 2:
        raise InputError(f"{moments.table.name} needs at least two labels to learn rules anew. Use --keep-rules.")
    labelled = {find_state(rules.states, label) for label in labels}
    shared = [replace(state, bias=State.bias) for index, state in enumerate(rules.states) if index in labelled]
    states = states_for(labels, shared)
    kept = RuleSet(
        states=states,
        facts=rules.facts,
        at_most_one=rules.at_most_one,
        implies=rules.implies,
        alarms=alarms_that_remain(rules.alarms, [state.name for state in shared], rules.fact_names),
        tracking=without_timing(rules.tracking),
    )
    return _without_facts(kept, rules.made_for_alarms - kept.made_for_alarms)


def _without_looks(given: RuleSet, base: Base, moments: Moments) -> RuleSet:
    """The base's looks are too sure of the footage that taught them, so new rules get new looks, or none."""
    if not moments.views:
        return given
    return _without_facts(given, looks_of(base.model) - moments.facts.keys())


def _without_facts(given: RuleSet, unwanted: Set[str]) -> RuleSet:
    """Whatever is made from them goes too."""
    facts = [fact for fact in given.facts if not unwanted & given.with_inputs([fact.name], through_windows=True)]
    names = {fact.name for fact in facts}
    at_most_one = [[name for name in group if name in names] for group in given.at_most_one]
    return replace(
        given,
        facts=facts,
        alarms=alarms_that_remain(given.alarms, given.state_names, names),
        at_most_one=[group for group in at_most_one if len(group) > 1],
        implies=[pair for pair in given.implies if all(literal.fact in names for literal in pair)],
    )


def _properties_to_keep(base: Base, given: RuleSet) -> list[Property]:
    """Those that are proved of the base, and still mean the same."""
    return [claim for claim in base.properties if _applies(claim, base.model.rules, given)]


def _applies(claim: Property, old: RuleSet, new: RuleSet) -> bool:
    try:
        claim.premises_in(new)
        claim.alarms_in(new)
        named = {old.state_names[state] for state in claim.named_states(old)}
        if not is_proved(old, claim):
            return False
    except InputError:  # it names a fact, a state or an alarm that is not declared
        return False
    if claim.seconds is not None:
        # Under other states, the user may well want an alarm for other scenes, or none.
        return set(old.state_names) <= set(new.state_names)
    return named <= set(new.state_names)


def _warn_of_dropped_properties(base: Base, kept: Sequence[Property], *, are_given: bool) -> None:
    kept_names = {claim.name for claim in kept}
    changed = [claim.name for claim in base.properties if claim.name in kept_names and claim not in kept]
    dropped = [claim.name for claim in base.properties if claim.name not in kept_names]
    name = printable(base.name)
    if changed:
        log.warning("--properties changes these properties of %s: %s.", name, ", ".join(changed))
    if dropped:
        cause = "--properties lacks them" if are_given else "they are about other states or were not proved"
        log.warning("These properties of %s are NOT kept, as %s: %s.", name, cause, ", ".join(dropped))
