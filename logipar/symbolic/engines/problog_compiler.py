"""A rule set as one ProbLog program, made by filling in the template program.plp."""

from collections.abc import Sequence
from pathlib import Path
from string import Template

from logipar.ruleset import Literal, Rule, RuleSet
from logipar.ruleset.exclusions import column_exclusions
from logipar.symbolic.engines.terms import listed, number

_TEMPLATE = Path(__file__).with_name("program.plp")
_COMBINED_TEMPLATE = Path(__file__).with_name("combined.plp")
_COLUMNS_TEMPLATE = Path(__file__).with_name("columns.plp")


def compile_problog(rules: RuleSet) -> str:
    inputs = [name for name in rules.fact_names if name in rules.input_facts]
    score_clauses = [_score_clause(rules, state) for state in range(len(rules.states))]
    state_heads = [f"P{index}::state({state})" for index, state in enumerate(rules.state_names, 1)]
    queries = "query(fires(_)).\nquery(state(_))." if rules.rules else "query(state(_))."
    return Template(_TEMPLATE.read_text(encoding="ascii")).substitute(
        fingerprint=rules.fingerprint,
        example="".join(f"\n%     observed({name}, 0.9)." for name in inputs),
        rules="\n".join(map(rule_clause, rules.rules)),
        scores="\n".join(score_clauses),
        combined=_combined_section(rules),
        columns=_columns_section(rules),
        tables="\n".join(_fact_clauses(rules)),
        states="; ".join(state_heads),
        softmax=",\n    ".join(_softmax_goals(rules.state_names)),
        queries=queries,
    )


def rule_clause(rule: Rule) -> str:
    body = ", ".join(map(holds_goal, rule.when)) or "true"
    return f"fires({rule.name}) :- {body}."


def holds_goal(literal: Literal) -> str:
    return f"\\+holds({literal.fact})" if literal.negated else f"holds({literal.fact})"


def table(predicate: str, rows: Sequence[str], *, arity: int = 1) -> list[str]:
    """A clause for each row of arguments. ProbLog refuses to call an empty predicate, so that gets one that fails."""
    if not rows:
        return [f"{predicate}({', '.join('_' * arity)}) :- fail."]
    return [f"{predicate}({row})." for row in rows]


def _fact_clauses(rules: RuleSet) -> list[str]:
    inputs = [name for name in rules.fact_names if name in rules.input_facts]
    read = rules.used_facts | rules.input_facts
    can_be_unknown = [fact for fact in rules.facts if fact.name in read and fact.column is None]
    return [
        *table("kb_fact", rules.fact_names),
        *table("used_fact", inputs),
        *table("fact_prior", [f"{fact.name}, {number(fact.prior)}" for fact in can_be_unknown], arity=2),
        *(f"fact_doubt({name}, {doubt})." for name, doubt in rules.doubts.items()),
    ]


def _combined_section(rules: RuleSet) -> str:
    if not rules.combined_facts:
        return ""
    definitions = []
    for fact in rules.combined_facts:
        kind = "any" if fact.takes_maximum else "all"
        literals = listed(map(_literal_term, fact.inputs))
        definitions.append(f"combined_fact({fact.name}, {kind}, {literals}).")
    return Template(_COMBINED_TEMPLATE.read_text(encoding="ascii")).substitute(definitions="\n".join(definitions))


def _columns_section(rules: RuleSet) -> str:
    pairs = [pair for facts in rules.columns.values() for pair in column_exclusions(facts)]
    if not pairs:
        return ""
    clauses = [f"kb_excludes({_literal_term(one)}, {_literal_term(other)})." for one, other in pairs]
    return Template(_COLUMNS_TEMPLATE.read_text(encoding="ascii")).substitute(exclusions="\n".join(clauses))


def _literal_term(literal: Literal) -> str:
    return f"no({literal.fact})" if literal.negated else f"yes({literal.fact})"


def _score_clause(rules: RuleSet, state: int) -> str:
    """A clause that adds up a state's score in the file's order, with a variable for each partial sum."""
    goals = [f"Sum0 is {number(rules.biases[state])}"]
    count = 0
    for rule, weight in zip(rules.rules, rules.weights[:, state], strict=True):
        if weight:
            count += 1
            sign = "-" if weight < 0 else "+"
            addition = f"Sum{count} is Sum{count - 1} {sign} {number(abs(weight))}*S{count}"
            goals.append(f"strength({rule.name}, S{count}), {addition}")
    body = ",\n    ".join(goals)
    return f"score({rules.state_names[state]}, Sum{count}) :-\n    {body}."


def _softmax_goals(states: tuple[str, ...]) -> list[str]:
    """Goals that bind P1, P2 and so on to the states' probabilities."""
    indices = range(1, len(states) + 1)
    highest = "S1"
    for index in indices[1:]:
        highest = f"max({highest}, S{index})"
    total = " + ".join(f"E{index}" for index in indices)

    goals = [f"score({state}, S{index})" for index, state in enumerate(states, 1)]
    goals.append(f"Highest is {highest}")
    goals += [f"E{index} is exp(S{index} - Highest)" for index in indices]
    goals.append(f"Total is {total}")
    goals += [f"P{index} is E{index}/Total" for index in indices]
    return goals
