"""Bring the reference up to date. Run: python -m scripts.reference, or make reference

It writes the commands' part of docs/reference.md from their help, and adds what is new on that page to public.txt. It
removes nothing from public.txt, so that no released name disappears unnoticed.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from logipar.cli import app

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "docs/reference.md"
PUBLIC = ROOT / "tests/fixtures/public.txt"

_MARKER = "<!-- `make reference` writes the rest of this page from the commands' help. -->\n"

# The page that explains each command.
_PAGES = {
    "logipar": "data.md#exit-status",
    "logipar demo": "data.md#the-simulated-ward",
    "logipar watch": "watch.md",
    "logipar zones": "zones.md",
    "logipar starter": "starter.md#changing-it",
    "logipar simulate": "data.md#the-simulated-ward",
    "logipar suggest": "suggest.md",
    "logipar check": "data.md",
    "logipar train": "tables.md cameras.md new-facts.md corrections.md",
    "logipar predict": "data.md#predictions",
    "logipar evaluate": "measures.md",
    "logipar report": "report.md",
    "logipar explain": "questions.md audit-log.md#why-this-alarm",
    "logipar export-rules": "knowledge-bases.md problog.md",
    "logipar verify": "agreement.md proofs.md",
    "logipar diff": "questions.md#5-what-did-my-edit-change",
    "logipar monitor": "monitoring.md live-cameras.md",
    "logipar ward": "ward.md",
    "logipar handover": "review.md#the-handover",
    "logipar replay": "audit-log.md#replay",
    "logipar ward-user": "board.md#users",
    "logipar import": "importing.md",
    "logipar import label-studio": "importing.md#label-studio",
    "logipar import cvat": "importing.md#cvat",
    "logipar import elan": "importing.md#elan",
    "logipar import boris": "importing.md#boris",
    "logipar import le2i": "importing.md#le2i",
    "logipar import omnifall": "importing.md#omnifall",
    "logipar import log": "corrections.md#labels-from-the-staffs-answers",
}


def with_fresh_commands(page: str) -> str:
    """The page, with the commands as the code has them now."""
    written_by_hand = page[: page.index(_MARKER)]
    sections = _command_sections("logipar", typer.main.get_command(app))
    return "\n".join([written_by_hand + _MARKER, *sections])


def entries(page: str, heading: str) -> list[str]:
    """The code in the first cell of each table row under a heading."""
    section = page.split(f"# {heading}\n")[1].split("\n#")[0]
    return re.findall(r"^\| `([^`]+)` \|", section, re.MULTILINE)


def shown(page: str) -> list[str]:
    """All that the page makes public, as the lines of public.txt."""
    headings = ("Python", "Prolog", "Errors and exit statuses", "Environment variables")
    lines = [entry for heading in headings for entry in entries(page, heading)]
    for command in re.findall(r"^### (logipar.*)", page, re.MULTILINE):
        parameters = entries(page, command)
        arguments = [each for each in parameters if not each.startswith("-")]
        lines.append(" ".join([command, *arguments]))
        lines += [f"{command} {flag}" for flag in re.findall(r"--[\w-]+", " ".join(parameters))]
    return lines


def _command_sections(name: str, command: Any) -> Iterator[str]:
    if name not in _PAGES:
        sys.exit(f'Name the page that explains `{name}`: add "{name}": "PAGE.md" to _PAGES in {__file__}.')
    summary = " ".join(command.help.split("\n\n")[0].split())
    links = ", ".join(_link(target) for target in _PAGES[name].split())
    lines = [f"### {name}", "", f"{summary} See: {links}."]
    if command.params:
        context = typer.Context(command)
        lines += ["", "| Argument or flag | Meaning |", "|---|---|"]
        lines += [f"| `{_usage(each, context)}` | {_meaning(each)} |" for each in command.params]
    yield "\n".join(lines) + "\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from _command_sections(f"{name} {child_name}", child)


def _link(target: str) -> str:
    text = (REFERENCE.parent / target.partition("#")[0]).read_text(encoding="utf-8")
    title = text.partition("\n")[0].removeprefix("# ")
    return f"[{title}]({target})"


def _usage(parameter: Any, context: typer.Context) -> str:
    """Typer's own wording of a value differs between its releases, so only the choices are taken from it."""
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    flags = " / ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.is_flag:
        return flags
    choices = re.search(r"\w+(\|\w+)+", (parameter.get_help_record(context) or [""])[0])
    value = choices[0].replace("|", r"\|") if choices else parameter.metavar or "VALUE"
    return f"{flags} {value}"


def _meaning(parameter: Any) -> str:
    meaning = (parameter.help or "").replace("|", r"\|").replace("<", r"\<")
    default = parameter.default
    if parameter.required:
        return f"{meaning} Required."
    if parameter.secondary_opts and default is not None:
        return f"{meaning} Default: `{parameter.opts[0] if default else parameter.secondary_opts[0]}`."
    if default is None or default is False:
        return meaning
    return f"{meaning} Default: `{getattr(default, 'value', default)}`."


def main() -> None:
    page = with_fresh_commands(REFERENCE.read_text(encoding="utf-8"))
    REFERENCE.write_text(page, encoding="utf-8")
    pinned = {*PUBLIC.read_text(encoding="utf-8").splitlines(), *shown(page)}
    PUBLIC.write_text("".join(f"{line}\n" for line in sorted(pinned)), encoding="utf-8")


if __name__ == "__main__":
    main()
