"""The `ward` command."""

import json
import sys
import threading
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from logipar.cli import options
from logipar.cli.monitor import stopped_by_signals
from logipar.cli.runs import RUNS
from logipar.errors import InputError, at
from logipar.progress import log
from logipar.text import counted, printable

_DEMO_FOLDER = "ward-demo"
_DETAIL_KEYS = ("name", "camera", "sensor", "who", "outcome", "reason")


def ward(
    file: Annotated[Path | None, Argument(metavar="FILE", help="The ward file, such as ward.toml.")] = None,
    check: Annotated[
        bool, Option("--check", help="Try every camera, model, topic and phone, list the problems, and stop.")
    ] = False,
    realtime: Annotated[bool, Option("--realtime", help="Play video files at their own speed.")] = False,
    http: Annotated[str | None, Option(metavar="HOST:PORT", help="Serve the board, metrics and health.")] = None,
    demo: Annotated[
        bool, Option("--demo", help="In place of FILE: a ward of rendered clips, in runs/ward-demo.")
    ] = False,
    device: options.Device = "auto",
) -> None:
    """Watch many rooms in one process, with a board for the staff."""
    if demo == (file is not None):
        raise InputError("Give a ward file, or --demo, but not both.")
    path = file or _write_demo()
    if check:
        _check(path, http, device)
    else:
        _run(path, http, device, realtime=realtime)


def _run(path: Path, address: str | None, device: str, *, realtime: bool) -> None:
    from logipar.cli.background_output import background_output
    from logipar.ward import launch
    from logipar.ward.notifier import notifying
    from logipar.ward.service import Ward

    file, plans, places, targets = launch.load(path, device=device)
    stop = threading.Event()
    with stopped_by_signals(stop), background_output(), ExitStack() as stack:
        with at(path):
            ward = stack.enter_context(closing(Ward(plans, realtime=realtime, pictures=file.board.pictures)))
        url = None
        if address is not None:
            from logipar.ward.board import serving, url_for_links  # its web framework is slow to import

            url = stack.enter_context(serving(ward, file.board, address, file.sessions_file))
            log.info("The board is at %s", url)
            url = url_for_links(url, file.board)
        ward.delivery_problems.append(stack.enter_context(notifying(targets, ward, url)))
        log.info("Watching %s. The logs are in %s.", counted(len(plans), "room"), file.logs)
        with launch.running(ward, plans, places, _print_in_words if sys.stdout.isatty() else _print_json):
            ward.supervise(stop)


def _write_demo() -> Path:
    from logipar.ward.demo import USER, write_demo

    written = write_demo(RUNS / _DEMO_FOLDER)
    log.info("The demonstration is %s. Sign in as %s, with the password %s", written.file, USER, written.password)
    return written.file


def _check(path: Path, address: str | None, device: str) -> None:
    from logipar.ward.check import check_ward

    checked = check_ward(path, address=address, device=device)
    for finding in checked.findings:
        print(printable(finding))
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
