"""Arguments that several commands take."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from logipar import files
from logipar.errors import InputError

if TYPE_CHECKING:
    from logipar import Model

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model's folder, a rules file, or starter.")]
DataPath = Annotated[
    Path, Argument(metavar="DATA", help="A moments table: CSV, TSV, .xlsx or Parquet, compressed or not.")
]
Label = Annotated[str | None, Option(metavar="COLUMN", help="The column of states, if it is not called label.")]
Columns = Annotated[
    list[str] | None, Option("--column", metavar="NAME", help="Use this column as a feature. Repeatable.")
]
Ignored = Annotated[list[str] | None, Option("--ignore", metavar="NAME", help="Leave this column out. Repeatable.")]
Subject = Annotated[
    str | None, Option(metavar="COLUMN", help="The column that says whose row it is, if it is not called subject.")
]
Kinds = Annotated[
    list[str] | None,
    Option(
        "--kind", metavar="NAME=KIND", help="Read a feature as numbers, categories, codes or durations. Repeatable."
    ),
]
Timezone = Annotated[
    str | None, Option(metavar="NAME", help="Of clock times with no offset, as in Europe/Berlin. A model keeps it.")
]
Fps = Annotated[float | None, Option(help="Moments a second in a start-end segment. Default: 5, or as in training.")]
Seed = Annotated[int, Option(help="The seed of every random choice.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
ZonesFile = Annotated[
    Path | None, Option("--zones", metavar="FILE", help="The room's beds, seats and parts to ignore.")
]
Rotate = Annotated[
    list[str] | None,
    Option(metavar="NAME=DEGREES", help="Turn a view's pictures clockwise: 90, 180 or 270. Repeatable."),
]
Enable = Annotated[
    list[str] | None, Option(metavar="NAME", help="Switch on an alarm that the rules have off. Repeatable.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
OutFile = Annotated[
    Path | None,
    Option("--out", metavar="FILE", callback=files.announce_output, help="Write here, not to standard output."),
]
OutFolder = Annotated[Path | None, Option("--out", metavar="DIR", help="A new folder. Default: one under runs/.")]
Properties = Annotated[Path | None, Option(metavar="FILE", help="A file of safety properties.")]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="For each search; past it the answer is undecided.")]
TotalTimeLimit = Annotated[
    float | None,
    Option(metavar="SECONDS", help="For all the checks together; what is left is undecided. Default: 60 for each."),
]
Gap = Annotated[float, Option(metavar="SECONDS", help="The most time between samples, in timed proofs.")]
HeldOut = Annotated[bool, Option("--held-out", help="Skip the subjects, sequences or rows that were trained on.")]

DEFAULT_TIME_LIMIT = 60.0  # seconds; the solver's own constant cannot be imported without NumPy
DEFAULT_GAP = 1.0  # seconds; nor can the prover's


def properties_file(model: Path, loaded: "Model", given: Path | None) -> Path | None:
    """The starter and a model that was trained to meet properties have their own. Others may be given instead."""
    from logipar.model.storage import PROPERTIES_FILE

    own = files.model_path(model) / PROPERTIES_FILE
    has_own = loaded.takes_any_views or "properties" in loaded.manifest.settings
    if given is None and has_own and own.is_file():
        return own
    return given


def require_data_for_footage(data: Path | None, zones: Path | None, rotate: list[str] | None) -> None:
    if (zones or rotate) and not data:
        raise InputError("--zones and --rotate apply to footage. Give --data too.")


def rotations(settings: list[str] | None) -> dict[str, int]:
    """The settings of --rotate, by view. Degrees with no name are for every view."""
    named = [setting if "=" in setting else f"={setting}" for setting in settings or ()]
    try:
        return {name: int(degrees) for name, degrees in named_values("--rotate", named).items()}
    except InputError:
        raise
    except ValueError:
        raise InputError("--rotate takes a view's name and whole degrees, as in door=90.") from None


def named_videos(texts: Iterable[str]) -> dict[str, Path]:
    """Each PATH or NAME=PATH, by the name of its view, in order. A view that is given no name takes its file's."""
    videos = [split_video_name(text) for text in texts]
    given_names = [name for name, _ in videos if name]
    by_view: dict[str, Path] = {}
    for name, path in videos:
        if name in by_view:
            raise InputError(f"Two videos are named {name}. Give each view a name of its own.")
        view = name or _unused_name(default_view_name(path), [*given_names, *by_view])
        by_view[view] = path
    return by_view


def split_video_name(text: str) -> tuple[str | None, Path]:
    """The view's name, if one is given, and the path. A file whose own name holds "=" is taken whole."""
    name, _, path = text.partition("=")
    if not name.strip() or not path or Path(text).exists():
        return None, Path(text)
    return name.strip().casefold(), Path(path)


def default_view_name(video: Path) -> str:
    return video.stem.strip().casefold() or "view"


def _unused_name(stem: str, taken: list[str]) -> str:
    name = stem
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}_{number}"
    return name


def named_values(flag: str, settings: list[str]) -> dict[str, str]:
    """Read the NAME=VALUE settings of a repeatable flag."""
    pairs: dict[str, str] = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        may_be_address = "://" in name or (":" in name and "@" in setting)
        if not equals or may_be_address:
            # The message does not quote the setting, which may hold a password.
            raise InputError(f"Each {flag} needs a name, then =, then its value.")
        if name.strip().casefold() in map(str.casefold, pairs):
            raise InputError(f"{flag} names {name!r} twice. Keep one.")
        pairs[name.strip()] = value.strip()
    return pairs
