"""The tutorial's rendered clips, and their labels as the rendering gives them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from scripts.bedroom import staged_episode, staged_room
from scripts.wards import poses, textures
from scripts.wards.acting import Actor
from scripts.wards.filming import footage, write_video
from scripts.wards.meshes import padded

FRAMES_A_SECOND = 3  # the starter's own rate
SECONDS = 10  # of one episode
DOWN_FROM = 1.8
DOWN_UNTIL = 5.5

_MOVING_SECONDS = 0.7
_PATIENT_SEED = 6
_MAT_SIZE = (0.8, 1.9, 0.03)
_MAT_COLOUR = np.array([0.30, 0.10, 0.42])


def draw_clip(path: Path, is_fall: Sequence[bool], seed: int) -> None:
    """One episode after another: the patient exercises on a mat, or falls at the foot of the bed."""
    random = np.random.default_rng(seed)
    room, view = staged_room()
    bed = room.beds[0]
    side = room.open_side(bed)
    on_the_mat = bed.place.at(side * (bed.width / 2 + 1.3), 0)
    by_the_bed = bed.place.at(side * (bed.width / 2 + 0.35), -0.8)
    room.put(padded((0, 0, 0), _MAT_SIZE, textures.plain(_MAT_COLOUR), 0.1), on_the_mat)
    patient = Actor(np.random.default_rng(_PATIENT_SEED))
    for falls in is_fall:
        place = (by_the_bed if falls else on_the_mat).at(*random.normal(0, 0.04, 2), random.normal(0, 4))
        upright = poses.standing(random)
        patient.rest(0, upright, "on_feet", place)
        patient.wait(DOWN_FROM - _MOVING_SECONDS)
        patient.rest(_MOVING_SECONDS, poses.lying(random, sprawl=0.3), "lying_on_floor", place)
        patient.wait(DOWN_UNTIL - DOWN_FROM)
        patient.rest(_MOVING_SECONDS, upright, "on_feet", place)
        patient.wait(SECONDS - DOWN_UNTIL - _MOVING_SECONDS)
    times = np.arange(SECONDS * len(is_fall) * FRAMES_A_SECOND) / FRAMES_A_SECOND
    write_video(path, list(footage(staged_episode(room, [patient]), view, times.tolist(), random)), FRAMES_A_SECOND)


def fact_labels(video: Path, is_fall: Sequence[bool]) -> pd.DataFrame:
    """One picture a second."""
    rows = [
        {**_recording(video), "time": seconds, "fact:on_mat": "no" if is_fall[seconds // SECONDS] else "yes"}
        for seconds in range(SECONDS * len(is_fall))
    ]
    return pd.DataFrame(rows)


def state_segments(video: Path, is_fall: Sequence[bool]) -> pd.DataFrame:
    """Going down and getting up are left unlabelled."""
    rows = []
    for number, falls in enumerate(is_fall):
        down_label = "on_floor" if falls else "exercising"
        for start, end, label in [(0, 1, "up"), (DOWN_FROM, DOWN_UNTIL, down_label), (DOWN_UNTIL + 1, SECONDS, "up")]:
            offset = number * SECONDS
            rows.append({**_recording(video), "start": offset + start, "end": offset + end, "label": label})
    return pd.DataFrame(rows)


def _recording(video: Path) -> dict[str, str]:
    return {"sequence": video.stem, "view:bed": video.name}
