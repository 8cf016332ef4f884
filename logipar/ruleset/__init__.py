"""The discrete rule set, its file, and its meaning in plain NumPy: the reference for all the rest."""

from logipar.ruleset.parts import Fact, Literal, Rule, State, Tracking
from logipar.ruleset.ruleset import RuleSet

__all__ = ["Fact", "Literal", "Rule", "RuleSet", "State", "Tracking"]
