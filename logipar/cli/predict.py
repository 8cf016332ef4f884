"""The `predict` command."""

from typing import Annotated

from typer import Option

from logipar.cli import options, output
from logipar.data.tables.csv_text import csv_text
from logipar.errors import UndecidedError


def predict(
    model: options.ModelPath,
    data: options.DataPath,
    out: options.OutFile = None,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="For the possible states of all moments; the rest get every state.")
    ] = options.DEFAULT_TIME_LIMIT,
    fps: options.Fps = None,
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    enable: options.Enable = None,
    people: Annotated[bool, Option("--people", help="A row for each person, with their id and box.")] = False,
    device: options.Device = "auto",
    timezone: options.Timezone = None,
) -> None:
    """Write each moment's state, probabilities and facts as CSV."""
    from logipar import Model

    predictions = Model.load(model, device=device).predict(
        data,
        fps=fps,
        zones=zones,
        time_limit=time_limit,
        timezone=timezone,
        rotate=options.rotations(rotate),
        people=people,
        enable=enable or (),
    )
    output.emit(csv_text(predictions), out)
    if "undecided" in predictions:
        raise UndecidedError("Undecided: every other column is complete. Raise --time-limit.")
