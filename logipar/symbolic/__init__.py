"""Compile a rule set, run it in logic engines, and ask it questions. Nothing here loads torch."""

from logipar.symbolic.engines.agreement import check_agreement
from logipar.symbolic.engines.deployed import check_knowledge_base
from logipar.symbolic.engines.export import export_rules
from logipar.symbolic.engines.problog_engine import ProbLogEngine
from logipar.symbolic.engines.prolog_engine import PrologEngine
from logipar.symbolic.engines.sympy_engine import formulas, sensitivity
from logipar.symbolic.queries.backwards import scenes, sufficient
from logipar.symbolic.queries.counterfactuals import counterfactual, counterfactuals
from logipar.symbolic.queries.difference import diff
from logipar.symbolic.queries.equivalence import idle_rules
from logipar.symbolic.queries.proofs import prove
from logipar.symbolic.queries.properties import load_properties
from logipar.symbolic.queries.trace import why, why_not
from logipar.symbolic.queries.unknowns import possible, unknowns
from logipar.symbolic.queries.what_if import what_if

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
    "scenes",
    "sensitivity",
    "sufficient",
    "unknowns",
    "what_if",
    "why",
    "why_not",
]
