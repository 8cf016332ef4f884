"""What one room costs, from files: the time to start, and the processor time of `watch`. `benchmarks.ward` runs it."""

import json
import resource
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.common import print_header, print_row
from benchmarks.contenders import Contender
from logipar.evaluation.watching.footage import Footage, moments_of
from logipar.perception.people.backbone import Backbone, network_input
from tests.monitor.servers import Process, program

_STARTS = 5
_PLAIN_PATCHES = 160


def seconds_to_first_decision(contender: Contender, video: Path, folder: Path) -> float:
    """The median for `monitor`, from before Python starts."""
    times = []
    for _ in range(_STARTS):
        log = folder / f"{time.monotonic_ns()}.jsonl"
        command = [*contender.command, "monitor", "starter", "--camera", f"wall={video}", "--log", log]
        started = time.monotonic()
        with (
            Process(*command, cwd=contender.folder, stdout=subprocess.PIPE) as running,
            running.process.stdout as lines,
        ):
            next(line for line in lines if json.loads(line).get("tracked_state"))
            times.append(time.monotonic() - started)
    return statistics.median(times)


def print_watching(contenders: Sequence[Contender], videos: Sequence[Path], fps: float) -> None:
    """Each video is watched once and then several times over, and the difference leaves out the command's start."""
    plain = sum(_plain_seconds(video, fps) for video in videos)
    moments = fps * sum(Footage(video).seconds for video in videos)
    print_header("`watch`, with decoding", "Processor time a moment, ms", "As a share of the first row")
    print_row(f"Plain torch, {_PLAIN_PATCHES} patches at every moment", f"{1000 * plain / moments:.0f}", "1")
    for contender in contenders:
        spent = sum(
            _watching_seconds(contender, _thrice(video)) - _watching_seconds(contender, video) for video in videos
        )
        print_row(contender.name, f"{1000 * spent / 2 / moments:.0f}", f"{spent / 2 / plain:.2f}")


def _plain_seconds(video: Path, fps: float) -> float:
    import torch

    from benchmarks.plain_torch import plain_torch

    torch.set_num_threads(1)
    with plain_torch():
        backbone = Backbone.pretrained("cpu")
    footage = Footage(video)
    started = time.process_time()
    with threadpool_limits(1):
        for frames in moments_of([footage], footage.seconds, fps, ()):
            backbone.encode(network_input(frames.views[0].image, _PLAIN_PATCHES))
    return time.process_time() - started


def _watching_seconds(contender: Contender, video: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*contender.command, "watch", video], cwd=contender.folder, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _thrice(video: Path) -> Path:
    path = video.with_suffix(".thrice.mp4")
    command = [program("ffmpeg"), "-loglevel", "error", "-y", "-stream_loop", "2", "-i", video, "-c", "copy", path]
    subprocess.run(command, check=True)
    return path
