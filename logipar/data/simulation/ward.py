"""A simulated ward: three cameras film scripted scenes, and known rules label them."""

import csv
from pathlib import Path

import numpy as np

from logipar.data.simulation.drawing import CAMERAS, SIZE, Room
from logipar.data.simulation.scenes import scenes
from logipar.errors import InputError
from logipar.files import new_folder
from logipar.progress import track
from logipar.ruleset import RuleSet

RULES = Path(__file__).with_name("ward.toml")

# One thread, so that a seed gives the same bytes whatever the number of cores.
_ENCODER_OPTIONS = {"preset": "ultrafast", "crf": "23", "threads": "1"}


def simulate(folder: Path, *, rooms: int, moments: int, seed: int) -> Path:
    """Write a video for each room and camera, at one frame a second, and the moments table. Returns its path."""
    if rooms < 1 or moments < 1 or seed < 0:
        raise InputError("--rooms and --moments must be 1 or more, and --seed 0 or more.")
    rules = RuleSet.load(RULES)
    view_columns = [f"view:{name}" for name in CAMERAS]
    fact_columns = [f"fact:{name}" for name in rules.fact_names]
    with new_folder(folder) as draft, (draft / "moments.csv").open("w", newline="", encoding="utf-8") as file:
        (draft / "videos").mkdir()
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["sequence", "subject", "time", *view_columns, *fact_columns, "label"])
        for number in track(range(rooms), "Simulating rooms", rooms):
            random = np.random.default_rng([seed, number])
            writer.writerows(_simulate_room(draft, f"room{number + 1:03}", rules, moments, random))
    return folder / "moments.csv"


def _simulate_room(
    folder: Path, name: str, rules: RuleSet, moments: int, random: np.random.Generator
) -> list[list[object]]:
    """Write one room's videos, and return its rows of the table."""
    room = Room(random)
    room_scenes = list(scenes(random, moments))
    videos = []
    for camera in CAMERAS:
        video = f"videos/{name}-{camera}.mp4"
        _write_video(folder / video, [room.picture(camera, scene) for scene in room_scenes])
        videos.append(video)
    rows = []
    for time, scene in enumerate(room_scenes):
        facts = {fact: int(fact in scene) for fact in rules.fact_names}
        rows.append([name, name, time, *videos, *facts.values(), rules.classify(facts)])
    return rows


def _write_video(path: Path, frames: list[np.ndarray]) -> None:
    import av

    with path.open("wb") as file, av.open(file, mode="w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=1, options=_ENCODER_OPTIONS)
        stream.codec_context.height, stream.codec_context.width = SIZE
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())  # the frames that the encoder still holds
