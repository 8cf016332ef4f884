"""A demonstration ward, whose cameras are loops cut from the rendered bedroom clips."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from logipar.data.simulation import bedroom
from logipar.data.video.decoding import first_sound_frame, read_video
from logipar.data.video.encoding import new_video
from logipar.files import edit_text, new_folder, read_text, write_text
from logipar.ward.board import set_random_password

USER = "demo"

_RATE = 3  # frames a second, which is all that the starter reads
# Seconds into the clip.
_IN_BED = 1.0
_STANDING = 12.7
_FALLEN = 17.0
_USERS_FILE = "users.toml"
_PASSWORD_FILE = "password.txt"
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
    video: Path | None = bedroom.VIDEO  # None is a camera that has died, and gives a black picture


_WITH_CARER = bedroom.VIDEO_WITH_CARER
_ROOMS = {
    # gets up, falls, and goes back
    "bed1": [_Cut(_IN_BED, _FALLEN, held=25), _Cut(_FALLEN, _IN_BED, held=135)],
    "bed2": [_Cut(_IN_BED, _IN_BED, held=5)],  # asleep
    # gets out of bed alone, and goes back
    "bed3": [_Cut(_IN_BED, _IN_BED, held=30), _Cut(_IN_BED, _STANDING, held=25), _Cut(_IN_BED, _IN_BED, held=120)],
    # gets out with a carer, so there is no alarm
    "bed4": [_Cut(_IN_BED, _STANDING, 15, _WITH_CARER), _Cut(_STANDING, _IN_BED, 45, _WITH_CARER)],
    # its camera dies, and comes back
    "bed5": [_Cut(_IN_BED, _IN_BED, held=25), _Cut(0, 0, held=60, video=None), _Cut(_IN_BED, _IN_BED, held=100)],
    "bed6": [_Cut(_STANDING, _STANDING, held=5)],  # stands
}
_WARNED_OF_EXITS = ("bed3", "bed4")


class Demo(NamedTuple):
    file: Path
    password: str


def write_demo(folder: Path) -> Demo:
    """One that is there already goes on, with its logs and its password."""
    if not (folder / _WARD_FILE).exists():
        with new_folder(folder) as draft:
            tables = [_HEADER]
            for name, cuts in _ROOMS.items():
                _write_clip(draft / f"{name}.mp4", cuts)
                policy = "alarms = { bed_exit = { enabled = true } }\n" if name in _WARNED_OF_EXITS else ""
                tables.append(f'[rooms.{name}]\ncameras = {{ wall = "{name}.mp4" }}\n{policy}')
            write_text(draft / _WARD_FILE, "\n".join(tables))
    password_file = folder / _PASSWORD_FILE
    if not (password_file.exists() and (folder / _USERS_FILE).exists()):
        # Not in the draft, which is locked: writing a users file waits for the lock of its folder.
        edit_text(password_file, set_random_password(folder / _USERS_FILE, USER), private=True)
    return Demo(folder / _WARD_FILE, read_text(password_file).strip())


def _write_clip(path: Path, cuts: Sequence[_Cut]) -> None:
    size = first_sound_frame(bedroom.VIDEO).image.size
    with new_video(path, size, _RATE) as encoder:
        for cut in cuts:
            numbers = list(_frame_numbers(cut))
            needed = sorted(set(numbers))
            if cut.video:
                images = [frame.image for frame in read_video(cut.video, [number / _RATE for number in needed])]
            else:
                images = [Image.new("RGB", size)]
            for number in numbers:
                encoder.write(images[needed.index(number)])


def _frame_numbers(cut: _Cut) -> Iterator[int]:
    first = round(cut.start * _RATE)
    last = round(cut.end * _RATE)
    yield from range(first, last, 1 if last >= first else -1)
    yield from [last] * round(cut.held * _RATE)
