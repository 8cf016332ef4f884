"""Which window facts are worth offering to the learner.

A timeline is the indices of one sequence's moments, in time order.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from logipar.ruleset import Fact, RuleSet
from logipar.ruleset.posterior import scores
from logipar.text import identifier, number_text
from logipar.training.rules.declarations import with_supplied_facts
from logipar.training.rules.learner import learn_rules
from logipar.training.rules.problem import Examples
from logipar.training.settings import RuleSettings

_ROUND_SECONDS = (0.5, 1, 2, 3, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400)
_MAX_WINDOW_LENGTHS = 5
_MIN_STEPS_PER_WINDOW = 0.99  # one step, with room for rounded times
_FOLDS = 3
_MAX_SHARE_LEFT = 0.95  # windows must bring both the held-out loss and the errors below this share


def window_lengths(time: np.ndarray, timelines: Sequence[np.ndarray]) -> list[float]:
    """The shortest round lengths, in seconds, between one sampling step and half of a usual sequence."""
    step = usual_step(time, timelines)
    if not step:
        return []
    shortest = _MIN_STEPS_PER_WINDOW * step
    longest = np.median([np.ptp(time[timeline]) for timeline in timelines]) / 2
    lengths = [float(length) for length in _ROUND_SECONDS if shortest <= length <= longest]
    return lengths[:_MAX_WINDOW_LENGTHS]


def window_facts(rules: RuleSet, watched: Iterable[str], lengths: Sequence[float]) -> list[Fact]:
    """A `recently` and a `held` fact for each watched fact and length, unless the rules have it or its negation.

    Windows over negations would add nothing: `held = "not a"` is the negation of `recently = "a"`.
    """
    taken = set(rules.fact_names)
    defined = {_definition(fact) for fact in rules.facts if fact.is_window}
    windows = []
    for name, seconds in product(watched, lengths):
        for words, recently, held in (("in_last", name, None), ("for", None, name)):
            if (name, recently is not None, seconds) in defined:
                continue
            window_name = identifier(f"{name}_{words}_{number_text(seconds)}s", taken)
            taken.add(window_name)
            fixed = _is_fixed(rules, rules.fact(name))
            windows.append(Fact(window_name, recently=recently, held=held, seconds=seconds, fixed=fixed))
    return windows


def _definition(window: Fact) -> tuple[str, bool, float | None]:
    """The watched fact, whether the window depends on its maximum, and the length."""
    (literal,) = window.inputs
    return literal.fact, window.takes_maximum != literal.negated, window.seconds


def _is_fixed(rules: RuleSet, fact: Fact) -> bool:
    """Whether the fact is fixed, or is combined from fixed facts alone."""
    inputs = map(rules.fact, rules.with_inputs([fact.name], through_windows=False))
    return fact.fixed or all(each.fixed or each.is_combined for each in inputs)


def windows_help(plain: tuple[RuleSet, Examples], wider: tuple[RuleSet, Examples], settings: RuleSettings) -> bool:
    """Whether the `wider` facts, which include windows, do better than the `plain` ones in cross-validation.

    Neighbouring moments are alike, so on the training rows windows can seem to help by chance.
    """
    _, examples = plain
    folds = group_folds(examples.groups, _FOLDS)
    if folds is None:
        folds = contiguous_folds(len(examples.counts), _FOLDS)
    search_only = replace(settings, candidates=0)
    plain_loss, plain_errors = _cross_validate(*plain, folds, search_only)
    wider_loss, wider_errors = _cross_validate(*wider, folds, search_only)
    return bool(wider_loss < _MAX_SHARE_LEFT * plain_loss and wider_errors < _MAX_SHARE_LEFT * plain_errors)


def _cross_validate(
    start: RuleSet, examples: Examples, folds: np.ndarray, settings: RuleSettings
) -> tuple[float, float]:
    """The held-out log-loss and the held-out errors, each summed over the folds."""
    loss = 0.0
    errors = 0.0
    for fold in np.unique(folds):
        rules = learn_rules(start, examples.rows(folds != fold), settings)
        held_out = examples.rows(folds == fold)
        score = scores(with_supplied_facts(rules), held_out.confidence)
        log_normaliser = np.logaddexp.reduce(score, axis=1, keepdims=True)
        loss += (held_out.counts * (log_normaliser - score)).sum()
        errors += held_out.counts[score < score.max(axis=1, keepdims=True)].sum()
    return loss, errors


def usual_step(time: np.ndarray, timelines: Sequence[np.ndarray]) -> float:
    """The median time between two moments of a timeline, or 0 if time never advances."""
    if len(timelines) == 0:
        return 0.0
    steps = np.concatenate([np.diff(time[timeline]) for timeline in timelines], dtype=float)
    forward = steps[steps > 0]
    return float(np.median(forward)) if len(forward) else 0.0


def group_folds(groups: np.ndarray | None, count: int) -> np.ndarray | None:
    """A fold for each row, such that no group is split. The result is None unless there are several groups."""
    if groups is None:
        return None
    names, group_index = np.unique(groups, return_inverse=True)
    return group_index % count if len(names) > 1 else None


def contiguous_folds(rows: int, count: int) -> np.ndarray:
    """A fold for each row, such that neighbouring rows stay together."""
    return np.arange(rows) * count // rows
