"""Everything that `verify` checks, as one result."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from logipar import symbolic
from logipar.decide import Decider, Decision
from logipar.errors import UndecidedError, at
from logipar.ruleset import RuleSet
from logipar.ruleset.policy import enabling, with_policy
from logipar.symbolic.engines.agreement import Agreement, run_stage
from logipar.symbolic.engines.comparison import EngineResult
from logipar.symbolic.engines.prolog_engine import Derived, PrologTimeline
from logipar.symbolic.engines.sampled_timeline import sample_timeline
from logipar.symbolic.queries.proofs import DEFAULT_GAP, Proof, check_gap, prove_property
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline

_PASSED = 0
_FAILED = 1
_UNDECIDED = 3
_TIMELINE_MOMENTS = 500


@dataclass(kw_only=True)
class Verification:
    agreements: list[Agreement]
    proofs: dict[str, Proof] = field(default_factory=dict)
    idle_rules: dict[str, str] = field(default_factory=dict)
    undecided: dict[str, str] = field(default_factory=dict)

    @property
    def status(self) -> int:
        """The exit status. A failure outranks an undecided check, and an undecided check is never a pass."""
        results = [result for agreement in self.agreements for result in agreement.engines.values()]
        an_engine_disagrees = any(result.ran and not result.ok for result in results)
        if an_engine_disagrees or not all(self.proofs.values()):
            return _FAILED
        if self.undecided or not all(self.agreements):
            return _UNDECIDED
        return _PASSED


class _TimeBudget:
    """One limit for all the checks together, or else the usual limit for each."""

    def __init__(self, time_limit: float | None) -> None:
        self._shared = None if time_limit is None else Deadline(time_limit)

    def deadline(self) -> Deadline:
        return self._shared or Deadline(TIME_LIMIT)

    def seconds(self) -> float:
        return self.deadline().remaining()


def verify(
    rules: RuleSet,
    *,
    values: np.ndarray | None = None,
    properties: Sequence[Property] = (),
    confidence: float | None = None,
    gap: float = DEFAULT_GAP,
    knowledge_bases: Sequence[Path] = (),
    time_limit: float | None,
) -> Verification:
    """Prove the properties, compare the engines and the knowledge bases with the reference, and find idle rules."""
    check_gap(gap)
    for claim in properties:
        with at(f"[properties.{claim.name}]"):
            claim.premises_in(rules)
            claim.allowed_states(rules)
    result = Verification(agreements=[])
    budget = _TimeBudget(time_limit)
    for claim in properties:
        soft = confidence if claim.has_soft_form else None
        try:
            proof = prove_property(rules, claim, confidence=soft, gap=gap, deadline=budget.deadline())
            result.proofs[claim.name] = proof
        except UndecidedError as error:
            result.undecided[claim.name] = str(error)
    deployed = [symbolic.check_knowledge_base(rules, path, time_limit=budget.seconds()) for path in knowledge_bases]
    engines = {"torch": lambda rows: _torch_posterior(rules, rows)}
    agreement = symbolic.check_agreement(rules, values, engines=engines, time_limit=budget.seconds())
    alarms = run_stage("SWI-Prolog's alarms", partial(_check_alarms, rules), budget.deadline())
    if not alarms.ok and agreement.engines["prolog"].ok:
        agreement = replace(agreement, engines=agreement.engines | {"prolog": alarms})
    result.agreements = [agreement, *deployed]
    # Last, because these are only notes, and must not use up the time of a check that can fail.
    try:
        result.idle_rules = symbolic.idle_rules(rules, time_limit=budget.seconds())
    except UndecidedError as error:
        result.undecided["idle rules"] = str(error)
    return result


def derived_of(decision: Decision) -> Derived:
    """The part of a decision that Prolog derives too."""
    subjects = {subject.id: (subject.state, subject.tracked_state) for subject in decision.subjects}
    return Derived(subjects, set(decision.conditions))


def _check_alarms(rules: RuleSet) -> EngineResult:
    """Compare Prolog with the reference on a timeline with people. A room may enable any alarm, so all are enabled."""
    rules = with_policy(rules, enabling(alarm.name for alarm in rules.alarms))
    times, scenes = sample_timeline(rules, _TIMELINE_MOMENTS, seed=0)
    derived = PrologTimeline(rules).follow(times, scenes)
    expected = map(derived_of, map(Decider(rules).decide, times, scenes))
    for time, found, wanted in zip(times, derived, expected, strict=True):
        place = f"at {time:g} s of a generated timeline"
        if found.subjects != wanted.subjects:
            return EngineResult(problem=f"{place}, it gives the states {found.subjects}, not {wanted.subjects}")
        if found.conditions != wanted.conditions:
            names = sorted({condition.name for condition in found.conditions ^ wanted.conditions})
            return EngineResult(problem=f"{place}, it differs in the alarms {', '.join(names)}")
    return EngineResult()


def _torch_posterior(rules: RuleSet, rows: np.ndarray) -> np.ndarray:
    import torch

    from logipar.nn import RuleLayer

    with torch.no_grad():
        return RuleLayer.from_rules(rules)(torch.tensor(rows)).softmax(-1).numpy()
