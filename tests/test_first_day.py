"""A newcomer's first commands, on real footage. `make test-newest` also runs them from the wheel."""

import json
import subprocess
import sys

import pytest

from logipar.evaluation.watching.footage import Footage
from tests.monitor.servers import Process, mediamtx, program, stream, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def fall(real_data, tmp_path_factory):
    """A real fall, whose last frame is held."""
    path = tmp_path_factory.mktemp("fall") / "fall.mp4"
    source = ["-i", real_data / "urfall/videos/fall-15-cam0-rgb.mp4", "-vf", "tpad=stop_mode=clone:stop_duration=6"]
    subprocess.run([program("ffmpeg"), "-loglevel", "error", *source, "-g", "15", "-bf", "0", path], check=True)
    return path


def test_watch_finds_a_fall_and_draws_it(run, fall, tmp_path):
    status, out, _ = run("watch", fall, "--out", "seen.mp4")
    assert status == 0 and out.startswith("Alarm from")
    assert Footage(tmp_path / "seen.mp4").seconds == pytest.approx(Footage(fall).seconds, abs=0.1)


def test_a_ward_finds_it_over_rtsp_with_the_camera_on_its_side(run, fall, tmp_path):
    def alarms():
        lines = (tmp_path / "events").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["event"] == "alarm"]

    sideways = ["-i", fall, "-vf", "transpose=cclock", "-g", "15", "-bf", "0", "sideways.mp4"]
    subprocess.run([program("ffmpeg"), "-loglevel", "error", *sideways], check=True)
    with mediamtx(tmp_path) as server, stream("sideways.mp4", server, "bed"), (tmp_path / "events").open("w") as events:
        room = f'cameras.door = "rtsp://nurse:s3cret@127.0.0.1:{server.port}/bed"\nrotate.door = 90\nfrozen_after = 0'
        (tmp_path / "ward.toml").write_text(f"format = 2\n[rooms.bed7]\n{room}")
        with Process(sys.executable, "-m", "logipar", "ward", "ward.toml", stdout=events):
            assert wait_until(alarms)[0]["state"] == "on_floor"
    assert run("replay", "starter", "logs/bed7").status == 0


def test_rules_are_learned_exported_and_queried(run, patients):
    patients.to_csv("patients.csv", index=False)
    assert run("train", "patients.csv", "--out", "model").status == 0
    assert run("export-rules", "model", "--format", "prolog", "--out", "kb.pl").status == 0
    goal = "record_facts(['Age'-90, 'Drug'-sedative, 'Pulse'-70], Facts), classify(Facts, State), print(State)"
    assert subprocess.check_output(["swipl", "-g", goal, "-t", "halt", "kb.pl"], text=True) == "high_risk"
