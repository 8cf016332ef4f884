"""The labelled frames that the starter is fitted on.

postures.csv is model-labelled, from contact sheets of the clips. The other labels follow from the kind of clip,
and a model has checked on such sheets that the generated falls end lying.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from logipar.data.video.decoding import read_video
from scripts.starter.postures import MEANINGS

_POSTURES = Path(__file__).with_name("postures.csv")
_BY_KIND = {
    "fall": [(0.2, "lying_in_bed"), (3.3, "on_floor"), (3.9, "lying_on_floor")],
    "roll": [(2.0, "lying_in_bed")],
}
_LEFT_OUT_EVERY = 3  # of each kind of generated clip, for the benchmark
_SECONDS_APART = 0.49
_MOST_FRAMES = 3  # of one segment, since they look alike
_MOST_FRAMES_ON_FEET = 6  # these differ more: they bend and crouch


class LabelledFrame(NamedTuple):
    clip: str
    time: float
    posture: str
    image: Image.Image

    @property
    def source(self) -> str:
        """The generated set, or one of GMDCSA24's subjects, each in a room of their own."""
        return "generated" if self.clip.startswith("generated") else self.clip.split("/")[1]


def generated_clips(data: Path, *, left_out: bool) -> dict[str, str]:
    """Each clip's kind, by its path in the data folder."""
    with (data / "generated_bedrooms/clips.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    clips = {}
    for kind in sorted({row["kind"] for row in rows}):
        paths = sorted(row["path"] for row in rows if row["kind"] == kind)
        for number, path in enumerate(paths, 1):
            if (number % _LEFT_OUT_EVERY == 0) == left_out:
                clips[f"generated_bedrooms/{path}"] = kind
    return clips


def posture_segments() -> list[dict[str, str]]:
    with _POSTURES.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def labelled_frames(data: Path) -> Iterator[LabelledFrame]:
    labels = defaultdict(list)
    for clip, kind in generated_clips(data, left_out=False).items():
        labels[clip] += _BY_KIND.get(kind, [])
    left_out = generated_clips(data, left_out=True)
    for segment in posture_segments():
        if segment["path"] not in left_out and segment["posture"] in MEANINGS:
            labels[segment["path"]] += [(time, segment["posture"]) for time in _times(segment)]
    for clip, pairs in labels.items():
        frames = read_video(data / clip, [time for time, _ in pairs])
        for (time, posture), frame in zip(pairs, frames, strict=True):
            yield LabelledFrame(clip, time, posture, frame.image)


def _times(segment: dict[str, str]) -> list[float]:
    start = float(segment["start"])
    end = float(segment["end"])
    most = _MOST_FRAMES_ON_FEET if segment["posture"] == "on_feet" else _MOST_FRAMES
    return np.linspace(start, end, min(most, 1 + int((end - start) / _SECONDS_APART))).tolist()
