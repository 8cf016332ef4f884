"""The live monitor. Run: python -m benchmarks.monitor [PART...]"""

import logging
import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

import av
import numpy as np

from benchmarks import simulated_ward
from benchmarks.common import machine, memory_gb, once, parts_parser, print_header, print_row
from benchmarks.filming import RULES, filmed, untrained_model
from benchmarks.folds import CACHE, model_for, urfall, urfall_model
from benchmarks.video import GROUPS
from logipar import Model
from logipar.cli.demo import ward_request
from logipar.data.alarm_events import count_pooled_events
from logipar.data.simulation.scenes import scenes
from logipar.data.tables.moments import Moments
from logipar.data.tables.timelines import timelines
from logipar.monitor.alarms import ESCALATE_AFTER
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.reading import LogReader
from logipar.monitor.log.replay import replay
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from logipar.perception.source import Room
from logipar.scene import Scene
from logipar.ward import launch
from logipar.ward.planning import RoomPlan
from logipar.ward.sensors import RoomSensors
from logipar.ward.service import Ward
from tests.monitor.scenes import film, restless_model
from tests.monitor.servers import Monitor, mediamtx, stream, wait_until

FPS = 5
LIVE_VIEWS = 3
LIVE_SECONDS = 60
KILLS = 50
SECONDS_PER_HOUR = 3600
MINUTES_PER_DAY = 24 * 60
TIME_TOLERANCE_SECONDS = 1e-3
FACT_NOISE = 0.1
FROZEN_AFTER_SECONDS = 5.0


class Footage(NamedTuple):
    name: str
    model: Model
    moments: Moments
    fps: float


def ignore(_: object) -> None:
    """A callback for the events and the screen, which no benchmark shows."""


def logged_moments(log: Path) -> list[dict]:
    return [entry.record for entry in LogReader(log) if entry.record["type"] == "moment"]


def watch_files(
    model: Model,
    sources: dict[str, str],
    log: Path,
    *,
    fps: float,
    columns: dict[str, str] | None = None,
    show_moment: Callable[[Recorder], None] = ignore,
) -> None:
    """As `monitor` does, with a model that is in memory."""
    plan = RoomPlan(
        name="room",
        is_named=False,
        model=model,
        room=Room(model.views or tuple(sources)),
        sources=sources,
        frozen_after=FROZEN_AFTER_SECONDS,
        sensors=RoomSensors({}, model.rules),
        columns=columns or {},
        fps=fps,
        escalate_after=ESCALATE_AFTER,
        log=log,
        has_daily_files=False,
    )
    with closing(Ward([plan])) as ward, launch.running(ward, [plan], {}, ignore, show_moment):
        ward.supervise(threading.Event())


def live(folder: Path) -> None:
    """The delay from frame to decision, with cameras on a local RTSP server."""
    filmed(folder, seconds=LIVE_SECONDS + 10, views=LIVE_VIEWS)
    untrained_model("resnet18", views=LIVE_VIEWS).save(folder / "model")
    log = folder / "log"
    with ExitStack() as stack:
        server = stack.enter_context(mediamtx(folder))
        flags = [f"--log={log}", f"--fps={FPS}"]
        for view in range(LIVE_VIEWS):
            stack.enter_context(stream(folder / f"{view}.mp4", server, view))
            flags.append(f"--camera={view}=rtsp://nurse:s3cret@127.0.0.1:{server.port}/{view}")
        monitor = stack.enter_context(Monitor(folder / "model", *flags))
        monitor.next("started")
        time.sleep(LIVE_SECONDS)

    moments = logged_moments(log)
    moments_due = round(FPS * moments[-1]["time"]) + 1
    with_every_view = sum(not moment["absent"] for moment in moments)
    delays_ms = [1000 * moment["delay"] for moment in moments if moment.get("delay") is not None]
    median_ms, high_ms = np.percentile(delays_ms, [50, 95])
    print(
        f"\nThree RTSP cameras, resnet18: {len(moments)} of {moments_due} moments, {with_every_view} with every view. "
        f"From frame to decision: median {median_ms:.0f} ms, 95% within {high_ms:.0f} ms."
    )


def overhead(folder: Path) -> None:
    """The time that a moment takes apart from perception."""
    generator = np.random.default_rng(0)
    print_header("Rules, events and log", "Mean ms a moment", "With an alarm event")
    for unknown in ((), ("rail_down", "caregiver", "walker")):
        ordinary_ms = []
        alarm_ms = []
        with closing(AuditLog(folder / f"log-{len(unknown)}")) as audit_log:
            events: list[dict] = []
            recorder = Recorder(Run(rules=RULES, fps=FPS, cameras={"a": "file", "b": "file"}), audit_log, events.append)
            recorder.start()
            for step, seen in enumerate(simulated_facts(generator, unknown)):
                events.clear()
                milliseconds = 1000 * once(recorder.moment, step / FPS, seen)
                if any("counterfactual" in event for event in events):
                    alarm_ms.append(milliseconds)
                else:
                    ordinary_ms.append(milliseconds)
        print_row(f"{len(unknown)} unknown facts", f"{np.mean(ordinary_ms):.2f}", f"{np.mean(alarm_ms):.2f}")


def simulated_facts(generator: np.random.Generator, unknown: tuple[str, ...]) -> Iterator[LiveFacts]:
    """The ward's scenes, each for a second, as two slightly noisy cameras would report them."""
    shares = {name: {"a": 0.6, "b": 0.4} for name in RULES.fact_names}
    for scene in scenes(generator, 2000):
        for _ in range(FPS):
            facts = {}
            for name in RULES.fact_names:
                noise = FACT_NOISE * generator.random()
                facts[name] = 1 - noise if name in scene else noise
            facts.update(dict.fromkeys(unknown, np.nan))
            yield LiveFacts(Scene(facts, shares=shares), faults={})


def day(folder: Path) -> None:
    """The memory and the log after 24 hours of the monitor's time, at a moment a second."""
    minute = film(folder / "minute.mp4", [("still", 56), ("moving", 4)], rate=1)
    video = folder / "day.mp4"
    repeat_for_a_day(minute, video)
    model = restless_model()
    log = folder / "log"
    memory_mb_by_hour = {}

    def measure_memory(recorder: Recorder) -> None:
        hour, rest = divmod(recorder.seconds, SECONDS_PER_HOUR)
        if rest == 0:
            memory_mb_by_hour[hour] = 1024 * memory_gb("VmRSS")

    watch_files(model, {"bed": str(video)}, log, fps=1, columns={"Age": "83"}, show_moment=measure_memory)

    started = time.perf_counter()
    result = replay(model.rules, log)
    replay_seconds = time.perf_counter() - started
    first_mb = memory_mb_by_hour[1]
    last_mb = memory_mb_by_hour[max(memory_mb_by_hour)]
    print(
        f"\n{result.moments:,} moments and {result.alarms:,} alarms: {first_mb:.0f} MB in memory after an hour, "
        f"{last_mb:.0f} MB in the last. The log has {log.stat().st_size / 1e6:.0f} MB, "
        f"and replays in {replay_seconds:.0f} s: {result.problem or 'it passes'}."
    )


def repeat_for_a_day(minute_video: Path, out: Path) -> None:
    """Copy the packets of a minute of video again and again, without encoding them."""
    with av.open(str(out), "w") as output, av.open(str(minute_video)) as template:
        output_stream = output.add_stream_from_template(template.streams.video[0])
        for minute in range(MINUTES_PER_DAY):
            with av.open(str(minute_video)) as source:
                for packet in source.demux():
                    if not packet.size:
                        continue
                    packet.pts += int(60 * minute / packet.time_base)
                    packet.dts = packet.pts
                    packet.stream = output_stream
                    output.mux(packet)


def kills(folder: Path) -> None:
    """Whether each announced alarm is in the log, when the monitor is killed at random times."""
    video = film(folder / "a.mp4", [("still", 3), ("moving", 1)] * 200)
    model = restless_model()
    model.save(folder / "model")
    log = folder / "log"
    flags = [f"--camera=bed={video}", "--set=Age=83", f"--log={log}", f"--fps={FPS}"]
    generator = random.Random(0)
    announced = set()
    for _ in range(KILLS):
        with Monitor(folder / "model", *flags) as monitor:
            wait_until(lambda monitor=monitor: monitor.events)
            time.sleep(generator.random())
        announced |= {event["id"] for event in monitor.events if event["event"] == "alarm"}
    result = replay(model.rules, log)
    missing = announced - set(result.unacknowledged)
    print(
        f"\n{KILLS} kills: {len(missing)} of {len(announced)} announced alarms are missing "
        f"from the log; replay says: {result.problem or 'it passes'}."
    )


def alarms(folder: Path) -> None:
    """The events caught and the false alarms, on footage that the model was not trained on."""
    print_header("Footage", "Events caught", "False alarms", "Seconds of footage", "Median lead, s")
    for footage in held_out_footage():
        rules = footage.model.rules
        moments = footage.moments
        labels = moments.state_indices(rules.states)
        is_alarm_on = monitored_alarms(footage, folder / "log")
        counts = count_pooled_events(rules, moments.time, labels, is_alarm_on, timelines(moments))
        caught = f"{len(counts.leads)} of {counts.events}"
        print_row(footage.name, caught, counts.false_alarms, f"{counts.seconds:.0f}", f"{median(counts.leads):.2f}")


def monitored_alarms(footage: Footage, log: Path) -> np.ndarray:
    """Whether the monitor's alarm is on at each labelled moment, as it watches each sequence's files."""
    moments = footage.moments
    is_alarm_on = np.zeros(len(moments), bool)
    for timeline in timelines(moments):
        sources = {view: paths[timeline[0]] for view, paths in moments.views.items()}
        watch_files(footage.model, sources, log, fps=footage.fps)
        logged = logged_moments(log)
        log.unlink()
        logged_times = np.array([moment["time"] for moment in logged])
        logged_alarms = np.array([moment["alarm"] for moment in logged])
        latest_logged = np.searchsorted(logged_times, moments.time[timeline] + TIME_TOLERANCE_SECONDS) - 1
        is_alarm_on[timeline] = logged_alarms[latest_logged]
    return is_alarm_on


def held_out_footage() -> Iterator[Footage]:
    ward_model = model_for("ward", simulated_ward.rooms("training"), ward_request())
    yield Footage("Simulated ward, 40 unseen rooms", ward_model, simulated_ward.rooms("test"), fps=1)
    for group in GROUPS:
        model = urfall_model(group)
        moments = urfall()
        yield Footage(f"UR Fall, {group}", model, moments.take(moments.subject == group), fps=FPS)


def main() -> None:
    parts = {part.__name__: part for part in (live, overhead, day, kills, alarms)}
    logging.getLogger("logipar").setLevel(logging.ERROR)
    CACHE.mkdir(parents=True, exist_ok=True)
    print(machine())
    chosen = parts_parser(__doc__, parts).parse_args().parts
    for name in chosen or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
