"""The `ward` command."""

import json
import sys
import threading
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from logipar.cli import options
from logipar.cli.monitor import stopped_by_signals
from logipar.cli.runs import new_run
from logipar.errors import InputError
from logipar.progress import log
from logipar.text import counted, printable

_DETAIL_KEYS = ("camera", "sensor", "who", "outcome", "reason")


def ward(
    file: Annotated[Path | None, Argument(metavar="FILE", help="The ward file, such as ward.toml.")] = None,
    check: Annotated[
        bool, Option("--check", help="Try every camera, model and topic, list the problems, and stop.")
    ] = False,
    realtime: Annotated[bool, Option("--realtime", help="Play video files at their own speed.")] = False,
    http: Annotated[str | None, Option(metavar="HOST:PORT", help="Serve the board, metrics and health.")] = None,
    demo: Annotated[bool, Option("--demo", help="In place of FILE: write a ward of drawn clips under runs/.")] = False,
    device: options.Device = "auto",
) -> None:
    """Watch many rooms in one process, with a board for the staff."""
    if demo == (file is not None):
        raise InputError("Give a ward file, or --demo, but not both.")
    path = file or _write_demo()
    if check:
        _check(path, http, device)
        return

    from logipar.cli.background_output import background_output
    from logipar.ward import launch

    loaded = launch.load(path, device=device)
    stop = threading.Event()
    with stopped_by_signals(stop), background_output():
        show = _print_in_words if sys.stdout.isatty() else _print_json
        launch.run(loaded, stop, show, realtime=realtime, address=http)


def _write_demo() -> Path:
    from logipar.ward.demo import USER, write_demo

    written = write_demo(new_run("ward"))
    log.info("The demonstration is %s. Sign in as %s, with the password %s", written.file, USER, written.password)
    return written.file


def _check(path: Path, address: str | None, device: str) -> None:
    from logipar.ward.check import check_ward

    checked = check_ward(path, address=address, device=device)
    for reading in checked.readings:
        print(printable(reading))
    for doubt in checked.doubts:
        log.warning("%s: %s", path, doubt)
    if checked.problems:
        lines = [f"{path}: {problem}" for problem in checked.problems]
        raise InputError("\n".join([*lines, f"{counted(len(lines), 'problem')}."]))
    rooms = counted(checked.rooms, "room")
    tried = f"{rooms}, with {counted(checked.cameras, 'camera')} and {counted(checked.sensors, 'sensor')}"
    if checked.doubts:
        print(f"Checked {tried}. Look into the {counted(len(checked.doubts), 'warning')} above before you rely on it.")
    else:
        print(f"No problem in {tried}.")


def _print_json(event: dict[str, Any]) -> None:
    print(json.dumps(event))


def _print_in_words(event: dict[str, Any]) -> None:
    if event["event"] == "status":
        return
    details = [str(event[key]) for key in _DETAIL_KEYS if event.get(key)]
    if event.get("message"):  # it says all that the other keys do
        details = [event["message"]]
    if "fps" in event:
        details.append(f"{event['fps']:g} of {event['wanted_fps']:g} moments a second")
    local_time = datetime.fromisoformat(event["clock"]).astimezone()
    print(printable(f"{local_time:%H:%M:%S}  {event['room']}  {event['event']}  {', '.join(details)}".rstrip()))
