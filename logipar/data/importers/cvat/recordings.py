"""Each task's footage, and its tracks, shapes and tags as marks."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from logipar.data.file_kinds import is_video
from logipar.data.importers.annotations.frame_times import FrameTimes, require_rate
from logipar.data.importers.annotations.marks import PICTURE_SPAN, Clip, Mark, Recording, Tier
from logipar.data.importers.annotations.media import MediaFinder
from logipar.data.importers.annotations.sources import Element
from logipar.data.importers.cvat.labels import Labels
from logipar.data.importers.cvat.tasks import Task, read_document, read_tasks
from logipar.errors import InputError

_UNDECODED_SHARE = 0.01  # of a video's frames: decoders may count a few more or fewer
_FRAME_NAME = re.compile(r"frame_\d+(\.\w+)?")
_SPLITS = {"train": "train", "training": "train", "test": "test", "val": "val", "valid": "val", "validation": "val"}


class _Sighting(NamedTuple):
    """A shape or a tag, from one frame until just before another."""

    element: Element
    label: str
    first: float
    until: float


def read_cvat(path: Path, videos: Path | None, *, fps: float | None = None) -> list[Recording]:
    require_rate(fps)
    finder = MediaFinder(path.parent, videos)
    document = read_document(path)
    labels = Labels(document)
    tasks = read_tasks(document)
    recordings: list[Recording] = []
    for task in tasks:
        if not task.tracks and not any(len(image) for image in task.images):
            continue  # nobody has annotated it yet
        if _is_of_pictures(task, finder):
            recordings += _pictures(task, labels, finder, path.parent)
            continue
        if task.source or len(tasks) > 1:
            name = task.name if is_video(task.name) else f"{task.name}.mp4"
            video = finder.find([task.source or name], task.place, path.parent)
        else:
            video = finder.find_unnamed([task.name.removesuffix(Path(task.name).suffix), path.stem], task.place)
        if video:
            frames = FrameTimes(video, fps)
            if fps is None:
                _require_annotated_frames(task, video, frames)
            recordings.append(_video(task, labels, video, frames))
    finder.report_missing()
    return recordings


def _require_annotated_frames(task: Task, video: Path, frames: FrameTimes) -> None:
    """A copy at a lower rate has other times for the same frame numbers."""
    if task.stop_frame is not None and task.stop_frame > frames.count * (1 + _UNDECODED_SHARE):
        raise InputError(
            f"{task.place}: the task goes on to frame {task.stop_frame:.0f}, and {video} has {frames.count} frames. "
            "Name the video that was annotated with --videos, or pass its frame rate as --fps."
        )


def _is_of_pictures(task: Task, finder: MediaFinder) -> bool:
    """The frames of a video count as pictures if they were exported too, and the video itself is not there."""
    if task.is_of_pictures and task.tracks:
        raise InputError(
            f'{task.place}: the task is of pictures, and this format does not name them. Export "CVAT for images".'
        )
    names = [image.required("name") for image in task.images]
    if task.is_of_pictures or not all(_FRAME_NAME.fullmatch(name) for name in names):
        return True
    return bool(names) and finder.has(names[0]) and not (task.source and finder.has(task.source))


def _pictures(task: Task, labels: Labels, finder: MediaFinder, folder: Path) -> Iterator[Recording]:
    for image in task.images:
        name = image.required("name")
        file_name = name if Path(name).suffix else f"{name}.png"
        subset = image.get("subset", task.subset)
        names = [f"images/{subset}/{file_name}", file_name] if subset else [file_name]
        file = finder.find(names, image.place, folder)
        if file:
            marks = [
                Mark(tier, label, *PICTURE_SPAN, shape.place)
                for shape in image.children("*")
                for tier, label in labels.of(shape, shape.required("label"))
            ]
            yield Recording(name, [Clip(file)], marks, split=_SPLITS.get(subset.casefold(), ""))


def _video(task: Task, labels: Labels, video: Path, frames: FrameTimes) -> Recording:
    """Equal labels on frames that follow each other become one mark."""
    last_frame = frames.count - 1 if task.stop_frame is None else task.stop_frame
    marks: list[Mark] = []
    latest: dict[tuple[Tier, str], int] = {}
    for element, own_label, first, until in _sightings(task):
        start = frames.start_of(first)
        end = frames.start_of(max(first + 1, last_frame + 1) if math.isinf(until) else until)
        for tier, label in labels.of(element, own_label):
            position = latest.get((tier, label))
            if position is not None and marks[position].end == start:
                marks[position] = marks[position]._replace(end=end)
            else:
                latest[tier, label] = len(marks)
                marks.append(Mark(tier, label, start, end, element.place))
    reviewed = (frames.start_of(task.start_frame), frames.start_of(last_frame + 1))
    split = _SPLITS.get(task.subset.casefold(), "")
    return Recording(video.stem, [Clip(video)], marks, split=split, reviewed=reviewed)


def _sightings(task: Task) -> Iterator[_Sighting]:
    """A track lasts until a shape that is `outside`, or else to the end of its task."""
    for track in task.tracks:
        shapes = sorted(track.children("*[@frame]"), key=lambda shape: shape.number("frame"))
        frames = [shape.number("frame") - task.frame_offset for shape in shapes]
        for position, shape in enumerate(shapes):
            if not _is_outside(shape):
                is_last = position == len(shapes) - 1
                until = _end_of_track(task, frames) if is_last else frames[position + 1]
                if until > frames[position]:
                    yield _Sighting(shape, track.required("label"), frames[position], until)
    for image in task.images:
        frame = image.number("id") - task.frame_offset
        for shape in image.children("*"):
            yield _Sighting(shape, shape.required("label"), frame, frame + task.step)


def _end_of_track(task: Task, frames: list[float]) -> float:
    """CVAT writes out every frame of a track. Only a file with keyframes alone leaves its end open."""
    has_every_frame = len(frames) > 1 and frames[-1] - frames[0] == task.step * (len(frames) - 1)
    return frames[-1] + task.step if has_every_frame else math.inf


def _is_outside(shape: Element) -> bool:
    """A skeleton is outside if all its points are."""
    parts = [shape] if "outside" in shape.attrib else shape.children("*[@outside]")
    return bool(parts) and all(part.get("outside") == "1" for part in parts)
