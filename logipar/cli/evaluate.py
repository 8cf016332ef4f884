"""The `evaluate` command."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from logipar.cli import options, output
from logipar.cli.text_tables import aligned

if TYPE_CHECKING:
    from logipar.evaluation.leakage.findings import Leakage
    from logipar.ruleset import RuleSet


def evaluate(
    model: options.ModelPath,
    data: options.DataPath,
    held_out: options.HeldOut = False,
    top_k: Annotated[
        int | None, Option(metavar="K", help="For mR@k and mP@k. Default: 2, or 1 with two states.")
    ] = None,
    as_json: options.AsJson = False,
    label: options.Label = None,
    fps: options.Fps = None,
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    enable: options.Enable = None,
    device: options.Device = "auto",
) -> None:
    """Score a model against a table's labels."""
    from logipar import Model
    from logipar.evaluation.labelled_moments import LabelledMoments
    from logipar.evaluation.scorecard import Scorecard
    from logipar.evaluation.selection import moments_to_score
    from logipar.model.observation import read_data

    loaded = Model.load(model, device=device).enabling(enable or ())
    moments = read_data(loaded, data, label=label, fps=fps, zones=zones, rotate=options.rotations(rotate))
    scored = moments_to_score(loaded, moments, held_out=held_out)
    labelled = LabelledMoments.observed_by(loaded, scored)
    scorecard = Scorecard(loaded, labelled, top_k=top_k)
    scores = scorecard.results()
    if as_json:
        output.print_json(scores)
        return
    print(_scores_text(scores))
    if scorecard.leakage:
        print(f"\n{_leakage_text(loaded.rules, scorecard.leakage)}")


def _scores_text(scores: dict[str, Any]) -> str:
    from logipar.evaluation import titles

    paragraphs = [aligned(("Measure", "value", "interval"), titles.measure_rows(scores))]
    caveats = titles.caveats(scores)
    if caveats:
        paragraphs.append(caveats)
    alarm_rows = titles.alarm_rows(scores)
    if alarm_rows:
        paragraphs.append(aligned(titles.ALARM_HEADER, alarm_rows, left=2))

    state_rows = [(state, *measures.values()) for state, measures in scores["states"].items()]
    paragraphs.append(aligned(("State", "moments", "precision", "recall", "F1"), state_rows))
    confusion_rows = [(label, *answers.values()) for label, answers in scores["confusion"].items()]
    paragraphs.append(aligned(("label \\ answer", *scores["confusion"]), confusion_rows))

    if scores["facts"]:
        paragraphs.append(aligned(titles.FACT_HEADER, titles.fact_rows(scores)))
    if scores["doubts"]:
        paragraphs.append("\n".join(f"The fact {name} is {doubt}." for name, doubt in scores["doubts"].items()))
    return "\n\n".join(paragraphs)


def _leakage_text(rules: "RuleSet", leakage: "Leakage") -> str:
    from logipar.evaluation.leakage import findings

    rows = findings.rows(leakage)
    paragraphs = [
        aligned(findings.HEADER, rows, left=2) if rows else "",
        "\n".join(findings.widest_leaks(rules, leakage, leakage.facts)),
        "\n".join(findings.notes(leakage)),
    ]
    return "\n\n".join(filter(None, paragraphs))
