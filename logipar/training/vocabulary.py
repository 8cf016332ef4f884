"""The states and supplied facts that a training run starts from: the given ones, and those that the table names."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from logipar.data.features.fact_values import fact_values
from logipar.data.tables.labels import find_state
from logipar.data.tables.moments import Moments
from logipar.errors import InputError, at, suggest
from logipar.limits import require_within
from logipar.progress import log
from logipar.ruleset import Alarm, Fact, RuleSet, State
from logipar.training.request import Request
from logipar.training.rules.declarations import PRIOR_DECIMALS, states_for, with_combined_priors

_NAMELESS_FACTS = 8
# A column with more labels than this, and only a few rows of each, holds something other than states.
_MANY_LABELS = 20
_FEW_ROWS_A_LABEL = 4


def declared_rules(moments: Moments, training: Moments, request: Request, measured: Sequence[Fact]) -> RuleSet:
    states, alarms = _with_asked_alarms(_states(moments, request), moments, request)
    facts = list(request.given.facts) if request.given else []
    given_names = {fact.name for fact in facts}
    facts += [_labelled_fact(name, training) for name in moments.spellings if name not in given_names]
    if moments.views and request.base is None:
        measured_names = {fact.name for fact in measured}
        to_learn = [fact for fact in facts if fact.supplied and fact.name not in measured_names]
        _warn_of_unlabelled_facts(to_learn, moments)
        if not to_learn:
            facts += [Fact(f"learned_{number + 1}") for number in range(_NAMELESS_FACTS)]
    facts += [fact for fact in measured if fact.name not in given_names]
    if request.given:
        return _with_priors(replace(request.given, states=states, facts=facts, alarms=alarms), training)
    return RuleSet(states=states, facts=facts)


def _with_priors(rules: RuleSet, training: Moments) -> RuleSet:
    """Give the combined facts their priors. All the inputs of those that the learner may use need a source."""
    combined = [fact.name for fact in rules.combined_facts if fact.name not in rules.made_for_alarms]
    if not combined:
        return rules
    labels = dict(training.facts)
    if training.views:
        for name in rules.fact_names:
            labels.setdefault(name, np.full(len(training), np.nan))
    return with_combined_priors(rules, fact_values(rules, training, labels, also_needed=combined))


def _states(moments: Moments, request: Request) -> list[State]:
    labels = sorted(set(moments.label) - {""})
    if not request.keeps_rules:
        _require_two_labels(moments, labels)
    _require_states(moments, labels)
    return states_for(labels, request.given.states if request.given else ())


def _with_asked_alarms(states: list[State], moments: Moments, request: Request) -> tuple[list[State], list[Alarm]]:
    """A state of --alarm gets one of its own, unless a declared alarm pages for it already, or has its name."""
    states = list(states)
    alarms = {alarm.name: alarm for alarm in request.given.alarms} if request.given else {}
    for label in request.alarms:
        index = find_state(states, label)
        if index is None:
            raise InputError(f"--alarm {label!r} is not a label. {suggest(label, sorted(set(moments.label) - {''}))}")
        name = states[index].name
        paging = {alarm.name: alarm for alarm in alarms.values() if _always_pages(alarm)}
        if any(name in alarm.state for alarm in paging.values()):
            continue
        if name in paging:
            alarms[name] = replace(paging[name], state=[*paging[name].state, name])
        else:
            states[index] = replace(states[index], alarm=True)
    return states, list(alarms.values())


def _always_pages(alarm: Alarm) -> bool:
    return alarm.enabled and alarm.priority == "high" and not alarm.when and not alarm.between


def _require_two_labels(moments: Moments, labels: list[str]) -> None:
    table = moments.table.name
    if moments.label_column is None:
        raise InputError(f"{table} has no column called label. Name the one to learn with --label.")
    if len(labels) < 2:
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        raise InputError(f"{table} has {found}. Rules need at least two to tell apart.")


def _require_states(moments: Moments, labels: list[str]) -> None:
    table = moments.table.name
    if len(labels) > max(_MANY_LABELS, (moments.label != "").sum() / _FEW_ROWS_A_LABEL):
        raise InputError(
            f"{table}: column {moments.label_column!r} has {len(labels)} labels, most of them rare. "
            "Name a column of states with --label."
        )
    with at(table):
        require_within("states", len(labels), "Name a column of states with --label.")


def _labelled_fact(name: str, training: Moments) -> Fact:
    """The fact of a fact: column. Its prior is how often it is true in training."""
    spelling = training.spellings[name]
    fact = Fact(name, says=None if spelling.casefold() == name else spelling)
    truth = training.facts[name]
    if np.isnan(truth).all():
        return fact
    return replace(fact, prior=round(float(np.nanmean(truth)), PRIOR_DECIMALS))


def _warn_of_unlabelled_facts(to_learn: Sequence[Fact], moments: Moments) -> None:
    if not to_learn:
        log.warning(
            "The table has no fact: columns, so the cameras' facts are nameless and mean nothing by themselves."
        )
    for fact in to_learn:
        if np.isnan(moments.facts.get(fact.name, np.nan)).all():
            log.warning("No row labels the fact %s, so what the cameras learn need not match its name.", fact.name)
