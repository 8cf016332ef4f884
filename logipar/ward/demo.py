"""A demonstration ward, whose cameras are loops cut from the rendered bedroom clip."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from logipar.data.simulation import bedroom
from logipar.data.video.decoding import read_video
from logipar.data.video.encoding import new_video
from logipar.files import new_folder, write_text
from logipar.ward.board import set_random_password

USER = "demo"

_RATE = 3  # frames a second, which is all that the starter reads
# Seconds into the clip.
_IN_BED = 1.0
_ON_THE_EDGE = 8.0
_STANDING = 12.7
_FALLEN = 17.0
_USERS_FILE = "users.toml"
_WARD_FILE = "ward.toml"
_HEADER = f"""\
# A demonstration ward. Its footage is rendered, and nobody in it is real.
format = 2
model = "starter"
logs = "logs"
loop = true
frozen_after = 0  # a held frame has no sensor noise, so it would count as a frozen camera
escalate_after = 60

[board]
users = "{_USERS_FILE}"
pictures = true
"""


class _Cut(NamedTuple):
    """A part of the clip, in seconds. It runs backwards if `end` comes first."""

    start: float
    end: float
    held: float = 0.0  # how long its last frame then stays


_ROOMS = {
    # gets up, falls, and goes back
    "bed1": [_Cut(_IN_BED, _FALLEN, held=25), _Cut(_FALLEN, _IN_BED, held=90)],
    "bed2": [_Cut(_IN_BED, _IN_BED, held=5)],  # asleep
    # sits on the edge of the bed
    "bed3": [_Cut(_IN_BED, _IN_BED, held=15), _Cut(_IN_BED, _ON_THE_EDGE, held=15), _Cut(_ON_THE_EDGE, _IN_BED)],
    # gets up, and goes back
    "bed4": [_Cut(_IN_BED, _STANDING, held=10), _Cut(_STANDING, _IN_BED, held=30)],
    "bed5": [_Cut(_ON_THE_EDGE, _ON_THE_EDGE, held=5)],  # sits
    "bed6": [_Cut(_STANDING, _STANDING, held=5)],  # stands
}


class Demo(NamedTuple):
    file: Path
    password: str


def write_demo(folder: Path) -> Demo:
    with new_folder(folder) as draft:
        tables = [_HEADER]
        for name, cuts in _ROOMS.items():
            _write_clip(draft / f"{name}.mp4", cuts)
            tables.append(f'[rooms.{name}]\ncameras = {{ wall = "{name}.mp4" }}\n')
        write_text(draft / _WARD_FILE, "\n".join(tables))
    # Not in the draft, which is locked: writing a users file waits for the lock of its folder.
    password = set_random_password(folder / _USERS_FILE, USER)
    return Demo(folder / _WARD_FILE, password)


def _write_clip(path: Path, cuts: Sequence[_Cut]) -> None:
    numbers = [number for cut in cuts for number in _frame_numbers(cut)]
    needed = sorted(set(numbers))
    frames = read_video(bedroom.VIDEO, [number / _RATE for number in needed])
    images = {number: frame.image for number, frame in zip(needed, frames, strict=True)}
    with new_video(path, images[needed[0]].size, _RATE) as encoder:
        for number in numbers:
            encoder.write(images[number])


def _frame_numbers(cut: _Cut) -> Iterator[int]:
    first = round(cut.start * _RATE)
    last = round(cut.end * _RATE)
    yield from range(first, last, 1 if last >= first else -1)
    yield from [last] * round(cut.held * _RATE)
