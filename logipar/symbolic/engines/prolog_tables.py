"""A rule set as tables of Prolog facts, which the reasoner in prolog/ reads."""

from collections.abc import Mapping, Sequence

from logipar.ruleset import Fact, Rule, RuleSet
from logipar.ruleset.columns import Cell, distinct_values, read_cell, threshold_seconds
from logipar.ruleset.parts import Alarm
from logipar.ruleset.words import describe_alarm, describe_literal, describe_weights
from logipar.symbolic.engines.terms import atom, comment, listed, literal, number, string
from logipar.text import number_text, printable

# The cells that each column of categories or codes had in training.
Categories = Mapping[str, Sequence[str]]

TABLE_PREDICATES = [
    "kb_state/1",
    "state_bias/2",
    "state_label/2",
    "rule_body/2",
    "rule_weight/3",
    "kb_fact/1",
    "fact_prior/2",
    "fact_fixed/1",
    "fact_column/3",
    "fact_window/4",
    "fact_combined/3",
    "fact_doubt/2",
    "state_alarm/1",
    "tracking/3",
    "wait_at_start/0",
    "unlikely/2",
    "remembering/2",
    "alarm_when/3",
    "alarm_priority/2",
    "alarm_timing/3",
    "alarm_hours/3",
    "alarm_disabled/1",
    "column_values/2",
    "excludes/2",
    "literal_words/2",
]

_CONSTRAINTS_PLDOC = """\
%!  excludes(?Literal, ?Other) is nondet.
%
%   The constraints: literals that cannot both be true."""

_RULES_PLDOC = """\
%!  rule_body(?Rule, ?Body) is nondet.
%!  rule_weight(?Rule, ?State, ?Weight) is nondet.
%
%   A rule's strength is the product of its literals. A state's score is its
%   bias plus each weight times its rule's strength. The highest score wins,
%   and the probabilities are the softmax of the scores."""
_ALARMS_COMMENT = """\
% An alarm is about someone(States), or about the room while nobody(States). It
% is on once that and its literals have held for the first of its two timings,
% in seconds, and until they have not for the second.
"""
_HEADING_INDENT = " " * 17
_HEADING_WIDTH = 30


def compile_tables(rules: RuleSet, categories: Categories) -> list[str]:
    """Return the text of each table, in the order in which they stand in the module."""
    tables = [
        heading("THE RULES"),
        _exported_table(_RULES_PLDOC, "\n".join(_rule_paragraph(rules, rule) for rule in rules.rules)),
        *_state_tables(rules),
        *_alarm_tables(rules),
        heading("THE FACTS"),
        *_derived_paragraphs(rules),
        *_fact_tables(rules),
        _category_table(categories),
        _constraint_table(rules),
        *_word_tables(rules),
    ]
    return [table for table in tables if table]


def worded_paragraphs(rules: RuleSet) -> list[str]:
    """Each rule, alarm, window and combined fact: its words as a comment, and then its clauses."""
    of_rules = [_rule_paragraph(rules, rule) for rule in rules.rules]
    of_alarms = [_alarm_paragraph(rules, alarm) for alarm in rules.alarms]
    return [*of_rules, *of_alarms, *_derived_paragraphs(rules)]


def heading(title: str) -> str:
    """A section's heading, as in SWI-Prolog's libraries."""
    stars = "*" * _HEADING_WIDTH
    lines = [f"/*{stars}", f"*{title:^{_HEADING_WIDTH}}*", f"{stars}*/"]
    return "".join(f"{_HEADING_INDENT}{line}\n" for line in lines)


def _rule_paragraph(rules: RuleSet, rule: Rule) -> str:
    conditions = [describe_literal(rules, each) for each in rule.when] or ["always"]
    words = [f"If   {conditions[0]}"]
    words += [f"and  {condition}" for condition in conditions[1:]]
    words.append(f"then {describe_weights(rules, rule)}")
    clauses = [f"rule_body({rule.name}, {listed(map(literal, rule.when))})"]
    for state in rules.state_names:
        if state in rule.weights:
            clauses.append(f"rule_weight({rule.name}, {state}, {number(rule.weights[state])})")
    return "".join(map(comment, words)) + _lines(clauses)


def _alarm_paragraph(rules: RuleSet, alarm: Alarm) -> str:
    about = f"someone({listed(alarm.state)})" if alarm.state else f"nobody({listed(alarm.nobody)})"
    clauses = [
        f"alarm_when({alarm.name}, {about}, {listed(map(literal, alarm.when))})",
        f"alarm_priority({alarm.name}, {alarm.priority})",
        f"alarm_timing({alarm.name}, {number(alarm.delay)}, {number(alarm.release)})",
    ]
    if alarm.between:
        start, end = alarm.between
        clauses.append(f"alarm_hours({alarm.name}, {start}, {end})")
    if not alarm.enabled:
        clauses.append(f"alarm_disabled({alarm.name})")
    return comment(describe_alarm(rules, alarm)) + _lines(clauses)


def _derived_paragraphs(rules: RuleSet) -> list[str]:
    windows = [_window_paragraph(rules, fact) for fact in rules.facts if fact.is_window]
    combined = [_combined_paragraph(rules, fact) for fact in rules.combined_facts]
    return [*windows, *combined]


def _window_paragraph(rules: RuleSet, fact: Fact) -> str:
    kind = "recently" if fact.takes_maximum else "held"
    span = "At some time in" if fact.takes_maximum else "Throughout"
    seconds = fact.seconds or 0.0
    words = f"{span} the last {number_text(seconds)} s: {describe_literal(rules, fact.inputs[0])}"
    clause = f"fact_window({fact.name}, {kind}, {literal(fact.inputs[0])}, {number(seconds)})"
    return comment(words) + _lines([clause])


def _combined_paragraph(rules: RuleSet, fact: Fact) -> str:
    kind = "any" if fact.takes_maximum else "all"
    words = ["Any of these, as their maximum:" if fact.takes_maximum else "All of these, as their minimum:"]
    words += [f"     {describe_literal(rules, each)}" for each in fact.inputs]
    clause = f"fact_combined({fact.name}, {kind}, {listed(map(literal, fact.inputs))})"
    return "".join(map(comment, words)) + _lines([clause])


def _state_tables(rules: RuleSet) -> list[str]:
    names = [f"kb_state({name})" for name in rules.state_names]
    biases = [f"state_bias({state.name}, {number(state.bias)})" for state in rules.states]
    return [
        _internal_table("A state's score when no rule fires.", biases),
        _exported_table("%!  kb_state(?State) is nondet.\n%\n%   A tie goes to the state listed first.", _lines(names)),
    ]


def _fact_tables(rules: RuleSet) -> list[str]:
    facts = rules.facts
    names = [f"kb_fact({fact.name})" for fact in facts]
    priors = [f"fact_prior({fact.name}, {number(fact.prior)})" for fact in facts]
    fixed = [f"fact_fixed({fact.name})" for fact in facts if fact.fixed]
    column_facts = [
        f"fact_column({fact.name}, {atom(fact.column)}, {_column_test(fact)})"
        for fact in facts
        if fact.column is not None
    ]
    column_values = [_column_values_clause(column, its_facts) for column, its_facts in rules.columns.items()]
    doubts = [f"fact_doubt({name}, {doubt})" for name, doubt in rules.doubts.items()]
    return [
        _exported_table("%!  kb_fact(?Fact) is nondet.", _lines(names)),
        _internal_table("What a fact reads as when it is unknown.", priors),
        _internal_table("Facts that a counterfactual may not change.", fixed),
        _internal_table("Facts that a record's column decides.", column_facts),
        _internal_table("Cells that between them give every combination of a column's facts.", column_values),
        _internal_table("Facts that may not mean what their names say.", doubts),
    ]


def _alarm_tables(rules: RuleSet) -> list[str]:
    alarms = [f"state_alarm({state.name})" for state in rules.states if state.alarm]
    settings = rules.tracking
    tracking = [f"tracking({number(settings.delay)}, {number(settings.unlikely_delay)}, {number(settings.release)})"]
    tracking += [f"unlikely({old}, {new})" for old, new in settings.unlikely]
    waits = ["wait_at_start"] if settings.wait_at_start else []
    remembering = [f"remembering({number(settings.remember)}, {number(settings.remember_in_alarm)})"]
    return [
        _internal_table("The states that call for help.", alarms),
        _internal_table("For tracking, in seconds: the delay, that of an unlikely change, and the release.", tracking),
        _internal_table("An alarm state waits out the delay at the start of a timeline too.", waits),
        _internal_table("The seconds for which someone out of sight counts: with no alarm, and with one.", remembering),
        _ALARMS_COMMENT if rules.alarms else "",
        *(_alarm_paragraph(rules, alarm) for alarm in rules.alarms),
    ]


def _category_table(categories: Categories) -> str:
    clauses = [f"column_categories({atom(name)}, {listed(map(string, cells))})" for name, cells in categories.items()]
    return _internal_table("The categories that training saw. Any other gets a warning.", clauses)


def _constraint_table(rules: RuleSet) -> str:
    clauses = [f"excludes({literal(one)}, {literal(other)})" for one, other in rules.exclusions]
    return _exported_table(_CONSTRAINTS_PLDOC, _lines(clauses))


def _word_tables(rules: RuleSet) -> list[str]:
    labels = [f"state_label({state.name}, {string(printable(state.label))})" for state in rules.states]
    bodies = [*(rule.when for rule in rules.rules), *(fact.inputs for fact in rules.combined_facts)]
    used_literals = dict.fromkeys(each for body in bodies for each in body)
    phrases = [f"literal_words({literal(each)}, {string(describe_literal(rules, each))})" for each in used_literals]
    return [_internal_table("Words, for print_why/1.", labels), _lines(phrases)]


def _exported_table(pldoc: str, text: str) -> str:
    """A table that the module exports. Its documentation stands even if it has no clauses."""
    return f"{pldoc}\n\n{text}"


def _internal_table(purpose: str, clauses: list[str]) -> str:
    """A table that is left out if it has no clauses."""
    return f"% {purpose}\n\n{_lines(clauses)}" if clauses else ""


def _lines(clauses: list[str]) -> str:
    return "".join(f"{clause}.\n" for clause in clauses)


def _column_values_clause(column: str, facts: list[Fact]) -> str:
    cells = listed(map(_cell, distinct_values(facts)))
    return f"column_values({atom(column)}, {cells})"


def _column_test(fact: Fact) -> str:
    if fact.missing:
        return "missing"
    if fact.code is not None:
        return f"code({string(fact.code)})"
    if fact.unit is not None:
        return f"above_seconds({number(threshold_seconds(fact))})"
    if fact.above is not None:
        return f"above({number(fact.above)})"
    return f"equals({_cell(read_cell(fact.equals))})"


def _cell(cell: Cell) -> str:
    if cell is None:
        return "''"
    if isinstance(cell, str):
        return string(cell)
    return number(cell)
