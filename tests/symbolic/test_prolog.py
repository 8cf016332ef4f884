"""The Prolog reasoner against the Python one."""

import math
import os
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logipar import InputError, RuleSet, symbolic
from logipar.ruleset import Fact, Rule, State
from logipar.ruleset.columns import EMPTY_MARKS
from logipar.scene import Scene
from logipar.symbolic.engines.prolog_engine import PrologTimeline
from logipar.symbolic.engines.terms import atom, number, string
from tests.strategies import COLUMN_FACTS, cases, rule_sets

SCENE = "[edge_sit-0.9, rail_down-true, caregiver-unknown]"


def as_prolog(facts):
    return (
        "["
        + ", ".join(f"({name})-{'unknown' if value is None else number(value)}" for name, value in facts.items())
        + "]"
    )


def as_prolog_cell(cell):
    if isinstance(cell, str):
        return atom(cell)
    return "1.5NaN" if math.isnan(cell) else number(cell)


def pairs(terms):
    return {key: value for _, key, value in terms}


def literal(term):
    return term if isinstance(term, str) else f"not {term[1]}"


def traced(term):
    """A literal/3, as `evidence` gives Python's."""
    _, its_literal, truth, source = term
    decided_by = None if isinstance(source, str) else traced(source[1])
    return literal(its_literal), truth, source == "prior", decided_by


def evidence(each):
    decided_by = evidence(each.decided_by) if each.decided_by is not None and not each.unknown else None
    return each.literal, each.truth, each.unknown, decided_by


@given(cases(huge=True, second_level=True))
def test_why_and_why_not_are_the_same_in_prolog(case):
    rules, facts = case
    engine = symbolic.PrologEngine(rules)
    trace = symbolic.why(rules, facts)
    _, state, probability, runner_up, margin, bias, steps = engine.query(f"why({as_prolog(facts)}, T)")[0]["T"]
    assert (state, runner_up, margin, bias) == (trace.state, trace.runner_up, trace.margin, trace.bias_share)
    assert probability == pytest.approx(trace.probability, abs=1e-12)
    assert [(*step[1:4], [traced(each) for each in step[4]]) for step in steps] == [
        (step.rule, step.strength, step.share, [evidence(each) for each in step.literals]) for step in trace.steps
    ]
    stopped = engine.query(f"why_not({as_prolog(facts)}, {runner_up}, S)")[0]["S"]
    assert [(rule, literal(weakest), *rest) for _, rule, weakest, *rest in stopped] == [
        (each.rule, each.literal, each.truth, each.worth) for each in symbolic.why_not(rules, facts, runner_up)
    ]


@given(cases(huge=True), st.data())
def test_counterfactuals_are_the_same_in_prolog(case, data):
    rules, facts = case
    engine = symbolic.PrologEngine(rules)
    target = data.draw(st.sampled_from([None, *rules.state_names]))
    expected = [
        (each.changes, each.columns, each.state) for each in symbolic.counterfactuals(rules, facts, target=target)
    ]
    found = engine.query(f"counterfactuals({as_prolog(facts)}, {target or '_'}, All)")[0]["All"]
    cells = [{name: None if cell == "" else cell for name, cell in pairs(each[2]).items()} for each in found]
    assert [(pairs(each[1]), its, each[3]) for each, its in zip(found, cells, strict=True)] == expected
    first = engine.query(f"counterfactual({as_prolog(facts)}, C, {target or '_'}), what_if({as_prolog(facts)}, C, P)")
    assert [pairs(each["C"]) for each in first] == [changes for changes, _, _ in expected[:1]]
    for each in first:
        assert pairs(each["P"]) == pytest.approx(rules.posterior(facts | pairs(each["C"])), abs=1e-12)


def assert_unknowns_agree(rules, facts):
    engine = symbolic.PrologEngine(rules)
    expected = symbolic.unknowns(rules, facts)
    scene = as_prolog(facts)
    assert [each["S"] for each in engine.query(f"possible({scene}, S)")] == expected.possible
    assert [each["F"] for each in engine.query(f"settles({scene}, F)")] == expected.settles
    (found,) = engine.query(f"bounds({scene}, B, Kind)")
    assert found["Kind"] == ("exact" if expected.exact else "safe")
    for state, (_, *ends) in pairs(found["B"]).items():
        assert ends == pytest.approx(expected.bounds[state], abs=1e-12)


@given(cases(huge=True, second_level=True))
def test_unknowns_are_the_same_in_prolog(case):
    assert_unknowns_agree(*case)


def test_safe_bounds_are_the_same_in_prolog():
    names = [f"f{index}" for index in range(18)]
    combined = [Fact("some", any=["f0", "f1"]), Fact("every", all=["not some", "f2"]), Fact("open", any=["f3", "f4"])]
    facts = [*map(Fact, names), *combined]
    rules = RuleSet(
        states=[State("calm", bias=1), State("alarm"), State("other")],
        facts=facts,
        rules=[Rule(fact.name, when=[fact.name], weights={"alarm": 0.3, "other": -0.1}) for fact in facts],
    )
    assert_unknowns_agree(rules, dict.fromkeys(names) | {"f0": 0.7})


SECOND_LEVEL = RuleSet(
    states=[State("calm", bias=1), State("alarm", alarm=True)],
    facts=[
        Fact("unsafe", all=["long_up", "not helped"]),
        Fact("helped", any=["caregiver", "frame"], says="someone helps"),
        Fact("long_up", held="not in_bed", seconds=600),
        *map(Fact, ["caregiver", "frame", "in_bed"]),
    ],
    rules=[Rule("alone", when=["unsafe"], weights={"alarm": 4})],
)


@pytest.mark.parametrize("frame", [0.2, 0.95, None])
def test_prolog_prints_the_input_that_decides_a_combined_fact(frame):
    facts = {"long_up": 0.9, "caregiver": 0.1, "frame": frame}
    (found,) = symbolic.PrologEngine(SECOND_LEVEL).query(f"with_output_to(string(S), print_why({as_prolog(facts)}))")
    assert found["S"].startswith(f"{symbolic.why(SECOND_LEVEL, facts)}\n")
    assert "frame" in found["S"]


@pytest.mark.parametrize(
    ("goal", "error"),
    [
        ("classify([helped-1|F], _)", r"domain_error\(helped-0.0,helped-1.0\)"),
        ("classify([unsafe-1], _)", r"existence_error\(value_for_fact,long_up\)"),
        ("what_if(F, [helped-1], _)", r"permission_error\(change,combined_fact,helped\)"),
        ("track([0-F], _)", r"existence_error\(value_for_fact,in_bed\)"),
    ],
)
def test_a_combined_fact_is_always_computed(goal, error):
    engine = symbolic.PrologEngine(SECOND_LEVEL)
    facts = "F = [long_up-1, caregiver-0, frame-0]"
    assert engine.query(f"{facts}, what_if([helped-0|F], [frame-1], [calm-P|_])")[0]["P"] > 0.5
    with pytest.raises(InputError, match=error):
        engine.query(f"{facts}, {goal}")


def test_a_window_reaches_back_into_earlier_pieces_of_a_timeline():
    timeline = PrologTimeline(SECOND_LEVEL)
    states = []
    for seconds, in_bed in [(0, 1), (300, 0), (600, 0), (601, 0)]:
        (derived,) = timeline.follow([seconds], [Scene({"caregiver": 0, "frame": 0, "in_bed": in_bed})])
        states.append(derived.subjects[None][0])
    assert states == ["calm", "calm", "calm", "alarm"]


def test_the_work_of_track_does_not_depend_on_a_windows_length():
    def inferences(seconds):
        facts = [Fact("up"), Fact("long_up", held="up", seconds=seconds)]
        rules = RuleSet(states=SECOND_LEVEL.states, facts=facts, rules=[Rule("r", when=["long_up"], weights={})])
        timeline = "findall(S-[up-V], (between(1, 1000, S), V is S/1000), T)"
        goal = f"{timeline}, statistics(inferences, A), track(T, _), statistics(inferences, B)"
        (found,) = symbolic.PrologEngine(rules).query(goal)
        return found["B"] - found["A"]

    assert inferences(300) < 1.2 * inferences(1)


@settings(max_examples=15)
@given(rule_sets(most_facts=8, second_level=True))
def test_the_queries_at_the_top_of_a_knowledge_base_succeed(rules):
    queries = re.findall(r"^% +\?- logipar_kb:(.*)\.$", symbolic.export_rules(rules), re.MULTILINE)
    engine = symbolic.PrologEngine(rules)
    assert queries
    for query in queries:
        assert len(engine.query(f"with_output_to(string(_), ({query}))")) == 1


def test_the_example_fires_the_first_rule():
    assert symbolic.PrologEngine(SECOND_LEVEL).query("example(F), fires(F, alone, 1.0)")


def test_the_runtime_is_the_same_for_all_rules(bed_exit):
    runtimes = {symbolic.export_rules(rules).split("THE SHARED RUNTIME")[1] for rules in (bed_exit, SECOND_LEVEL)}
    assert len(runtimes) == 1


@pytest.fixture(scope="module")
def record_engine():
    kinds = [Fact(f"kind_{at}", column="it's é", equals=each) for at, each in enumerate(["Abc", "é", "yes", False, 1])]
    return symbolic.PrologEngine(RuleSet(states=[State("a"), State("b")], facts=[*COLUMN_FACTS, *kinds]))


numerals = st.from_regex(r" ?[+-]?([0-9]{1,3}\.?[0-9]{0,2}|\.[0-9]|inf)([eE][+-]?[0-9]{1,3})?\xa0?", fullmatch=True)


@given(
    st.floats() | numerals | st.sampled_from([*EMPTY_MARKS, "80", "0x51", "1_000"]),
    st.sampled_from(["a", " a", "A", 'b"\\', "?", 3.0, "ABC", "abC", "É", "Y", "NO", "True", 1.0, 0.0, "<NA>"]),
)
def test_a_raw_record_gives_the_same_facts_in_prolog(record_engine, age, kind):
    rules = record_engine.rules
    record = {"Age (years)": age, "it's é": kind}
    cells = [f"{string(name)}-({as_prolog_cell(cell)})" for name, cell in record.items()]
    goal = f"record_facts([{', '.join(cells)}], F)"
    try:
        expected = rules.record_facts(record)
    except InputError:
        with pytest.raises(InputError, match="type_error"):
            record_engine.query(goal)
    else:
        assert pairs(record_engine.query(goal)[0]["F"]) == expected


@given(cases(second_level=True))
def test_no_answer_leaves_a_choice_point(case):
    rules, facts = case
    engine = symbolic.PrologEngine(rules)
    state = rules.classify(facts)
    goals = [
        "classify(F, _)",
        "posterior(F, _)",
        "why(F, _)",
        "what_if(F, [], _)",
        "bounds(F, _, _)",
        f"possible(F, {state})",
    ]
    goals += [f"why_not(F, {state}, _)", "with_output_to(string(_), (call_cleanup(print_why(F), D = 1), D == 1))"]
    goals += [f"counterfactual(F, _, {state})", *(f"fires(F, {rule.name}, _)" for rule in rules.rules[:1])]
    for goal in goals:
        assert engine.query(f"F = {as_prolog(facts)}, call_cleanup({goal}, Done = yes)")[0]["Done"] == "yes", goal


@pytest.mark.parametrize(
    ("facts", "error"),
    [
        ("[edge_sit]", r"type_error\(pair,edge_sit\)"),
        ("[edge_sit-1, rail_down-1]", r"existence_error\(value_for_fact,caregiver\)"),
        ("[nurse-1]", r"existence_error\(fact,nurse\)"),
        ("[edge_sit-1.5]", r"domain_error\(probability,1.5\)"),
        ("[edge_sit-maybe]", r"type_error\(probability,maybe\)"),
        ("[edge_sit-1, edge_sit-0]", r"permission_error\(repeat,fact,edge_sit\)"),
        ("[edge_sit-_, rail_down-0.5]", r"domain_error\(true_or_false,rail_down-0.5\)"),
        ("[_-1]", "instantiation_error"),
    ],
)
def test_bad_facts_raise_standard_errors(bed_exit, facts, error):
    with pytest.raises(InputError, match=error):
        symbolic.PrologEngine(bed_exit).query(f"classify({facts}, _)")


def test_plain_swipl_prints_what_python_prints_and_runs_none_of_the_users_text(tmp_path):
    nasty = "é ~w \"). :- halt(3). % */ \\ '\n"
    rules = RuleSet(
        states=[State("calm", bias=1), State("table", label=nasty)],
        facts=[Fact("is", says=nasty), Fact("mod", column=nasty, equals=nasty)],
        rules=[Rule("dynamic", when=["is", "not mod"], weights={"table": 4})],
    )
    (tmp_path / "kb.pl").write_text(symbolic.export_rules(rules, module="ward_kb"), encoding="ascii")
    goal = "set_stream(user_output, encoding(utf8)), ward_kb:print_why([(is)-0.9, (mod)-false])"
    command = ["swipl", "--on-error=status", "--on-warning=status", "-g", goal, "-t", "halt", "kb.pl"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", env=os.environ | {"LANG": "C"})
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == f"{symbolic.why(rules, {'is': 0.9, 'mod': 0})}\n"
