"""From a moments table to a model."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from logipar.data.features.fact_values import fact_values
from logipar.data.tables.moments import Moments
from logipar.data.tables.splits import Groups
from logipar.data.tables.timelines import timelines
from logipar.model import Model
from logipar.model.significance import Significance
from logipar.ruleset import RuleSet
from logipar.ruleset.posterior import winners
from logipar.training import record
from logipar.training.fitting import Fitted, fit
from logipar.training.plan import Plan, plan_training
from logipar.training.request import Request
from logipar.training.revision import revise
from logipar.training.rules.declarations import drop_unused_and_warn, without_unused_facts
from logipar.training.rules.enforce import enforce_properties
from logipar.training.rules.significance import significance
from logipar.training.rules.timed_properties import warn_of_unproved, with_timely_tracking
from logipar.training.rules.tracking import best_tracking, has_stated_timing
from logipar.training.teaching.teach import Taught
from logipar.training.training_set import LearnedRules, Supplied, TrainingSet
from logipar.training.vision.checkpoint import Checkpoint


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    groups: Groups
    held_out: np.ndarray  # (moment,)
    training: Moments  # the others, or those of them whose footage was read
    taught: Taught | None  # what was learned on top of the starter
    learned: LearnedRules
    supplied: Supplied  # at the training moments
    unconstrained: RuleSet | None  # the rules as they were, if properties changed them
    revised: RuleSet | None  # the rules as they were, if they were only corrected


class _FinalRules(NamedTuple):
    rules: RuleSet
    unconstrained: RuleSet | None = None
    revised: RuleSet | None = None
    significance: Significance | None = None


def train(moments: Moments, request: Request, checkpoint: Checkpoint | None = None) -> Trained:
    plan = plan_training(moments, request)
    fitted = fit(plan, checkpoint or Checkpoint())
    final = _final_rules(plan, fitted)
    rules = final.rules
    sources = fitted.sources
    if fitted.taught is not None:
        rules = fitted.taught.with_doubts(rules)
        sources = [fitted.taught.source_for(rules)]
    manifest = record.with_significance(plan.manifest, final.significance)
    return Trained(
        model=Model(rules, record.with_usual_cells(manifest, rules, moments), sources),
        groups=plan.groups,
        held_out=plan.held_out,
        training=plan.training_set.moments,
        taught=fitted.taught,
        learned=fitted.learned,
        supplied=fitted.supplied,
        unconstrained=final.unconstrained,
        revised=final.revised,
    )


def _final_rules(plan: Plan, fitted: Fitted) -> _FinalRules:
    """Those that meet the properties, with their tracking."""
    if fitted.taught is not None and not plan.training_set.counts.any():
        return _FinalRules(fitted.rules, significance=_significance_of_base(plan.request))
    if plan.request.keeps_rules:
        return _revised(plan, fitted)
    return _constrained(plan, fitted)


def _constrained(plan: Plan, fitted: Fitted) -> _FinalRules:
    training_set = plan.training_set
    properties = plan.request.properties
    examples = fitted.learned.examples_for(fitted.rules)
    constrained = enforce_properties(fitted.rules, examples, training_set.settings, properties)
    rules = drop_unused_and_warn(constrained, training_set.start, plan.kept_facts)
    if plan.is_timed and not has_stated_timing(training_set.declared):
        rules = with_timely_tracking(_with_tracking(rules, training_set, fitted.supplied_unseen), properties)
    else:
        warn_of_unproved(rules, properties)
    return _FinalRules(
        rules,
        unconstrained=None if constrained is fitted.rules else fitted.rules,
        significance=significance(fitted.learned.rules, fitted.learned.examples),
    )


def _revised(plan: Plan, fitted: Fitted) -> _FinalRules:
    request = plan.request
    assert request.given is not None
    revision = revise(plan.training_set, fitted.supplied, fitted.learned, request.given, request.properties)
    rules = without_unused_facts(revision.rules, plan.kept_facts)
    return _FinalRules(rules, revision.unconstrained, revision.old, _significance_of_base(request))


def _significance_of_base(request: Request) -> Significance | None:
    """Rules that are kept are not tested again, so what was recorded of them still holds."""
    split = request.base.model.manifest.split if request.base else None
    return split.significance if split else None


def _with_tracking(rules: RuleSet, training_set: TrainingSet, supplied: Supplied) -> RuleSet:
    moments = training_set.moments
    answers = winners(rules, fact_values(rules, moments, supplied))
    return replace(rules, tracking=best_tracking(rules, moments.time, answers, training_set.state, timelines(moments)))
