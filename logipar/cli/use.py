"""Commands that run a model on a table."""

from typing import Annotated

from typer import Option

from logipar.cli import options, output
from logipar.errors import InputError
from logipar.progress import log
from logipar.text import counted


def predict(
    model: options.ModelPath,
    data: options.DataPath,
    out: options.OutFile = None,
    fps: options.Fps = None,
    device: options.Device = "auto",
) -> None:
    """Write each moment's state, probabilities and facts as CSV."""
    from logipar import Model

    output.emit(output.csv_text(Model.load(model, device=device).predict(data, fps=fps)), out)


def evaluate(
    model: options.ModelPath,
    data: options.DataPath,
    held_out: Annotated[bool, Option("--held-out", help="Skip the subjects or sequences trained on.")] = False,
    as_json: options.AsJson = False,
    label: options.Label = None,
    fps: options.Fps = None,
    device: options.Device = "auto",
) -> None:
    """Score a model against a table's labels."""
    from logipar import Model
    from logipar.evaluation.sides import Side, trained_on

    loaded = Model.load(model, device=device)
    moments = loaded.read(data, label=label, fps=fps)
    seen = trained_on(loaded, moments)
    if held_out:
        if loaded.manifest.split.get("unit") not in ("subject", "sequence") and not (moments.split != "").any():
            raise InputError(
                f"{data}: nothing tells which rows were trained on. Add a split column, or drop --held-out."
            )
        moments = moments.take(~seen)
    elif seen.any():
        log.warning(
            "%s may have been trained on, which flatters the score. See --held-out.", counted(seen.sum(), "moment")
        )
    if not (moments.state_indices(loaded.rules.states) >= 0).any():
        raise InputError(f"{data} has no labelled row to score. Fill in `label`, or name the column with --label.")
    measures = Side.seen_by(loaded, moments).measures(loaded.rules)
    if as_json:
        output.print_json(measures)
    else:
        answers = [(name, *row.values()) for name, row in measures.confusion.items()]
        print(
            output.measures_text(measures),
            output.aligned(("label \\ answer", *measures.confusion), answers),
            sep="\n\n",
        )


def explain(
    model: options.ModelPath,
    data: options.DataPath,
    row: Annotated[int, Option(metavar="N", help="The table's row, from 1.")],
    time: Annotated[float | None, Option(metavar="SECONDS", help="The moment, if the row is a segment.")] = None,
    why_not: Annotated[str | None, Option(metavar="STATE", help="Default: the runner-up.")] = None,
    what_if: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Change a fact or a column. Repeatable.")
    ] = None,
    target: Annotated[str | None, Option(metavar="STATE", help="The state that the counterfactual must give.")] = None,
    every: Annotated[bool, Option("--all", help="List every smallest counterfactual.")] = False,
    sensitivity: Annotated[bool, Option("--sensitivity", help="Give the probability's slope in each fact.")] = False,
    as_json: options.AsJson = False,
    time_limit: options.TimeLimit = 60.0,
    fps: options.Fps = None,
    device: options.Device = "auto",
) -> None:
    """Say why a moment has its state, and what would change it."""
    from logipar import Model
    from logipar.evaluation import explanation

    loaded = Model.load(model, device=device)
    moments = loaded.read(data, fps=fps)
    questions = explanation.Questions(
        target=target,
        why_not=why_not,
        what_if=what_if or (),
        every=every,
        sensitivity=sensitivity,
        time_limit=time_limit,
    )
    told = explanation.explain(loaded, moments, explanation.find_moment(moments, row, time), questions)
    if as_json:
        output.print_json(told.answers)
    else:
        print(*told.paragraphs, sep="\n\n")
