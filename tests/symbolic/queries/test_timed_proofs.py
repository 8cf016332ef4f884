from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest

from logipar import InputError, Model, RuleSet, UndecidedError, symbolic
from logipar.ruleset import Alarm, Fact, Literal, Rule, State, Tracking
from logipar.symbolic.queries.proofs import alarm_times, prove_property, timed
from logipar.symbolic.queries.properties import Property, save_properties
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline
from logipar.symbolic.solver.premises import Premises
from logipar.symbolic.solver.smt.moments import PossibleMoments
from logipar.symbolic.solver.smt.verdicts import Verdicts
from tests.conftest import FIRST_STARTER_RULES, ROOT
from tests.symbolic.short_timelines import GAP, NIGHT, Case, generated_case, run_lengths
from tests.symbolic.test_prolog import as_prolog

KINDS = ("alarm_within", "quiet_within")
STATES = [State("calm", bias=1), State("fall", alarm=True)]
A_IS_A_FALL = Rule("r", when=["a"], weights={"fall": 2})
_TIMELINES_RUN_WHOLE = 40
# For most faults that are planted below, the first generated case that shows it.
SEED_BY_FAULT = {
    "no release": 38,
    "no delay": 10,
    "no unlikely changes": 166,
    "no history": 2,
    "no memory in windows": 111,
    "no unknown facts": 2,
    "no doubt": 2,
    "no when": 25,
    "no delay of its own": 13,
    "no release of its own": 85,
    "no hours": 119,
}
A_AND_B = [Fact("a"), Fact("b")]
# Few generated cases show the others.
CASE_BY_FAULT = {
    "no turns": Case(
        RuleSet(
            states=[*STATES, State("other", alarm=True)],
            facts=A_AND_B,
            rules=[A_IS_A_FALL, Rule("s", when=["b"], weights={"other": 1.5})],
            tracking=Tracking(delay=1),
        ),
        [Literal("a", negated=True)],
        [],
        "fall",
    ),
    "no wait in held": Case(
        RuleSet(
            states=STATES,
            facts=[*A_AND_B, Fact("long", held="a", seconds=1), Fact("lapsed", recently="not a", seconds=1)],
            rules=[Rule("r", when=["lapsed"], weights={"fall": 2})],
        ),
        [Literal("long", negated=True)],
        [],
    ),
    "no unknown when": Case(
        RuleSet(states=STATES, facts=A_AND_B, alarms=[Alarm("first", state="calm", when=["a"], release=0)]),
        [Literal("a", negated=True)],
        ["a"],
    ),
}


def prove_case(seed, kind):
    case = generated_case(seed)
    seconds = (0.0, 0.5, 1.0, 1.5, 2.0, 30.0)[seed % 6]
    return symbolic.prove(
        case.rules, case.when, unknown=case.unknown, alarm=case.alarm, gap=GAP, **{kind: seconds}
    ), seconds


def is_sound(seed, kind, proof):
    """Whether no short timeline fails at the time that the proof gives, or later."""
    longest_failure, _ = generated_case(seed).longest_failure(kind)
    return proof.tightest is None or longest_failure < proof.tightest


def is_caught(case):
    """Whether some short timeline fails after the time that the prover gives."""
    for kind in KINDS:
        claim = Property("claim", case.when, unknown=case.unknown, alarm=case.alarm, **{kind: 0})
        time = timed.proved_time(case.rules, claim, Deadline(TIME_LIMIT))
        if time is not None and case.longest_failure(kind)[0] >= time:
            return True
    return False


def alarms_in_prolog(engine, times, values):
    samples = [
        dict(zip("ab", [None if np.isnan(value) else value for value in row[:2]], strict=True)) for row in values
    ]
    timeline = ", ".join(f"{time:.6f}-{as_prolog(facts)}" for time, facts in zip(times, samples, strict=True))
    (found,) = engine.query(f"track([{timeline}], M)")
    return [moment[4] == "true" for moment in found["M"]]


def some_timelines(seed, kind):
    case = generated_case(seed)
    chosen = np.random.default_rng(seed).integers(len(case.times), size=_TIMELINES_RUN_WHOLE).tolist()
    return [*chosen, case.longest_failure(kind)[1]]


def check_against_short_timelines(seed):
    case = generated_case(seed)
    for kind in KINDS:
        alarms = case.alarms(kind)
        for timeline in some_timelines(seed, kind):
            values, is_on = case.decided(kind, case.times[timeline], case.values[timeline])
            assert np.array_equal(values, case.values[timeline], equal_nan=True)
            assert is_on == alarms[timeline].tolist()

        proof, seconds = prove_case(seed, kind)
        assert is_sound(seed, kind, proof)
        assert proof.vacuous or proof.holds == (proof.tightest is not None and proof.tightest <= seconds)
        if proof.vacuous:
            assert case.runs.max() < seconds
        elif not proof.holds:
            table = pd.DataFrame(proof.timeline)
            times = table["time"].to_numpy()
            values, is_on = case.decided(kind, times, table[["fact:a", "fact:b"]])
            assert np.all((np.diff(times) > 0) & (np.diff(times) <= GAP + 1e-9))
            assert run_lengths(case, times[None], values[None])[0, -1] >= seconds
            assert is_on[-1] == (kind == "quiet_within")


@pytest.mark.parametrize("seed", range(10))
def test_a_proof_survives_every_short_timeline_and_a_refutation_fails_when_it_runs(seed):
    check_against_short_timelines(seed)


@pytest.mark.parametrize("seed", [seed for seed in range(12) if not generated_case(seed).rules.alarms])
def test_prolog_gives_the_alarms_of_the_short_timelines(seed):
    case = generated_case(seed)
    engine = symbolic.PrologEngine(case.rules)
    for kind in KINDS:
        alarms = case.alarms(kind)
        for timeline in some_timelines(seed, kind):
            assert alarms_in_prolog(engine, case.times[timeline], case.values[timeline]) == alarms[timeline].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("first_seed", [10, 60])
def test_so_do_many_more_and_few_are_undecided(first_seed):
    undecided = 0
    for seed in range(first_seed, first_seed + 50):
        try:
            check_against_short_timelines(seed)
        except UndecidedError:
            undecided += 1
    assert undecided <= 1


def test_a_time_just_below_the_tightest_is_refuted():
    checked = 0
    for seed, kind in product(range(26), KINDS):
        case = generated_case(seed)
        prove = partial(symbolic.prove, case.rules, case.when, unknown=case.unknown, alarm=case.alarm, gap=GAP)
        proof = prove(**{kind: 30})
        if proof.tightest and "The tightest time" in proof.text:
            assert prove(**{kind: proof.tightest - 0.001}).timeline
            checked += 1
    assert checked >= 3


def test_the_tightest_time_is_never_above_the_proved_one():
    rules = RuleSet(states=STATES, facts=[Fact("a")], rules=[A_IS_A_FALL], tracking=Tracking(delay=1 / 3))
    assert symbolic.prove(rules, ["a"], alarm_within=1 / 3).tightest == 1 / 3


def test_a_window_as_a_premise_is_undecided_with_a_form_that_is_proved(monkeypatch):
    monkeypatch.setattr(timed, "_refutation", lambda *_: None)  # there is none, and the search takes seconds
    facts = [Fact("a"), Fact("was", recently="a", seconds=5)]
    rules = RuleSet(states=STATES, facts=facts, rules=[A_IS_A_FALL], tracking=Tracking(delay=1, release=3))
    with pytest.raises(UndecidedError, match='try "not a" with 5 s more'):
        symbolic.prove(rules, ["not was"], quiet_within=0)
    assert symbolic.prove(rules, ["not a"], quiet_within=5)


def _with_tracking(bound, **changes):
    return lambda rules, *rest: bound(replace(rules, tracking=replace(rules.tracking, **changes)), *rest)


def _forgetting_windows(self, state, real=PossibleMoments.possible_until):
    return real(self, state) if real(self, state) == np.inf else min(real(self, state), 1)


def _ignoring_turns(rules, old, alarm_states, until, clear_from, real=alarm_times._time_to_replace):
    last = max((state for state in range(len(until)) if state not in alarm_states), key=until.__getitem__)
    return real(
        rules, old, alarm_states, [time if state == last else 0 for state, time in enumerate(until)], clear_from
    )


def _with_alarms(bound, **changes):
    """The bound, as if each declared alarm had these settings."""

    def changed(rules, alarms, *rest):
        declared = {alarm.name: replace(alarm, **changes) for alarm in rules.alarms}
        alarms = [declared.get(alarm.name, alarm) for alarm in alarms]
        return bound(replace(rules, alarms=declared.values()), alarms, *rest)

    return changed


def _ignoring_hours(claim, rules, real=Property.alarms_in):
    return real(replace(claim, alarm_within=None, quiet_within=0), rules)


def _sure_of_when(self, alarm):
    return self._solver.all_of(self._scene.truth(literal).is_true for literal in alarm.when)


def _never_early(self, window, sample):
    return self._solver.constant(False)


FAULTS = {
    "no release": (timed, "time_to_quiet", _with_tracking(alarm_times.time_to_quiet, release=0)),
    "no delay": (timed, "time_to_alarm", _with_tracking(alarm_times.time_to_alarm, delay=0)),
    "no unlikely changes": (timed, "time_to_alarm", _with_tracking(alarm_times.time_to_alarm, unlikely=())),
    "no turns": (alarm_times, "_time_to_replace", _ignoring_turns),
    "no history": (alarm_times, "_trackable_states", lambda rules, moments, until: np.flatnonzero(until).tolist()),
    "no memory in windows": (PossibleMoments, "possible_until", _forgetting_windows),
    "no unknown facts": (Premises, "of", lambda rules, literals, unknown=(): Premises(tuple(literals))),
    "no doubt": (Verdicts, "is_possible", Verdicts._is_given),
    "no wait in held": (PossibleMoments, "_is_early", _never_early),
    "no when": (timed, "time_to_alarm", _with_alarms(alarm_times.time_to_alarm, when=())),
    "no unknown when": (Verdicts, "_is_met", _sure_of_when),
    "no delay of its own": (timed, "time_to_alarm", _with_alarms(alarm_times.time_to_alarm, delay=0)),
    "no release of its own": (timed, "time_to_quiet", _with_alarms(alarm_times.time_to_quiet, release=0)),
    "no hours": (Property, "alarms_in", _ignoring_hours),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_short_timelines_catch_a_fault_in_the_prover(fault, monkeypatch):
    case = CASE_BY_FAULT.get(fault) or generated_case(SEED_BY_FAULT[fault])
    assert not is_caught(case)
    monkeypatch.setattr(*FAULTS[fault])
    assert is_caught(case)


def test_the_tightest_time_adds_the_window_the_delay_and_the_release():
    rules = RuleSet(
        states=STATES,
        facts=[
            Fact("in_bed"),
            Fact("long_out", held="not in_bed", seconds=600),
            Fact("was", recently="long_out", seconds=7),
        ],
        rules=[Rule("r", when=["was"], weights={"fall": 2})],
        tracking=Tracking(delay=0.3, release=2),
    )
    raised = symbolic.prove(rules, ["not in_bed"], alarm_within=600.3)
    assert (raised.holds, raised.tightest) == (True, 600.3) and "The tightest time is 600.3 s" in str(raised)
    assert symbolic.prove(rules, ["in_bed"], quiet_within=20).tightest == 9.3

    refuted = symbolic.prove(rules, ["not in_bed"], alarm_within=600.2, gap=2)
    predicted = Model(rules).predict(pd.DataFrame(refuted.timeline))
    assert not refuted and not predicted["alarm"].iloc[-1]
    assert predicted["time"].diff().max() <= 2 + 1e-9 and len(str(refuted).splitlines()) < 10


def test_quiet_states_that_take_turns_end_the_alarm():
    assert symbolic.prove(RuleSet.load(FIRST_STARTER_RULES), ["not body_down"], quiet_within=5).tightest == 4.3


def test_doubt_keeps_the_alarm_on_for_ever():
    proof = symbolic.prove(RuleSet.load("starter"), ["not body_down"], unknown=["body_down"], quiet_within=3600)
    assert (proof.holds, proof.tightest, proof.counterexample["body_down"]) == (False, None, None)
    assert proof.timeline[-1]["time"] > 3600


def test_a_literal_that_has_not_held_need_not_have_been_false():
    facts = [Fact("a"), Fact("long", held="a", seconds=2), Fact("lapsed", recently="not a", seconds=5)]
    rules = RuleSet(states=STATES, facts=facts, rules=[Rule("r", when=["lapsed"], weights={"fall": 2})])
    proof = symbolic.prove(rules, ["not long"], always="fall")
    assert not proof and proof.timeline == [{"time": 0.0, "fact:a": 1}]
    assert symbolic.prove(rules, ["not a"], always="fall")


def test_a_window_passes_over_a_brief_unknown_that_a_longer_one_does_not():
    facts = [Fact("a"), Fact("short", recently="a", seconds=1), Fact("long", recently="a", seconds=10)]
    rule = Rule("r", when=["short"], weights={"fall": 4})
    rules = RuleSet(states=STATES, facts=facts, rules=[rule])
    assert symbolic.prove(rules, ["not long"], never="fall")
    proof = symbolic.prove(rules, ["not long"], never="fall", unknown=["a"])
    assert not proof and (proof.counterexample["long"], proof.counterexample["short"]) == (0, None)


def with_alarms(*alarms):
    states = [State("calm", bias=1), State("fall")]
    return RuleSet(states=states, facts=[Fact("a"), Fact("b")], rules=[A_IS_A_FALL], alarms=alarms)


def test_an_alarm_with_hours_is_proved_only_by_name_and_within_them():
    rules = with_alarms(Alarm("night", state="fall", delay=2, between=NIGHT))
    unnamed = symbolic.prove(rules, ["a"], alarm_within=5)
    assert not unnamed and "This is outside the hours of night." in str(unnamed)
    named = symbolic.prove(rules, ["a"], alarm="night", alarm_within=5)
    assert named.tightest == 2 and "within its hours, from 22:00 to 06:00" in str(named)


def test_a_disabled_alarm_is_proved_only_by_name_and_as_if_enabled():
    rules = with_alarms(Alarm("spare", state="fall", enabled=False))
    assert not symbolic.prove(rules, ["a"], alarm_within=5)
    named = symbolic.prove(rules, ["a"], alarm="spare", alarm_within=0)
    assert named and "spare is off in these rules, and is taken as enabled" in str(named)


def test_an_alarm_about_nobody_counts_only_by_name():
    rules = with_alarms(Alarm("gone", nobody="calm", delay=60))
    assert not symbolic.prove(rules, ["a"], alarm_within=60)
    named = symbolic.prove(rules, ["a"], alarm="gone", alarm_within=60)
    assert named and "the only person in the room" in str(named)


@pytest.mark.parametrize(("delay", "holds"), [(0, True), (2, False)])
def test_two_alarms_that_take_turns_come_only_if_they_wait_for_nothing(delay, holds):
    alarms = [Alarm(name, state="fall", when=[when], delay=delay) for name, when in [("one", "b"), ("other", "not b")]]
    assert symbolic.prove(with_alarms(*alarms), ["a"], alarm_within=30).holds == holds


def test_a_proof_states_how_long_someone_is_remembered_only_if_the_rules_do():
    rules = with_alarms(Alarm("down", state="fall"))
    assert "remembered" not in str(symbolic.prove(rules, ["a"], alarm_within=1))
    stated = replace(rules, tracking=Tracking(remember=120))
    assert "remembered for 2 min, or for 10 min while in alarm" in str(symbolic.prove(stated, ["a"], alarm_within=1))


def test_stored_properties_that_name_alarms_are_still_proved():
    rules = RuleSet.load(FIRST_STARTER_RULES)
    claims = symbolic.load_properties(ROOT / "tests/fixtures/format-3/properties.toml")
    assert {"bed_exit", "not_back"} < {claim.alarm for claim in claims}
    for claim in claims:
        assert prove_property(rules, claim, confidence=None, gap=1, deadline=Deadline(TIME_LIMIT)), claim.name


@pytest.mark.parametrize(("alarm", "version"), [(None, 2), ("fall", 3)])
def test_only_a_named_alarm_needs_format_3(tmp_path, alarm, version):
    claims = [Property("quick", ["a"], alarm_within=1, alarm=alarm)]
    save_properties(claims, tmp_path / "properties.toml")
    assert (tmp_path / "properties.toml").read_text().startswith(f"format = {version}\n")
    assert symbolic.load_properties(tmp_path / "properties.toml") == claims


def test_windows_over_related_facts_imply_each_other():
    columns = [Fact("over_39", column="t", above=39), Fact("over_38", column="t", above=38)]
    windows = [Fact("was_39", recently="over_39", seconds=2), Fact("was_38", recently="over_38", seconds=5)]
    rules = RuleSet(states=STATES, facts=[*columns, *windows], rules=[Rule("r", when=["was_38"], weights={"fall": 2})])
    assert symbolic.prove(rules, ["was_39"], always="fall")

    by_constraint = replace(rules, facts=[Fact("over_39"), Fact("over_38"), *windows], implies=[("over_39", "over_38")])
    proof = symbolic.prove(by_constraint, ["was_39"], always="fall")
    assert (proof.holds, proof.margin) == (True, 1)

    refuted = symbolic.prove(rules, ["not was_39", "not over_38"], always="calm")
    assert Model(rules).predict(pd.DataFrame(refuted.timeline))["state"].iloc[-1] == "fall"


def test_premises_that_cannot_last_are_vacuous():
    rules = RuleSet(states=STATES, facts=[Fact("a"), Fact("was", recently="a", seconds=2)])
    assert symbolic.prove(rules, ["was", "not a"], quiet_within=1.9)
    proof = symbolic.prove(rules, ["was", "not a"], quiet_within=2)
    assert proof.vacuous and not proof and "cannot hold for 2 s" in str(proof)


def test_a_dead_camera_can_silence_an_alarm(bed_exit):
    when = ["edge_sit", "not caregiver"]
    assert symbolic.prove(bed_exit, when, alarm_within=0)
    proof = symbolic.prove(bed_exit, when, alarm_within=5, unknown=["caregiver"])
    assert not proof and proof.counterexample == {"edge_sit": 1, "rail_down": 0, "caregiver": None}


def test_no_time_means_undecided(bed_exit):
    with pytest.raises(UndecidedError):
        symbolic.prove(bed_exit, ["edge_sit"], alarm_within=1, time_limit=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alarm_within": 1, "always": "resting"}, "exactly one of"),
        ({"alarm_within": "3 s"}, "`alarm_within` is '3 s'. Write a number"),
        ({"quiet_within": -1}, "`quiet_within` is -1"),
        ({"alarm_within": 1, "unknown": "caregiver"}, "Write a list of facts"),
        ({"alarm_within": 1, "unknown": ["carer"]}, "Did you mean 'caregiver'"),
        ({"alarm_within": 1, "gap": 0}, "The gap is 0"),
        ({"alarm_within": 1, "confidence": 0.9}, "soft facts"),
        ({"alarm_within": 1, "alarm": "unattended"}, "'unattended' is not an alarm"),
        ({"always": "resting", "alarm": "unattended_exit"}, "`alarm` belongs to `alarm_within`"),
        ({"always": []}, "`always` is empty"),
        ({"always": ["resting", "fal"]}, "'fal' is not a state"),
    ],
)
def test_a_mistake_is_named(bed_exit, arguments, message):
    with pytest.raises(InputError, match=message):
        symbolic.prove(bed_exit, **arguments)


def test_a_refutation_waits_out_a_start_a_delay_and_a_release_that_are_each_longer_than_the_gap():
    tracking = Tracking(delay=2, release=3, wait_at_start=True)
    rules = RuleSet(states=STATES, facts=[Fact("a")], rules=[A_IS_A_FALL], tracking=tracking)
    proof = symbolic.prove(rules, ["not a"], quiet_within=4.9)
    assert (proof.holds, proof.tightest) == (False, 5)
    assert Model(rules).predict(pd.DataFrame(proof.timeline))["alarm"].iloc[-1]
