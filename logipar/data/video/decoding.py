"""Reading the frames of one video file, by time."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from logipar.data.video.clocks import Length, clock_of
from logipar.data.video.containers import open_video
from logipar.data.video.conversion import LazyConverter
from logipar.data.video.frame import Frame
from logipar.data.video.playback import play
from logipar.data.video.sampling import Sampler
from logipar.errors import InputError
from logipar.progress import log
from logipar.text import counted

_SECONDS_DECIMALS = 3


def frames_at(path: Path, times: Iterable[float], rotation: int = 0) -> Iterator[Frame | None]:
    """The frame on show at each of the ascending `times`, counted from the first frame: never a later one.

    It is None where the video is damaged. `rotation` is in degrees, clockwise.
    """
    with closing(Sampler(path, rotation=rotation)) as sampler:
        for time in times:
            yield sampler.sample(time).frame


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
                return LazyConverter(rotation=rotation).required_frame(picture.decoded)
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
