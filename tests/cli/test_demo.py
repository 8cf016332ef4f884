"""The demo begins with the starter, and does without it when there is no network."""

import json
from pathlib import Path

import pytest

from logipar import Model
from logipar.data.simulation import bedroom


@pytest.fixture
def small_ward(monkeypatch):
    monkeypatch.setattr("logipar.cli.demo._ROOMS", 2)
    monkeypatch.setattr("logipar.cli.demo._STEPS", 4)


@pytest.fixture
def no_weights(monkeypatch, tmp_path):
    def download(*arguments):
        raise OSError("The network is down")

    monkeypatch.setenv("LOGIPAR_WEIGHTS", str(tmp_path / "weights"))
    monkeypatch.setattr("logipar.perception.people.pretrained.HubRelease.download", download)


@pytest.mark.slow
def test_without_the_weights_the_demo_says_so_and_goes_on_with_the_ward(run, small_ward, no_weights):
    done = run("demo", "--out", "my demo")
    assert done.status == 0 and done.out.startswith("The rules, learned from simulated footage")
    assert "The starter could not watch bedroom.mp4" in done.err and "The network is down" in done.err
    assert "logipar watch 'my demo'/bedroom.mp4" in done.err
    assert Path("my demo/bedroom.mp4").read_bytes() == bedroom.VIDEO.read_bytes()
    assert "seen.mp4" not in done.err and not Path("my demo/seen.mp4").exists()


@pytest.mark.slow
def test_the_demo_prints_what_watch_prints_and_learns_the_same_ward(run, small_ward, request):
    done = run("demo", "--out", "d")
    watched = run("watch", "d/bedroom.mp4", "--enable", "bed_exit")
    starts = [line.split()[2] for line in watched.out.splitlines()]
    derived = "From the same facts, SWI-Prolog derives bed_exit from {} s and fall from {} s.".format(*starts)
    assert done.status == 0 and f"rendered and not filmed:\n\n{watched.out}{derived}\n" in done.out
    assert "No alarm in 14 s.\nFrom the same facts, SWI-Prolog derives no alarm." in done.out
    assert "Play d/seen.mp4" in done.err and Path("d/seen.mp4").is_file()

    request.getfixturevalue("no_weights")
    assert run("demo", "--out", "offline").status == 0
    with_starter, without = (Model.load(name).predict("d/ward/moments.csv") for name in ("d", "offline"))
    assert with_starter.equals(without)


@pytest.mark.slow
def test_the_starter_warns_five_seconds_before_standing_and_then_alarms_on_the_fall(run):
    outcome = json.loads(run("watch", bedroom.VIDEO, "--enable", "bed_exit", "--json").out)
    assert [stretch["state"] for stretch in outcome["states"]] == ["in_bed", "leaving_bed", "up", "on_floor"]
    warning, fall = outcome["alarms"]
    assert warning["name"] == "bed_exit" and 4.5 < warning["start"] < 7.5
    assert fall["name"] == "fall" and 15 < fall["start"] < 17.5 and fall["end"] is None
    assert warning["person"] == fall["person"]
