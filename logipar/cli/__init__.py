"""The `logipar` command. Each subcommand imports what it needs only when it runs, so that --help is quick."""

import io
import logging
import sys
from contextlib import suppress
from typing import Annotated

import typer

from logipar.cli import (
    check,
    demo,
    diff,
    evaluate,
    explain,
    export_rules,
    handover,
    import_,
    monitor,
    predict,
    replay,
    report,
    simulate,
    starter,
    suggest,
    train,
    verify,
    ward,
    ward_user,
    watch,
    zones,
)
from logipar.cli.secrets import hiding_secrets
from logipar.errors import InputError, UndecidedError
from logipar.files import protecting_inputs
from logipar.progress import log
from logipar.text import printable

_BAD_INPUT = 2
_UNDECIDED = 3

# In the order that --help lists them.
_COMMANDS = (
    demo.demo,
    watch.watch,
    zones.zones,
    starter.starter,
    simulate.simulate,
    suggest.suggest,
    check.check,
    train.train,
    predict.predict,
    evaluate.evaluate,
    report.report,
    explain.explain,
    export_rules.export_rules,
    verify.verify,
    diff.diff,
    monitor.monitor,
    ward.ward,
    handover.handover,
    replay.replay,
    ward_user.ward_user,
)

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in _COMMANDS:
    app.command()(_command)
app.add_typer(import_.app, name="import")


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


class _StandardErrorHandler(logging.Handler):
    """Prints log messages. It looks `sys.stderr` up each time, because a live view replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        lines = [printable(line) for line in record.getMessage().split("\n")]
        with suppress(OSError):  # a full disk there must not stop the work
            print("\n".join(lines), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run the command, and turn each expected error into a message and an exit status."""
    with hiding_secrets(sys.argv[1:] if arguments is None else arguments):
        _run_and_report(arguments)


def _run_and_report(arguments: list[str] | None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    handler = _StandardErrorHandler()
    earlier_level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        _run_and_flush(arguments)
    except InputError as error:
        log.error("%s", error)
        sys.exit(_BAD_INPUT)
    except UndecidedError as error:
        log.error("%s", error)
        sys.exit(_UNDECIDED)
    except MemoryError:
        log.error("There is not enough memory. Use a smaller table, --batch-size or --image-size.")
        sys.exit(_BAD_INPUT)
    except OSError as error:
        log.error("%s: %s. Make room, or check the path.", error.filename or "The output", error.strerror or error)
        sys.stdout = io.StringIO()  # or Python would flush it again as it ends, and complain
        sys.exit(_BAD_INPUT)
    finally:
        log.removeHandler(handler)
        log.setLevel(earlier_level)


def _run_and_flush(arguments: list[str] | None) -> None:
    try:
        with protecting_inputs():
            app(arguments, prog_name="logipar")
    finally:
        if sys.stdout is not None:  # it is None if it was closed from the start
            sys.stdout.flush()  # here, where a failure to write can still be reported
