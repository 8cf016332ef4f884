"""A first zones file for a view, from what a fact source finds in its footage."""

from collections.abc import Sequence
from pathlib import Path

import tomlkit

from logipar.data.file_kinds import is_image
from logipar.data.video.decoding import first_sound_frame, frames_at, video_seconds
from logipar.data.video.frame import Frame
from logipar.data.video.images import read_image
from logipar.data.video.orientation import rotated
from logipar.errors import InputError
from logipar.perception.source import FactSource, ZoneProposer
from logipar.perception.zones import FORMAT, Zone, Zones

_FRAME_COUNT = 5  # enough for someone who hides the bed in one or two
_DECIMALS = 3

_HEADER = f"""\
# Each point is [x, y], in shares of the picture: [0, 0] is its top left, and [1, 1] its bottom right.
# List a zone's corners in order. The kinds are "bed", "seat", and "ignore" for a mirror, a screen or a corridor.
# After an edit, run `logipar zones` again to see the result. It never changes this file.
format = {FORMAT}
"""
_EXAMPLE_BED = Zone("bed", ((0.2, 0.5), (0.7, 0.5), (0.7, 0.8), (0.2, 0.8)))


def sample_frames(path: Path, rotation: int = 0) -> list[Frame]:
    """A few frames spread evenly over a video, or the one frame of a still image."""
    try:
        if is_image(path):
            return [Frame(rotated(read_image(path), rotation))]
        seconds_apart = video_seconds(path) / _FRAME_COUNT
        frames = frames_at(path, [number * seconds_apart for number in range(_FRAME_COUNT)], rotation)
        return [frame for frame in frames if frame] or [first_sound_frame(path, rotation)]
    except InputError as error:
        raise InputError(f"{path} {error}") from None


def propose_zones(sources: Sequence[FactSource], frames: Sequence[Frame]) -> Zones:
    proposers = [source for source in sources if isinstance(source, ZoneProposer)]
    if not proposers:
        raise InputError("This model cannot propose zones. Leave --model out, to use the starter.")
    return tuple(zone for proposer in proposers for zone in proposer.propose_zones(frames))


def proposal_text(zones: Zones, view: str | None) -> str:
    """The zones file. If it has no bed, it ends with a commented one to fill in."""
    paragraphs = [_HEADER]
    for zone in zones:
        paragraphs.append("".join(f"{line}\n" for line in _zone_lines(zone, view)))
    if not has_bed(zones):
        lines = ["To add a bed, remove the # from the lines below, and give its corners."]
        lines += _zone_lines(_EXAMPLE_BED, view)
        paragraphs.append("".join(f"# {line}\n" for line in lines))
    return "\n".join(paragraphs)


def has_bed(zones: Zones) -> bool:
    return any(zone.kind == "bed" for zone in zones)


def _zone_lines(zone: Zone, view: str | None) -> list[str]:
    lines = ["[[zones]]", f'kind = "{zone.kind}"']
    if view is not None:
        lines.append(f"view = {tomlkit.string(view).as_string()}")
    points = [[round(float(share), _DECIMALS) for share in point] for point in zone.points]
    lines.append(f"points = {points}")
    return lines
