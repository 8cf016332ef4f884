"""From the staff's answers in a room's log to corrected rules. The facts are simulated."""

import json
import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from logipar import Model, RuleSet, symbolic
from logipar.files import STARTER_FOLDER
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from logipar.perception.people.vocabulary import FACT_NAMES
from logipar.ruleset import Fact, Rule
from logipar.scene import Scene
from logipar.symbolic.queries.properties import save_properties

pytestmark = pytest.mark.slow

FPS = 3
UNREAD = dict.fromkeys(FACT_NAMES, 0.0) | {"someone_else_upright": 0.02, "edge_sit": 0.01}
QUIET = {**UNREAD, "someone": 0.98, "on_mat": 0.0}
UP = {"body_down": 0.04, "on_bed": 0.04}
IN_BED = {"body_down": 0.96, "on_bed": 0.95}
FALL = {"body_down": 0.96, "on_bed": 0.05}
UNDER_A_BLANKET = {"body_down": 0.95, "on_bed": 0.4}
EXERCISING = {**FALL, "on_mat": 1.0}
PROPERTIES = symbolic.load_properties(STARTER_FOLDER / "properties.toml")


def write_log(folder, model, false_scene, *, false_seconds=8, falls=3, seed=0):
    """Ten false alarms, with the falls among them. Each is answered once it is over."""
    generator = np.random.default_rng(seed)
    rules = RuleSet.load(model)
    events = []
    episodes = [(false_scene, false_seconds, "false")] * 10 + [(FALL, 20, "real")] * falls
    with closing(AuditLog.in_folder(folder, rules)) as log:
        recorder = Recorder(Run(rules=rules, room="bed7", fps=FPS), log, events.append)
        recorder.start()
        count = 0
        for index in generator.permutation(len(episodes)):
            scene, seconds, outcome = episodes[index]
            for shown, duration in [(UP, 6), (IN_BED, 6), (scene, seconds), (UP, 6)]:
                for _ in range(duration * FPS):
                    noisy = {name: np.clip(shown[name] + generator.normal(0, 0.02), 0, 1) for name in UP}
                    facts = {**QUIET, **shown, **noisy}
                    given = {name: float(facts[name]) for name in rules.fact_names if name in facts}
                    recorder.moment(count / FPS, LiveFacts(Scene(given), {}))
                    count += 1
            recorder.acknowledge("all", by="board", who="Night nurse", outcome=outcome)
        recorder.stop()
    assert sum(event["event"] == "alarm" for event in events) == len(episodes)


@pytest.fixture
def with_mat(tmp_path):
    """The starter, with a sensor's fact that no rule reads yet."""
    folder = tmp_path / "with_mat"
    shutil.copytree(STARTER_FOLDER, folder)
    rules = RuleSet.load(folder)
    replace(rules, facts=[*rules.facts, Fact("on_mat", prior=0.0)]).save(folder / "rules.toml")
    return folder


def retrain(run, tmp_path, model, scene, *flags, **log_options):
    write_log(tmp_path / "bed7", model, scene, **log_options)
    assert run("import", "log", "bed7", "--out", "answers.csv").status == 0
    return run("train", "answers.csv", "--from", model, "--out", "new", *flags)


def changes(run, model, log="bed7"):
    alarms = json.loads(run("diff", model, "new", "--data", log, "--json").out)["alarms"]
    return [(change["change"], change["outcome"]) for change in alarms["changes"] if change["change"] != "moved"]


def test_a_recurring_false_alarm_goes_and_the_falls_and_the_proofs_stay(run, tmp_path):
    trained = retrain(run, tmp_path, "starter", UNDER_A_BLANKET)
    assert trained.status == 0, trained.err
    assert changes(run, "starter") == [("lost", "false")] * 10
    write_log(tmp_path / "next_week", "starter", UNDER_A_BLANKET, seed=1)
    assert changes(run, "starter", "next_week") == [("lost", "false")] * 10

    assert symbolic.load_properties("new/properties.toml") == PROPERTIES
    verified = run("verify", "new")
    assert verified.status == 0 and verified.out.count("Proved") >= len(PROPERTIES)
    old, new = Model.load("starter"), Model.load("new")
    assert [source.fingerprint() for source in new.sources] == [source.fingerprint() for source in old.sources]
    assert new.manifest.reading.fps == old.manifest.reading.fps
    assert [replace(rule, weights={}) for rule in new.rules.rules] == [
        replace(rule, weights={}) for rule in old.rules.rules
    ]
    # No label was about an empty room, or the edge of a bed.
    assert new.rules.classify({**UNREAD, "someone": 0.05, **UP}) == "nobody"
    assert (
        new.rules.classify({**UNREAD, "someone": 1, "body_down": 0.05, "on_bed": 0.95, "edge_sit": 0.95})
        == "leaving_bed"
    )


def test_a_property_that_demands_the_false_alarm_is_named_and_a_narrower_one_is_kept(run, tmp_path, with_mat):
    refused = retrain(run, tmp_path, with_mat, EXERCISING)
    assert refused.status == 2 and not (tmp_path / "new").exists()
    named = {claim.name for claim in PROPERTIES if claim.name in refused.err}
    assert named == {claim.name for claim in PROPERTIES if set(map(str, claim.when)) == {"body_down", "not on_bed"}}

    narrower = [
        replace(claim, when=[*claim.when, "not on_mat"]) if claim.name in named else claim for claim in PROPERTIES
    ]
    save_properties(narrower, tmp_path / "narrower.toml")
    trained = run("train", "answers.csv", "--from", with_mat, "--properties", "narrower.toml", "--out", "new")
    assert trained.status == 0, trained.err
    assert changes(run, with_mat) == [("lost", "false")] * 10
    assert run("verify", "new").status == 0


def test_a_fact_that_ends_a_false_alarm_does_not_end_a_real_one_by_being_unknown(run, tmp_path, with_mat):
    rules = RuleSet.load(with_mat)
    facts = [replace(fact, prior=0.8) if fact.name == "on_mat" else fact for fact in rules.facts]
    replace(rules, facts=facts).save(with_mat / "rules.toml")
    trained = retrain(run, tmp_path, with_mat / "rules.toml", EXERCISING)
    assert "While on_mat is unknown it counts as false" in trained.out
    new = RuleSet.load("new")
    assert new.classify({**QUIET, **EXERCISING}) != "on_floor"
    assert new.classify({**QUIET, **FALL, "on_mat": None}) == "on_floor"


def test_a_brief_false_alarm_needs_a_longer_delay_than_a_timed_property_allows(run, tmp_path):
    refused = retrain(run, tmp_path, "starter", FALL, false_seconds=2)
    assert refused.status == 2 and "the_floor_alarms_in_time" in refused.err
    assert "down_off_the_bed_is_on_the_floor" not in refused.err

    looser = [replace(claim, alarm_within=4) if claim.alarm_within == 1.5 else claim for claim in PROPERTIES]
    save_properties(looser, tmp_path / "looser.toml")
    assert run("train", "answers.csv", "--from", "starter", "--properties", "looser.toml", "--out", "new").status == 0
    new = RuleSet.load("new")
    assert new.rules == RuleSet.load("starter").rules and 2 <= new.alarm("fall").delay <= 3
    assert changes(run, "starter") == [("lost", "false")] * 10
    assert run("verify", "new").status == 0


def test_a_proof_is_not_met_at_its_corner_alone(run, tmp_path):
    """With no real fall among the labels, rules could alarm at exactly 1 and 0, and never on a camera's facts."""
    refused = retrain(run, tmp_path, "starter", FALL, falls=0)
    assert refused.status == 2 and "down_off_the_bed_is_on_the_floor" in refused.err


def test_with_no_property_false_alarms_that_look_like_falls_cost_no_fall(run, tmp_path):
    trained = retrain(run, tmp_path, STARTER_FOLDER / "rules.toml", FALL, false_seconds=20)
    assert trained.status == 0, trained.err
    assert changes(run, "starter") == []
    assert "No correction" in trained.out


def test_with_no_property_and_no_fall_the_alarm_is_not_ended_for_good(run, tmp_path):
    refused = retrain(run, tmp_path, STARTER_FOLDER / "rules.toml", FALL, false_seconds=20, falls=0)
    assert refused.status == 2 and "would end every alarm of on_floor" in refused.err


def test_false_alarms_can_become_a_state_of_their_own(run, tmp_path, with_mat):
    write_log(tmp_path / "bed7", with_mat, EXERCISING)
    run("import", "log", "bed7", "--out", "answers.csv", "--false-state", "Exercising")
    assert set(pd.read_csv("answers.csv").label.dropna()) == {"Exercising", "on_floor"}
    trained = run("train", "answers.csv", "--from", with_mat / "rules.toml", "--out", "new")
    assert trained.status == 0 and "the rules are kept" in trained.err, trained.err
    rules = RuleSet.load("new")
    scenes = [EXERCISING, FALL, IN_BED, UP]
    assert [rules.classify({**QUIET, **scene}) for scene in scenes] == ["exercising", "on_floor", "in_bed", "up"]

    # The corrected rules no longer raise these alarms, and the log still holds them.
    run("import", "log", "bed7", "--out", "again.csv", "--false-state", "Yoga")
    assert "the rules are kept" in run("train", "again.csv", "--from", "new", "--out", "newer").err


def write_table(*episodes):
    """Each episode is a list of (cells, label, seconds), at one moment a second."""
    rows = []
    for number, episode in enumerate(episodes):
        moments = [(cells, label) for cells, label, seconds in [(UP, "", 3), *episode] for _ in range(seconds)]
        for time, (cells, label) in enumerate(moments):
            named = {name if name == "Distance" else f"fact:{name}": cells[name] for name in cells}
            rows.append(
                {"sequence": number, "time": time, "label": label, "fact:someone": 1, "fact:edge_sit": 0, **named}
            )
    pd.DataFrame(rows).to_csv("answers.csv", index=False)


def starter_with(tmp_path, fact, *rules):
    folder = tmp_path / "old"
    shutil.copytree(STARTER_FOLDER, folder)
    old = RuleSet.load(folder)
    replace(old, facts=[*old.facts, fact], rules=[*old.rules, *rules]).save(folder / "rules.toml")
    narrower = [
        replace(claim, when=[*claim.when, "far" if fact.column else "not on_mat"])
        if set(map(str, claim.when)) == {"body_down", "not on_bed"}
        else claim
        for claim in PROPERTIES
    ]
    save_properties(narrower, folder / "properties.toml")
    return folder


def test_a_sensors_column_ends_a_false_alarm_at_the_stated_threshold_and_not_by_being_empty(run, tmp_path):
    old = starter_with(tmp_path, Fact("far", column="Distance", above=20))
    near = [({**FALL, "Distance": 5}, "up", 8)]
    far = [({**FALL, "Distance": 80}, "on_floor", 8)]
    write_table(*[near] * 10, *[far] * 3)
    trained = run("train", "answers.csv", "--from", old, "--out", "new")
    assert trained.status == 0 and "MISS" not in trained.err, trained.err
    new = RuleSet.load("new")
    column_facts = [new.record_facts({"Distance": cell}) for cell in (5, 30, None)]
    states = [new.classify({"someone": 1, "edge_sit": 0, **FALL, **facts}) for facts in column_facts]
    assert states == ["up", "on_floor", "on_floor"]


def test_an_unknown_fact_that_an_old_rule_reads_silences_no_alarm(run, tmp_path):
    harmless = Rule("on_the_mat", when=["on_mat", "not body_down"], weights={"up": 0.5})
    old = starter_with(tmp_path, Fact("on_mat", prior=0.8), harmless)
    write_table(*[[(EXERCISING, "up", 8)]] * 10, *[[({**FALL, "on_mat": 0}, "on_floor", 8)]] * 3)
    assert run("train", "answers.csv", "--from", old, "--out", "new").status == 0
    states = [
        RuleSet.load("new").classify({"someone": 1, "edge_sit": 0, **FALL, "on_mat": value}) for value in (1, 0, None)
    ]
    assert states == ["up", "on_floor", "on_floor"]


def test_a_new_state_that_nothing_tells_from_a_fall_is_refused(run):
    write_table(*[[(FALL, "exercising", 8)]] * 10, *[[(FALL, "on_floor", 8)]] * 3)
    refused = run("train", "answers.csv", "--from", STARTER_FOLDER / "rules.toml", "--keep-rules", "--out", "new")
    assert refused.status == 2 and "tell the new states from the old ones" in refused.err
    assert "To keep that model's cameras and properties" in refused.err


def test_a_real_alarm_that_comes_later_is_reported(run):
    sliding = [(UNDER_A_BLANKET, "on_floor", 6), (FALL, "on_floor", 20)]
    write_table(*[[(UNDER_A_BLANKET, "in_bed", 8)]] * 10, sliding)
    assert (
        "A real alarm comes up to 6.0 s LATER" in run("train", "answers.csv", "--from", "starter", "--out", "new").out
    )


def test_an_event_can_be_lost_only_if_the_user_holds_it_out_and_that_fails(run):
    write_table(*[[(UNDER_A_BLANKET, "in_bed", 8)]] * 10, [({**FALL, "on_bed": 0.39}, "on_floor", 8)])
    kept = run("train", "answers.csv", "--from", STARTER_FOLDER / "rules.toml", "--out", "kept")
    assert kept.status == 0 and kept.out.count("1 of 1") == 2

    table = pd.read_csv("answers.csv")
    table.assign(split=np.where(table.sequence == 10, "test", "train")).to_csv("answers.csv", index=False)
    lost = run("train", "answers.csv", "--from", "starter", "--out", "lost")
    assert lost.status == 1 and "MISS 1 held-out event" in lost.out.splitlines()[-1]
