"""Two tests of whether there is more in the labels than chance: one for a few strong rules, one for many weak ones.

They see the examples as observations, so that each independent one counts once.
"""

import math
from dataclasses import replace

import numpy as np

from logipar.training.rules.logistic import Fit
from logipar.training.rules.penalties import Penalties
from logipar.training.rules.problem import Examples, Problem, merge_equal_rows
from logipar.training.rules.search import Search

_MAX_SAMPLED = 4000  # shared equally among the states, so that a rare one keeps all of its own

_SHUFFLES = 1999
_SHUFFLES_PER_BATCH = 200
_STRICT_MARGIN = 2  # in log-loss, for each literal, beyond what the best of the useless literals would gain
_Z_SCORE_POWER = 3  # squares find many weak facts as often, but miss a single stronger one more often
_ADDED_VARIANCE = 1.0  # so that a fact which is true in only a few rows counts for little


def observations(examples: Examples) -> Examples:
    """Whole-number weights count as repeated rows. Any others, such as class weights, add no evidence."""
    counts = examples.counts
    if (counts != counts.round()).any():
        counts = (counts > 0).astype(float)
    if examples.groups is not None and counts.any():
        counts = _without_repeats(counts, examples.groups)
    return replace(examples, counts=counts)


def one_row_each(observed: Examples) -> Examples:
    """A row of its own for each observation, or for a sample of them."""
    random = np.random.default_rng(0)
    rows, by_state = merge_equal_rows(observed.confidence, observed.counts)  # so that their order does not matter
    quota = _MAX_SAMPLED // len(by_state)
    drawn = [rows[_draw(of_state, quota, random)] for of_state in by_state]
    labels = np.repeat(np.eye(len(drawn)), [len(of_state) for of_state in drawn], axis=0)
    return Examples(observed.confidence[np.concatenate(drawn)], labels)


def _without_repeats(counts: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A sample of each group's rows, as many as they are worth by Kish's design effect, and one of each of its labels.

    If labels belong to whole groups, as a patient's outcome does, one row of each group stands for the rest.
    """
    group = np.unique(groups, return_inverse=True)[1]
    by_group = np.zeros((group.max() + 1, counts.shape[1]))
    np.add.at(by_group, group, counts)
    correlation = _label_correlation(by_group)
    if not correlation:
        return counts
    design_effect = 1 + (by_group.sum(axis=1) - 1) * correlation
    members = np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])
    random = np.random.default_rng(0)
    kept = np.zeros_like(counts)
    for each, state in np.argwhere(by_group):
        rows = members[each]
        worth = max(1, round(by_group[each, state] / design_effect[each]))
        np.add.at(kept[:, state], rows[_draw(counts[rows, state], worth, random)], 1)
    return kept


def _label_correlation(by_group: np.ndarray) -> float:
    """The intraclass correlation of (group, state) counts, by analysis of variance. It is 0 if they cannot tell."""
    by_group = by_group[by_group.any(axis=1)]
    sizes = by_group.sum(axis=1)
    total = sizes.sum()
    group_count = len(sizes)
    if group_count in (0, 1, total):
        return 0.0
    shares = by_group / sizes[:, None]
    overall = by_group.sum(axis=0) / total
    between = sizes @ np.square(shares - overall).sum(axis=1) / (group_count - 1)
    within = (by_group * (1 - shares)).sum() / (total - group_count)
    if between <= within:
        return 0.0
    usual_size = (total - sizes @ sizes / total) / (group_count - 1)
    return float((between - within) / (between + (usual_size - 1) * within))


def _draw(counts: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """Each row's index, as often as it counts; or a sample of those, without replacement."""
    total = int(counts.sum())
    drawn = np.sort(random.choice(total, min(total, most), replace=False))
    return np.searchsorted(counts.cumsum(), drawn, side="right")


def sure_rules(fit: Fit, penalties: Penalties, *, margin: float = 0.0) -> Fit | None:
    """Those of the rules that pay even under strict penalties, refitted. The result is None if there are none.

    The penalties correct for multiple testing: the best of n useless literals gains about log(n) by chance.
    Together the rules must gain a further `margin` of log-loss.
    """
    literal_count = len(penalties.excludes)
    strict = replace(penalties, per_literal=math.log(literal_count) + _STRICT_MARGIN, per_conjunction=0.0)
    pruned = Search(fit.dataset, strict).prune(fit)
    null_fit = Fit(fit.dataset, {}, fit.ridge).optimise()
    return pruned if pruned.bodies and strict.objective(pruned) + margin < null_fit.loss else None


def shuffle_p_value(problem: Problem) -> float:
    """A permutation test: how often shuffled labels go with the facts as closely as the true ones do.

    What locked rules explain is left out. The seed is fixed, so that trying others cannot turn chance into a finding.
    """
    dataset = problem.unmerged_dataset(one_row_each(observations(problem.examples)))
    residual = Fit(dataset, {}, ridge=0.0).optimise().residual[dataset.scored_states].astype(np.float32)
    facts = dataset.facts - dataset.facts.mean(axis=1, keepdims=True)
    variances = residual.var(axis=1)[:, None] * np.square(facts).sum(axis=1) + _ADDED_VARIANCE  # (state, fact)

    random = np.random.default_rng(0)
    orders = np.tile(np.arange(dataset.row_count), (_SHUFFLES + 1, 1))  # the first stays the true order
    orders[1:] = random.permuted(orders[1:], axis=1)
    batches = np.array_split(orders, len(orders) // _SHUFFLES_PER_BATCH)
    association = np.concatenate([_association(residual[:, batch], facts, variances) for batch in batches])
    is_as_close = (association > association[0]) | np.isclose(association, association[0])
    return float(is_as_close.mean())


def _association(residual: np.ndarray, facts: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """(order,): a sum over every fact's z-score with every state. `residual` is (state, order, row)."""
    z_scores = residual @ facts.T / np.sqrt(variances[:, None])
    return (np.abs(z_scores) ** _Z_SCORE_POWER).sum(axis=(0, 2))
