"""A ward to measure: real footage on a local RTSP server, the `ward` command, and someone at its board."""

import json
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.common import data_folder
from benchmarks.contenders import THIS_VERSION, Contender
from logipar.monitor.log.reading import LogReader
from logipar.ward.board import set_random_password
from tests.conftest import free_port
from tests.monitor.servers import Process, mediamtx, program, stream, wait_until

SIZE = "640:480"  # a camera's second stream
RATE = 15
_NOISE = 6  # FFmpeg's strength, which is about 3 grey levels
_USER = "nurse"
_START_SECONDS = 300


class Clip(NamedTuple):
    """A part of a GMDCSA24 video, played forwards and then backwards, so that its loop has no cut."""

    video: str
    start: float
    end: float
    held_at_start: float = 0.0
    held_at_end: float = 0.0


def write_clip(clip: Clip, folder: Path) -> Path:
    """H.264 with fresh sensor noise in each frame, and a key frame every two seconds. It is kept for the next run."""
    path = folder.absolute() / ("-".join(map(str, clip)).replace("/", "-").replace(" ", "") + ".mp4")
    if path.exists():
        return path
    filters = (
        f"trim={clip.start}:{clip.end},setpts=PTS-STARTPTS,fps={RATE},"
        f"tpad=start_mode=clone:start={round(RATE * clip.held_at_start / 2)}"
        f":stop_mode=clone:stop={round(RATE * clip.held_at_end / 2)},"
        "split[forwards][copy];[copy]reverse[backwards];[forwards][backwards]concat,"
        f"setpts=N/{RATE}/TB,scale={SIZE},noise=c0s={_NOISE}:c0f=t"
    )
    encoding = f"-an -r {RATE} -c:v libx264 -preset veryfast -b:v 1M -bf 0 -g {2 * RATE} -pix_fmt yuv420p"
    folder.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft.mp4")
    command = [program("ffmpeg"), "-loglevel", "error", "-y", "-i", data_folder() / "gmdcsa24" / clip.video]
    subprocess.run([*command, "-filter_complex", filters, *encoding.split(), draft], check=True)
    return draft.rename(path)


class Rig:
    """The ward file and its users. `rooms` gives each room's address."""

    def __init__(self, folder: Path, rooms: Mapping[str, str], settings: str = "") -> None:
        self.folder = folder
        self.password = set_random_password(folder / "users.toml", _USER)
        lines = ["format = 1", settings, "[board]", 'users = "users.toml"']
        for name, address in rooms.items():
            lines += [f"[rooms.{name}]", f'cameras = {{ wall = "{address}" }}']
        (folder / "ward.toml").write_text("\n".join(lines))

    def moments(self, room: str) -> list[dict]:
        return [entry.record for entry in LogReader(self.folder / "logs" / room) if entry.record["type"] == "moment"]


@contextmanager
def streaming(folder: Path, videos: Mapping[str, Path]) -> Iterator[dict[str, str]]:
    """Yields each room's address. Rooms may share a stream, but each has its own connection and decoder."""
    with ExitStack() as stack:
        server = stack.enter_context(mediamtx(folder))
        distinct = list(dict.fromkeys(videos.values()))
        for number, video in enumerate(distinct):
            stack.enter_context(stream(video, server, number))
        prefix = f"rtsp://nurse:s3cret@127.0.0.1:{server.port}"
        yield {room: f"{prefix}/{distinct.index(video)}" for room, video in videos.items()}


class RunningWard:
    """The `ward` command, with a signed-in client that polls its board as a browser does."""

    def __init__(self, rig: Rig, contender: Contender = THIS_VERSION) -> None:
        self.events: list[dict] = []  # from its standard output
        self.tiles: list[dict] = []  # as the board last showed them
        self._rig = rig
        self._contender = contender
        self._port = free_port()
        self._is_over = threading.Event()

    def __enter__(self) -> "RunningWard":
        origin = f"http://127.0.0.1:{self._port}"
        command = [*self._contender.command, "ward", self._rig.folder / "ward.toml", f"--http=127.0.0.1:{self._port}"]
        with ExitStack() as stack:
            errors = stack.enter_context((self._rig.folder / "errors.txt").open("a"))
            self.board = stack.enter_context(
                httpx.Client(base_url=origin, headers={"Origin": origin}, timeout=30, trust_env=False)
            )
            started = Process(*command, cwd=self._contender.folder, stdout=subprocess.PIPE, stderr=errors)
            self._process = stack.enter_context(started).process
            self._threads = [self._start(self._read_events)]
            wait_until(self._has_started, _START_SECONDS)
            answer = self.board.post("/sign-in", data={"name": _USER, "password": self._rig.password})
            assert answer.is_redirect, answer.text
            self._threads.append(self._start(self._poll_board))
            self._closing = stack.pop_all()
        return self

    def __exit__(self, *details: object) -> None:
        self.kill()
        for thread in self._threads:
            thread.join()
        self._closing.close()

    def kill(self) -> None:
        self._is_over.set()
        self._process.kill()

    def memory_mb(self) -> float:
        return psutil.Process(self._process.pid).memory_info().rss / 2**20

    def peak_memory_mb(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 2**10

    def cpu_seconds(self) -> float:
        times = psutil.Process(self._process.pid).cpu_times()
        return times.user + times.system

    def by_room(self, metric: str) -> dict[str, float]:
        families = text_string_to_metric_families(self.board.get("/metrics").raise_for_status().text)
        samples = [sample for family in families for sample in family.samples if sample.name == metric]
        return {sample.labels["room"]: sample.value for sample in samples}

    def acknowledge_all(self) -> Iterator[str]:
        """Answer each alarm that the board shows, and yield the ids that it confirms."""
        for tile in self.tiles:
            for alarm in tile["alarms"]:
                request = {"alarms": [alarm["id"]], "outcome": "real"}
                answer = self.board.post(f"/api/rooms/{tile['name']}/acknowledge", json=request)
                if answer.is_success:
                    yield alarm["id"]

    def _has_started(self) -> bool:
        assert self._process.poll() is None, (self._rig.folder / "errors.txt").read_text()
        return bool(self.events)

    def _start(self, work: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def _read_events(self) -> None:
        with self._process.stdout as lines:
            for line in lines:
                if line.endswith(b"\n"):  # a kill may cut the last line short
                    self.events.append(json.loads(line))

    def _poll_board(self) -> None:
        while not self._is_over.is_set():
            with suppress(httpx.TransportError):  # it was killed
                self.tiles = self.board.get("/api/rooms?wait").raise_for_status().json()["rooms"]
