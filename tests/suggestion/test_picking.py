"""Which moments are picked, without any footage."""

import numpy as np
import pytest

from logipar import RuleSet
from logipar.ruleset import Fact, Rule, State
from logipar.suggestion.candidates import Candidate, Shortlist, pick
from logipar.suggestion.uncertainty import Edges

RULES = RuleSet(
    states=[State("fine", bias=5), State("fallen")],
    facts=[Fact("lying"), Fact("rail")],
    rules=[Rule("down", when=["lying"], weights={"fallen": 10})],
)


def scenes(*lengths, uncertain=()):
    """Scenes that differ equally from each other, with a little noise. A candidate's `recording` is its scene."""
    random = np.random.default_rng(0)
    for scene, length in enumerate(lengths):
        for step in range(length):
            looks = np.eye(len(lengths))[scene] + random.normal(0, 0.01, len(lengths))
            yield Candidate(scene, step / 3, float(scene in uncertain), np.zeros(1), looks, movement=0.0)


def scenes_of(candidates):
    return [candidate.recording for candidate in candidates]


def test_uncertain_scenes_come_first_and_no_scene_twice_before_each_once():
    picked = scenes_of(pick(list(scenes(40, 10, 40, 10, uncertain=[1, 3])), [], 4))
    assert set(picked[:2]) == {1, 3} and set(picked[2:]) == {0, 2}


def test_a_scene_that_has_a_label_waits():
    labelled, *others = scenes(10, 10, 10, uncertain=[0])
    assert set(scenes_of(pick(others, [labelled], 2))) == {1, 2}


def test_copies_of_a_picked_moment_are_never_picked():
    assert len(pick(list(scenes(1, 1)) * 5, [], 10)) == 2


def test_the_shortlist_stays_small_and_keeps_a_brief_event_among_still_hours():
    shortlist = Shortlist(40)
    for candidate in scenes(1000, 1, 1000):
        shortlist.add(candidate)
        assert len(shortlist.candidates) <= 40
    assert set(scenes_of(shortlist.candidates)) == {0, 1, 2}


@pytest.mark.parametrize(
    ("facts", "is_near"),
    [([], [False, True, True, False]), (["rail"], [False, False, True, False]), (["new"], [False] * 4)],
)
def test_an_edge_is_of_the_state_or_of_a_fact_that_was_seen(facts, is_near):
    values = np.array([[0, 0], [0.5, 0], [1, 0.5], [1, np.nan]])
    assert (Edges(RULES, facts).uncertainty(values) > 0.5).tolist() == is_near


def test_the_words_are_the_same_on_both_sides_of_an_edge():
    words = {Edges(RULES).in_words(np.array([lying, 0])) for lying in (0.45, 0.55)}
    assert words == {"unsure of fine or fallen, lying"}
