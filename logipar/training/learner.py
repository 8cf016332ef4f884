"""The rule learner: gradients propose, a discrete search polishes, and inner folds choose the style."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from logipar.nn.device import choose_device, seeded
from logipar.ruleset import Rule, RuleSet
from logipar.training.logistic import Evidence, Fit, Term
from logipar.training.prices import Prices
from logipar.training.problem import Examples, Problem
from logipar.training.proposals import propose
from logipar.training.search import Search
from logipar.training.settings import RuleSettings

_FEW_ROWS = 1000
_INNER_FOLDS = 4
_LEAST_PRICE = 2.0
_SHAKES = 8
_STRAY_LABEL = 0.1


def learn_rules(
    start: RuleSet, examples: Examples, settings: RuleSettings, hints: Sequence[Rule] = ()
) -> RuleSet:
    """Rules over `start`'s facts, beginning from its rules. `hints` are further bodies worth a try."""
    problem = Problem(start, examples, settings)
    # The matrices are small: BLAS threads would only wait on each other, and on torch's.
    with threadpool_limits(1, user_api="blas"):
        fit = _best_fit(problem, settings, problem.terms_of(hints))
        return problem.rule_set(problem.refitted(fit))


def smaller_rule_sets(rules: RuleSet, examples: Examples, settings: RuleSettings) -> list[RuleSet]:
    """The best rule set found at each size, from `rules` down to the locked rules alone."""
    problem = Problem(rules, examples, settings)
    prices = replace(problem.prices, literal=_LEAST_PRICE, given=frozenset())
    weights, smaller = problem.given, [rules]
    with threadpool_limits(1, user_api="blas"):
        while size := len({body for body, _ in weights if body}):
            search = Search(problem.evidence, replace(prices, most_rules=size - 1))
            fit = search.descend(search.start(weights))
            weights = fit.weights
            smaller.append(problem.rule_set(problem.refitted(fit)))
    return smaller


def _best_fit(problem: Problem, settings: RuleSettings, hints: dict[Term, float]) -> Fit:
    evidence = problem.evidence
    nothing = Fit(evidence, {}, problem.prices.ridge).optimise()
    if not len(evidence.facts) or problem.prices.most_rules == 0:
        return nothing
    rows = evidence.total.sum()
    cautious = Search(evidence, replace(problem.prices, literal=max(_LEAST_PRICE, math.log(rows))))
    first = cautious.descend(cautious.start(problem.given))
    # A literal must remove a set share of the loss: more rows then give surer rules, not more of them.
    ceiling = max(cautious.prices.literal, 0.002 * (nothing.loss - first.loss))
    prices = replace(problem.prices, literal=float(np.clip(0.005 * first.log_loss, _LEAST_PRICE, ceiling)))
    starts = [first.weights, *([problem.given | hints] if hints else [])]
    if settings.candidates and prices.longest > 1:
        device = choose_device(settings.device)
        with seeded(settings.seed, device):
            starts.append(problem.given | problem.terms_of(propose(problem, settings, device)))
    fit = _plainer(_polished(evidence, prices, starts), prices)
    if rows < _FEW_ROWS:
        return _in_best_style(problem, prices, fit, nothing)
    return fit if _beats_chance(fit, prices, nothing) else nothing


def _polished(evidence: Evidence, prices: Prices, starts: Sequence[dict[Term, float]]) -> Fit:
    search = Search(evidence, prices)
    fits = [search.start(weights) for weights in starts]
    pool = list(dict.fromkeys(body for fit in fits for body in fit.bodies))
    fits = [search.descend(fit, pool) for fit in fits]
    if len(fits) > 1:
        union: dict[Term, float] = {}
        for fit in fits:
            union |= {term: union.get(term, 0.0) + weight / len(fits) for term, weight in fit.weights.items()}
        pool = list(dict.fromkeys([*pool, *(body for body, _ in union if body)]))
        fits.append(search.descend(search.start(union), pool))
    return search.shaken(min(fits, key=prices.total), pool, _SHAKES)


def _plainer(fit: Fit, prices: Prices) -> Fit:
    """Shed literals that only cushion wrong labels.

    Where two rules for one state overlap, the fit is very sure, and a wrong label there is costly. The search
    then adds a literal to keep the rules apart, which changes no decision. Without those labels it does not pay.
    """
    evidence = fit.evidence
    cleaned = replace(evidence, counts=evidence.counts * (fit.probability > _STRAY_LABEL))
    if (cleaned.counts == evidence.counts).all():
        return fit
    search = Search(cleaned, prices)
    plainer = Search(evidence, prices).start(search.simplified(search.start(fit.weights)).weights)
    rows = np.arange(len(evidence.total))
    lost = (
        evidence.counts[fit.score.argmax(axis=0), rows] - evidence.counts[plainer.score.argmax(axis=0), rows]
    )
    return (
        plainer
        if lost.sum() <= 2 * math.sqrt(np.abs(lost).sum()) and lost.sum() <= 0.005 * evidence.total.sum()
        else fit
    )


def _strict(prices: Prices) -> Prices:
    """Each literal pays what it takes to name it among all the others: chance cannot afford that."""
    return replace(prices, literal=math.log(len(prices.excludes)) + 2)


def _beats_chance(fit: Fit, prices: Prices, nothing: Fit) -> bool:
    strict = _strict(prices)
    return strict.total(Search(fit.evidence, strict).pruned(fit)) < nothing.loss - 1e-6


def _in_best_style(problem: Problem, prices: Prices, fit: Fit, nothing: Fit) -> Fit:
    """On few rows, long rules are often luck. Short ones with shrunken weights may then do better."""
    evidence = problem.evidence
    scorecard = replace(prices, literal=0.7, ridge=2.0, longest=1)
    pairs = replace(prices, literal=1.5, ridge=1.0, longest=min(2, prices.longest))
    card = _greedy(evidence, scorecard, problem.given)
    strict = _strict(prices)
    if (
        strict.total(Search(evidence, strict).pruned(fit)) < card.loss
        or len(evidence.total) < 2 * _INNER_FOLDS
    ):
        return fit
    styles = [scorecard, pairs, prices]
    losses = np.array(
        [_held_out_losses(problem, style) for style in [*styles, replace(prices, most_rules=0)]]
    )
    best = int(losses[:-1].sum(axis=1).argmin())
    chosen = (
        fit
        if styles[best] is prices
        else card
        if styles[best] is scorecard
        else _greedy(evidence, pairs, problem.given)
    )
    gained = losses[-1] - losses[best]
    is_clear_gain = gained.sum() > 2 * math.sqrt((gained**2 / np.maximum(evidence.total, 1.0)).sum())
    return chosen if is_clear_gain or _beats_chance(fit, prices, nothing) else nothing


def _greedy(evidence: Evidence, prices: Prices, given: dict[Term, float]) -> Fit:
    search = Search(evidence, prices)
    return search.descend(search.start(given)) if prices.most_rules else search.start({})


def _held_out_losses(problem: Problem, prices: Prices) -> np.ndarray:
    evidence, fold = problem.evidence, problem.folds(_INNER_FOLDS)
    losses = np.zeros(len(fold))
    for held in (fold == number for number in np.unique(fold)):
        weights = _greedy(evidence.rows(~held), prices, problem.given).weights
        rest = evidence.rows(held)
        losses[held] = rest.row_losses(Fit(rest, weights, prices.ridge).score)
    return losses
