"""The frames of a table's moments, recording by recording and in order of time. Workers decode ahead."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from typing import NamedTuple

import numpy as np

from logipar.data.file_kinds import is_image
from logipar.data.tables.moments import Moments
from logipar.data.tables.timelines import timelines
from logipar.data.video.decoding import frames_at, warn_of_damage
from logipar.data.video.decoding_plan import NO_FRAME, NO_TIME, Clip, DecodingPlan
from logipar.data.video.frame import Frame, Frames
from logipar.data.video.images import read_image
from logipar.data.video.offsets import split_offset
from logipar.data.video.orientation import rotated
from logipar.errors import InputError
from logipar.progress import track
from logipar.workers import WORKERS, chain_ahead

# Frames are at their own size, so memory is bounded in pixels.
_MOST_PIXELS_IN_A_BATCH = 2**24
_MOST_MOMENTS_IN_A_BATCH = 64
_MOST_PIXELS_AHEAD = 2**22  # for each worker


class FrameBatch(NamedTuple):
    """Consecutive moments of one recording. All the moments that have no time count as one more recording."""

    recording: int
    moments: list[int]
    frames: list[Frames]


class _Failure(NamedTuple):
    path: str
    message: str


def frame_batches(
    moments: Moments,
    views: Sequence[str],
    *,
    look_backs: Sequence[float] = (),
    problems: list[str] | None = None,
    show_progress: bool = True,
) -> Iterator[FrameBatch]:
    """Every moment once. A file that cannot be read raises, or is added to `problems` and counts as absent.

    A view is also absent where its video is damaged, and a note says at how many moments.
    """
    recordings = [*_in_order_of_footage(moments, views), np.flatnonzero(np.isnan(moments.time))]
    workers = max(2, WORKERS // max(len(views), 1))
    order = ((number, moment) for number, recording in enumerate(recordings) for moment in recording.tolist())
    with ExitStack() as stack:
        decoders = []
        for view in views:
            plan = DecodingPlan(moments.views[view], moments.time, recordings, look_backs)
            decoders.append(stack.enter_context(closing(_ViewDecoder(moments, view, plan, workers, problems))))
        shown_order = track(order, "Reading footage", len(moments)) if show_progress else order
        yield from _batches(moments, shown_order, decoders, look_backs)
        for decoder in decoders:
            for path, count in decoder.damaged_moments.items():
                warn_of_damage(path, count)


def _in_order_of_footage(moments: Moments, views: Sequence[str]) -> list[np.ndarray]:
    """The timelines. Those that begin in the same files stand together by time, so that one pass can serve them."""
    by_files: dict[tuple[str, ...], list[np.ndarray]] = {}
    for timeline in timelines(moments):
        files = tuple(moments.views[view][timeline[0]] for view in views)
        by_files.setdefault(files, []).append(timeline)
    ordered = []
    for group in by_files.values():
        ordered += sorted(group, key=lambda timeline: moments.time[timeline[0]])
    return ordered


def _batches(
    moments: Moments, order: Iterable[tuple[int, int]], decoders: Sequence["_ViewDecoder"], look_backs: Sequence[float]
) -> Iterator[FrameBatch]:
    """`order` has each moment with the number of its recording."""
    batch = FrameBatch(0, [], [])
    pixel_count = 0
    for recording, moment in order:
        is_full = len(batch.moments) >= _MOST_MOMENTS_IN_A_BATCH or pixel_count >= _MOST_PIXELS_IN_A_BATCH
        if is_full or recording != batch.recording:
            if batch.moments:
                yield batch
            batch = FrameBatch(recording, [], [])
            pixel_count = 0
        by_view = [decoder.frames_of(moment) for decoder in decoders]
        now = [frames[0] for frames in by_view]
        earlier = {seconds: [frames[place] for frames in by_view] for place, seconds in enumerate(look_backs, 1)}
        batch.moments.append(moment)
        batch.frames.append(Frames(float(moments.time[moment]), now, earlier))
        pixel_count += sum(frame.pixel_count for frame in chain(*by_view) if frame)
    if batch.moments:
        yield batch


def footage_problems(moments: Moments) -> list[str]:
    """Decode every picture that the table names, and say which cannot be read."""
    problems: list[str] = []
    if moments.views:
        for _ in frame_batches(moments, list(moments.views), problems=problems):
            pass
    return problems


class _ViewDecoder:
    """One view's frames. Each is kept from its decoding until its last use."""

    def __init__(
        self, moments: Moments, view: str, plan: DecodingPlan, workers: int, problems: list[str] | None
    ) -> None:
        self.damaged_moments: Counter[str] = Counter()  # by path
        self._paths = moments.views[view]
        self._numbers = plan.numbers
        self._uses_left = np.bincount(plan.numbers[plan.numbers != NO_FRAME], minlength=plan.frame_count)
        rotation = moments.rotations.get(view, 0)
        self._chunks = chain_ahead((_decoded_chunks(moments, clip, rotation) for clip in plan.clips), workers)
        self._upcoming = chain.from_iterable(self._chunks)
        self._decoded_count = 0
        self._kept: dict[int, Frame | None] = {}
        self._problems = problems
        self._failed_paths: set[str] = set()

    def frames_of(self, moment: int) -> list[Frame | None]:
        """The moment's frame, then the earlier ones. Moments must come in the plan's order."""
        numbers = self._numbers[moment].tolist()
        while self._decoded_count <= max(numbers):
            self._kept[self._decoded_count] = self._next_frame()
            self._decoded_count += 1
        frames = [self._kept.get(number) for number in numbers]
        path = str(self._paths[moment])
        if path and frames[0] is None and path not in self._failed_paths:
            self.damaged_moments[path] += 1
        for number in numbers:
            if number != NO_FRAME:
                self._uses_left[number] -= 1
                if not self._uses_left[number]:
                    del self._kept[number]
        return frames

    def close(self) -> None:
        """Stop the workers, which lets go of their files."""
        self._chunks.close()

    def _next_frame(self) -> Frame | None:
        decoded = next(self._upcoming)
        if not isinstance(decoded, _Failure):
            return decoded
        if self._problems is None:
            raise InputError(decoded.message)
        if decoded.path not in self._failed_paths:
            self._failed_paths.add(decoded.path)
            self._problems.append(decoded.message)
        return None


def _decoded_chunks(moments: Moments, clip: Clip, rotation: int) -> Iterator[list[Frame | _Failure | None]]:
    """The clip's frames, a few at a time. From the first that cannot be read, each is that failure."""
    chunk: list[Frame | _Failure | None] = []
    done = 0
    try:
        for frame in _read_clip(clip, rotation):
            chunk.append(frame)
            done += 1
            if frame and len(chunk) * frame.pixel_count >= _MOST_PIXELS_AHEAD:
                yield chunk
                chunk = []
    except InputError as error:
        place = moments.place(clip.moments[min(done, len(clip.times) - 1)])
        chunk += [_Failure(clip.path, f"{place}: {clip.path} {error}")] * (len(clip.times) - done)
    yield chunk


def _read_clip(clip: Clip, rotation: int) -> Iterator[Frame | None]:
    path, offset = split_offset(clip.path)
    if not path.is_file():
        raise InputError("does not exist. Paths are relative to the table.")
    if is_image(path):
        yield Frame(rotated(read_image(path), rotation))
    elif clip.times[0] == NO_TIME:
        raise InputError("is a video, and the row has no time. Give `time`, or `start` and `end`.")
    else:
        yield from frames_at(path, [offset + time for time in clip.times], rotation)
