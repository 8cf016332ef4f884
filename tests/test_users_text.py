"""Whatever a user calls things, it stays text in every output."""

import csv
import io
import re
from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logipar import InputError, Model, RuleSet, symbolic
from logipar.data.tables.csv_text import csv_text
from logipar.evaluation.report import report
from logipar.model.observation import read_data
from logipar.ruleset import Fact, Rule, State
from logipar.text import printable
from tests.conftest import ROOT

PIECES = [
    "'",
    '"',
    "\n",
    "\r",
    "%",
    "*/",
    "/*",
    ":- halt.",
    "<script>",
    "</script>",
    "<!--",
    "[red]",
    "\\",
    "~w",
    "$^$",
]
PIECES += ["\x1b[2J", "\u202e", "é", "床", "{{7*7}}", ",", "]]>"]
words = st.builds(
    lambda first, rest: f"{first}{''.join(rest)}z",
    st.sampled_from(["=", "@", "-", ""]),
    st.lists(st.sampled_from(PIECES), max_size=4),
)


@st.composite
def worded(draw):
    """Rules in such words, and a table of one row that makes them fire."""
    label, says, column, category = draw(words), draw(words), draw(words), draw(words)
    rules = RuleSet(
        states=[State("calm", bias=1), State("risk", label=label, alarm=True)],
        facts=[Fact("up", says=says), Fact("kind", column=column, equals=category)],
        rules=[Rule("both", when=["up", "kind"], weights={"risk": 3})],
    )
    return rules, pd.DataFrame({"fact:up": [1.0], column: [category], "sequence": [draw(words)], "label": ["calm"]})


@settings(max_examples=25)
@given(worded())
def test_in_prolog_and_problog(case):
    (rules, _), facts = case, {"up": 1, "kind": 1}
    engine, kind = symbolic.PrologEngine(rules), rules.facts[1]
    assert engine.query("state_label(risk, Text)") == [{"Text": printable(rules.states[1].label)}]
    column, cell = (
        f"atom_codes({name}, {list(map(ord, text))})" for name, text in (("C", kind.column), ("V", kind.equals))
    )
    assert engine.query(f"{column}, {cell}, record_facts([C-V], [kind-Truth])")[0]["Truth"] == 1
    assert symbolic.ProbLogEngine(rules).query(facts)["state(risk)"] == pytest.approx(rules.posterior(facts)["risk"])


@given(worded())
def test_on_a_terminal_and_in_csv(case):
    rules, table = case
    facts, predicted = {"up": 1, "kind": 1}, Model(rules).predict(table)
    told = [rules, symbolic.why(rules, facts), *symbolic.counterfactuals(rules, facts)]
    assert all(line.isprintable() for each in told for line in str(each).split("\n"))
    header, row = csv.reader(io.StringIO(csv_text(predicted), newline=""))
    assert row[header.index("state")].removeprefix("'") == rules.states[1].label.removeprefix("'")
    assert not any(cell.startswith(("=", "@", "-")) for cell in header + row)


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found += [tag] * (tag in ("script", "section", "h2", "table"))


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.slow
@settings(max_examples=6)
@given(worded(), worded())
def test_in_the_report(one, other):
    models = [(Model(rules), table) for rules, table in (one, other)]
    pages = [
        report(
            model, read_data(model, table), title=model.rules.facts[0].says, properties=[], images=False, time_limit=60
        )[0]
        for model, table in models
    ]
    assert Tags(pages[0]).found == Tags(pages[1]).found and "<script>z" not in pages[0] + pages[1]


@settings(max_examples=300)
@given(st.data())
def test_any_edit_of_a_rules_file_loads_or_is_refused_by_name(tmp_path_factory, data):
    name, load = data.draw(st.sampled_from([("ward", RuleSet.load), ("ward_properties", symbolic.load_properties)]))
    text = (ROOT / f"rules/{name}.toml").read_text()
    start, end = data.draw(
        st.sampled_from([each.span() for each in re.finditer(r'"[^"\n]*"|[\w.]+|\[.*\]|\{.*\}', text)])
    )
    junk = [
        "",
        "nan",
        "-inf",
        "1e999",
        "9" * 400,
        "true",
        "[]",
        "[[]]",
        "[[1, {}]]",
        "{}",
        '""',
        "1979-05-27",
        "[" * 2000,
        "name",
    ]
    path = tmp_path_factory.mktemp("rules") / "edited.toml"
    path.write_text(text[:start] + data.draw(st.sampled_from(junk)) + text[end:])
    try:
        assert load(path)
    except InputError as error:
        assert str(error).startswith(str(path))
