"""Each task's footage, and its regions as marks."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote

from logipar.data.file_kinds import is_image, is_video
from logipar.data.importers.annotations.frame_times import seconds_of
from logipar.data.importers.annotations.marks import PICTURE_SPAN, Clip, Mark, Recording, Tier, TierKind
from logipar.data.importers.annotations.media import MediaFinder, is_footage, path_in
from logipar.data.importers.label_studio.frame_rates import VideoTask, frame_rates
from logipar.data.importers.label_studio.tasks import SUBJECT_KEYS, Region, Task, Value, read_tasks
from logipar.errors import InputError

_UPLOAD_PREFIX = re.compile(r"(?<![^/])[0-9a-f]{8}-(?=[^/]*$)")


def read_label_studio(
    path: Path, videos: Path | None, *, fps: str | None = None, annotator: str | None = None
) -> list[Recording]:
    finder = MediaFinder(path.parent, videos)
    found = []
    for task in read_tasks(path, annotator):
        files = [finder.find(names, task.place, path.parent) for names in _media_names(task)]
        clips = [Clip(file, camera) for camera, file in enumerate(files, start=1) if file]
        if clips:
            found.append((task, clips))
    finder.report_missing()

    filmed = [VideoTask(task, seconds_of(clips[0].file)) for task, clips in found if not is_image(clips[0].file)]
    timings = zip(frame_rates(filmed, fps), [video.seconds for video in filmed], strict=True)
    multiple = _multiple_choices([task for task, _ in found])
    recordings = []
    for task, clips in found:
        file = clips[0].file
        if is_image(file):
            marks = _picture_marks(task, multiple)
        else:
            rate, seconds = next(timings)
            marks = _video_marks(task, multiple, rate, seconds)
        subject = next((str(task.data[key]) for key in SUBJECT_KEYS if task.data.get(key)), "")
        recordings.append(Recording(file.stem, clips, list(marks), subject))
    return recordings


def _media_names(task: Task) -> list[list[str]]:
    """For each camera, the names that its file may have. A picture beside a video is no camera."""
    paths = list(dict.fromkeys(_path(stored) for stored in task.data.values()))
    footage = [path for path in paths if is_video(path)] or [path for path in paths if is_footage(path)]
    if not footage:
        raise InputError(f"{task.place}: its data name no video and no picture. Export a project that has them.")
    return [[path, _UPLOAD_PREFIX.sub("", path)] for path in footage]


def _path(stored: Any) -> str:
    if not isinstance(stored, str):
        return ""
    address, _, query = stored.partition("?")
    if "local-files" in address:
        return parse_qs(query.replace("+", "%2B")).get("d", [""])[0]
    return unquote(address) if address.startswith("/data/") else path_in(stored)


def _multiple_choices(tasks: list[Task]) -> set[str]:
    """The controls on which several labels were ever chosen at once."""
    return {region.control for task in tasks for region in task.regions if len(region.value.labels) > 1}


def _picture_marks(task: Task, multiple: set[str]) -> Iterator[Mark]:
    for region in task.regions:
        kind = TierKind.ANSWERS if region.is_choice and region.control not in multiple else TierKind.OBJECTS
        for label in region.value.labels:
            yield Mark(Tier(region.control, kind), label.strip(), *PICTURE_SPAN, region.place)


def _video_marks(task: Task, multiple: set[str], rate: float | None, seconds: float) -> Iterator[Mark]:
    """A choice about a region has that region's times, and any other is about the whole video."""
    spans_by_id = {}
    for region in task.regions:
        spans = _spans(region, rate)
        if region.id and spans:
            spans_by_id[region.id] = spans
    for region in task.regions:
        if region.is_choice:
            kind = TierKind.OBJECTS if region.control in multiple else TierKind.ANSWERS
        else:
            kind = TierKind.OBJECTS if region.value.sequence else TierKind.LABELS
        tier = Tier(region.control, kind)
        for start, end in _spans(region, rate) or spans_by_id.get(region.id) or [(0.0, seconds)]:
            for label in region.value.labels:
                yield Mark(tier, label.strip(), start, seconds if math.isinf(end) else end, region.place)


def _spans(region: Region, rate: float | None) -> list[tuple[float, float]]:
    """Frames are counted from 1, and a range includes its last. A task with no frames has no rate."""
    value = region.value
    frames = [(each.start, each.end) for each in value.ranges] + _lifespans(value)
    spans = [((first - 1) / rate, last / rate) for first, last in frames] if rate else []
    if value.start is not None and value.end is not None:
        spans.append((value.start, value.end))
    if any(end < start for start, end in spans):
        raise InputError(f"{region.place}: it ends before it starts. Mend it in Label Studio, and export again.")
    return spans


def _lifespans(value: Value) -> list[tuple[float, float]]:
    """A box shows on each keyframe, and on from an enabled one: to the next, or else to the end of the video."""
    lifespans = []
    first = None
    for keyframe in sorted(value.sequence, key=lambda keyframe: keyframe.frame):
        if first is None:
            first = keyframe.frame
        if not keyframe.enabled:
            lifespans.append((first, keyframe.frame))
            first = None
    if first is not None:
        lifespans.append((first, math.inf))
    return lifespans
