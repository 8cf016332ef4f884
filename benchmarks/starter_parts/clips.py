"""The clips that the starter is scored on, as frames at its own rate. Nothing was fitted on any of them."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.common import data_folder
from logipar.data.video.decoding import read_video, video_seconds
from scripts.starter.labels import generated_clips

FPS = 3
HELD_SECONDS = 5  # the clips stop right after the fall, and a real faller stays down
_SENSOR_NOISE = 2.0  # grey levels, on the held frame
_GENERATED_LANDING = 2.5  # seconds; the generated clips have no times, and most falls have landed by then
_GENERATED_IN_BED = 1.5  # so an alarm before this has taken the bed for the floor

DEVELOPMENT_GROUPS = (1, 2)
TEST_GROUPS = (3, 4)


class Clip(NamedTuple):
    name: str
    path: Path
    room: str
    kind: str  # "ends on the floor", "gets up again", "on a bed or sofa" or "nobody lies down"
    lying_from: float | None = None
    upright_until: float = 0.0  # when a fall begins. It is infinite if there is none


def urfall_clips(groups: Sequence[int]) -> list[Clip]:
    folder = data_folder() / "urfall"
    moments = pd.read_csv(folder / "moments.csv")
    clips = []
    for row in pd.read_csv(folder / "sequences.csv", keep_default_na=False).itertuples():
        if row.group in groups:
            own = moments[moments.sequence == row.sequence]
            is_lying = own.label == "lying"
            if row.lying_surface == "floor":
                kind = "ends on the floor" if is_lying.iloc[-1] else "gets up again"
            else:
                kind = "on a bed or sofa" if row.lying_surface else "nobody lies down"
            lying_from = own.time[is_lying].min() if is_lying.any() else None
            is_fall = row.lying_surface == "floor"
            upright_until = own.time[own.label != "not_lying"].min() if is_fall else math.inf
            path = folder / f"videos/{row.sequence}-cam0-rgb.mp4"
            clips.append(Clip(row.sequence, path, row.room, kind, lying_from, upright_until))
    return clips


def le2i_clips() -> list[Clip]:
    clips = []
    for row in pd.read_csv(data_folder() / "le2i/clips.csv").itertuples():
        file = data_folder() / "le2i" / row.path
        if math.isnan(row.fall_start):
            clips.append(Clip(file.stem, file, "coffee_room", "nobody lies down", upright_until=math.inf))
        else:
            clips.append(Clip(file.stem, file, "coffee_room", "ends on the floor", row.fall_end, row.fall_start))
    return clips


def left_out_generated_clips() -> list[Clip]:
    clips = []
    for path, kind in generated_clips(data_folder(), left_out=True).items():
        file = data_folder() / path
        if kind == "fall":
            clips.append(Clip(file.stem, file, "generated", "ends on the floor", _GENERATED_LANDING, _GENERATED_IN_BED))
        else:
            clips.append(Clip(file.stem, file, "generated", "on a bed or sofa", upright_until=math.inf))
    return clips


def filmed(path: Path) -> list[Image.Image]:
    """A frame for each moment, and then the very last one."""
    seconds = video_seconds(path)
    times = [*np.arange(0, seconds - 0.05, 1 / FPS).tolist(), seconds - 0.02]
    return [frame.image for frame in read_video(path, times)]


def held(image: Image.Image, seconds: float) -> Iterator[Image.Image]:
    random = np.random.default_rng(0)
    pixels = np.asarray(image)
    for _ in range(round(seconds * FPS)):
        noise = _SENSOR_NOISE * random.standard_normal((*pixels.shape[:2], 1), dtype=np.float32)
        yield Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))


def with_last_frame_held(images: Sequence[Image.Image]) -> list[Image.Image]:
    return [*images[:-1], *held(images[-1], HELD_SECONDS)]
