"""The overlay of one of a table's moments, for `explain --picture`."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from logipar.data.decisions import decisions_of
from logipar.data.tables.moments import Moments
from logipar.data.tables.timelines import timelines
from logipar.data.video.frames import frame_batches
from logipar.errors import InputError
from logipar.evaluation.overlay.picture import Overlay
from logipar.evaluation.status import StatusTracker
from logipar.files import require_writable, write_bytes
from logipar.model import Model
from logipar.model.observation import observe
from logipar.model.rooms import views_to_read


def require_picture_target(path: Path, model: Model) -> None:
    """Refuse, before any work, a picture that cannot be made or written."""
    if not model.sources:
        raise InputError("This model reads no footage, so it has nothing to draw. Leave --picture out.")
    if path.suffix.lower() != ".png":
        raise InputError(f"{path}: the picture is written as PNG. Give a name that ends in .png.")
    require_writable(path)


def write_picture(path: Path, model: Model, moments: Moments, moment: int, *, figures_only: bool) -> None:
    file = io.BytesIO()
    moment_picture(model, moments, moment, figures_only=figures_only).save(file, "PNG")
    write_bytes(path, file.getvalue())


def moment_picture(model: Model, moments: Moments, moment: int, *, figures_only: bool = False) -> Image.Image:
    views = views_to_read(model, moments)  # a table's facts cannot stand in for a picture
    history = moments.take(_history(moments, moment))
    observation = observe(model, history)
    tracker = StatusTracker(model.rules)
    decisions = decisions_of(model.rules, history, observation.values, observation.scenes)
    for time, decision in zip(history.time.tolist(), decisions, strict=True):
        status = tracker.step(time, decision)
    (batch,) = frame_batches(moments.take(np.array([moment])), views, show_progress=False)
    frames = batch.frames[0].views
    overlay = Overlay(model.rules, observation.rooms[-1], [frame.image.size if frame else None for frame in frames])
    overlay.show(status, frames, observation.marks[-1] if observation.marks else ())
    return overlay.figures_only() if figures_only else overlay.over(frames)


def _history(moments: Moments, moment: int) -> np.ndarray:
    """The moment's timeline from its start up to the moment, since the alarm may depend on all of it."""
    for timeline in timelines(moments):
        places = np.flatnonzero(timeline == moment)
        if len(places):
            return timeline[: places[0] + 1]
    return np.array([moment])
