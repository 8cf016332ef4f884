"""The `logipar` command. Commands import what they need when they run, so that it starts at once."""

import io
import logging
import sys
from contextlib import suppress
from typing import Annotated

import typer

from logipar.cli import assess, data, demo, logic, monitor, train, use
from logipar.errors import InputError, UndecidedError
from logipar.progress import log
from logipar.text import printable

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    demo.demo,
    data.simulate,
    data.check,
    train.train,
    use.predict,
    assess.evaluate,
    assess.report,
    use.explain,
    logic.export_rules,
    logic.verify,
    logic.diff,
    monitor.monitor,
    monitor.replay,
):
    app.command()(_command)
_importers = typer.Typer(help="Turn a public data set's labels into a moments table.", no_args_is_help=True)
_importers.command()(data.omnifall)
app.add_typer(_importers, name="import")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"Logi-PAR {version('logi-par')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Learn a few readable rules for patient activity, and check them. Research software, not a medical device.

    Exit status: 0 fine, 1 a check failed, 2 bad input, 3 undecided.
    """


class _Notes(logging.Handler):
    """Looks standard error up each time, for a live view takes it over."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # a full disk there must not stop the work
            print(*map(printable, record.getMessage().split("\n")), sep="\n", file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    handler, level = _Notes(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        try:
            app(arguments, prog_name="logipar")
        finally:
            sys.stdout.flush()
    except (InputError, UndecidedError) as error:
        log.error("%s", error)
        sys.exit(2 if isinstance(error, InputError) else 3)
    except MemoryError:
        log.error("There is not enough memory. Use a smaller table, --batch-size or --image-size.")
        sys.exit(2)
    except OSError as error:
        log.error("%s: %s. Make room, or check the path.", error.filename or "The output", error.strerror or error)
        sys.stdout = io.StringIO()  # or Python would try again as it ends, and complain
        sys.exit(2)
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
