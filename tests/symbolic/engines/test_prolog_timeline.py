"""alarms/2 and PrologTimeline against the Decider."""

import json
import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logipar import InputError, RuleSet, symbolic
from logipar.decide import Decider
from logipar.evaluation import verification
from logipar.evaluation.verification import derived_of
from logipar.ruleset import Fact, Rule, State
from logipar.scene import Person, Scene
from logipar.symbolic.engines import prolog_compiler
from logipar.symbolic.engines.agreement import Agreement
from logipar.symbolic.engines.comparison import EngineResult
from logipar.symbolic.engines.prolog_engine import PrologTimeline
from logipar.symbolic.engines.sampled_timeline import sample_timeline
from logipar.symbolic.engines.terms import confidence, listed, number
from tests.conftest import ROOT
from tests.strategies import rule_sets, with_alarms

BEDROOM = RuleSet.load(ROOT / "tests/fixtures/format-3/rules.toml")
# Generated rules often give one state whatever happens. Here each fact has a state, and the windows overrule them.
RESTLESS = RuleSet(
    states=[State(name) for name in ("calm", "is", "mod", "table", "room")],
    facts=[
        *(Fact(name, prior=0.2) for name in "abc"),
        Fact("mat", column="Mat", equals="on"),
        Fact("long_a", held="a", seconds=1, prior=0.2),
        Fact("had_mat", recently="mat", seconds=5),
        Fact("had_b", recently="b", seconds=10),
        Fact("both", all=["had_mat", "not had_b"], prior=0.2),
    ],
    rules=[
        Rule("calm", when=[], weights={"calm": 0.45}),
        Rule("a", when=["long_a"], weights={"is": 1.2}),
        Rule("b", when=["b"], weights={"mod": 1.1}),
        Rule("c", when=["c"], weights={"table": 1}),
        Rule("both", when=["both"], weights={"room": 2}),
    ],
)
MOMENTS = 150

plain_rules = st.just(RESTLESS) | st.just(BEDROOM) | rule_sets(most_facts=6, second_level=True)
alarming_rules = plain_rules.flatmap(with_alarms)
seeds = st.integers(0, 2**32)
fewer_examples = settings(max_examples=settings().max_examples // 2)  # each is a whole timeline


def as_entry(time, scene):
    def pairs(facts):
        return [f"({name})-{confidence(value)}" for name, value in facts.items()]

    terms = pairs(scene.facts)
    for person in scene.people:
        terms.append(f"person({person.id}, {listed([*pairs(person.facts), f'unseen({number(person.unseen)})'])})")
    terms += [f"stale({name})" for name in scene.stale]
    terms += [] if scene.minute is None else ["clock({}:{})".format(*divmod(scene.minute, 60))]
    terms += ["fault"] if scene.has_fault else []
    return f"{number(time)}-{listed(terms)}"


def deterministic_answer(rules, predicate, times, scenes):
    goal = f"call_cleanup({predicate}({listed(map(as_entry, times, scenes))}, Answer), Done = yes)"
    (found,) = symbolic.PrologEngine(rules).query(goal)
    assert found["Done"] == "yes"
    return found["Answer"]


def episodes_of(times, decisions):
    episodes = []
    on = set()
    for time, decision in zip(times, decisions, strict=True):
        episodes += [(*condition, time) for condition in on - set(decision.conditions)]
        on = set(decision.conditions)
    return episodes + [(*condition, "ongoing") for condition in on]


@fewer_examples
@given(alarming_rules, seeds)
def test_alarms_gives_the_deciders_episodes(rules, seed):
    times, scenes = sample_timeline(rules, MOMENTS, seed)
    episodes = deterministic_answer(rules, "alarms", times, scenes)
    found = [(name, None if who == "room" else who[1], start, end) for _, name, who, start, end in episodes]
    assert sorted(found, key=str) == sorted(episodes_of(times, map(Decider(rules).decide, times, scenes)), key=str)
    starts = [start for _, _, start, _ in found]
    assert starts == sorted(starts)


@fewer_examples
@given(alarming_rules, seeds)
def test_track_is_the_decider_with_one_subject(rules, seed):
    times, scenes = sample_timeline(rules, MOMENTS, seed)
    scenes = [replace(scene, people=()) for scene in scenes]
    moments = deterministic_answer(rules, "track", times, scenes)
    assert [(state, tracked, alarm == "true") for _, _, state, tracked, alarm in moments] == [
        (each.lead.state, each.lead.tracked_state, each.has_alarm) for each in map(Decider(rules).decide, times, scenes)
    ]


@fewer_examples
@given(alarming_rules, seeds, st.booleans())
def test_prolog_follows_the_decider_through_restarts(rules, seed, old_meaning):
    times, scenes = sample_timeline(rules, MOMENTS, seed)
    decider = Decider(rules, old_meaning=old_meaning)
    prolog = PrologTimeline(rules)
    for start in range(0, MOMENTS, 30):
        prolog.restart(json.loads(json.dumps(decider.memory())), old_meaning=old_meaning)
        for piece in (slice(start, start + 10), slice(start + 10, start + 30)):
            expected = list(map(derived_of, map(decider.decide, times[piece], scenes[piece])))
            assert prolog.follow(times[piece], scenes[piece]) == expected


@fewer_examples
@given(plain_rules.map(lambda rules: (rules, rules)) | st.tuples(plain_rules, plain_rules), seeds, st.data())
def test_prolog_takes_over_the_memory_of_other_rules_as_the_decider_does(pair, seed, data):
    before, after = (data.draw(with_alarms(rules)) for rules in pair)
    times, scenes = sample_timeline(before, MOMENTS, seed)
    earlier = Decider(before)
    prolog = PrologTimeline(after)
    for start in range(0, MOMENTS, 10):
        piece = slice(start, start + 10)
        memory = json.loads(json.dumps(earlier.memory()))
        later = Decider(after)
        later.restore(memory)
        prolog.restart(memory)
        expected = list(map(derived_of, map(later.decide, times[piece], scenes[piece])))
        assert prolog.follow(times[piece], scenes[piece]) == expected
        list(map(earlier.decide, times[piece], scenes[piece]))


def test_prolog_keeps_no_window_that_is_now_defined_otherwise():
    lying, sitting = (Scene({"someone": 1.0, "down": down, "on_bed": 1.0, "carer": 0.0}, minute=600) for down in (1, 0))
    decider = Decider(BEDROOM)
    decider.decide(0, lying)
    longer = replace(BEDROOM, facts=[replace(fact, seconds=30) if fact.is_window else fact for fact in BEDROOM.facts])
    for rules, conditions in [(BEDROOM, {("bed_exit", None, 5)}), (longer, set())]:
        prolog = PrologTimeline(rules)
        prolog.restart(decider.memory())
        assert prolog.follow([5], [sitting])[0].conditions == conditions


def test_an_alarm_state_in_doubt_keeps_its_credit_when_the_tracked_state_changes():
    in_bed = {"someone": 1.0, "down": 1.0, "on_bed": 1.0, "carer": 0.0}
    on_floor = in_bed | {"on_bed": 0.0}
    dark = {"carer": 0.0}
    scenes = [Scene(facts) for facts in (in_bed, on_floor, dark, dark, on_floor)]
    derived = PrologTimeline(BEDROOM).follow(range(5), scenes)
    assert [each.subjects[None][1] for each in derived] == ["in_bed", "in_bed", "in_bed", "up", "on_floor"]
    assert derived == list(map(derived_of, map(Decider(BEDROOM).decide, range(5), scenes)))


def test_a_given_window_and_a_fact_that_the_rules_lack_are_ignored():
    own = {"someone": 1.0, "down": 0.0, "on_bed": 1.0, "was_down": 1.0, "It's odd": 1.0}
    scene = Scene({"carer": 0.0}, [Person(1, own)], minute=600, stale={"It's odd"})
    derived = PrologTimeline(BEDROOM).follow([0, 5], [scene, scene])
    assert derived[-1] == ({1: ("leaving_bed", "leaving_bed")}, set())


def test_a_state_that_the_search_cannot_rule_out_stays_open():
    """No sum of even weights makes `odd` win, and only trying them all shows it."""
    names = [f"f{index}" for index in range(40)]
    rules = RuleSet(
        states=[State("low", bias=41), State("high", bias=-41), State("odd", bias=0.5, alarm=True)],
        facts=[Fact(name, prior=0.0) for name in names],
        rules=[Rule(name, when=[name], weights={"low": -2, "high": 2}) for name in names],
    )
    derived = PrologTimeline(rules).follow(range(100), [Scene(dict.fromkeys(names, math.nan))] * 100)
    assert derived[-1].conditions == {("not_watched", None, 30.0)}


@pytest.mark.parametrize(
    ("facts", "error"),
    [
        ("[person(a, F), person(a, F)]", r"permission_error\(repeat,person,a\)"),
        ("[person(_, F)]", "instantiation_error"),
        ("[person(a, [down-1, someone-1, on_bed-0])]", r"existence_error\(value_for_fact,carer\)"),
        ("[person(a, [unseen(-1)|F])]", r"between\(0.0,inf\),-1"),
        ("[clock(24:00)|F]", r"between\(0,23\),24"),
        ("[clock(night)|F]", r"type_error\(time_of_day,night\)"),
        ("[stale(nurse)|F]", r"existence_error\(fact,nurse\)"),
        ("[stale(column(mat))|F]", r"existence_error\(column,mat\)"),
        ("[dark|F]", r"type_error\(pair,dark\)"),
    ],
)
def test_a_bad_entry_raises_a_standard_error(facts, error):
    with pytest.raises(InputError, match=error):
        symbolic.PrologEngine(BEDROOM).query(f"F = [someone-1, down-1, on_bed-0, carer-0], alarms([0-{facts}], _)")


def test_track_refuses_people():
    with pytest.raises(InputError, match="fact_of_one_subject"):
        symbolic.PrologEngine(BEDROOM).query("example(F), track([0-[person(a, F)]], _)")


@pytest.mark.parametrize(("sensor", "names"), [("", []), (", stale(column(badge))", ["bed_exit"])])
def test_a_cell_may_be_given_and_be_stale(sensor, names):
    def entry(time, down):
        return f"{time}-[column(badge)-present, person(ann, [someone-1, down-{down}, on_bed-1]){sensor}]"

    goal = f"alarms([{entry(0, 1)}, {entry(5, 0)}], Es), member(episode(Name, person(ann), 5, ongoing), Es)"
    assert [each["Name"] for each in symbolic.PrologEngine(BEDROOM).query(goal)] == names


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("blind_seconds(30.0)", "blind_seconds(40.0)"),
        ("missing_seconds(3.0)", "missing_seconds(0.0)"),
        ("Unseen > SecondsInAlarm", "Unseen > Seconds+SecondsInAlarm"),
    ],
)
def test_verify_catches_a_fault_in_prologs_alarms(monkeypatch, old, new):
    read_source = prolog_compiler.read_source
    monkeypatch.setattr(prolog_compiler, "read_source", lambda name: read_source(name).replace(old, new))
    monkeypatch.setattr(verification, "run_stage", lambda _, check, deadline: check())  # in this process
    on_scenes = Agreement({"prolog": EngineResult()}, scenes=0)
    monkeypatch.setattr(symbolic, "check_agreement", lambda *_, **__: on_scenes)
    result = verification.verify(BEDROOM, time_limit=None)
    assert result.status == 1
    assert "of a generated timeline" in str(result.agreements[0])
