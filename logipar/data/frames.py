"""Pictures from images and videos. A file is opened once, however many moments it serves."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from logipar.data import motion
from logipar.data.fact_values import timelines
from logipar.data.moments import Moments, raise_problems
from logipar.errors import InputError
from logipar.progress import track

Size = tuple[int, int]  # height, width
Slots = list[tuple[int, int]]  # the (moment, view) pairs that one picture serves

_ROUNDING_SECONDS = 0.0051  # a time written to two decimals still finds its own frame
_SEEK_SECONDS = 10.0  # over a longer gap, seeking is quicker than decoding


def pictures(
    moments: Moments,
    views: Sequence[str],
    size: Size,
    problems: list[str] | None = None,
    changed: np.ndarray | None = None,
) -> Iterator[tuple[Slots, np.ndarray]]:
    """Each (height, width, 3) picture with its slots. A bad file raises, or is added to `problems`.

    `changed`, a (moment, view) array, is filled with the share of each picture that differs from just before.
    """
    # For each file and time: the slots that it serves, and those for which it is the picture just before.
    wanted: dict[str, dict[float, tuple[Slots, Slots]]] = defaultdict(lambda: defaultdict(lambda: ([], [])))
    for view, name in enumerate(views):
        for moment, path in enumerate(moments.views[name]):
            if path:
                time = -1.0 if _is_image(path) or math.isnan(moments.time[moment]) else float(moments.time[moment])
                wanted[path][time][0].append((moment, view))
        for moment, path, time in _just_before(moments, name) if changed is not None else ():
            wanted[path][time][1].append((moment, view))
    unpaired = dict.fromkeys(slot for uses in wanted.values() for _, slots in uses.values() for slot in slots)
    for path, uses in track(wanted.items(), "Reading footage", len(wanted)):
        times, done = sorted(uses), 0
        try:
            for image in _read(Path(path), times):
                (now, before), picture = uses[times[done]], _resized(image, size)
                if changed is not None:
                    _measure(picture, [slot for slot in now + before if slot in unpaired], unpaired, changed)
                if now:
                    yield now, picture
                done += 1
        except InputError as error:
            now, before = uses[times[min(done, len(times) - 1)]]
            problem = f"{moments.place((now + before)[0][0])}: {path} {error}"
            if problems is None:
                raise InputError(problem) from None
            problems.append(problem)


def footage_problems(moments: Moments) -> list[str]:
    """Decode every picture that the table names, and say which cannot be had."""
    problems: list[str] = []
    for _ in pictures(moments, list(moments.views), (1, 1), problems):
        pass
    return problems


class FrameStore:
    """Every moment's pictures in a temporary file, so that memory does not grow with the footage."""

    def __init__(self, moments: Moments, views: Sequence[str], size: Size) -> None:
        self.size = size
        self._offsets = np.full((len(moments), len(views)), -1)
        self.changed = np.full(self._offsets.shape, np.nan)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - close() ends it
        problems: list[str] = []
        try:
            for slots, picture in pictures(moments, views, size, problems, self.changed):
                self._offsets[tuple(np.array(slots).T)] = self._file.tell()
                self._file.write(picture.tobytes())
            raise_problems(problems)
        except OSError as error:
            self.close()
            raise InputError(f"{tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to a roomier folder.") from None
        except InputError:
            self.close()
            raise
        self.present = self._offsets >= 0

    def read(self, chosen: np.ndarray) -> np.ndarray:
        """(moment, view, height, width, 3). An absent view is black."""
        offsets = self._offsets[chosen]
        batch = np.zeros((*offsets.shape, *self.size, 3), dtype=np.uint8)
        for moment, view in np.argwhere(offsets >= 0):
            self._file.seek(offsets[moment, view])
            self._file.readinto(batch[moment, view].data)
        return batch

    def close(self) -> None:
        self._file.close()


def _just_before(moments: Moments, view: str) -> Iterator[tuple[int, str, float]]:
    """The file and time to compare each moment with: earlier in its video, or else an earlier row's image."""
    paths = moments.views[view]
    for timeline in timelines(moments):
        timeline = timeline[paths[timeline] != ""]
        times = moments.time[timeline]
        earlier = np.maximum(
            np.searchsorted(times, times - motion.LAG_SECONDS + _ROUNDING_SECONDS, side="right") - 1, 0
        )
        for moment, time, other in zip(timeline.tolist(), times.tolist(), timeline[earlier].tolist(), strict=True):
            if not _is_image(paths[moment]):
                if time > 0:
                    yield moment, paths[moment], round(max(0.0, time - motion.LAG_SECONDS), 4)
            elif _is_image(paths[other]) and 0 < time - moments.time[other] <= motion.LONGEST_GAP_SECONDS:
                yield moment, paths[other], -1.0


def _measure(picture: np.ndarray, slots: Slots, unpaired: dict[tuple[int, int], Any], changed: np.ndarray) -> None:
    """Keep the first picture of each slot's pair, until the second comes."""
    small = motion.thumbnail(picture)
    for slot in slots:
        if unpaired[slot] is None:
            unpaired[slot] = small
        else:
            changed[slot] = motion.changed_share(small, unpaired.pop(slot))


def _is_image(path: str | Path) -> bool:
    suffix = Path(path).suffix.lower()
    return suffix in (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


def _read(path: Path, times: list[float]) -> Iterator[Image.Image]:
    if not path.is_file():
        raise InputError("does not exist. Paths are relative to the table.")
    if _is_image(path):
        yield _read_image(path)
    elif times[0] < 0:
        raise InputError("is a video, and the row has no time. Give `time`, or `start` and `end`.")
    else:
        yield from _read_video(path, times)


def _read_image(path: Path) -> Image.Image:
    try:
        with Image.open(path) as stored:
            image = ImageOps.exif_transpose(stored)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot be read as an image ({error}). Replace it, or empty the cell.") from None
    if image.mode.startswith(("I", "F")):  # converting would clip a depth picture to white
        levels = np.nan_to_num(np.asarray(image, dtype=float), posinf=0.0, neginf=0.0).clip(0)
        image = Image.fromarray((255 * levels / max(levels.max(), 1e-9)).round().astype(np.uint8))
    return image.convert("RGBA").convert("RGB") if image.mode == "P" else image.convert("RGB")


def video_seconds(path: Path) -> float:
    """The time from its first frame to just after its last, by the timestamps."""
    with _opened(path) as container:
        stream = container.streams.video[0]
        stamps = [packet.pts for packet in container.demux(stream) if packet.pts is not None] or [0]
        return round(float((max(stamps) - min(stamps)) * stream.time_base + 1 / (stream.average_rate or 1)), 3)


def _read_video(path: Path, times: list[float]) -> Iterator[Image.Image]:
    import av

    with _opened(path) as container:
        converter = av.video.reformatter.VideoReformatter()  # costly to set up, so one serves all frames
        for frame in _frames_at(container, times):
            yield converter.reformat(frame, format="rgb24").to_image().rotate(frame.rotation, expand=True)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import av

    try:
        # An open file, not a name: FFmpeg would take some names for network addresses.
        with path.open("rb") as file, av.open(file, mode="r") as container:
            if not container.streams.video:
                raise InputError("holds no video. Replace it, or empty the cell.")
            yield container
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"cannot be read as a video ({error.strerror}). Replace it, or empty the cell.") from None


def _frames_at(container: Any, times: list[float]) -> Iterator[Any]:
    """The frame on show at each time, counted from the first frame: never a later one."""
    stream = container.streams.video[0]
    frames = container.decode(stream)
    shown, following = next(frames, None), next(frames, None)
    if shown is None or shown.time is None:
        raise InputError("has no frames with timestamps. Convert it to MP4.")
    origin, interval = shown.time, 1 / float(stream.average_rate or 1)
    for time in times:
        due = origin + time + _ROUNDING_SECONDS
        if following is not None and due - following.time > _SEEK_SECONDS:
            frames, shown = _seek(container, stream, due, origin)
            following = next(frames, None)
        while following is not None and following.time <= due:
            shown, following = following, next(frames, None)
        if following is None and due > shown.time + 2 * max(interval, float(shown.duration * shown.time_base)):
            raise InputError(f"ends at {shown.time - origin:.2f} s, before {time:g} s. Mend the time, or the file.")
        yield shown


def _seek(container: Any, stream: Any, due: float, origin: float) -> tuple[Iterator[Any], Any]:
    """Some containers land after the time asked for, so step back until a frame is early enough."""
    margin = 0.0
    while True:
        target = max(origin - 1, due - margin)
        container.seek(int(min(target, 1e9) / stream.time_base), stream=stream)
        frames = container.decode(stream)
        first = next(frames, None)
        if first is not None and first.time <= due:
            return frames, first
        if target < origin:
            raise InputError("cannot be searched by time. Convert it to MP4.")
        margin = 4 * margin + 2


def _resized(image: Image.Image, size: Size) -> np.ndarray:
    return np.asarray(image.resize(size[::-1], Image.Resampling.BILINEAR))
