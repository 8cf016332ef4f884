"""The `explain` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from logipar.cli import options, output
from logipar.errors import InputError, UndecidedError


def explain(
    model: options.ModelPath,
    data: Annotated[Path, Argument(metavar="DATA", help="A moments table, or an audit log's file or folder.")],
    row: Annotated[int | None, Option(metavar="N", help="The table's row, from 1.")] = None,
    alarm: Annotated[str | None, Option(metavar="ID", help="The log's alarm.")] = None,
    time: Annotated[float | None, Option(metavar="SECONDS", help="The moment, if the row is a segment.")] = None,
    why_not: Annotated[str | None, Option(metavar="STATE", help="Default: the runner-up.")] = None,
    what_if: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Change a fact or a column. Repeatable.")
    ] = None,
    target: Annotated[str | None, Option(metavar="STATE", help="The state that the counterfactual must give.")] = None,
    every: Annotated[bool, Option("--all", help="List every smallest counterfactual.")] = False,
    sensitivity: Annotated[bool, Option("--sensitivity", help="Give the probability's slope in each fact.")] = False,
    picture: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw the moment, with its figures, facts, state and rule.")
    ] = None,
    figures_only: Annotated[
        bool, Option("--figures-only", help="Draw --picture on a blank ground, with no pixel of the room.")
    ] = False,
    as_json: options.AsJson = False,
    time_limit: options.TimeLimit = options.DEFAULT_TIME_LIMIT,
    fps: options.Fps = None,
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    device: options.Device = "auto",
) -> None:
    """Say why a moment has its state, or why an alarm was raised, and what would change it."""
    if figures_only and picture is None:
        raise InputError("--figures-only changes the picture that --picture writes. Add --picture FILE.png.")

    from logipar import Model, RuleSet
    from logipar.evaluation import explanation
    from logipar.evaluation.moment_picture import require_picture_target, write_picture
    from logipar.model.observation import read_data
    from logipar.monitor.log.explanation import explain_alarm
    from logipar.monitor.log.folder import is_log

    questions = explanation.Questions(
        target=target,
        why_not=why_not,
        what_if=what_if or (),
        every=every,
        sensitivity=sensitivity,
        time_limit=time_limit,
    )
    if alarm is not None or is_log(data):
        table_options = {
            "--row": row,
            "--time": time,
            "--picture": picture,
            "--fps": fps,
            "--zones": zones,
            "--rotate": rotate,
        }
        for flag, value in table_options.items():
            if value is not None:
                raise InputError(f"{flag} is for a table. An audit log takes --alarm ID, and holds no pictures.")
        explained = explain_alarm(RuleSet.load(model), data, alarm, questions)
    elif row is None:
        raise InputError("Choose the table's row with --row N, or a log's alarm with --alarm ID.")
    else:
        loaded = Model.load(model, device=device)
        moments = read_data(loaded, data, fps=fps, zones=zones, rotate=options.rotations(rotate))
        moment = explanation.find_moment(moments, row, time)
        if picture:
            require_picture_target(picture, loaded)
        explained = explanation.explain(loaded, moments, moment, questions)
        if picture:
            write_picture(picture, loaded, moments, moment, figures_only=figures_only)
    if as_json:
        output.print_json(explained.answers)
    else:
        print(*explained.paragraphs, sep="\n\n")
    if explained.undecided:
        raise UndecidedError(
            f"Undecided: the explanation lacks {' and '.join(explained.undecided)}. Raise --time-limit."
        )
