"""The `replay` command."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from logipar.cli import options, output
from logipar.errors import InputError
from logipar.text import counted, printable

if TYPE_CHECKING:
    from logipar.monitor.log.replay import Replayed

_SHA_256 = r"[0-9a-f]{64}"


def replay(
    model: options.ModelPath,
    log: Annotated[Path, Argument(metavar="LOG", help="An audit log's file, or a room's folder.")],
    hashes: Annotated[
        list[str] | None, Option("--hash", metavar="HASH", help="One kept elsewhere, that must be there. Repeatable.")
    ] = None,
    other_rules: Annotated[
        list[Path] | None, Option("--rules", metavar="MODEL", help="Other rules that some runs had. Repeatable.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Check an audit log's chain, and derive every state and alarm again in SWI-Prolog."""
    from logipar import RuleSet
    from logipar.monitor.log.replay import replay as replay_log

    required_hashes = [_parse_hash(text) for text in hashes or ()]
    rule_sets = [RuleSet.load(path) for path in other_rules or ()]
    result = replay_log(RuleSet.load(model), log, hashes=required_hashes, other_rules=rule_sets)
    if as_json:
        output.print_json({"ok": result.problem is None, **asdict(result)})
    else:
        print(*map(printable, _report(result)), sep="\n")
    raise Exit(1 if result.problem else 0)


def _report(result: "Replayed") -> list[str]:
    if result.problem and not result.line:
        return [f"FAILED. {result.problem}"]
    lines = [_verdict(result), *result.notes]
    if result.outcomes:
        outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(result.outcomes.items()))
        lines.append(f"Outcomes: {outcomes}.")
    if result.escalations or result.pauses:
        lines.append(f"On the record: {counted(result.escalations, 'escalation')}, {counted(result.pauses, 'pause')}.")
    if result.held_back:
        lines.append(f"Held back by a pause: {counted(result.held_back, 'alarm')}.")
    lines.append(f"Not acknowledged: {counted(len(result.unacknowledged), 'alarm')}.")
    file = f" of the newest of {result.files:,} files" if result.files > 1 else ""
    lines.append(f"The last hash, of line {result.line}{file}, is {result.hash}.")
    return lines


def _verdict(result: "Replayed") -> str:
    moments = counted(result.moments, "moment")
    totals = f"{moments}, {counted(result.alarms, 'alarm')}"
    derived = result.moments - result.moments_not_derived
    if result.problem:
        return f"FAILED. {result.problem} Apart from that, SWI-Prolog derives {derived:,} of {moments}."
    if result.moments_not_derived:
        return f"The chain holds: {totals}. SWI-Prolog derives the state and alarm in {derived:,} of the moments."
    return f"The chain holds, and SWI-Prolog derives every state and alarm: {totals}."


def _parse_hash(text: str) -> str:
    digits = text.strip().lower()
    if not re.fullmatch(_SHA_256, digits):
        raise InputError("--hash must be a whole hash, of 64 hexadecimal digits.")
    return digits
