"""A whole ward on real footage, over RTSP and a real broker, killed in the middle."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.monitor.servers import Process, mediamtx, mosquitto, program, stream, wait_until
from tests.monitor.station import Station

pytestmark = pytest.mark.slow

ROOMS = ("bed7", "bed8", "bed9")
SECOND_FALL_AT = 60
WARD = """
format = 2
mqtt = "mqtt://127.0.0.1:{broker}/ward3"
[rooms.bed7]
cameras = {{ wall = "rtsp://nurse:s3cret@127.0.0.1:{server}/falls" }}
[rooms.bed8]
cameras = {{ wall = "rtsp://nurse:s3cret@127.0.0.1:{server}/exit" }}
alarms = {{ bed_exit = {{ enabled = true }} }}
[rooms.bed9]
cameras = {{ wall = "rtsp://nurse:s3cret@127.0.0.1:{server}/dying" }}
"""


def side_by_side(path, *clips):
    """Each of the (video, start) clips waits on its first frame, plays, and stays on its last."""
    inputs = [part for video, _ in clips for part in ("-i", video)]
    padded = [
        f"[{index}]fps=5,scale=320:240,tpad=start_mode=clone:start={5 * start}:stop_mode=clone:stop=-1[{index}p];"
        for index, (_, start) in enumerate(clips)
    ]
    joined = "[0p][1p]hstack," if len(clips) > 1 else "[0p]"
    filters = "".join(padded) + joined + "noise=c0s=6:c0f=t"
    encoding = "-t 200 -an -c:v libx264 -preset ultrafast -crf 18 -g 5 -pix_fmt yuv420p"
    command = [program("ffmpeg"), "-v", "error", *inputs, "-filter_complex", filters]
    subprocess.run([*command, *encoding.split(), path], check=True)
    return path


def test_two_falls_a_bed_exit_and_a_dead_camera_are_alarms_of_their_own_across_a_kill(run, real_data, tmp_path):
    first, second = (real_data / f"urfall/videos/fall-{number}-cam0-rgb.mp4" for number in ("01", "03"))
    falls = side_by_side(tmp_path / "falls.mp4", (first, 8), (second, SECOND_FALL_AT))
    sitting = side_by_side(tmp_path / "exit.mp4", (real_data / "gmdcsa24/Subject 3/ADL/15.mp4", 8))
    standing = side_by_side(tmp_path / "dying.mp4", (second, 200))
    with ExitStack() as stack:
        server = stack.enter_context(mediamtx(tmp_path))
        broker = stack.enter_context(mosquitto(tmp_path))
        pager = stack.enter_context(Station(broker))
        (tmp_path / "ward.toml").write_text(WARD.format(broker=broker.port, server=server.port))
        ward = stack.enter_context(Process(sys.executable, "-m", "logipar", "ward", tmp_path / "ward.toml"))

        def heard(kind):
            events = [event for room in ROOMS for event in pager.heard(f"ward3/{room}/events", event=kind)]
            return list({event["id"]: event for event in events}.values())

        wait_until(lambda: len(heard("started")) == 3)
        stack.enter_context(stream(falls, server, "falls"))
        stack.enter_context(stream(sitting, server, "exit"))
        with stream(standing, server, "dying"):
            wait_until(lambda: len(heard("alarm")) == 2)
        (fall,) = [alarm for alarm in heard("alarm") if alarm["name"] == "fall"]
        pager.publish("ward3/bed7/ack", {"alarm": fall["id"], "who": "Night nurse", "outcome": "real"})
        wait_until(lambda: heard("acknowledged"))
        ward.kill()
        wait_until(lambda: len(heard("room_failed")) == 3)
        ward.start()
        wait_until(lambda: [alarm["name"] for alarm in heard("alarm")].count("fall") == 2, 120)
        wait_until(lambda: any(alarm["room"] == "bed9" for alarm in heard("alarm")))
        ward.process.terminate()
        assert ward.process.wait() == 0

    alarms = sorted((alarm["room"], alarm["name"], alarm["id"], alarm["person"]) for alarm in heard("alarm"))
    assert [alarm[:2] for alarm in alarms] == [
        ("bed7", "fall"),
        ("bed7", "fall"),
        ("bed8", "bed_exit"),
        ("bed9", "not_watched"),
    ]
    assert alarms[0][3] != alarms[1][3] and fall["time"] < SECOND_FALL_AT
    for room in ROOMS:
        replayed = json.loads(run("replay", "starter", tmp_path / "logs" / room, "--json").out)
        waiting = [id_ for name, _, id_, _ in alarms if name == room and id_ != fall["id"]]
        assert (replayed["ok"], replayed["runs"], replayed["moments_not_derived"]) == (True, 2, 0)
        assert replayed["unacknowledged"] == waiting
