"""The `demo` command."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Exit

from logipar.cli import options
from logipar.cli.runs import new_run
from logipar.cli.saving import after_saving, new_model_folder
from logipar.cli.verify import verification_text
from logipar.files import write_text
from logipar.progress import log

if TYPE_CHECKING:
    from logipar import Model, RuleSet
    from logipar.data.tables.moments import Moments
    from logipar.training.request import Request

_ROOMS = 80
_MOMENTS_A_ROOM = 25
_STEPS = 800
_EXPLAINED_STATE = "unattended_exit"

# Within the demo's folder.
_WARD_FOLDER = "ward"
_WARD_TABLE = f"{_WARD_FOLDER}/moments.csv"
_EXPORTS = {"prolog": "ward.pl", "problog": "ward.plp"}


def demo(out: options.OutFolder = None, seed: options.Seed = 0, device: options.Device = "auto") -> None:
    """Watch two bed exits with the starter. Then learn a simulated ward's rules, check them, and explain an alarm."""
    from logipar.cli.demo_bedroom import watch_bedroom
    from logipar.cli.summary import training_summary
    from logipar.data.simulation import ward
    from logipar.data.tables.moments import read_moments
    from logipar.evaluation.verification import verify
    from logipar.model.observation import observe
    from logipar.model.storage import write_model
    from logipar.training import pipeline

    request = ward_request(seed=seed, device=device)
    folder = out or new_run("demo")
    with new_model_folder(folder) as draft:
        watch_bedroom(draft, device)
        log.info("Simulating %d rooms, with three cameras in each", _ROOMS)
        table = ward.simulate(draft / _WARD_FOLDER, rooms=_ROOMS, moments=_MOMENTS_A_ROOM, seed=seed)
        trained = pipeline.train(read_moments(table), request)
        write_model(trained.model, draft)

    with after_saving(folder):
        model = trained.model
        _export(model.rules, folder)
        moments = read_moments(folder / _WARD_TABLE)  # again, because the footage has moved with the draft
        summary = training_summary(trained, moments, request).text
        print(f"The rules, learned from simulated footage:\n\n{summary}")

        held_out = moments.take(trained.held_out)
        values = observe(model, held_out).values
        verification = verify(model.rules, values=values, time_limit=options.DEFAULT_TIME_LIMIT)
        print("\nNetwork and logic, on the held-out moments and on generated scenes:")
        print(verification_text(verification))

        alarm_probability = model.rules.posterior(values)[:, model.rules.state_index(_EXPLAINED_STATE)]
        moment = int(alarm_probability.argmax())
        _print_explanation(model, held_out, moment)
    _suggest_commands(folder, row=held_out.rows[moment] + 1)
    raise Exit(verification.status)


def ward_request(*, seed: int = 0, device: str = "auto") -> "Request":
    """The demo's training: a small backbone from scratch, given the ward's states and facts but none of its rules."""
    from logipar import RuleSet
    from logipar.data.simulation import ward
    from logipar.training.request import Request
    from logipar.training.settings import CameraSettings, RuleSettings

    return Request(
        rules=RuleSettings(seed=seed, device=device),
        cameras=CameraSettings(
            backbone="test_byobnet",
            pretrained=False,
            size=(64, 80),
            steps=_STEPS,
            batch_size=16,
            learning_rate=6e-3,
            mirror=False,
        ),
        given=replace(RuleSet.load(ward.RULES), rules=[], source=""),
    )


def _export(rules: "RuleSet", folder: Path) -> None:
    from logipar import symbolic

    for language, name in _EXPORTS.items():
        write_text(folder / name, symbolic.export_rules(rules, language))


def _print_explanation(model: "Model", moments: "Moments", moment: int) -> None:
    from logipar.evaluation.explanation import Questions, explain

    print(f"\nAn alarm in {moments.sequence[moment]}, at {moments.time[moment]:g} s (row {moments.rows[moment] + 1}):")
    explanation = explain(model, moments, moment, Questions())
    print(*explanation.paragraphs, sep="\n\n")


def _suggest_commands(folder: Path, row: int) -> None:
    from logipar.cli.demo_bedroom import OVERLAY_VIDEO
    from logipar.data.simulation.bedroom import VIDEO

    quoted = shlex.quote(str(folder))
    log.info("\nIt is all in %s.", quoted)
    if (folder / OVERLAY_VIDEO).exists():
        log.info("Play %s/%s to see what the starter saw.", quoted, OVERLAY_VIDEO)
    log.info("Try:\n  logipar watch %s/%s --enable bed_exit", quoted, VIDEO.name)
    log.info("  swipl %s/%s", quoted, _EXPORTS["prolog"])
    log.info("  logipar explain %s %s/%s --row %d --all", quoted, quoted, _WARD_TABLE, row)
