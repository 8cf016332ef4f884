"""Compile a rule set, run it in logic engines, and ask it questions. Nothing here loads torch."""

from logipar.symbolic.agreement import check_agreement
from logipar.symbolic.changes import counterfactual, counterfactuals, what_if
from logipar.symbolic.deployed import check_knowledge_base
from logipar.symbolic.difference import diff
from logipar.symbolic.equivalence import idle_rules
from logipar.symbolic.export import export_rules
from logipar.symbolic.fillings import possible, unknowns
from logipar.symbolic.problog_engine import ProbLogEngine
from logipar.symbolic.prolog_engine import PrologEngine
from logipar.symbolic.proofs import prove
from logipar.symbolic.properties import load_properties
from logipar.symbolic.sympy_engine import formulas, sensitivity
from logipar.symbolic.trace import why, why_not

__all__ = [
    "ProbLogEngine",
    "PrologEngine",
    "check_agreement",
    "check_knowledge_base",
    "counterfactual",
    "counterfactuals",
    "diff",
    "export_rules",
    "formulas",
    "idle_rules",
    "load_properties",
    "possible",
    "prove",
    "sensitivity",
    "unknowns",
    "what_if",
    "why",
    "why_not",
]
