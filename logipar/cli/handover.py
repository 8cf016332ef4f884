"""The `handover` command."""

from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from logipar.cli import options, output
from logipar.cli.period import parse_period
from logipar.errors import InputError
from logipar.files import announce_output
from logipar.progress import log
from logipar.text import aligned_lines, duration_text, printable

if TYPE_CHECKING:
    from logipar.review.handover import Handover


def handover(
    logs: Annotated[Path, Argument(metavar="LOGS", help="A room's folder, or a ward's folder of those.")],
    since: Annotated[str, Option(metavar="TIME", help="Such as 12h, 7d or 2026-12-27T22:00+01:00.")] = "12h",
    until: Annotated[str | None, Option(metavar="TIME", help="Default: now.")] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="For the times shown, such as Europe/Berlin. Default: the machine's.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", callback=announce_output, help="Write a page (.html) or a table (.csv).")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Sum up a shift for each room: time in bed, exits, alarms, answers, and time that was not watched."""
    from logipar.data.tables.summer_time import zone_named
    from logipar.monitor.log.folder import day_files, room_folders
    from logipar.review import pages
    from logipar.review.handover import hand_over

    if out and out.suffix.lower() not in (".html", ".csv"):
        raise InputError(f"--out is {out}. Name a file that ends in .html or .csv.")
    zone = zone_named(timezone) if timezone else None
    start, end = parse_period(since, until)
    end = min(end or datetime.max.replace(tzinfo=UTC), datetime.now(UTC))
    if start is None or start >= end:
        raise InputError(f"--since {since} is not in the past. Give an earlier time, such as 12h.")
    if logs.is_file():
        raise InputError(f"{logs} is a file. Give a folder that `logipar ward` has written.")
    folders = {logs.resolve().name: logs} if day_files(logs) else room_folders(logs)
    if not folders:
        raise InputError(f"{logs} holds no room's log. Give a room's folder, or the `logs` of a ward.")
    shift = hand_over(folders, start.astimezone(zone), end.astimezone(zone))
    if out:
        is_page = out.suffix.lower() == ".html"
        output.emit(pages.handover_html(shift, zone, stands_alone=True) if is_page else pages.handover_csv(shift), out)
        log.info("The handover is in %s.", out)
    if as_json:
        output.print_json(asdict(shift) | {"since": shift.since.isoformat(), "until": shift.until.isoformat()})
    elif not out:
        print(*map(printable, _lines(shift)), sep="\n")


def _lines(shift: "Handover") -> list[str]:
    from logipar.review.handover import RESULTS

    results = [result.replace("_", " ") for result in RESULTS]
    rows = [["room", "in bed", "paused", "not watched", "exits", "alarms", *results, "longest answer"]]
    notes = []
    for room in shift.rooms:
        times = [_time(room.seconds[activity]) for activity in ("in_bed", "paused", "not_watched")]
        counts = [room.exits, room.alarms.count, *room.alarms.results.values()]
        rows.append([room.room, *times, *map(str, counts), _time(room.alarms.longest_seconds)])
        notes += [f"{room.room}: {kind}: {figures.count}." for kind, figures in room.by_kind.items()]
        notes += [f"{room.room}: held back by a pause: {kind}: {count}." for kind, count in room.held_back.items()]
        notes += [f"{room.room} is unlike its last week. {difference}." for difference in room.unusual or ()]
    period = f"From {shift.since:%Y-%m-%d %H:%M} to {shift.until:%Y-%m-%d %H:%M %Z}."
    return [period, "", *aligned_lines(rows, left=1), *([""] if notes else []), *notes]


def _time(seconds: float | None) -> str:
    return duration_text(seconds) if seconds else "-"
