from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logipar import InputError, Model, RuleSet, symbolic
from logipar.ruleset import Fact, State, Tracking
from logipar.ruleset.inputs import as_facts
from logipar.ruleset.timeline import Window, tracked_states, window_values, with_derived
from tests.strategies import rule_sets, scenes
from tests.symbolic.test_prolog import as_prolog, pairs

STATES = [State("calm"), State("up"), State("fall", alarm=True), State("exit", alarm=True)]
seconds = st.sampled_from([0.0, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0])
times = st.lists(seconds | st.floats(0, 1), min_size=1, max_size=25).map(np.cumsum)


def trackings(names):
    changes = st.lists(st.tuples(st.sampled_from(names), st.sampled_from(names)), max_size=4)
    return st.builds(
        Tracking, delay=seconds, unlikely=changes, unlikely_delay=seconds, release=seconds, wait_at_start=st.booleans()
    )


def followed(text, **settings):
    """Track a state's initial for each tenth of a second. In the result, upper case means that the alarm is on."""
    rules = RuleSet(states=STATES, tracking=Tracking(**settings))
    letters = [state.name[0] for state in STATES]
    predicted = np.array([letters.index(letter) for letter in text])
    states, alarms = tracked_states(rules, np.arange(len(text)) / 10, predicted)
    return "".join(
        letters[state].upper() if alarm else letters[state] for state, alarm in zip(states, alarms, strict=True)
    )


@pytest.mark.parametrize(
    ("states", "settings", "expected"),
    [
        ("cfcuf", {}, "cFcuF"),
        ("ccfcccffff", {"delay": 0.3}, "ccccccccFF"),
        ("fffccc", {"delay": 0.3}, "FFFFFc"),
        ("cfefefe", {"delay": 0.3}, "cccFFFF"),
        ("fcucucu", {"delay": 0.3}, "FFFcccc"),
        ("cffcffcff", {"delay": 0.3}, "cccccFFFF"),
        ("cfccfcccc", {"release": 0.3}, "cFCCFCCcc"),
        ("cuucffff", {"unlikely": [("calm", "fall")], "unlikely_delay": 0.4}, "cuuccccF"),
        ("fccccc", {"delay": 0.3, "release": 1, "wait_at_start": True}, "cccccc"),
        ("fuuuu", {"delay": 0.3, "wait_at_start": True}, "cccuu"),
        ("fffff", {"delay": 0.3, "wait_at_start": True}, "cccFF"),
        ("fefee", {"delay": 0.3, "wait_at_start": True}, "cccEE"),
        ("uffff", {"delay": 0.3, "wait_at_start": True}, "uuuFF"),
        ("ffc", {"unlikely": [("calm", "fall")], "unlikely_delay": 0.4, "wait_at_start": True}, "FFc"),
    ],
)
def test_the_tracked_state_and_the_alarm(states, settings, expected):
    assert followed(states, **settings) == expected


@given(times, trackings([state.name for state in STATES]), st.data())
def test_an_alarm_is_never_later_than_the_stated_delay(time, tracking, data):
    states = np.array([data.draw(st.sampled_from([0, 1, 2, 2, 3, 3])) for _ in time])
    tracked, alarms = tracked_states(RuleSet(states=STATES, tracking=tracking), time, states)
    assert not any(STATES[state].alarm for state in tracked[~alarms])
    since = None
    for now, state, alarm in zip(time, states, alarms, strict=True):
        if not STATES[state].alarm:
            since = None
        elif since is None:
            since = now
        assert alarm or since is None or now - since < max(tracking.delay, tracking.unlikely_delay)


def window_by_definition(kind, span, time, values):
    """The window's value at the last of the samples."""
    if kind == "held" and time[-1] - time[0] < span - 1e-9:
        return 0.0
    inside = np.flatnonzero(time >= time[-1] - span - 1e-9)
    known = [values[index] for index in inside if not np.isnan(values[index])]
    value = max(known, default=np.nan) if kind == "recently" else min(known, default=np.nan)
    is_decided = value > 0.5 if kind == "recently" else value < 0.5
    has_long_gap = any(
        np.isnan(values[first : last + 1]).all() and time[last] - time[first] > span / 10 + 1e-9
        for last in inside
        for first in range(last)
    )
    return value if is_decided or not (has_long_gap or np.isnan(values[-1])) else np.nan


@given(times, st.sampled_from(["recently", "held"]), seconds | st.just(5.0), st.data())
def test_a_window_is_its_definition(time, kind, length, data):
    values = np.array([data.draw(st.sampled_from([0.0, 0.2, 0.5, 0.9, np.nan, np.nan])) for _ in time])
    expected = [window_by_definition(kind, length, time[:end], values[:end]) for end in range(1, len(time) + 1)]
    fact = Fact("w", **{kind: "x"}, seconds=length)
    np.testing.assert_array_equal(window_values(fact, time, values), expected)
    window = Window(fact)
    np.testing.assert_array_equal([window.step(*sample) for sample in zip(time, values, strict=True)], expected)


@pytest.mark.parametrize(
    ("old_meaning", "expected"), [(False, [0, 0, 1, np.nan, 1, 1]), (True, [1, 1, 1, np.nan, np.nan, np.nan])]
)
def test_held_waits_for_its_span_and_passes_over_one_unknown_sample(old_meaning, expected):
    window = Window(Fact("w", held="x", seconds=2), old_meaning=old_meaning)
    found = [window.step(time, truth) for time, truth in enumerate([1, 1, 1, np.nan, 1, 1])]
    np.testing.assert_array_equal(found, expected)


@given(rule_sets(most_facts=6, columns=False, second_level=True), times, st.data())
def test_predict_and_prolog_track_alike_and_never_look_ahead(rules, time, data):
    states = [replace(state, alarm=data.draw(st.booleans())) for state in rules.states]
    rules = replace(rules, states=states, tracking=data.draw(trackings(rules.state_names)))
    supplied = [fact.name for fact in rules.facts if fact.supplied]
    drawn = [data.draw(scenes(rules)) for _ in time]
    rows = [{name: scene[name] for name in supplied} for scene in drawn]
    frame = pd.DataFrame(rows, dtype=float).add_prefix("fact:").assign(time=time)
    model = Model(rules)
    predicted = model.predict(frame)
    timeline = ", ".join(f"{now:.17e}-{as_prolog(facts)}" for now, facts in zip(time, rows, strict=True))
    (found,) = symbolic.PrologEngine(rules).query(f"call_cleanup(track([{timeline}], M, C), Done = yes)")
    assert found["Done"] == "yes"
    assert [(*moment[1:4], moment[4] == "true") for moment in found["M"]] == list(
        predicted[["time", "state", "tracked_state", "alarm"]].itertuples(index=False, name=None)
    )
    given_values = np.array([[row.get(name) for name in rules.fact_names] for row in rows], dtype=float)
    expected = [as_facts(rules, scene) for scene in with_derived(rules, time, given_values)]
    completed = [pairs(facts) for _, _, facts in found["C"]]
    assert completed == [
        {name: "unknown" if value is None else value for name, value in facts.items()} for facts in expected
    ]
    half = len(time) // 2 + 1
    pd.testing.assert_frame_equal(model.predict(frame[:half]), predicted[:half])


def test_prolog_refuses_time_that_runs_backwards():
    with pytest.raises(InputError, match="ascending_time"):
        symbolic.PrologEngine(RuleSet(states=STATES)).query("track([2-[], 1-[]], _)")


@given(trackings([state.name for state in STATES]))
def test_tracking_survives_the_file(tmp_path, tracking):
    RuleSet(states=STATES, tracking=tracking).save(tmp_path / "rules.toml")
    assert RuleSet.load(tmp_path).tracking == tracking
