import pandas as pd
import pytest

from logipar import InputError, Model, RuleSet
from logipar.evaluation.explanation import Questions, explain, find_moment
from logipar.model.observation import read_data
from logipar.ruleset import Fact, Rule, State
from tests.evaluation.scorecards import exits


def what_if(rules, setting):
    model = Model(rules)
    return explain(model, read_data(model, exits("x", "x")), 0, Questions(what_if=[setting])).answers["what_if"]


@pytest.mark.parametrize(
    ("word", "value"), [("true", 1), ("YES", 1), ("False", 0), ("no", 0), ("Unknown", None), ("", None), ("0.3", 0.3)]
)
def test_what_if_reads_words_and_numbers(bed_exit, word, value):
    expected = bed_exit.posterior({"edge_sit": 1, "rail_down": 1, "caregiver": value})
    assert what_if(bed_exit, f"caregiver={word}").after == expected


def test_what_if_refuses_another_word(bed_exit):
    with pytest.raises(InputError, match="'caregiver' is 'maybe'"):
        what_if(bed_exit, "caregiver=maybe")


def explain_last(facts, values):
    rule = Rule("last", when=[facts[-1].name], weights={"up": 2})
    model = Model(RuleSet(states=[State("calm", bias=1), State("up")], facts=[Fact("seen"), *facts], rules=[rule]))
    table = pd.DataFrame({"time": range(len(values)), "fact:seen": values})
    return explain(model, read_data(model, table), len(values) - 1, Questions()).answers


def test_a_window_over_a_window_looks_back_over_both():
    facts = [Fact("lately", recently="seen", seconds=2), Fact("earlier", recently="lately", seconds=2)]
    assert explain_last(facts, [1, 0, 0, 0, 0])["state"] == "up"


def test_a_held_window_is_seen_to_have_passed_its_span():
    assert explain_last([Fact("long", held="seen", seconds=2.5)], [1] * 9)["state"] == "up"


def test_an_unknown_run_that_began_before_a_window_is_not_taken_for_a_brief_one():
    answers = explain_last([Fact("lately", recently="seen", seconds=2)], [0, None, None, 0, 0])
    assert answers["facts"]["lately"] is None


def test_a_window_over_a_negation_at_one_half_breaks_no_constraint():
    assert explain_last([Fact("gone", recently="not seen", seconds=2)], [0.5])["broken"] == []


def test_a_row_that_holds_only_a_fact_is_found_among_the_merged_moments(bed_exit):
    segments = [(0, 10, "resting", None), (4, 6, None, 1), (7, 8, None, None)]
    moments = read_data(Model(bed_exit), pd.DataFrame(segments, columns=["start", "end", "label", "fact:edge_sit"]))
    assert moments.time[find_moment(moments, 2, None)] == 4
    assert moments.time[find_moment(moments, 2, 5.1)] == moments.time[find_moment(moments, 1, 5.1)] == 5
    with pytest.raises(InputError, match=r"row 2.* runs from 4 to 5\.8 s"):
        find_moment(moments, 2, 9)
    with pytest.raises(InputError, match=r"row 3.* was merged with the segments that overlap it"):
        find_moment(moments, 3, None)
    with pytest.raises(InputError, match="has no row 4"):
        find_moment(moments, 4, None)
