"""Plain torch modules for anyone's network. Axes are named batch, view, fact, rule, slot and state."""

from logipar.nn.fusion import ViewFusion
from logipar.nn.loss import JointLoss
from logipar.nn.perception import Perception
from logipar.nn.problog_layer import ProbLogLayer
from logipar.nn.rule_layer import RuleLayer

__all__ = ["JointLoss", "Perception", "ProbLogLayer", "RuleLayer", "ViewFusion"]
