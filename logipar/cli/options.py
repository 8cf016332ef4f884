"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model's folder, or a rules file.")]
DataPath = Annotated[Path, Argument(metavar="DATA", help="A moments table: CSV, TSV, .xlsx or Parquet.")]
Label = Annotated[str | None, Option(metavar="COLUMN", help="The column of states, if it is not called label.")]
Columns = Annotated[
    list[str] | None, Option("--column", metavar="NAME", help="Use this column as a feature. Repeatable.")
]
Ignored = Annotated[list[str] | None, Option("--ignore", metavar="NAME", help="Leave this column out. Repeatable.")]
Fps = Annotated[float | None, Option(help="Moments a second in a start-end segment. Default: 5, or as in training.")]
Seed = Annotated[int, Option(help="The seed of every random choice.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
OutFile = Annotated[Path | None, Option("--out", metavar="FILE", help="Write here, not to standard output.")]
OutFolder = Annotated[Path | None, Option("--out", metavar="DIR", help="A new folder. Default: one under runs/.")]
Properties = Annotated[Path | None, Option(metavar="FILE", help="A file of safety properties.")]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="For each search; past it the answer is undecided.")]
