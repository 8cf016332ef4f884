"""The meaning of unknown facts: which of them matter, and every way to make those true or false."""

import numpy as np

from logipar.ruleset.base import RuleSetBase
from logipar.ruleset.combined import with_combined
from logipar.ruleset.constraints import linked_facts, unbroken_exclusions, violations


def relevant_unknowns(rules: RuleSetBase, scene: np.ndarray) -> list[int]:
    """The indices of the unknown facts in a (fact,) scene that can matter, to a rule or through a constraint."""
    relevant = linked_facts(rules, rules.used_facts, rules.exclusions)
    indices = []
    for index, fact in enumerate(rules.facts):
        if np.isnan(scene[index]) and not fact.is_combined and fact.name in relevant:
            indices.append(index)
    return indices


def completions(rules: RuleSetBase, scene: np.ndarray) -> np.ndarray:
    """Every way to set the relevant unknown facts to 0 or 1 that breaks no further exclusion.

    The result is (completion, fact), with up to 2^n rows for n such facts.
    """
    unknown = relevant_unknowns(rules, scene)
    count = 2 ** len(unknown)
    filled = np.repeat(scene[None], count, axis=0)
    # Each row takes the binary digits of its own number.
    filled[:, unknown] = (np.arange(count)[:, None] >> np.arange(len(unknown))) & 1
    breaks_exclusion = violations(rules, filled, unbroken_exclusions(rules, scene)).any(axis=1)
    return with_combined(rules, filled[~breaks_exclusion])
