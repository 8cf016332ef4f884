"""The `report` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from logipar.cli import options
from logipar.files import announce_output, write_text
from logipar.progress import log

if TYPE_CHECKING:
    from logipar.evaluation.report.front.changes import Previous


def report(
    model: options.ModelPath,
    data: options.DataPath,
    out: Annotated[Path, Option(metavar="FILE", callback=announce_output, help="The HTML file to write.")],
    held_out: options.HeldOut = False,
    properties: options.Properties = None,
    previous: Annotated[
        Path | None, Option(metavar="MODEL", help="The version before this one, to say what has changed.")
    ] = None,
    intended_use: Annotated[
        str | None, Option(metavar="TEXT", help="What the model is to be used for, in a sentence or two.")
    ] = None,
    images: Annotated[bool, Option(help="Show frames from the footage.")] = True,
    label: options.Label = None,
    time_limit: options.TotalTimeLimit = None,
    gap: options.Gap = options.DEFAULT_GAP,
    fps: options.Fps = None,
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    enable: options.Enable = None,
    device: options.Device = "auto",
) -> None:
    """Write one HTML file for whoever signs the rules off."""
    from logipar import Model, symbolic
    from logipar.evaluation.report import report as render_report
    from logipar.evaluation.report.front.purpose import checked_use
    from logipar.evaluation.selection import moments_to_score
    from logipar.model.observation import read_data

    use = checked_use(intended_use)
    loaded = Model.load(model, device=device).enabling(enable or ())
    earlier = _previous_version(previous, device) if previous else None
    properties = options.properties_file(model, loaded, properties)
    claims = symbolic.load_properties(properties) if properties else []
    moments = read_data(loaded, data, label=label, fps=fps, zones=zones, rotate=options.rotations(rotate))
    scored = moments_to_score(loaded, moments, held_out=held_out)
    page, status = render_report(
        loaded,
        scored,
        title=model.resolve().name,
        properties=claims,
        images=images,
        gap=gap,
        time_limit=time_limit,
        intended_use=use,
        previous=earlier,
    )
    write_text(out, page)
    warning = " Not every check in it passes." if status else ""
    log.info("The report is in %s.%s", out, warning)
    raise Exit(status)


def _previous_version(path: Path, device: str) -> "Previous":
    from logipar import Model, symbolic
    from logipar.evaluation.report.front.changes import Previous

    model = Model.load(path, device=device)
    properties = options.properties_file(path, model, None)
    return Previous(path.resolve().name, model, symbolic.load_properties(properties) if properties else ())
