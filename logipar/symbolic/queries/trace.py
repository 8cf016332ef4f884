"""Why this state, and why not another. These are the same answers as why/2 and why_not/3 give in Prolog."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from logipar.ruleset import Fact, Literal, RuleSet
from logipar.ruleset.combined import literal_truth
from logipar.ruleset.inputs import as_scene
from logipar.ruleset.posterior import scores, softmax, strengths
from logipar.ruleset.ruleset import Facts
from logipar.ruleset.words import describe_literal
from logipar.symbolic.queries.sentences import Answer, label
from logipar.text import printable

# Weaker rules would print as 0.00, so they share one line of the text.
_LEAST_STRENGTH_SHOWN = 0.005
# `why_not` counts a rule as stopped up to this strength.
_MOST_STRENGTH_IF_STOPPED = 0.5

# For each fact, each camera's share in it.
CameraShares = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True, kw_only=True)
class Evidence(Answer):
    """One literal. An unknown fact's `truth` is from its prior. `camera` had the greatest share in the fact.

    A combined fact is `decided_by` the input whose value it takes, or by one that leaves it unknown. It has its camera.
    """

    literal: str
    truth: float
    unknown: bool
    camera: str | None
    doubt: str | None
    decided_by: "Evidence | None" = None


@dataclass(frozen=True, kw_only=True)
class Step:
    """One rule. `share` is what it adds to the winner's margin over the runner-up."""

    rule: str
    strength: float
    share: float
    literals: list[Evidence]


@dataclass(frozen=True, kw_only=True)
class Trace(Answer):
    """`bias_share` and the steps' shares, added in order, are exactly `margin`, the lead over `runner_up`."""

    state: str
    probability: float
    runner_up: str
    margin: float
    bias_share: float
    steps: list[Step]


@dataclass(frozen=True, kw_only=True)
class Stopped(Answer):
    """A rule's weakest literal. `worth` is what the state would gain on the winner were that literal true."""

    rule: str
    literal: str
    truth: float
    worth: float


def why(rules: RuleSet, facts: Facts, *, cameras: CameraShares | None = None) -> Trace:
    """Return each rule whose strength is above zero, and its share of the margin over the runner-up."""
    scene = as_scene(rules, facts)
    score = scores(rules, scene[None])[0]
    state, runner_up = np.argsort(-score, kind="stable")[:2].tolist()
    weight_gaps = (rules.weights[:, state] - rules.weights[:, runner_up]).tolist()
    rule_strengths = strengths(rules, scene[None])[0].tolist()

    bias_share = float(rules.biases[state] - rules.biases[runner_up])
    margin = bias_share
    steps = []
    for rule, gap, strength in zip(rules.rules, weight_gaps, rule_strengths, strict=True):
        if strength > 0:
            literals = [_evidence(rules, scene, literal, cameras or {}) for literal in rule.when]
            share = gap * strength
            steps.append(Step(rule=rule.name, strength=strength, share=share, literals=literals))
            margin += share

    probability = float(softmax(score)[state])
    heading = (
        f"The state is {label(rules, state)} (probability {probability:.2f}). "
        f"It leads {label(rules, runner_up)} by {margin:.2f}:"
    )
    return Trace(
        state=rules.state_names[state],
        probability=probability,
        runner_up=rules.state_names[runner_up],
        margin=margin,
        bias_share=bias_share,
        steps=steps,
        text="\n".join([heading, *_describe_shares(steps, bias_share)]),
    )


def why_not(rules: RuleSet, facts: Facts, state: str, *, cameras: CameraShares | None = None) -> list[Stopped]:
    """Return the rules that favour `state` over the winner and are at most half on, the greatest worth first."""
    scene = as_scene(rules, facts)
    winner = scores(rules, scene[None])[0].argmax()
    weight_gaps = (rules.weights[:, rules.state_index(state)] - rules.weights[:, winner]).tolist()
    rule_strengths = strengths(rules, scene[None])[0].tolist()

    stopped = []
    for rule, gap, strength in zip(rules.rules, weight_gaps, rule_strengths, strict=True):
        if gap > 0 and strength <= _MOST_STRENGTH_IF_STOPPED:
            literals = [_evidence(rules, scene, literal, cameras or {}) for literal in rule.when]
            weakest = min(literals, key=lambda evidence: evidence.truth)
            strength_if_true = math.prod(evidence.truth for evidence in literals if evidence is not weakest)
            worth = gap * (strength_if_true - strength)
            text = _describe_stopped(rule.name, gap, strength, literals)
            stopped.append(
                Stopped(rule=rule.name, literal=weakest.literal, truth=weakest.truth, worth=worth, text=text)
            )
    return sorted(stopped, key=lambda rule: -rule.worth)


def _describe_stopped(rule: str, gap: float, strength: float, literals: list[Evidence]) -> str:
    """It names every literal that stops the rule. With two that are false, making one true would add nothing."""
    weakest, *others = sorted(literals, key=lambda evidence: evidence.truth)
    stopping = [weakest, *(evidence for evidence in others if evidence.truth < _MOST_STRENGTH_IF_STOPPED)]
    strength_if_true = math.prod(evidence.truth for evidence in others if evidence not in stopping)
    gain = gap * (strength_if_true - strength)
    shortfall = "a condition falls short" if len(stopping) == 1 else f"{len(stopping)} conditions fall short"
    return f"Rule {rule} would add {gain:.2f}, but {shortfall} ({'; '.join(map(str, stopping))})"


def _describe_shares(steps: list[Step], bias_share: float) -> list[str]:
    lines = []
    small_shares = []
    # Adding 0.0 turns -0.0 into 0.0, which prints as +0.00.
    for step in steps:
        if step.strength < _LEAST_STRENGTH_SHOWN:
            small_shares.append(step.share)
        else:
            lines.append(f"  {step.share + 0.0:+.2f}  rule {step.rule}, at strength {step.strength:.2f}")
            lines += [f"           {evidence}" for evidence in step.literals]
    if small_shares:
        lines.append(f"  {round(sum(small_shares), 2) + 0.0:+.2f}  the rules that are all but off")
    lines.append(f"  {bias_share:+.2f}  the starting scores")
    return lines


def _evidence(rules: RuleSet, scene: np.ndarray, literal: Literal, cameras: CameraShares) -> Evidence:
    index = rules.fact_index[literal.fact]
    is_unknown = math.isnan(scene[index])
    confidence = float(rules.priors[index] if is_unknown else scene[index])
    truth = 1.0 - confidence if literal.negated else confidence

    text = f"{describe_literal(rules, literal)}: {truth:.2f}"
    camera = None
    shares = cameras.get(literal.fact)
    if is_unknown:
        text += " (unknown, so its prior)"
    elif shares:
        camera = max(shares, key=lambda name: shares[name])
        text += f" ({shares[camera]:.0%} from camera {printable(camera)})"

    decided_by = None
    fact = rules.fact(literal.fact)
    if fact.is_combined:
        decided_by = _evidence(rules, scene, _deciding_input(rules, scene, fact), cameras)
        camera = decided_by.camera
        # The prior of an input plays no part, so it is not shown.
        text += f", as {_root_fact(decided_by)} is unknown" if is_unknown else f", decided by {decided_by}"
    return Evidence(
        literal=str(literal),
        truth=truth,
        unknown=is_unknown,
        camera=camera,
        doubt=rules.doubts.get(literal.fact),
        decided_by=decided_by,
        text=text,
    )


def _root_fact(evidence: Evidence) -> str:
    """The fact at the end of a chain of deciding inputs."""
    if evidence.decided_by is None:
        return Literal.parse(evidence.literal).fact
    return _root_fact(evidence.decided_by)


def _deciding_input(rules: RuleSet, scene: np.ndarray, fact: Fact) -> Literal:
    """The first input that has the combined fact's value, or that is unknown if the fact is."""
    truths = np.array([literal_truth(rules, literal, scene) for literal in fact.inputs])
    value = scene[rules.fact_index[fact.name]]
    has_value = np.isnan(truths) if np.isnan(value) else truths == value
    return fact.inputs[has_value.argmax()]
