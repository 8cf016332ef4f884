"""A moment's picture, and a clip of each view that ends on it. With those, its folder needs no other file."""

import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from logipar.data.video.decoding import frames_at
from logipar.data.video.encoding import new_video
from logipar.errors import at
from logipar.evaluation.watching.footage import Footage
from logipar.model import Model
from logipar.model.observation import watching_fps
from logipar.perception.readers import look_backs_of
from logipar.ruleset.timeline import seconds_looked_back

_LEAST_LEAD_IN = 2  # seconds: enough to see a movement, and for the starter to follow a person
_LEAST_FRAME_RATE = 15  # at which a fifth and a third of a second are whole frames
_FRAME_TOLERANCE = 1e-6  # for the rounding of a moment's time
_JPEG_QUALITY = 90
_MOST_VIEWS_IN_A_LINE = 3


def lead_in_seconds(model: Model) -> int:
    """As far as the model looks back. They are whole, as no spreadsheet misreads those."""
    of_sources = max(look_backs_of(model.sources), default=0.0)
    return max(_LEAST_LEAD_IN, math.ceil(seconds_looked_back(model.rules) + of_sources))


def clip_frame_rate(model: Model) -> int:
    """A multiple of the model's rate, so that it reads the same frames in the clip as it did in the video."""
    fps = round(watching_fps(model))
    return fps * math.ceil(_LEAST_FRAME_RATE / fps)


def frames_before(moment: float, *, lead_in: int, rate: int) -> int:
    """How many frames a clip has before its last one. It starts no earlier than its video."""
    return math.floor(min(lead_in, moment) * rate + _FRAME_TOLERANCE)


def write_clip(path: Path, footage: Footage, end: float, *, earlier_frames: int, rate: int) -> Image.Image:
    """Return its last picture. Damaged frames are black."""
    times = (max(0.0, end - frames_left / rate) for frames_left in range(earlier_frames, -1, -1))
    width, height = (side + side % 2 for side in footage.size)
    with at(footage.path), new_video(path, (width, height), rate) as encoder:
        for frame in frames_at(footage.path, times, footage.rotation):
            picture = frame.image if frame else Image.new("RGB", footage.size)
            encoder.write(picture.resize((width, height)))
    return picture


def write_picture(path: Path, views: Sequence[Image.Image]) -> None:
    """Side by side, with nothing drawn on them: what the model thinks would sway whoever labels."""
    width = max(view.width for view in views)
    height = max(view.height for view in views)
    in_a_line = min(len(views), _MOST_VIEWS_IN_A_LINE)
    sheet = Image.new("RGB", (width * in_a_line, height * math.ceil(len(views) / in_a_line)))
    for number, view in enumerate(views):
        line, place = divmod(number, in_a_line)
        sheet.paste(view, (place * width, line * height))
    sheet.save(path, "JPEG", quality=_JPEG_QUALITY)
