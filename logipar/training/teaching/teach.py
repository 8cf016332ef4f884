"""From a plan and a table's footage to a fact source, and the facts that the rules are then learned over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from logipar.data.features.fact_quality import FactQuality, fact_quality
from logipar.perception.source import FactSource
from logipar.perception.taught import TaughtSource
from logipar.perception.taught.facts import read_facts
from logipar.perception.taught.heads import TaughtHeads
from logipar.perception.taught.regions import region_in_words
from logipar.ruleset import Rule, RuleSet
from logipar.training.teaching.cross_fitting import cross_fit
from logipar.training.teaching.end_to_end import StateLabels
from logipar.training.teaching.folds import Grouping
from logipar.training.teaching.footage import ReadFootage
from logipar.training.teaching.plan import Target, TeachingPlan, untrained_measured_heads
from logipar.training.training_set import Supplied, TrainingSet
from logipar.training.vision.grounding import LEAST_AUC

_COMPANY = {"someone_else_upright", "someone_near"}
_AUC_OF_CHANCE = 0.5


class NewFact(NamedTuple):
    """How a fact did on labels that were left out of its training."""

    name: str
    about: str  # in words
    true_count: int
    quality: FactQuality
    state: str | None  # for a look, the label that it was learned from

    @property
    def is_weak(self) -> bool:
        return self.quality.auc is None or self.quality.auc < LEAST_AUC

    @property
    def is_no_better_than_chance(self) -> bool:
        return self.quality.auc is None or self.quality.auc <= _AUC_OF_CHANCE


@dataclass(frozen=True, eq=False)
class Taught:
    plan: TeachingPlan
    heads: TaughtHeads
    supplied: Supplied
    hints: Sequence[Rule] = ()
    new_facts: Sequence[NewFact] = ()
    left_out_unit: str = ""

    def source_for(self, rules: RuleSet) -> FactSource:
        """It gives the facts that the rules declare, and spends nothing on the others."""
        heads = self.heads.only(rules.fact_names)
        return TaughtSource(self.plan.people, heads) if heads.facts else self.plan.people

    def with_doubts(self, rules: RuleSet) -> RuleSet:
        doubts = {fact.name: "drifted" if fact.is_weak else None for fact in self.new_facts if fact.state is None}
        return replace(rules, facts=[replace(fact, doubt=doubts.get(fact.name, fact.doubt)) for fact in rules.facts])


def teach(plan: TeachingPlan, footage: ReadFootage, training_set: TrainingSet) -> Taught:
    moments = training_set.moments
    evidence = footage.evidence
    unknown = np.full(len(moments), np.nan)
    supplied = {fact.name: unknown for fact in training_set.start.facts if fact.name in moments.facts}
    supplied |= dict(zip(plan.people.facts, footage.people.T, strict=True))
    for company in _COMPANY.intersection(plan.people.facts):
        if not training_set.start.rules and not _marks_a_state(supplied[company], training_set.state):
            # A bystander in a few clips would else become a reason against an alarm, and a fall in company be missed.
            supplied[company] = unknown
    if plan.kept.facts:
        supplied |= dict(zip(plan.kept.facts, read_facts(plan.kept, evidence)[0].T, strict=True))
    if not plan.targets and not plan.measured:
        return Taught(plan, plan.kept, supplied)

    measured = untrained_measured_heads(plan)
    states = None
    if np.count_nonzero(training_set.counts.any(axis=0)) > 1:
        in_training = dict.fromkeys([*plan.measured, *(target.name for target in plan.targets)], unknown)
        states = StateLabels(training_set.start, training_set.truth(supplied | in_training), training_set.counts)
    fitted = cross_fit(plan.targets, measured, evidence, Grouping.of(moments), states, training_set.settings)
    supplied |= fitted.left_out
    new_facts = [_new_fact(target, fitted.heads, supplied[target.name]) for target in plan.targets]
    # A head that learned nothing leans to the labels of the others, and so against those that were left out.
    # A rule over those readings would be the wrong way round for the head that is saved.
    supplied |= {fact.name: unknown for fact in new_facts if fact.is_no_better_than_chance}
    heads = TaughtHeads.joined([plan.kept, fitted.heads])
    return Taught(plan, heads, supplied, fitted.hints, new_facts, fitted.unit)


def _marks_a_state(confidence: np.ndarray, state: np.ndarray) -> bool:
    """Whether the fact is true at most of the moments of some state."""
    return any((confidence[state == each] > 0.5).mean() > 0.5 for each in np.unique(state[state >= 0]))


def _new_fact(target: Target, heads: TaughtHeads, left_out: np.ndarray) -> NewFact:
    quality = fact_quality(left_out, target.truth, float(np.nanmean(target.truth)))
    assert quality is not None
    about = region_in_words(heads.regions[target.name])
    return NewFact(target.name, about, int((target.truth > 0.5).sum()), quality, target.state)
