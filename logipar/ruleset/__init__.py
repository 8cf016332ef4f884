"""The discrete rule set, its file, and its meaning in plain NumPy, which is the reference for every engine."""

from logipar.ruleset.parts import Alarm, Fact, Literal, Rule, State, Tracking  # noqa: F401
from logipar.ruleset.ruleset import RuleSet  # noqa: F401

# The other names are here for Logi-PAR's own packages. Users take RuleSet from `logipar`.
__all__ = ["Fact"]
