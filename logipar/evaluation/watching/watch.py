"""One pass over the videos: frames to facts by the readers that `predict` uses, and facts to states and alarms."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from logipar.data.video.decoding import warn_of_damage
from logipar.data.video.encoding import require_video_target
from logipar.decide import Decider
from logipar.errors import InputError
from logipar.evaluation.status import StatusTracker
from logipar.evaluation.watching.footage import moments_of, open_views, sample_count
from logipar.evaluation.watching.outcome import Outcome, OutcomeBuilder
from logipar.evaluation.watching.recording import new_recording
from logipar.evaluation.watching.views import rotations_of, videos_by_view
from logipar.model import Model
from logipar.model.given_cells import checked_columns
from logipar.model.observation import watching_fps
from logipar.perception.readers import JointReader, Seen, look_backs_of
from logipar.perception.source import Room, marks_about
from logipar.perception.zones import Zones
from logipar.progress import log, track
from logipar.scene import Scene

_MOST_FPS = 100


def watch_videos(
    model: Model,
    videos: Mapping[str, Path],
    *,
    zones: Zones = (),
    rotate: Mapping[str, int] | None = None,
    fps: float | None = None,
    columns: Mapping[str, str] | None = None,
    out: Path | None = None,
    figures_only: bool = False,
    on_scene: Callable[[float, Scene], None] = lambda seconds, scene: None,
) -> Outcome:
    """Watch the views of one room until the longest ends. `columns` are the patient's; `out` gets the overlay."""
    rules = model.rules
    paths = videos_by_view(model, videos)
    fps = _checked_fps(watching_fps(model) if fps is None else fps)
    column_facts = rules.record_facts(checked_columns(columns or {}, model))
    views = open_views(paths, rotations_of(model, videos, rotate or {}))
    if out:
        require_video_target(out)
    _warn_of_blind_spots(model, paths)

    room = Room(tuple(paths), zones)
    seconds = max(footage.seconds for footage in views if footage)
    reader = JointReader(model.sources, room)
    decider = Decider(rules)
    tracker = StatusTracker(rules)
    builder = OutcomeBuilder(rules, seconds, fps)
    moments = moments_of(views, seconds, fps, look_backs_of(model.sources))
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1, "blas"))  # on such small arrays its other threads would only spin
        recording = None
        if out:
            recording = stack.enter_context(new_recording(out, rules, room, views, figures_only=figures_only))
        for number, frames in enumerate(track(moments, "Watching", sample_count(seconds, fps)), 1):
            seen = reader.see(frames)
            scene = seen.scene.with_facts(column_facts)
            on_scene(frames.time, scene)
            decision = decider.decide(frames.time, scene)
            builder.add(frames.time, decision, is_read=_is_read(seen))
            if recording:
                marks = marks_about(decision.lead.id, seen.marks)
                recording.overlay.show(tracker.step(frames.time, decision), frames.views, marks)
                recording.write_until(min(number / fps, seconds))
    for footage in filter(None, views):
        warn_of_damage(footage.path, footage.damaged_moments)
    return builder.outcome


def _checked_fps(fps: float) -> float:
    if not 0 < fps <= _MOST_FPS:
        raise InputError(f"--fps is {fps}. Give a number above 0, up to {_MOST_FPS}.")
    return fps


def _warn_of_blind_spots(model: Model, paths: Mapping[str, Path | None]) -> None:
    missing = [view for view, path in paths.items() if path is None]
    if missing:
        log.warning("No video is given for %s, so what only it sees will be unknown.", ", ".join(missing))
    if not model.rules.enabled_alarms:
        log.warning("None of this model's states is an alarm. Give one `alarm = true` in rules.toml.")


def _is_read(seen: Seen) -> bool:
    """A picture that cannot be read may still give a fact or two, such as that it is too dark."""
    is_mostly_unknown = np.isnan(list(seen.scene.facts.values())).mean() > 0.5
    return any(seen.legible) and not is_mostly_unknown
