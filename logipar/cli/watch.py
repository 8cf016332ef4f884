"""The `watch` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from logipar.cli import options, output
from logipar.errors import InputError
from logipar.files import STARTER
from logipar.progress import log


def watch(
    videos: Annotated[
        list[str], Argument(metavar="VIDEO...", help="PATH or NAME=PATH. Several are views of one room.")
    ],
    model: Annotated[Path, Option("--model", metavar="MODEL", help="A model's folder, or starter.")] = Path(STARTER),
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    enable: options.Enable = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.mp4", help="Write the video with figures, facts, state and rule drawn on.")
    ] = None,
    figures_only: Annotated[
        bool, Option("--figures-only", help="Draw --out on a blank ground, with no pixel of the room.")
    ] = False,
    as_json: options.AsJson = False,
    columns: Annotated[
        list[str] | None, Option("--set", metavar="COLUMN=VALUE", help="A patient's column. Repeatable.")
    ] = None,
    fps: Annotated[float | None, Option(help="Moments a second. Default: the model's own.")] = None,
    device: options.Device = "auto",
) -> None:
    """Watch videos of a room, and say when each alarm was on, and why."""
    if figures_only and out is None:
        raise InputError("--figures-only changes the video that --out writes. Add --out FILE.mp4.")

    from logipar import Model
    from logipar.evaluation.watching import watch_videos
    from logipar.evaluation.watching.outcome import describe_outcome
    from logipar.evaluation.watching.views import videos_by_view
    from logipar.model.rooms import given_zones

    named = options.named_videos(videos)
    cells = options.named_values("--set", columns or [])
    loaded = Model.load(model, device=device).enabling(enable or ())
    room_zones = given_zones(loaded, tuple(videos_by_view(loaded, named)), zones)
    outcome = watch_videos(
        loaded,
        named,
        zones=room_zones,
        rotate=options.rotations(rotate),
        fps=fps,
        columns=cells,
        out=out,
        figures_only=figures_only,
    )
    if as_json:
        output.print_json(outcome)
    else:
        print(*describe_outcome(loaded.rules, outcome), sep="\n")
    if out:
        log.info("The video is in %s.", out)
