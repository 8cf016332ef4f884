"""The `verify` command."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from logipar.cli import options, output
from logipar.errors import InputError
from logipar.files import require_writable
from logipar.progress import log

if TYPE_CHECKING:
    from logipar.evaluation.verification import Verification

_CONCLUSION_BY_STATUS = {0: "All checks pass.", 1: "A check FAILED.", 3: "UNDECIDED: not every check ran."}


def verify(
    model: options.ModelPath,
    data: Annotated[
        Path | None, Option("--data", metavar="DATA", help="Also compare the engines on these moments.")
    ] = None,
    properties: options.Properties = None,
    confidence: Annotated[
        float | None, Option(min=0, max=1, help="Prove `always` for premises at least this true.")
    ] = None,
    kb: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Run a deployed .pl or .plp against the model. Repeatable.")
    ] = None,
    as_json: options.AsJson = False,
    time_limit: options.TotalTimeLimit = None,
    gap: options.Gap = options.DEFAULT_GAP,
    counterexamples: Annotated[
        Path | None, Option(metavar="DIR", help="Write each refutation here, as a moments table for predict.")
    ] = None,
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    device: options.Device = "auto",
) -> None:
    """Check that the engines agree and that the properties hold."""
    from logipar import Model, symbolic
    from logipar.cli.counterexample_files import write_counterexamples
    from logipar.evaluation.verification import verify as verify_rules
    from logipar.model.observation import observe, read_data

    options.require_data_for_footage(data, zones, rotate)
    loaded = Model.load(model, device=device)
    properties = options.properties_file(model, loaded, properties)
    if confidence is not None and properties is None:
        raise InputError("--confidence applies to proofs. Give --properties too.")
    claims = symbolic.load_properties(properties) if properties else []
    if confidence is not None and not all(claim.has_soft_form for claim in claims):
        log.warning("--confidence extends `always` alone, of one state: the rest is proved for true/false facts.")
    if counterexamples is not None:
        if properties is None:
            raise InputError("--counterexamples applies to proofs. Give --properties too.")
        require_writable(counterexamples / "any.csv")
    values = None
    if data:
        values = observe(loaded, read_data(loaded, data, zones=zones, rotate=options.rotations(rotate))).values
    verification = verify_rules(
        loaded.rules,
        values=values,
        properties=claims,
        confidence=confidence,
        gap=gap,
        knowledge_bases=kb or (),
        time_limit=time_limit,
    )
    if as_json:
        output.print_json(_verification_json(verification))
    else:
        print(verification_text(verification))
    if counterexamples is not None:
        write_counterexamples(loaded, verification, counterexamples)
    raise Exit(verification.status)


def verification_text(verification: "Verification") -> str:
    lines = [str(agreement) for agreement in verification.agreements]
    for name, proof in verification.proofs.items():
        lines.append(f"{name}: {proof}")
    for name, reason in verification.undecided.items():
        lines.append(f"{name}: {reason}")
    for name, finding in verification.idle_rules.items():
        lines.append(f"Note: with true/false facts, rule {name} {finding}.")
    lines.append(_CONCLUSION_BY_STATUS[verification.status])
    return "\n".join(lines)


def _verification_json(verification: "Verification") -> dict[str, Any]:
    engines = {}
    for agreement in verification.agreements:
        for name, result in agreement.engines.items():
            engines[name] = {"ok": result.ok, **asdict(result)}
    return {
        "ok": verification.status == 0,
        "engines": engines,
        "properties": verification.proofs,
        "idle_rules": verification.idle_rules,
        "undecided": verification.undecided,
    }
