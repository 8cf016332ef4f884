"""What `import log` makes of a room's log."""

from dataclasses import replace

import pandas as pd
import pytest

from logipar.ruleset import Alarm
from tests.conftest import ROOT
from tests.monitor.log.rooms import RULES, fall_rules

ALARM = "..DDDDD...."  # the window fills at the second D, and the alarm comes at the third


def answer(room, *outcomes, script=ALARM, rules=RULES):
    with room.running(rules) as recorder:
        for outcome in outcomes:
            room.play(script)
            recorder.acknowledge("all", by="board", outcome=outcome)


def imported(run, *arguments):
    result = run("import", "log", *arguments, "--out", "labels.csv")
    assert result.status == 0, result.err
    return pd.read_csv("labels.csv", keep_default_na=False), result.err


def labels_by_alarm(table):
    labelled = table[table.label != ""]
    return [(list(rows.time), set(rows.label)) for _, rows in labelled.groupby("sequence", sort=False)]


def test_only_the_moments_that_raised_or_held_an_answered_alarm_are_labelled(room, run):
    answer(room, "real", None, "false", "assisted")
    table, said = imported(run, room.folder)
    assert list(table) == ["sequence", "time", "label", "fact:down", "Lux"]
    assert list(table.sequence.unique()) == [room.alarms[0], room.alarms[2]]
    assert labels_by_alarm(table) == [([3, 4, 5, 6], {"fallen"}), ([25, 26, 27, 28], {"fine"})]
    assert "1 false, 1 real" in said and "Left out: 1 assisted, 1 with no outcome" in said


def test_predict_on_the_table_gives_the_logged_alarms(room, run):
    answer(room, "real", "false")
    table, _ = imported(run, room.folder)
    RULES.save("rules.toml")
    run("predict", "rules.toml", "labels.csv", "--out", "predicted.csv")
    raising = table[pd.read_csv("predicted.csv").alarm & (table.label != "")].groupby("sequence", sort=False).time.min()
    assert list(raising) == [event["time"] for event in room.events if event["event"] == "alarm"]


@pytest.mark.parametrize(("choice", "label"), [("real", "fallen"), ("false", "fine")])
def test_an_assisted_alarm_counts_as_the_user_says(room, run, choice, label):
    answer(room, "assisted")
    assert "none was answered as real or false" in run("import", "log", room.folder, "--out", "labels.csv").err
    table, _ = imported(run, room.folder, "--assisted", choice)
    assert set(table.label) == {"", label}


def test_an_alarm_runs_over_midnight_and_each_run_has_its_own_rules(room, run):
    answer(room, "real", script="..DDDD|DD....")
    answer(room, "false", script="|..DDDDDD....", rules=fall_rules(held=2))
    table, _ = imported(run, room.folder)
    assert labels_by_alarm(table) == [([3, 4, 5, 6, 7], {"fallen"}), ([4, 5, 6, 7], {"fine"})]
    later, _ = imported(run, room.folder, "--since", "2026-12-03")
    assert list(later.sequence.unique()) == room.alarms[1:]


def test_an_unknown_fact_stays_unknown(room, run):
    answer(room, "real", script="?" + ALARM)
    assert imported(run, room.folder)[0]["fact:down"][0] == ""


def test_an_altered_log_gives_no_labels(room, run):
    answer(room, "false")
    file = room.files[0]
    file.write_text(file.read_text().replace('"outcome":"false"', '"outcome":"real"'))
    refused = run("import", "log", room.folder, "--out", "labels.csv")
    assert refused.status != 0 and file.name in refused.err


def test_rules_that_have_no_copy_must_be_given(room, run):
    answer(room, "real")
    next(room.folder.glob("rules_*.toml")).rename("kept.toml")
    assert "--rules MODEL" in run("import", "log", room.folder, "--out", "labels.csv").err
    assert len(imported(run, room.folder, "--rules", "kept.toml")[0])


def test_the_log_itself_is_never_replaced(room, run):
    answer(room, "real")
    assert "would replace the input" in run("import", "log", room.folder, "--out", room.files[0]).err


def test_the_stored_log_gives_its_labels(run):
    table, _ = imported(run, ROOT / "tests/fixtures/log-2/bed7")
    assert [labels for _, labels in labels_by_alarm(table)] == [{"fine"}, {"fallen"}]


def test_a_false_answer_says_nothing_of_the_moments_after_it(room, run):
    with room.running(RULES) as recorder:
        room.play("..DDDD")
        recorder.acknowledge("all", by="board", outcome="false")
        room.play("DDDD....")
    table, _ = imported(run, room.folder)
    assert labels_by_alarm(table) == [([3, 4, 5], {"fine"})]
    assert table.time.max() >= 9


def test_false_alarms_cannot_be_given_an_alarm_state(room, run):
    answer(room, "false")
    refused = run("import", "log", room.folder, "--false-state", "Fallen", "--out", "labels.csv")
    assert refused.status == 2 and "raises an alarm" in refused.err


def test_an_alarm_about_the_room_is_left_out_with_the_reason(room, run):
    answer(room, "real", rules=replace(RULES, alarms=[Alarm("gone", nobody=["fine"], release=1)]))
    table, said = imported(run, room.folder)
    assert table.sequence.nunique() == 1
    assert "Left out: 1 real gone. Such an alarm is about the room" in said and said.count("Left out") == 1


def test_a_log_whose_only_answer_is_to_not_watched_is_refused_with_the_reason(room, run):
    answer(room, "real", script="?" * 40, rules=fall_rules(weight=1.5))  # too light for an unknown fact to alarm
    said = run("import", "log", room.folder, "--out", "labels.csv").err
    assert "Left out: 1 real not_watched." in said and "none about a person was answered" in said
