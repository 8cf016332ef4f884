"""The `diff` command."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from logipar.cli import options, output
from logipar.cli.period import parse_period
from logipar.cli.text_tables import aligned
from logipar.errors import InputError, UndecidedError
from logipar.files import model_path
from logipar.text import counted

if TYPE_CHECKING:
    from logipar.evaluation.changed_moments import ChangedAlarm, ChangedMoment
    from logipar.monitor.log.changed_alarms import AlarmChange, ChangedAlarms

_ROWS_SHOWN = 20
_HEADER = ("row", "time", "label", "old", "new")
_LOG_HEADER = ("change", "clock (UTC)", "state", "moves by", "id", "outcome")
_ALARM_WORDS = {True: "on", False: "off"}


def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="A model's folder, a rules file, or starter.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The same, after the edit.")],
    data: Annotated[
        Path | None,
        Option("--data", metavar="DATA", help="Also list what changes in a table's rows, or in an audit log's alarms."),
    ] = None,
    since: Annotated[str | None, Option(metavar="WHEN", help="In a log: 7d, 12h, or a date and time in UTC.")] = None,
    until: Annotated[str | None, Option(metavar="WHEN", help="The same, for the period's end.")] = None,
    as_json: options.AsJson = False,
    time_limit: options.TimeLimit = options.DEFAULT_TIME_LIMIT,
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    device: options.Device = "auto",
) -> None:
    """Show what an edit changed, and whether any decision changes."""
    from logipar import Model
    from logipar.evaluation.changed_moments import changed_alarms, changed_states, compare
    from logipar.evaluation.perception_changes import perception_changes
    from logipar.model.storage import MANIFEST_FILE
    from logipar.monitor.log.changed_alarms import changed_alarms as changed_logged_alarms
    from logipar.monitor.log.folder import is_log
    from logipar.symbolic.queries.difference import diff_with_perception

    options.require_data_for_footage(data, zones, rotate)
    log = data if data and is_log(data) else None
    if log and (zones or rotate):
        raise InputError("--zones and --rotate apply to footage, and an audit log holds only facts. Leave them out.")
    if not log and (since or until):
        raise InputError("--since and --until choose a period of an audit log. Give its file or folder as --data.")
    start, end = parse_period(since, until)
    old_model = Model.load(old, device=device)
    new_model = Model.load(new, device=device)
    state_rows = None
    alarm_rows = None
    alarms = None
    if log:
        alarms = changed_logged_alarms(old_model.rules, new_model.rules, log, since=start, until=end)
    elif data:
        comparison = compare(old_model, new_model, data, zones, options.rotations(rotate))
        state_rows = changed_states(comparison)
        alarm_rows = changed_alarms(comparison)

    changes = []
    # A bare rules file stands for an edit of the other side's rules, so it has no perception to compare.
    if (model_path(old) / MANIFEST_FILE).exists() and (model_path(new) / MANIFEST_FILE).exists():
        changes = perception_changes(old_model, new_model)
    difference = diff_with_perception(old_model.rules, new_model.rules, changes, time_limit=time_limit)
    if alarms and changes:
        alarms.notes.append("The logged facts are used on both sides, so the change of perception is not counted.")

    if as_json:
        answer = asdict(difference) | {"rows": _as_dicts(state_rows), "alarm_rows": _as_dicts(alarm_rows)}
        if alarms:
            answer["alarms"] = alarms
        output.print_json(answer)
    else:
        print(difference)
        if state_rows is not None:
            _print_changes("state", state_rows)
        if alarm_rows is not None:
            names = {alarm.name for model in (old_model, new_model) for alarm in model.rules.enabled_alarms}
            _print_changes("alarm", [_in_words(change, by_name=len(names) > 1) for change in alarm_rows])
        if alarms:
            _print_logged_alarms(alarms)
    if difference.undecided:
        raise UndecidedError("Undecided: the comparison is incomplete. Raise --time-limit.")


def _as_dicts(changes: "Sequence[ChangedMoment | ChangedAlarm] | None") -> list[dict[str, Any]] | None:
    if changes is None:
        return None
    return [change._asdict() for change in changes]


def _in_words(change: "ChangedAlarm", *, by_name: bool) -> tuple[object, ...]:
    if by_name:
        sides = [", ".join(names) or "none" for names in (change.old_alarms, change.new_alarms)]
    else:
        sides = [_ALARM_WORDS[change.old], _ALARM_WORDS[change.new]]
    return change.row, change.time, change.label, *sides


def _print_changes(subject: str, rows: Sequence[Sequence[object]]) -> None:
    heading = f"\nThe {subject} changes in {counted(len(rows), 'moment')}"
    if not rows:
        print(f"{heading}.")
        return
    if len(rows) > _ROWS_SHOWN:
        heading += f" (the first {_ROWS_SHOWN}; --json lists them all)"
    print(f"{heading}:")
    print(aligned(_HEADER, rows[:_ROWS_SHOWN], left=len(_HEADER)))


def _print_logged_alarms(alarms: "ChangedAlarms") -> None:
    print(f"\nFrom {_short_clock(alarms.first_clock)} to {_short_clock(alarms.last_clock)} UTC, in", end=" ")
    print(f"{counted(alarms.moments, 'moment')}, the log has {counted(alarms.logged, 'alarm')}.")
    print(f"The old rules give {alarms.old:,}, and the new ones {alarms.new:,}.", *alarms.notes, sep="\n")
    if not alarms.changes:
        print("No alarm changes.")
        return
    counts = Counter(change.change for change in alarms.changes)
    print("Changes:", ", ".join(f"{count:,} {kind}" for kind, count in sorted(counts.items())))
    print(aligned(_LOG_HEADER, [_alarm_row(change) for change in alarms.changes], left=len(_LOG_HEADER)))


def _alarm_row(change: "AlarmChange") -> tuple[str, ...]:
    states = dict.fromkeys(state for state in (change.old_state, change.new_state) if state)
    if change.name not in states:
        states = {change.name: None}
    shift = "" if change.later_by is None else f"{change.later_by:+g} s"
    return change.change, _short_clock(change.clock), " to ".join(states), shift, change.id or "", change.outcome or ""


def _short_clock(clock: str) -> str:
    return datetime.fromisoformat(clock).strftime("%Y-%m-%d %H:%M:%S")
