"""The meaning of a rule set (Eq. 8-9). Every engine is tested against this page.

All is float64, multiplied and summed in the file's order, so that Prolog gets the same bits and the same ties.
"""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from logipar.ruleset.ruleset import RuleSet

_ROWS_PER_BLOCK = 4096  # a block's intermediate values stay in the processor's cache


def strengths(rules: "RuleSet", confidence: np.ndarray) -> np.ndarray:
    """(row, fact) to (row, rule): the product of each rule's literals. NaN is unknown and reads as the prior."""
    known = np.ascontiguousarray(np.where(np.isnan(confidence), rules.priors, confidence).T)
    truth = {False: known, True: 1.0 - known}
    strength = np.ones((len(rules.rules), len(confidence)))
    for product, rule in zip(strength, rules.rules, strict=True):
        for fact, negated in rule.when:
            product *= truth[negated][rules.fact_index[fact]]
    return strength.T


def scores(rules: "RuleSet", confidence: np.ndarray) -> np.ndarray:
    """(row, fact) to (row, state): the bias, plus each rule's weight times its strength."""
    score = np.repeat(rules.biases[:, None], len(confidence), axis=1)
    for start in range(0, len(confidence), _ROWS_PER_BLOCK):
        block = slice(start, start + _ROWS_PER_BLOCK)
        total = score[:, block]
        for weight, strength in zip(rules.weights, strengths(rules, confidence[block]).T, strict=True):
            total += weight[:, None] * strength
    return score.T


def softmax(score: np.ndarray) -> np.ndarray:
    odds = np.exp(score - score.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def winners(rules: "RuleSet", confidence: np.ndarray) -> np.ndarray:
    """(row, fact) to each row's state index. A tie goes to the state listed first."""
    return scores(rules, confidence).argmax(axis=1)
