"""Whether someone who lies still for ten minutes is still found. The footage is a clip's last frame, with noise."""

from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pandas as pd

from benchmarks.scoring import answers_of
from logipar import Model
from logipar.data.tables.moments import Moments
from logipar.data.tables.timelines import timelines
from logipar.data.video.frame_store import FrameStore
from logipar.perception.motion import LOOK_BACK_SECONDS

AS_FILMED = "The last frame, as filmed"

_SIZE = (240, 320)
_FRAMES_A_SECOND = 15
_SECOND_MOMENT = 0.2  # seconds; the first moment at which movement can be measured
_TIMES = [0, _SECOND_MOMENT, *range(60, 601, 60)]
_NOISE = 4.0  # the standard deviation, in grey levels


def found_when_still(model: Model, moments: Moments, state: str, folder: Path) -> dict[str, np.ndarray]:
    """For each condition, whether the model answers `state` in the clips that end in it. Videos go in `folder`."""
    ends = _last_moments(moments)
    last = moments.take(ends[moments.label[ends] == state])
    clips = moments.take(np.isin(moments.sequence, last.sequence))
    as_filmed = answers_of(model, clips)[_last_moments(clips)]
    held = model.predict(held_frames(last, folder))
    is_found = (held.state == state).to_numpy()
    return {
        AS_FILMED: as_filmed == state,
        "Held for ten minutes": is_found[held.time > _SECOND_MOMENT],
        "As the camera's first frame": is_found[held.time == 0],
        f"{_SECOND_MOMENT} s later": is_found[held.time == _SECOND_MOMENT],
    }


def held_frames(last: Moments, folder: Path) -> pd.DataFrame:
    """A moments table with a ten-minute sequence for each of `last`, in which its pictures do not change."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    views = list(last.views)
    paths = {(name, view): folder / f"{name}-{view}.mp4" for name in last.sequence for view in views}
    with closing(FrameStore(last, views, _SIZE)) as frames:
        pictures = frames.read(np.arange(len(last)))
    for index, view in enumerate(views):
        for name, picture in zip(last.sequence, pictures[:, index], strict=True):
            _write_held_video(paths[name, view], picture, random)
    rows = []
    for name in last.sequence:
        videos = {f"view:{view}": str(paths[name, view]) for view in views}
        rows += [{"sequence": name, "time": time, **videos} for time in _TIMES]
    return pd.DataFrame(rows)


def _last_moments(moments: Moments) -> np.ndarray:
    return np.array([timeline[-1] for timeline in timelines(moments)])


def _write_held_video(path: Path, picture: np.ndarray, random: np.random.Generator) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=_FRAMES_A_SECOND, options={"crf": "18", "preset": "ultrafast"})
        stream.codec_context.height, stream.codec_context.width = _SIZE
        for number in _needed_frame_numbers():
            noisy = picture + random.normal(0, _NOISE, picture.shape)
            frame = av.VideoFrame.from_ndarray(noisy.clip(0, 255).astype(np.uint8), format="rgb24")
            frame.pts = number
            frame.time_base = Fraction(1, _FRAMES_A_SECOND)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())  # the frames that the encoder still holds


def _needed_frame_numbers() -> list[int]:
    """Each moment's frame, and the earlier one against which its movement is measured."""
    look_back = round(_FRAMES_A_SECOND * LOOK_BACK_SECONDS)
    shown = {round(_FRAMES_A_SECOND * time) for time in _TIMES}
    earlier = {max(0, number - look_back) for number in shown}
    return sorted(shown | earlier)
