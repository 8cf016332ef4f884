"""Reading the frames of one video file, by time."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from logipar.data.video.clocks import Length, clock_of
from logipar.data.video.containers import open_video
from logipar.data.video.frame import Frame
from logipar.data.video.orientation import rotated, upright
from logipar.data.video.playback import Picture, Playback, play
from logipar.errors import InputError
from logipar.progress import log
from logipar.text import counted

ROUNDING_SECONDS = 0.0051  # a time written to two decimals still finds its own frame
_SEEK_SECONDS = 10.0  # over a longer gap, seeking is quicker than decoding
_SECONDS_DECIMALS = 3


def frames_at(path: Path, times: Iterable[float], rotation: int = 0) -> Iterator[Frame | None]:
    """The frame on show at each of the ascending `times`, counted from the first frame: never a later one.

    It is None where the video is damaged. `rotation` is in degrees, clockwise.
    """
    converter = _Converter(rotation)
    with play(path) as playback:
        for picture in _pictures_at(playback, times):
            yield None if picture.decoded is None else converter.frame(picture.decoded)


def read_video(path: Path, times: Iterable[float]) -> Iterator[Frame]:
    """As `frames_at`, for those who cannot do without any frame."""
    for frame in frames_at(path, times):
        if frame is None:
            raise InputError("is damaged. Copy it again.")
        yield frame


def first_sound_frame(path: Path, rotation: int = 0) -> Frame:
    with play(path) as playback:
        for picture in iter(playback.next_picture, None):
            if picture.decoded is not None:
                return _Converter(rotation).frame(picture.decoded)
    raise InputError("is damaged from start to end. Copy it again.")


def video_length(path: Path) -> Length:
    """Of the frames that a player shows."""
    with open_video(path) as stream:
        length = clock_of(path, stream).length()
    return length._replace(seconds=round(length.seconds, _SECONDS_DECIMALS))


def video_seconds(path: Path) -> float:
    return video_length(path).seconds


def warn_of_damage(path: str | Path, moment_count: int) -> None:
    if moment_count:
        log.warning("%s is damaged: what it shows is unknown at %s.", path, counted(moment_count, "moment"))


def earlier_time(seconds: float, look_back: float) -> float:
    """The time in a video that stands for `look_back` seconds before."""
    return round(max(0.0, seconds - look_back), 4)


class _Converter:
    """PyAV's frames as upright Frames. It is costly to set up, so one serves a whole video, in one thread."""

    def __init__(self, rotation: int) -> None:
        import av

        self._rotation = rotation
        self._reformatter = av.video.reformatter.VideoReformatter()
        self._last: tuple[Any, Frame] | None = None

    def frame(self, decoded: Any) -> Frame:
        if self._last is None or self._last[0] is not decoded:
            image = Image.fromarray(self._reformatter.reformat(decoded, format="rgb24").to_ndarray())
            self._last = (decoded, Frame(rotated(upright(image, decoded), self._rotation)))
        return self._last[1]


def _pictures_at(playback: Playback, times: Iterable[float]) -> Iterator[Picture]:
    shown = Picture(0.0, 0.0, None)  # until the first picture, which is at time 0, replaces it
    following = playback.next_picture()
    for time in times:
        due = time + ROUNDING_SECONDS
        if following is not None and due - following.time > _SEEK_SECONDS and playback.skip_towards(due):
            following = playback.next_picture()
        while following is not None and following.time <= due:
            shown = following
            following = playback.next_picture()
        if following is None and due > shown.time + 2 * max(shown.duration, playback.usual_duration):
            raise InputError(f"ends at {shown.time:.2f} s, before {time:g} s. Mend the time, or the file.")
        yield shown
