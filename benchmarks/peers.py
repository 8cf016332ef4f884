"""Other learners, each given the facts that Logi-PAR makes of a table."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

# From training facts, their labels and test facts, to the answers and the literals used.
Peer = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, float]]


def cart(facts, labels, test):
    """A tree's literals are those on every path from its root to a leaf."""
    model = DecisionTreeClassifier(random_state=0).fit(facts, labels)
    depths = model.tree_.compute_node_depths() - 1
    return model.predict(test), depths[model.tree_.children_left < 0].sum()


def ripper(facts, labels, test):
    """A rule list for each class but the commonest, rarest first, as RIPPER prescribes."""
    from wittgenstein import RIPPER

    order = np.argsort(np.bincount(labels), kind="stable")
    answers, undecided, left, literals = (np.full(len(test), order[-1]), np.ones(len(test), bool), labels >= 0, 0)
    for label in order[:-1]:
        model = RIPPER(random_state=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model.fit(_frame(facts[left]), (labels[left] == label).astype(int), pos_class=1)
            fires = np.array(model.predict(_frame(test)), dtype=bool)
        answers[fires & undecided], undecided = label, undecided & ~fires
        left &= labels != label
        literals += sum(len(rule.conds) for rule in model.ruleset_.rules)
    return answers, literals


def figs(facts, labels, test):
    from imodels import FIGSClassifier

    def literals(node, depth):
        return depth if node.left is None else literals(node.left, depth + 1) + literals(node.right, depth + 1)

    model = FIGSClassifier(max_rules=20, random_state=0).fit(facts.astype(float), labels)
    return model.predict(test.astype(float)), sum(literals(tree, 0) for tree in model.trees_)


def boosting(facts, labels, test):
    return HistGradientBoostingClassifier(random_state=0).fit(facts, labels).predict(test), np.nan


def _frame(facts):
    return pd.DataFrame(np.where(facts, "yes", "no"), dtype=object).add_prefix("f")


PEERS: dict[str, Peer] = {"CART": cart, "RIPPER": ripper, "FIGS": figs, "Boosting": boosting}
