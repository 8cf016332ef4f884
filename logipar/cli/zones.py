"""The `zones` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from logipar.cli import options
from logipar.errors import InputError, at
from logipar.files import STARTER, require_writable, write_bytes, write_text
from logipar.progress import log
from logipar.text import counted

if TYPE_CHECKING:
    from logipar.data.video.frame import Frame
    from logipar.perception.zones import Zones


def zones(
    video: Annotated[str, Argument(metavar="VIDEO", help="A video or an image. NAME=PATH names its view.")],
    out: Annotated[Path, Option(metavar="FILE", help="The zones file. One that exists is only drawn again.")],
    model: Annotated[Path, Option("--model", metavar="MODEL", help="The model that looks for beds.")] = Path(STARTER),
    rotate: options.Rotate = None,
    device: options.Device = "auto",
) -> None:
    """Propose a room's zones, and draw them on a frame."""
    from logipar.cli.zones_picture import zones_picture
    from logipar.data.video.orientation import rotations_by_view
    from logipar.perception.zone_proposal import sample_frames
    from logipar.perception.zones import load_zones

    view, path = options.split_video_name(video)
    name = view or options.default_view_name(path)
    with at("--rotate"):
        rotations = rotations_by_view(options.rotations(rotate), [name])
    frames = sample_frames(path, rotations.get(name, 0))
    picture_path = _picture_path(out, path)
    require_writable(picture_path)
    if out.exists():
        log.info("%s exists, and is left as it is. For a new proposal, remove it or choose another name.", out)
    else:
        _write_proposal(out, frames, view, model, device)
    shown = _zones_of_video(load_zones(out), view, path, out)
    write_bytes(picture_path, zones_picture(frames[len(frames) // 2].image, shown))
    log.info("%s shows %s. Check it, correct %s, and run this again.", picture_path, counted(len(shown), "zone"), out)


def _picture_path(out: Path, video: Path) -> Path:
    if out.is_dir() or out.suffix.lower() == ".png":
        raise InputError(f"--out is {out}. Name the zones file, such as room.toml: its picture goes beside it.")
    picture = out.with_suffix(".png")
    if picture.exists() and picture.samefile(video):
        return out.with_suffix(".zones.png")
    return picture


def _write_proposal(out: Path, frames: "list[Frame]", view: str | None, model: Path, device: str) -> None:
    from logipar import Model
    from logipar.perception.zone_proposal import has_bed, proposal_text, propose_zones

    proposed = propose_zones(Model.load(model, device=device).sources, frames)
    write_text(out, proposal_text(proposed, view))
    if has_bed(proposed):
        log.info("The proposal is in %s.", out)
    else:
        log.warning("No bed was found. %s has a template: read the bed's corners off the picture's grid.", out)


def _zones_of_video(room_zones: "Zones", view: str | None, video: Path, out: Path) -> "Zones":
    """A video that is given no name shows the file's only view, or else the view that is named as the video is."""
    named_views = list(dict.fromkeys(zone.view for zone in room_zones if zone.view))
    if view is None:
        if len(named_views) <= 1:
            return room_zones
        view = options.default_view_name(video)
        if view not in named_views:
            raise InputError(f"{out} has the views {', '.join(named_views)}. Say which this is, as in NAME={video}.")
    if named_views and view not in named_views:
        log.warning("%s has no zone for the view %s, only for %s.", out, view, ", ".join(named_views))
    return tuple(zone for zone in room_zones if zone.view in (None, view))
