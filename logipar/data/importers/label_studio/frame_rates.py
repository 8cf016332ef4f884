"""The rate at which Label Studio counted frames: the `frameRate` of the project's <Video>, not the video's own.

That attribute is a number, or `$KEY` for a value in each task's data. No export holds it.
"""

import math
from typing import NamedTuple

from logipar.data.importers.annotations.frame_times import require_rate
from logipar.data.importers.label_studio.tasks import Task
from logipar.errors import InputError, suggest
from logipar.progress import log

_DEFAULT_RATE = 24.0  # where `frameRate` is not set, or gives no number
_RATE_KEYS = ("fps", "framerate", "frame_rate")
_SLACK_FRAMES = 1.5  # Label Studio rounds its count of frames up
_WHERE_TO_LOOK = (
    "In Label Studio, open Settings > Labeling Interface > Code, and pass the frameRate of the <Video> tag as --fps. "
    'If the tag has none, pass --fps 24. For frameRate="$fps", pass --fps fps.'
)


class VideoTask(NamedTuple):
    task: Task
    seconds: float  # the length of its video


class _BoxRate(NamedTuple):
    rate: float
    is_exact: bool  # or else it follows from a rounded count of frames


def frame_rates(videos: list[VideoTask], fps: str | None) -> list[float | None]:
    """For each task, or None if it marks no frames. `fps` is the attribute, if the user gave it."""
    if fps is not None:
        _require_number_or_key(fps, [video.task for video in videos])
        return [_given_rate(video, fps) if _frames(video.task) else None for video in videos]
    framed = [video for video in videos if _frames(video.task)]
    attributes = _attributes_from_boxes(framed) or _attributes_from_data(framed)
    return [_rate_in_export(task, attributes) if _frames(task) else None for task, _ in videos]


def _rate_under(attribute: str, task: Task) -> float:
    """As Label Studio reads `frameRate`. It takes a number below 1 for the seconds of one frame."""
    number = _as_number(attribute)
    if number is None:
        number = _as_number(task.data.get(attribute.removeprefix("$")))
    if number is None or not 0 < number < math.inf:
        return _DEFAULT_RATE
    return 1 / number if number < 1 else number


def _as_number(stored: object) -> float | None:
    try:
        return float(str(stored))
    except ValueError:
        return None


def _require_number_or_key(fps: str, tasks: list[Task]) -> None:
    number = _as_number(fps)
    require_rate(number)
    keys = {key: None for task in tasks for key, stored in task.data.items() if _as_number(stored) is not None}
    if tasks and number is None and fps.removeprefix("$") not in keys:
        raise InputError(
            f"--fps is {fps!r}. Give a number, as in 29.97, or a key under which the tasks' data hold the rate. "
            f"{suggest(fps.removeprefix('$'), keys)}"
        )


def _given_rate(video: VideoTask, fps: str) -> float:
    task = video.task
    rate = _rate_under(fps, task)
    box = _box_rate(task)
    if box and abs(box.rate - rate) * video.seconds > _SLACK_FRAMES:
        raise InputError(
            f"{task.place}: its boxes were drawn at {box.rate:.5g} frames a second, and --fps gives {rate:.5g}. "
            f"{_WHERE_TO_LOOK}"
        )
    last_second = max(_frames(task)) / rate
    if last_second > video.seconds + _SLACK_FRAMES / rate:
        message = "%s: at %.5g frames a second, its marks go on to %.1f s, and its video ends at %.1f s. Check --fps."
        log.warning(message, task.place, rate, last_second, video.seconds)
    return rate


def _rate_in_export(task: Task, attributes: list[str]) -> float:
    """A task's own box tells its rate. Otherwise all the `attributes` that the project may have must agree."""
    box = _box_rate(task)
    if box:
        return box.rate
    rates = [_rate_under(attribute, task) for attribute in attributes]
    if not rates or not math.isclose(min(rates), max(rates)):
        raise InputError(
            f"{task.place}: its marks are frame numbers, and the export does not say at what rate Label Studio "
            f"counted them. That need not be the video's own rate, or one in the task's data. {_WHERE_TO_LOOK}"
        )
    return rates[0]


def _attributes_from_boxes(videos: list[VideoTask]) -> list[str]:
    """Each `frameRate` that would give all the boxes their rates."""
    boxed = [(task, box.rate) for task, _ in videos if (box := _box_rate(task)) and box.is_exact]
    if not boxed:
        return []
    first_rate = boxed[0][1]
    candidates = {str(first_rate), *(f"${key}" for task, _ in videos for key in task.data)}
    return [each for each in candidates if all(math.isclose(_rate_under(each, task), rate) for task, rate in boxed)]


def _attributes_from_data(videos: list[VideoTask]) -> list[str]:
    """The tag may ignore a rate in the data. It is believed only if it ends every task's marks on the last frame."""
    candidates = {f"${key}" for task, _ in videos for key in task.data if key.casefold() in _RATE_KEYS}
    return [each for each in candidates if all(_is_marked_to_the_end(video, each) for video in videos)]


def _is_marked_to_the_end(video: VideoTask, attribute: str) -> bool:
    frame_count = video.seconds * _rate_under(attribute, video.task)
    return abs(max(_frames(video.task)) - frame_count) < 1


def _box_rate(task: Task) -> _BoxRate | None:
    for region in task.regions:
        value = region.value
        if value.frame_count and value.duration and value.frame_count > 0 and value.duration > 0:
            rounded_rate = value.frame_count / value.duration
            # A keyframe's time is its frame over the exact rate, unless a script wrote it.
            exact_rates = [key.frame / key.time for key in value.sequence if key.time and key.frame]
            if exact_rates and abs(exact_rates[-1] - rounded_rate) * value.duration <= _SLACK_FRAMES:
                return _BoxRate(exact_rates[-1], is_exact=True)
            return _BoxRate(rounded_rate, is_exact=False)
    return None


def _frames(task: Task) -> list[float]:
    """Each keyframe, and the last frame of each range."""
    ends = [each.end for region in task.regions for each in region.value.ranges]
    keyframes = [key.frame for region in task.regions for key in region.value.sequence]
    return [*ends, *keyframes]
