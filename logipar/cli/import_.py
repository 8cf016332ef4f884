"""The `import` command, with a subcommand for each annotation tool and public data set."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from logipar.cli.import_log import import_log
from logipar.cli.imported_labels import Choices, write_recordings, write_table
from logipar.files import announce_output
from logipar.progress import log
from logipar.text import counted

Out = Annotated[Path, Option("--out", metavar="FILE", callback=announce_output, help="The table to write.")]
Videos = Annotated[Path | None, Option(metavar="DIR", help="Where the footage is, if not beside FILE; or the video.")]
FrameRate = Annotated[float | None, Option("--fps", help="The rate at which frames were counted, if not the video's.")]
States = Annotated[list[str] | None, Option("--state", metavar="NAME", help="A tier or label of states. Repeatable.")]
Facts = Annotated[list[str] | None, Option("--fact", metavar="NAME", help="A tier or label of facts. Repeatable.")]
Ignored = Annotated[
    list[str] | None, Option("--ignore", metavar="NAME", help="A tier or label to leave out. Repeatable.")
]
Renamed = Annotated[
    list[str] | None, Option("--rename", metavar="OLD=NEW", help="Give a label another name. Repeatable.")
]
Otherwise = Annotated[str | None, Option(metavar="STATE", help="The state wherever none is marked.")]
UnmarkedUnknown = Annotated[
    bool, Option("--unmarked-unknown", help="A fact is unknown outside its marks, rather than false.")
]
SkipConflicts = Annotated[bool, Option("--skip-conflicts", help="Leave a cell empty where marks disagree.")]

app = Typer(help="Turn labels from another tool or a public data set into a moments table.", no_args_is_help=True)


@app.command()
def label_studio(
    file: Annotated[Path, Argument(metavar="FILE", help="An export, as JSON or JSON-MIN.")],
    out: Out,
    videos: Videos = None,
    fps: Annotated[
        str | None,
        Option(metavar="RATE", help="The frameRate of the project's <Video> tag: 24 if it has none, fps for $fps."),
    ] = None,
    annotator: Annotated[str | None, Option(metavar="ID", help="Read only this user's annotations.")] = None,
    state: States = None,
    fact: Facts = None,
    ignore: Ignored = None,
    rename: Renamed = None,
    otherwise: Otherwise = None,
    unmarked_unknown: UnmarkedUnknown = False,
    skip_conflicts: SkipConflicts = False,
) -> None:
    """Read Label Studio's timeline labels, regions, boxes and choices."""
    from logipar.data.importers.label_studio import read_label_studio

    choices = Choices(state, fact, ignore, rename, otherwise, unmarked_unknown, skip_conflicts)
    write_recordings(file, read_label_studio(file, videos, fps=fps, annotator=annotator), out, choices)


@app.command()
def cvat(
    file: Annotated[Path, Argument(metavar="FILE", help="CVAT for video or for images: XML, or its zip.")],
    out: Out,
    videos: Videos = None,
    fps: FrameRate = None,
    state: States = None,
    fact: Facts = None,
    ignore: Ignored = None,
    rename: Renamed = None,
    otherwise: Otherwise = None,
    unmarked_unknown: UnmarkedUnknown = False,
    skip_conflicts: SkipConflicts = False,
) -> None:
    """Read CVAT's tracks, shapes, tags and attributes."""
    from logipar.data.importers.cvat import read_cvat

    choices = Choices(state, fact, ignore, rename, otherwise, unmarked_unknown, skip_conflicts)
    write_recordings(file, read_cvat(file, videos, fps=fps), out, choices)


@app.command()
def elan(
    file: Annotated[Path, Argument(metavar="FILE", help="An .eaf file, a folder of them, or tab-delimited text.")],
    out: Out,
    videos: Videos = None,
    state: States = None,
    fact: Facts = None,
    ignore: Ignored = None,
    rename: Renamed = None,
    otherwise: Otherwise = None,
    unmarked_unknown: UnmarkedUnknown = False,
    skip_conflicts: SkipConflicts = False,
) -> None:
    """Read ELAN's tiers."""
    from logipar.data.importers.elan import read_elan

    choices = Choices(state, fact, ignore, rename, otherwise, unmarked_unknown, skip_conflicts)
    write_recordings(file, read_elan(file, videos), out, choices)


@app.command()
def boris(
    file: Annotated[Path, Argument(metavar="FILE", help="A .boris project, or its aggregated or tabular events.")],
    out: Out,
    videos: Videos = None,
    subject: Annotated[str | None, Option(metavar="NAME", help="Whose behaviors are the states.")] = None,
    state: States = None,
    fact: Facts = None,
    ignore: Ignored = None,
    rename: Renamed = None,
    otherwise: Otherwise = None,
    unmarked_unknown: UnmarkedUnknown = False,
    skip_conflicts: SkipConflicts = False,
) -> None:
    """Read the state events and point events of BORIS."""
    from logipar.data.importers.boris import read_boris

    choices = Choices(state, fact, ignore, rename, otherwise, unmarked_unknown, skip_conflicts)
    write_recordings(file, read_boris(file, videos, subject=subject), out, choices)


@app.command()
def le2i(
    file: Annotated[Path, Argument(metavar="FILE", help="An annotation file, or a folder with any number of them.")],
    out: Out,
    videos: Videos = None,
    fps: FrameRate = None,
    after_fall: Annotated[str | None, Option(metavar="STATE", help="The state from a fall's end onwards.")] = None,
    rename: Renamed = None,
) -> None:
    """Read the frames of the falls in the Le2i data set."""
    from logipar.data.importers.le2i import read_le2i

    write_recordings(file, read_le2i(file, videos, fps=fps, after_fall=after_fall), out, Choices(rename=rename))


@app.command()
def omnifall(
    labels: Annotated[Path, Argument(metavar="LABELS", help="A CSV of OmniFall's segments.")],
    videos: Annotated[Path, Option(metavar="DIR", help="The folder in which its paths start.")],
    out: Annotated[Path, Option(metavar="FILE", help="The table to write.")],
    splits: Annotated[
        Path | None, Option(metavar="DIR", help="A folder of its official splits, such as splits/cs.")
    ] = None,
) -> None:
    """Read OmniFall's segment labels, and join each scene's cameras into views."""
    from logipar.data.importers.omnifall import omnifall_moments

    table = omnifall_moments(labels, videos, out.parent, splits=splits)
    write_table(table, out)
    log.info("%s has %s of %s.", out, counted(len(table), "segment"), counted(table.sequence.nunique(), "scene"))


app.command("log")(import_log)
