"""The ways to fit rules and fact sources: to a table, with cameras, or on top of another model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from logipar.data.features.fact_values import fact_values
from logipar.data.tables.moments import Moments
from logipar.errors import InputError
from logipar.model import Model
from logipar.model.observation import observe
from logipar.model.rooms import rooms_by_moment, views_to_read
from logipar.perception.learned import LearnedSource
from logipar.perception.readers import facts_of
from logipar.perception.source import FactSource
from logipar.ruleset import Rule, RuleSet
from logipar.training.plan import Plan
from logipar.training.presets import PRESETS
from logipar.training.revision import learn_corrections
from logipar.training.rules.declarations import without_unused_facts
from logipar.training.rules.problem import Examples
from logipar.training.rules.timed_properties import is_proved
from logipar.training.settings import ResolvedCameraSettings
from logipar.training.teaching.footage import read_evidence
from logipar.training.teaching.plan import TeachingPlan
from logipar.training.teaching.teach import Taught, teach
from logipar.training.training_set import LearnedRules, Supplied
from logipar.training.vision.calibration import fit_state_scale, scaled
from logipar.training.vision.checkpoint import Checkpoint
from logipar.training.vision.grounding import with_doubts
from logipar.training.vision.run import open_run


class Fitted(NamedTuple):
    """The rules before any property is enforced, and what supplies their facts."""

    rules: RuleSet
    sources: Sequence[FactSource]
    learned: LearnedRules
    supplied: Supplied
    supplied_unseen: Supplied  # as near as training has to how a new room would be read
    taught: Taught | None = None  # if so, it has the source


def fit(plan: Plan, checkpoint: Checkpoint) -> Fitted:
    if plan.teaching is not None:
        return _fit_with_teaching(plan, plan.teaching)
    if plan.request.base is not None:
        return _fit_from_base(plan, plan.request.base.model)
    if plan.cameras is not None:
        return _fit_with_cameras(plan, plan.cameras, checkpoint)
    return _fit_to_table(plan)


def _fit_to_table(plan: Plan) -> Fitted:
    supplied = plan.training_set.moments.facts
    learned = _learn(plan, supplied)
    return Fitted(without_unused_facts(learned.rules, plan.kept_facts), [], learned, supplied, supplied)


def _fit_from_base(plan: Plan, base: Model) -> Fitted:
    """The base's sources stay. They read the table's footage; a table that has none gives their facts itself."""
    moments = plan.training_set.moments
    supplied = dict(moments.facts)
    if moments.views:
        if not base.sources:
            raise InputError("The model in --from has no cameras, and the table has footage. Leave --from out.")
        _require_no_new_facts(moments, base)
        supplied |= observe(base, moments).supplied
    learned = _learn(plan, supplied)
    return Fitted(without_unused_facts(learned.rules, plan.kept_facts), base.sources, learned, supplied, supplied)


def _require_no_new_facts(moments: Moments, base: Model) -> None:
    known = {*facts_of(base.sources), *base.rules.fact_names}
    for name in moments.facts:
        if name not in known:
            raise InputError(
                f"The model in --from does not give {name}, and new facts are learned only on top of the starter. "
                "Use --from starter, train without --from, or leave the column out with --ignore."
            )


def _fit_with_teaching(plan: Plan, teaching: TeachingPlan) -> Fitted:
    if not plan.training_set.counts.any():
        return _teach_facts_only(plan, teaching)
    taught = _teach(plan, teaching)
    learned = _learn(plan, taught.supplied, taught.hints)
    rules = without_unused_facts(learned.rules, plan.kept_facts)
    return Fitted(rules, [], learned, taught.supplied, taught.supplied, taught)


def _teach_facts_only(plan: Plan, teaching: TeachingPlan) -> Fitted:
    """With no state labels the rules stay as they are, so they must meet the properties already."""
    for claim in plan.request.properties:
        if not is_proved(plan.training_set.start, claim):
            raise InputError(f"The property {claim.name} is not proved, and no state labels can mend that. Add some.")
    taught = _teach(plan, teaching)
    rules = plan.training_set.declared
    no_examples = Examples(np.empty((0, len(rules.facts))), np.empty((0, len(rules.states))))
    return Fitted(rules, [], LearnedRules(rules, rules, no_examples), taught.supplied, taught.supplied, taught)


def _teach(plan: Plan, teaching: TeachingPlan) -> Taught:
    assert plan.request.base is not None
    base = plan.request.base.model
    moments = plan.training_set.moments
    views = views_to_read(base, moments)
    footage = read_evidence(teaching.people, moments, views, rooms_by_moment(base, moments, views), base.rules)
    return teach(teaching, footage, plan.training_set)


def _fit_with_cameras(plan: Plan, cameras: ResolvedCameraSettings, checkpoint: Checkpoint) -> Fitted:
    training_set = plan.training_set
    with open_run(training_set, cameras, plan.measurements, checkpoint) as run:
        result = PRESETS[training_set.settings.preset].train_with_cameras(run)
    learned = _with_windows(plan, result.learned, result.supplied)
    rules = without_unused_facts(learned.rules, plan.kept_facts)
    is_calibration = result.is_calibration
    values = fact_values(rules, training_set.moments, result.supplied_unseen)
    scale = fit_state_scale(rules, values[is_calibration], training_set.counts[is_calibration])
    labels = training_set.moments.facts
    rules = with_doubts(scaled(rules, scale), run.network.facts, labels, result.supplied_unseen, is_calibration)
    calibration = result.calibration.model_copy(update={"state_scale": scale})
    sources: list[FactSource] = [LearnedSource.from_network(run.network, cameras.backbone, calibration)]
    sources += [measurement.source() for measurement in plan.measurements]
    return Fitted(rules, sources, learned, result.supplied, result.supplied_unseen)


def _learn(plan: Plan, supplied: Supplied, hints: Sequence[Rule] = ()) -> LearnedRules:
    """The rules over facts that are settled."""
    if plan.request.keeps_rules:
        assert plan.request.given is not None
        return learn_corrections(plan.training_set, supplied, plan.request.given)
    return _with_windows(plan, plan.training_set.learn(supplied, hints), supplied)


def _with_windows(plan: Plan, learned: LearnedRules, supplied: Supplied) -> LearnedRules:
    if not plan.is_timed:
        return learned
    return plan.training_set.learn_with_windows(learned, supplied, plan.request.windows)
