"""The `import log` command."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from logipar import files
from logipar.cli import output
from logipar.cli.period import parse_period
from logipar.data.tables.csv_text import csv_text
from logipar.errors import InputError
from logipar.progress import log as messages
from logipar.text import counted


class Assisted(StrEnum):
    SKIP = "skip"
    REAL = "real"
    FALSE = "false"


def import_log(
    logs: Annotated[list[Path], Argument(metavar="LOG...", help="A room's folder, or the file of a monitor's log.")],
    out: Annotated[Path, Option(metavar="FILE", callback=files.announce_output, help="The table to write.")],
    assisted: Annotated[Assisted, Option(help="What an assisted alarm counts as.")] = Assisted.SKIP,
    false_state: Annotated[
        str | None, Option(metavar="LABEL", help="The label of false alarms. Default: the state that came second.")
    ] = None,
    since: Annotated[str | None, Option(metavar="WHEN", help="7d, 12h, or a date and time in UTC.")] = None,
    until: Annotated[str | None, Option(metavar="WHEN", help="The same, for the period's end.")] = None,
    rules: Annotated[
        list[Path] | None, Option(metavar="MODEL", help="The rules of a log that has no copy of them. Repeatable.")
    ] = None,
) -> None:
    """Label a room's logged facts by the outcomes that the staff gave its alarms."""
    import pandas as pd

    from logipar import RuleSet
    from logipar.monitor.log.folder import is_log
    from logipar.monitor.log.labels import Choices, labelled_alarms

    is_real = {"real": True, "false": False}
    if assisted != Assisted.SKIP:
        is_real["assisted"] = assisted == Assisted.REAL
    start, end = parse_period(since, until)
    rule_sets = [RuleSet.load(path) for path in [*(rules or ()), files.STARTER_FOLDER]]
    choices = Choices(is_real=is_real, false_state=false_state, since=start, until=end, rule_sets=rule_sets)

    rows = []
    outcomes: Counter[str | None] = Counter()
    taken: Counter[str] = Counter()
    about_no_one: Counter[tuple[str, str]] = Counter()
    for log in {path.resolve(): path for path in logs}.values():
        if not is_log(log):
            raise InputError(f"{log} is not an audit log. Give each room's folder, as in logs/*, or a monitor's log.")
        files.protect(*(log.iterdir() if log.is_dir() else [log]))
        found = labelled_alarms(log, choices)
        rows += found.rows
        outcomes += found.outcomes
        taken += found.taken
        about_no_one += found.about_no_one
    if about_no_one:
        which = _listed(Counter({f"{outcome} {name}": count for (outcome, name), count in about_no_one.items()}))
        messages.info("Left out: %s. Such an alarm is about the room, so it gives no one's state as a label.", which)
    if not rows:
        of_person = " about a person" if about_no_one else ""
        raise InputError(
            f"Of {counted(outcomes.total(), 'alarm')} in that period, none{of_person} was answered as real or false. "
            "Give each an outcome on the board, or see --assisted and --since."
        )
    output.emit(csv_text(pd.DataFrame(rows)), out)
    messages.info("%s has %s: %s.", out, counted(taken.total(), "alarm"), _listed(taken))
    left_out = Counter({outcome or "with no outcome": count for outcome, count in outcomes.items()}) - taken
    left_out -= Counter(outcome for outcome, _ in about_no_one.elements())
    if left_out:
        messages.info("Left out: %s.", _listed(left_out))


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(counts.items()))
