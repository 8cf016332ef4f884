"""Codes are text and durations have units, wherever a cell is read."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from logipar import RuleSet, symbolic
from logipar.errors import InputError
from logipar.model.given_cells import checked_columns
from logipar.model.parts import ModelParts
from logipar.ruleset import Fact, State
from logipar.ruleset.durations import read_duration
from logipar.symbolic.engines.terms import string
from tests.conftest import ROOT

FIXTURE = ROOT / "tests/fixtures/format-2/codes-and-durations.toml"
RULES = RuleSet.load(FIXTURE)
SECONDS = {
    **dict.fromkeys(["4.1 h", "246 min", "4 H 6 Min", "4h6m", "4:06", "04:06:00", "PT4H6M", "4\xa0hrs, 6 mins"], 14760),
    **dict.fromkeys(["0 days 04:06:00.5", "14760.5s", "+PT14760.5S"], 14760.5),
    **dict.fromkeys(["1 day, 4:00:00", "28:00", "P1DT4H", "1 d 4 h"], 100800),
    **dict.fromkeys(["-1 days +23:00:00", "-1 day, 23:00:00", "-1:00", "0 days -01:00:00", "-PT1H"], -3600),
    "2 weeks": 1209600,
    **dict.fromkeys(["4", "4 m", "4 mg", "1:60", "1:5", "PT", "P1M", "h", "4 h 10", "--1:00", ">4 h", "1,5 h"]),
}


@pytest.fixture(scope="module")
def prolog():
    return symbolic.PrologEngine(RULES)


def in_prolog(prolog, dx, stay):
    cells = [string(cell) if isinstance(cell, str) else cell for cell in (dx, stay)]
    goal = f"record_facts([dx-{cells[0]}, stay-{cells[1]}], Facts), member(Fact-1, Facts)"
    return {answer["Fact"] for answer in prolog.query(goal)}


def in_numpy(dx, stay, rules=RULES):
    return {name for name, value in rules.record_facts({"dx": dx, "stay": stay}).items() if value}


def test_the_file_is_format_2_and_keeps_its_fingerprint(tmp_path):
    assert RULES.fingerprint == "c886d11bb88b36da149e64e29c02a44a8d342f6267c0cd7dc5791fad06753d44"
    for fact in (RULES.fact("dx_042"), RULES.fact("long_stay")):
        RuleSet(states=RULES.states, facts=[fact]).save(tmp_path / "r.toml")
        assert "format = 2" in (tmp_path / "r.toml").read_text()
    assert "if   dx is 042\n  and  stay above 4.1 h" in str(RULES)


def test_equals_still_compares_numbers():
    rules = RuleSet(states=RULES.states, facts=[Fact("a", column="dx", equals="042")])
    assert [in_numpy(cell, "", rules) for cell in ("042", "0042", 42)] == [{"a"}] * 3


@pytest.mark.parametrize(("text", "seconds"), SECONDS.items())
def test_numpy_and_prolog_read_a_duration_alike(prolog, text, seconds):
    assert read_duration(text) == seconds
    if seconds is None:
        with pytest.raises(InputError, match="a duration is needed"):
            in_numpy("", text)
        with pytest.raises(InputError, match="type_error"):
            in_prolog(prolog, "", text)
    else:
        expected = {name for name, limit in (("admitted", 1800), ("long_stay", 14760)) if seconds > limit}
        assert in_numpy("", text) == in_prolog(prolog, "", text) == expected


@pytest.mark.parametrize("cell", [timedelta(hours=5), pd.Timedelta("5h"), np.timedelta64(5, "h")])
def test_pythons_own_durations_are_read(cell):
    assert in_numpy("", cell) == {"admitted", "long_stay"}


@pytest.mark.parametrize(
    ("cell", "facts"),
    [("042", {"dx_042"}), (" 042 ", {"dx_042"}), ("v4581", {"dx_v4581"}), ("42", set()), ("0042", set()), (7, set())],
)
def test_numpy_and_prolog_read_a_code_alike(prolog, cell, facts):
    assert in_numpy(cell, "NA") == in_prolog(prolog, cell, "NA") == facts | {"no_stay"}


def test_a_number_that_may_have_lost_its_zero_is_refused(prolog):
    with pytest.raises(InputError, match="may or may not be the code '042'"):
        in_numpy(42, "")
    with pytest.raises(InputError, match="type_error"):
        in_prolog(prolog, 42, "")


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"column": "dx", "equals": "x"}, "as codes, so new must too"),
        ({"column": "stay", "above": 4}, "as durations, so new must too"),
        ({"column": "c", "code": 42}, "Write text in quotes"),
        ({"column": "c", "code": "NA"}, "marks an empty cell"),
        ({"column": "c", "above": 4, "unit": "mg"}, "It is for durations"),
        ({"column": "c", "equals": 4, "unit": "h"}, "belongs to `above`"),
    ],
)
def test_a_mistaken_fact_is_refused(keys, complaint):
    with pytest.raises(InputError, match=complaint):
        RuleSet(states=[State("a"), State("b")], facts=[*RULES.facts, Fact("new", **keys)])


def test_counterfactuals_name_cells_that_work(prolog):
    facts = RULES.record_facts({"dx": "0042", "stay": "1 h"})
    found = symbolic.counterfactual(RULES, facts)
    assert found.columns == {"dx": "042", "stay": "4.2 h"}
    assert str(found).startswith("If dx is 042 and stay is 4.2 h, the state becomes review")
    goal = "record_facts([dx-'0042', stay-'1 h'], F), what_if(F, [column(dx)-'042', column(stay)-'4.2 h'], P)"
    [answer] = prolog.query(f"{goal}, memberchk(review-Review, P)")
    assert answer["Review"] == pytest.approx(symbolic.what_if(RULES, facts, columns=found.columns).after["review"])


def test_set_takes_a_code_and_wants_a_unit():
    assert (
        RULES.classify(RULES.record_facts(checked_columns({"DX": "042", "stay": "5 h"}, ModelParts(RULES)))) == "review"
    )
    with pytest.raises(InputError, match=r"--set.*a duration is needed"):
        checked_columns({"dx": "042", "stay": "5"}, ModelParts(RULES))


def test_diff_compares_what_cells_mean():
    def edited(name, **keys):
        return replace(RULES, facts=[replace(fact, **keys) if fact.name == name else fact for fact in RULES.facts])

    assert symbolic.diff(RULES, edited("long_stay", above=246, unit="min")).alike is True
    assert symbolic.diff(RULES, edited("long_stay", unit="d")).alike is False
    assert symbolic.diff(RULES, edited("dx_042", code="0042")).alike is False
    by_equals = [replace(fact, equals=fact.code, code=None) if fact.code else fact for fact in RULES.facts]
    assert symbolic.diff(RULES, replace(RULES, facts=by_equals)).alike is False


def test_the_commands_keep_a_codes_zero(run, tmp_path):
    (tmp_path / "p.toml").write_text('format = 1\n[properties.calm]\nwhen = ["admitted"]\nnever = "review"\n')
    assert run("verify", FIXTURE, "--properties", "p.toml", "--counterexamples", "found").status == 1
    assert run("predict", FIXTURE, "found/calm.csv").out.splitlines()[-1].split(",")[3] == "review"

    (tmp_path / "t.csv").write_text("dx,stay\n42,5 h\n")
    _, out, notes = run("explain", FIXTURE, "t.csv", "--row", 1, "--what-if", "dx=042")
    assert out.count("If dx is 042, the state becomes review") == 2
    assert "holds '42', which is not the code '042'" in notes
