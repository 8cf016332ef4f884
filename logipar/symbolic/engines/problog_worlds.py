"""A rule set as a ProbLog program over possible worlds, made by filling in the template worlds.plp."""

from pathlib import Path
from string import Template

from logipar.ruleset import Fact, Rule, RuleSet
from logipar.ruleset.exclusions import column_exclusions
from logipar.symbolic.engines.problog_compiler import holds_goal, table
from logipar.symbolic.engines.problog_diagram import decision_diagram

_TEMPLATE = Path(__file__).with_name("worlds.plp")
_TITLE = "% Logi-PAR knowledge base for possible worlds"


def compile_problog_worlds(rules: RuleSet) -> str:
    diagram = decision_diagram(rules)
    leaves = [f"{node}, {state}" for node, state in enumerate(rules.state_names)]
    branches = [f"{node}, {fact}, {yes}, {no}" for node, (fact, yes, no) in reversed(diagram.branches.items())]
    inputs = [rules.fact(name) for name in rules.fact_names if name in rules.input_facts]
    combined = [clause for fact in rules.combined_facts for clause in _combined_clauses(fact)]
    tables = [
        *table("kb_state", rules.state_names),
        *table("kb_rule", [rule.name for rule in rules.rules]),
        *table("kb_fact", rules.fact_names),
        *table("kb_input", [fact.name for fact in inputs]),
        *table("kb_combined", [fact.name for fact in rules.combined_facts]),
        *(f"kb_doubt({name}, {doubt})." for name, doubt in rules.doubts.items()),
    ]
    return Template(_TEMPLATE.read_text(encoding="ascii")).substitute(
        fingerprint=rules.fingerprint,
        example="".join(f"\n%     {fact.prior:g}::holds({fact.name})." for fact in inputs),
        rules="\n".join(_rule_clause(rules, rule) for rule in rules.rules),
        combined="\n".join(combined or ["kb_computed(_) :- fail."]),
        columns=_columns_section(rules),
        root=diagram.root,
        tables="\n".join(tables),
        diagram="\n".join(table("kb_branch", branches, arity=4) + table("kb_leaf", leaves, arity=2)),
    )


def is_worlds_program(text: str) -> bool:
    return any(line.startswith(_TITLE) for line in text.splitlines())


def _rule_clause(rules: RuleSet, rule: Rule) -> str:
    body = ", ".join(["kb_checked", *map(holds_goal, rule.when)])
    weights = [f"{state} {rule.weights[state]:+g}" for state in rules.state_names if rule.weights.get(state)]
    return f"fires({rule.name}) :- {body}.  % {', '.join(weights) or 'no weight'}"


def _columns_section(rules: RuleSet) -> str:
    """Only the facts that the user's program must define count: any other would read as false."""
    pairs = [pair for facts in rules.columns.values() for pair in column_exclusions(facts)]
    clauses = [
        f"kb_impossible :- {holds_goal(one)}, {holds_goal(other)}."
        for one, other in pairs
        if {one.fact, other.fact} <= rules.input_facts
    ]
    if not clauses:
        return ""
    heading = "% A world is ruled out if no cell of a table gives its column facts."
    return "\n".join(["", heading, *clauses, "evidence(kb_impossible, false).", ""])


def _combined_clauses(fact: Fact) -> list[str]:
    goals = [holds_goal(literal) for literal in fact.inputs]
    bodies = goals if fact.takes_maximum else [", ".join(goals)]
    return [f"kb_computed({fact.name}) :- {body}." for body in bodies]
