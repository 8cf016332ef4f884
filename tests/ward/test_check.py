"""A ward that could not raise its alarms is never called sound, by `--check` or at its start."""

import subprocess
import sys
from dataclasses import replace

import pytest

from logipar import RuleSet
from logipar.model.given_cells import can_never_alarm
from logipar.ruleset import Fact, Rule, State
from logipar.ward.file import load_ward
from logipar.ward.planning import plan_ward
from tests.conftest import ROOT

RULES = RuleSet(
    states=[State("fine", bias=1), State("exit", alarm=True)],
    facts=[
        Fact("edge"),
        Fact("high", column="FallRisk", equals="high"),
        Fact("at_risk", column="AtRisk", equals="yes"),
        Fact("diabetic", column="Code", code="250.00"),
        Fact("type_a", column="Kind", equals="type A"),
    ],
    rules=[Rule("exit", when=["edge", "high", "at_risk", "diabetic"], weights={"exit": 5})],
)
SOUND = {"FallRisk": '"High"', "AtRisk": "true", "Code": '"250.00"', "Kind": '"type B"'}


def ward_file(folder, rooms=1, **cells):
    RULES.save(folder / "rules.toml")
    given = ", ".join(f"{column} = {cell}" for column, cell in (SOUND | cells).items())
    lines = ["format = 2", 'model = "rules.toml"', 'mqtt = "mqtt://127.0.0.1:1/ward"']
    for number in range(rooms):
        lines += [f"[rooms.bed{number}]", f"set = {{ {given} }}", 'sensors.edge = { topic = "e", stale_after = 9 }']
    (folder / "ward.toml").write_text("\n".join(lines))
    return folder / "ward.toml"


@pytest.mark.parametrize("flags", [["--check"], []])
@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        ("FallRisk", '"hihg"', "it is not 'high'"),
        ("FallRisk", '"Hig"', "it is not 'high'"),
        ("Kind", '"type_a"', "it is not 'type A'"),
        ("AtRisk", '"ys"', "it is neither yes nor no"),
        ("Code", "250.00", "the rules read it as a code"),
        ("Code", "250", "it is not '250.00'"),
        ("Code", '"250.0"', "it is not '250.00'"),
    ],
)
def test_a_slip_in_a_patients_column_is_refused(run, tmp_path, flags, column, cell, words):
    status, out, errors = run("ward", ward_file(tmp_path, **{column: cell}), *flags)
    assert status == 2 and f"rooms.bed0: set.{column}: {words}" in errors and "No problem" not in out


def test_a_room_that_can_never_alarm_is_named_though_its_columns_are_sound(tmp_path):
    assert plan_ward(load_ward(ward_file(tmp_path)))[1:] == ([], [], [])
    planned = plan_ward(load_ward(ward_file(tmp_path, FallRisk='"low"')))
    assert planned.problems == [] and "rooms.bed0: it CAN NEVER ALARM" in planned.doubts[0]


def test_a_ward_raises_its_limit_on_open_files_or_is_refused_whole(tmp_path):
    def load_under(limits):
        script = (
            "import pathlib, resource, sys\n"
            "from logipar.ward.launch import load\n"
            f"resource.setrlimit(resource.RLIMIT_NOFILE, {limits})\n"
            "load(pathlib.Path(sys.argv[1]))\n"
            "print(resource.getrlimit(resource.RLIMIT_NOFILE)[0])"
        )
        return subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True)

    file = ward_file(tmp_path, rooms=40)
    assert load_under((128, 1024)).stdout == "1024\n"
    assert "these rooms need 340 open files, and the system allows this process 128" in load_under((128, 128)).stderr


def test_a_column_is_followed_through_a_window_and_may_be_anything_if_it_is_not_set():
    rules = RuleSet(
        states=[State("fine", bias=1), State("leaving", alarm=True)],
        facts=[
            Fact("edge"),
            Fact("high", column="Risk", equals="high", prior=0),
            Fact("both", all=["edge", "high"]),
            Fact("long", held="both", seconds=2),
        ],
        rules=[Rule("leaves", when=["long", "high"], weights={"leaving": 1.5})],
    )
    assert not can_never_alarm(rules, {}) and not can_never_alarm(rules, {"Risk": "high"})
    only_window = replace(rules, rules=[Rule("leaves", when=["long"], weights={"leaving": 1.5})])
    assert can_never_alarm(only_window, {"Risk": "low"})


def test_a_category_that_training_never_saw_is_named(tmp_path):
    model = ROOT / "tests/fixtures/format-1/table-model"
    sensors = 'sensors = { Drug = { topic = "drug", stale_after = 9 } }'
    text = f'format = 2\nmodel = "{model}"\nmqtt = "mqtt://127.0.0.1/w"\n[rooms.a]\n{sensors}'
    (tmp_path / "ward.toml").write_text(text)
    (room,) = plan_ward(load_ward(tmp_path / "ward.toml"))[0]
    problems = [room.sensors.hear("drug", payload, False)[0].problem for payload in (b"sedative", b"opioid")]
    assert problems[0] is None and "training never saw" in problems[1]
