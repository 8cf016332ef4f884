"""The `suggest` command."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from logipar.cli import options
from logipar.cli.runs import new_run
from logipar.data.tables.csv_text import csv_text
from logipar.errors import InputError
from logipar.files import new_folder, require_unused, require_writable
from logipar.progress import log
from logipar.text import counted, printable

if TYPE_CHECKING:
    from logipar import Model
    from logipar.suggestion.suggest import Round

_MOST_MOMENTS = 1000
_USUAL_VIEW = "room"


def suggest(
    model: options.ModelPath,
    videos: Annotated[
        list[str],
        Argument(metavar="VIDEO...", help="Each is a recording. Several views of one are NAME=PATH NAME=PATH."),
    ],
    count: Annotated[int, Option(metavar="N", min=1, max=_MOST_MOMENTS, help="How many moments to pick.")] = 50,
    out: options.OutFolder = None,
    fact: Annotated[
        list[str] | None, Option(metavar="NAME", help="Pick for this fact, new or not, and add its column. Repeatable.")
    ] = None,
    after: Annotated[
        Path | None, Option(metavar="TABLE", help="The last round's table. Its labels are copied, and not asked again.")
    ] = None,
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    columns: Annotated[
        list[str] | None, Option("--set", metavar="COLUMN=VALUE", help="A patient's column. Repeatable.")
    ] = None,
    device: options.Device = "auto",
) -> None:
    """Pick the moments of videos that are most worth labelling, and write pictures and a table to fill in."""
    from logipar import Model
    from logipar.evaluation.watching.views import rotations_of, videos_by_view
    from logipar.model.given_cells import checked_columns
    from logipar.model.rooms import given_zones
    from logipar.perception.source import Room
    from logipar.suggestion.recordings import open_recordings
    from logipar.suggestion.rounds import TABLE_FILE, EarlierRound, joined_table, read_earlier_round
    from logipar.suggestion.suggest import Round, pick_moments, write_moments

    folder = out or new_run("labels")
    require_unused(folder, f"Choose a new folder. To build on its labels, add --after {folder / TABLE_FILE}.")
    require_writable(folder)
    loaded = Model.load(model, device=device)
    earlier = read_earlier_round(after) if after else EarlierRound()
    named = _videos_by_recording(videos, _usual_view(loaded, earlier.views, zones))
    paths = [videos_by_view(loaded, by_name) for by_name in named]
    views = tuple(paths[0])
    if after and set(views) != set(earlier.views):
        raise InputError(f"{after} has the views {', '.join(earlier.views)}. Name the videos so, as NAME=PATH.")
    room = Room(views, given_zones(loaded, views, zones))
    round_ = Round(
        model=loaded,
        room=room,
        zones_file=zones if room.zones else None,
        count=count,
        facts=_facts_to_label(fact or []),
        cells=checked_columns(options.named_values("--set", columns or []), loaded),
        earlier=earlier,
        recordings=open_recordings(paths, rotations_of(loaded, named[0], options.rotations(rotate))),
    )

    picked = pick_moments(round_)
    with new_folder(folder) as draft:
        table = joined_table(write_moments(draft, round_, picked), earlier)
        # Without the byte-order mark, Excel would misread any letter outside ASCII.
        (draft / TABLE_FILE).write_bytes(csv_text(table).encode("utf-8-sig"))
    print(_summary(round_, len(picked), folder / TABLE_FILE))
    command = ["logipar", "train", str(folder / TABLE_FILE), "--from", str(model), "--holdout", "0"]
    log.info("Then: %s", shlex.join(command))


def _usual_view(model: "Model", earlier_views: Sequence[str], zones: Path | None) -> str | None:
    """The view of a video that is given no name. None if there are several, so that its file's name must tell."""
    from logipar.perception.zones import load_zones

    of_zones = {zone.view for zone in load_zones(zones) if zone.view} if zones else set()
    views = model.views or earlier_views or list(of_zones) or [_USUAL_VIEW]
    return views[0] if len(views) == 1 else None


def _videos_by_recording(texts: Sequence[str], usual_view: str | None) -> list[dict[str, Path]]:
    """The first videos of all the views are one recording, the second ones the next, and so on."""
    by_view: dict[str, list[Path]] = {}
    for text in texts:
        name, path = options.split_video_name(text)
        by_view.setdefault(name or usual_view or options.default_view_name(path), []).append(path)
    if len({len(paths) for paths in by_view.values()}) > 1:
        counts = ", ".join(f"{len(paths)} of {view}" for view, paths in by_view.items())
        raise InputError(f"The views have unequal numbers of videos: {counts}. Give each view one for each recording.")
    return [dict(zip(by_view, paths, strict=True)) for paths in zip(*by_view.values(), strict=True)]


def _facts_to_label(spellings: Sequence[str]) -> dict[str, str]:
    from logipar.data.tables.roles import name_in_rules

    stripped = [spelling.removeprefix("fact:").strip() for spelling in spellings]
    if not all(stripped):
        raise InputError("--fact is empty. Give a name, such as rail_down.")
    return {name_in_rules(spelling, "fact"): spelling for spelling in stripped}


def _summary(round_: "Round", count: int, table: Path) -> str:
    states = ", ".join(state.label for state in round_.model.rules.states)
    lines = [f"{table} has {counted(count, 'moment')} to label, the most useful first."]
    if round_.earlier.rows:
        lines.append(f"It also has the {counted(len(round_.earlier.rows), 'row')} that you labelled before.")
    lines.append(f"In `label`, write the state in each row's picture: {states}; or use states of your own.")
    if round_.facts:
        lines.append("In each fact: column, write yes or no.")
    lines.append("Leave a cell empty to skip it.")
    return "\n".join(map(printable, lines))
