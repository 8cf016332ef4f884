"""The `export-rules` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from logipar.cli import options, output
from logipar.cli.runs import newest_run
from logipar.progress import log

_LANGUAGE_BY_SUFFIX = {".plp": "problog", ".txt": "text", ".tex": "latex"}


def export_rules(
    model: Annotated[Path | None, Argument(metavar="[MODEL]", help="Default: the newest model under runs/.")] = None,
    language: Annotated[
        str | None,
        Option(
            "--format",
            help="prolog, problog, problog-worlds, text or latex. Default: by --out's ending, else prolog.",
        ),
    ] = None,
    out: options.OutFile = None,
    module: Annotated[str, Option(help="The Prolog module's name.")] = "logipar_kb",
    enable: options.Enable = None,
) -> None:
    """Write the rules as a knowledge base, as text or as formulas."""
    from logipar import RuleSet, symbolic
    from logipar.ruleset.policy import with_enabled

    if model is None:
        model = newest_run()
        log.info("Exporting %s", model)
    if not language:
        suffix = out.suffix.lower() if out else ""
        language = _LANGUAGE_BY_SUFFIX.get(suffix, "prolog")
    rules = with_enabled(RuleSet.load(model), enable or ())
    text = symbolic.export_rules(rules, language, module=module, categories=_trained_categories(model))
    output.emit(text, out)


def _trained_categories(model: Path) -> dict[str, list[str]]:
    """Only model.json is read, so that an export needs no weights."""
    from logipar.errors import at
    from logipar.files import model_path, own_file, read_text
    from logipar.limits import MANIFEST_BYTES
    from logipar.model.manifest_file import parse_manifest
    from logipar.model.storage import MANIFEST_FILE

    path = own_file(model_path(model), MANIFEST_FILE)
    if not path.exists():
        return {}
    text = read_text(path, MANIFEST_BYTES)
    with at(path):
        manifest, _ = parse_manifest(text)
    return manifest.reading.categories if manifest.reading else {}
