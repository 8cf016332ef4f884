"""A ward of starter rooms, over RTSP on loopback. Run: python -m benchmarks.ward [PART...]"""

import random
import tempfile
import threading
import time
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import httpx
import numpy as np

from benchmarks.common import machine, parts_parser, print_header, print_row
from benchmarks.contenders import PLAIN_TORCH, THIS_VERSION, Contender, from_git
from benchmarks.folds import CACHE
from benchmarks.one_room import print_watching, seconds_to_first_decision
from benchmarks.ward_rig import Clip, Rig, RunningWard, streaming, write_clip
from logipar import RuleSet
from logipar.monitor.log.history import alarm_history
from logipar.monitor.log.replay import replay
from tests.monitor.servers import wait_until

CLIPS = CACHE / "ward-clips"
FPS = 3  # the starter's
TARGET_SECONDS = 0.5
SETTLING_SECONDS = 15  # the cameras connect, and each room's first picture is encoded whole
WRITING_SECONDS = 7  # quiet moments are written in batches, and the kill at the end must take none that counts
SECONDS_PER_DAY = 24 * 3600
KILLS = 50
LONGEST_LIFE_SECONDS = 4.0
MEMORY_SAMPLES = 12

# Each has someone in motion all the time.
MOVING = [
    Clip("Subject 3/ADL/19.mp4", 0, 6.5),
    Clip("Subject 3/ADL/18.mp4", 0, 7),
    Clip("Subject 3/Fall/16.mp4", 0, 4),
]
ON_FLOOR = Clip("Subject 1/Fall/14.mp4", 5.4, 5.47, held_at_end=8)
STILL = [ON_FLOOR, Clip("Subject 3/ADL/20.mp4", 5, 5.07, held_at_end=8), Clip("Subject 4/ADL/19.mp4", 8, 8.07, 8)]
FALL_EACH_MINUTE = Clip("Subject 1/Fall/14.mp4", 0, 3, held_at_start=48, held_at_end=6)
FREQUENT_FALLS = [
    Clip("Subject 1/Fall/14.mp4", 0, 3, held_at_start=3, held_at_end=2),
    Clip("Subject 3/Fall/16.mp4", 1, 4, held_at_start=3, held_at_end=3),
]


def rooms_of(*, moving: int, still: int) -> dict[str, Clip]:
    rooms = {f"moving{number}": MOVING[number % len(MOVING)] for number in range(moving)}
    return rooms | {f"still{number}": STILL[number % len(STILL)] for number in range(still)}


@contextmanager
def rigged(folder: Path, rooms: Mapping[str, Clip], settings: str = "") -> Iterator[Rig]:
    videos = {room: write_clip(clip, CLIPS) for room, clip in rooms.items()}
    with streaming(folder, videos) as addresses:
        yield Rig(folder, addresses, settings)


def twenty(folder: Path, options: Namespace) -> None:
    """20 rooms, 5 with movement. The targets: 3 moments a second, 95% of decisions within 0.5 s, and 700 MB."""
    for contender in options.contenders:
        measure(folder, contender, rooms_of(moving=5, still=15), options.seconds or 60)


def sixteen(folder: Path, options: Namespace) -> None:
    """16 rooms, 4 with movement."""
    measure(folder, THIS_VERSION, rooms_of(moving=4, still=12), options.seconds or 60)


def one(folder: Path, options: Namespace) -> None:
    """One room with movement. The targets: 500 MB over RTSP, and 1.5 s to the first decision from a file."""
    print_header("One room", "Peak memory, MB", "From the command to the first decision, s")
    for contender in options.contenders:
        own_folder = Path(tempfile.mkdtemp(dir=folder))
        with rigged(own_folder, rooms_of(moving=1, still=0)) as rig, RunningWard(rig, contender) as ward:
            time.sleep(options.seconds or 20)
            peak_mb = ward.peak_memory_mb()
        to_start = seconds_to_first_decision(contender, write_clip(MOVING[0], CLIPS), folder)
        print_row(contender.name, f"{peak_mb:,.0f}", f"{to_start:.2f}")


def watching(folder: Path, options: Namespace) -> None:
    """`watch` on the clips with movement. The target: 0.4 of plain torch's processor time."""
    print_watching(options.contenders, [write_clip(clip, CLIPS) for clip in MOVING], FPS)


def overload(folder: Path, options: Namespace) -> None:
    """20 rooms, 15 of them with movement, which is too much for two cores."""
    measure(folder, THIS_VERSION, rooms_of(moving=15, still=5), options.seconds or 60)


def measure(parent: Path, contender: Contender, rooms: Mapping[str, Clip], seconds: float) -> None:
    folder = Path(tempfile.mkdtemp(dir=parent))
    with rigged(folder, rooms) as rig, RunningWard(rig, contender) as ward:
        time.sleep(SETTLING_SECONDS)
        began = datetime.now(UTC)
        cpu_before = ward.cpu_seconds()
        room_cpu_before = ward.by_room("logipar_room_cpu_seconds_total")
        log_bytes_before = {room: log_bytes(folder, room) for room in rooms}
        time.sleep(seconds)
        logged_bytes = {room: log_bytes(folder, room) - log_bytes_before[room] for room in rooms}
        ended = datetime.now(UTC)
        cores = (ward.cpu_seconds() - cpu_before) / seconds
        room_cpu = ward.by_room("logipar_room_cpu_seconds_total")
        peak_mb = ward.peak_memory_mb()
        time.sleep(WRITING_SECONDS)

    moments = {}
    for room in rooms:
        moments[room] = [each for each in rig.moments(room) if began <= datetime.fromisoformat(each["clock"]) <= ended]
    room_cores = {room: (room_cpu[room] - room_cpu_before[room]) / seconds for room in rooms}
    delay_headings = ("Median, ms", "95%, ms", "Within 0.5 s")
    print_header(contender.name, "Moments a second", *delay_headings, "Cores a room", "CPU ms each", "Log, MB a day")
    for kind in ("moving", "still", ""):
        chosen = [room for room in rooms if room.startswith(kind)]
        rates = [len(moments[room]) / seconds for room in chosen]
        # A moment whose camera gave no frame counts as late, and so does a room with no moment at all.
        logged = [moment.get("delay") for room in chosen for moment in moments[room] or [{}]]
        delays = np.array([np.inf if delay is None else delay for delay in logged])
        median_ms, high_ms = 1000 * np.percentile(delays, [50, 95], method="higher")
        mean_cores = np.mean([room_cores[room] for room in chosen])
        print_row(
            f"{len(chosen)} {kind or 'in all'}",
            f"{min(rates):.2f} to {max(rates):.2f}",
            f"{median_ms:.0f}",
            f"{high_ms:.0f}",
            f"{(delays <= TARGET_SECONDS).mean():.1%}",
            f"{mean_cores:.3f}",
            f"{1000 * mean_cores / max(np.mean(rates), 1 / seconds):.0f}",
            f"{np.mean([logged_bytes[room] for room in chosen]) / seconds * SECONDS_PER_DAY / 1e6:.1f}",
        )
    lying = [moment["alarm"] for room, clip in rooms.items() if clip == ON_FLOOR for moment in moments[room]]
    lowered = {event["room"] for event in ward.events if is_event(event, "rate_lowered", since=began)}
    slow = {room for room in rooms if len(moments[room]) < 0.8 * FPS * seconds}
    unannounced = slow - {event["room"] for event in ward.events if event["event"] == "rate_lowered"}
    print(
        f"\nOver {seconds:g} s the ward used {cores:.2f} cores, of which {cores - sum(room_cores.values()):.2f} for "
        f"decoding and the board. Its peak memory is {peak_mb:,.0f} MB. Someone lying still on the floor is in alarm "
        f"at {sum(lying)} of {len(lying)} moments. {len(lowered)} rooms announced a lowered rate, and "
        f"{len(unannounced)} fell behind without that."
    )


def log_bytes(folder: Path, room: str) -> int:
    return sum(file.stat().st_size for file in (folder / "logs" / room).glob("*.jsonl"))


def is_event(event: dict, kind: str, *, since: datetime) -> bool:
    return event["event"] == kind and datetime.fromisoformat(event["clock"]) >= since


def hour(folder: Path, options: Namespace) -> None:
    """Memory over an hour: three still rooms, and one with a fall each minute, which is answered at the board."""
    seconds = options.seconds or 3600
    rooms = {"falling": FALL_EACH_MINUTE} | rooms_of(moving=0, still=3)
    acknowledged = set()
    print_header("Minutes", "Mean resident memory, MB", "Alarms answered", "Cores")
    with rigged(folder, rooms) as rig, RunningWard(rig) as ward:
        time.sleep(SETTLING_SECONDS)
        began = time.monotonic()
        cpu_before = ward.cpu_seconds()
        for sample in range(1, MEMORY_SAMPLES + 1):
            megabytes = []
            while not megabytes or time.monotonic() - began < sample * seconds / MEMORY_SAMPLES:
                time.sleep(1)
                acknowledged.update(ward.acknowledge_all())
                ward.by_room("logipar_room_up")  # as Prometheus would
                megabytes.append(ward.memory_mb())
            elapsed = time.monotonic() - began
            cores = (ward.cpu_seconds() - cpu_before) / elapsed
            print_row(f"{elapsed / 60:.1f}", f"{np.mean(megabytes):,.1f}", len(acknowledged), f"{cores:.2f}")


def kills(folder: Path, options: Namespace) -> None:
    """SIGKILL at random times, while alarms are raised and answered. All that was announced must be in the logs."""
    rooms = {f"falling{number}": clip for number, clip in enumerate(FREQUENT_FALLS)}
    generator = random.Random(0)
    began = datetime.now(UTC)
    alarms = set()
    acknowledged = set()
    with rigged(folder, rooms) as rig:
        for _ in range(options.kills):
            with RunningWard(rig) as ward:
                wait_until(lambda: any(event.get("tracked_state") for event in ward.events))
                killer = threading.Timer(generator.uniform(0, LONGEST_LIFE_SECONDS), ward.kill)
                killer.start()
                while killer.is_alive():
                    alarms.update(alarm["id"] for tile in ward.tiles for alarm in tile["alarms"])
                    with suppress(httpx.TransportError):  # killed in the middle of an answer
                        acknowledged.update(ward.acknowledge_all())
                    time.sleep(0.1)
            alarms.update(event["id"] for event in ward.events if event["event"] == "alarm")
            acknowledged.update(event["alarm"] for event in ward.events if event["event"] == "acknowledged")

    logged = [alarm for room in rooms for alarm in alarm_history(folder / "logs" / room, began)]
    lost_alarms = alarms - {alarm.id for alarm in logged}
    lost_answers = acknowledged - {alarm.id for alarm in logged if alarm.acknowledged}
    problems = [replay(RuleSet.load("starter"), folder / "logs" / room).problem for room in rooms]
    print(
        f"\n{options.kills} kills lost {len(lost_alarms)} of {len(alarms)} announced alarms, "
        f"and {len(lost_answers)} of {len(acknowledged)} acknowledgements. "
        f"Replay says: {' '.join(filter(None, problems)) or 'every log passes'}."
    )


def main() -> None:
    parts = {part.__name__: part for part in (twenty, sixteen, one, watching, overload, kills, hour)}
    parser = parts_parser(__doc__, parts)
    parser.add_argument("--seconds", type=float, help="how long a part measures; default: its own")
    parser.add_argument("--kills", type=int, default=KILLS)
    parser.add_argument("--beside", metavar="REVISION", help="also run this earlier version, and plain torch")
    options = parser.parse_args()
    print(machine())
    for name in options.parts or parts:
        print(f"\n{name}: {parts[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            others = [from_git(options.beside, Path(folder)), PLAIN_TORCH] if options.beside else []
            options.contenders = [THIS_VERSION, *others]
            parts[name](Path(folder), options)


if __name__ == "__main__":
    main()
