"""From a ward file to a running ward, with its broker and its board."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from logipar.errors import InputError, at
from logipar.monitor.log.chain import Event, Record
from logipar.monitor.log.rotation import FolderInUseError, lock_folder
from logipar.progress import log
from logipar.text import counted
from logipar.ward.broker import WardBroker
from logipar.ward.file import WardFile, load_ward
from logipar.ward.open_files import allow_open_files
from logipar.ward.planning import RoomPlan, plan_ward
from logipar.ward.service import Ward


class LoadedWard(NamedTuple):
    path: Path
    file: WardFile
    plans: list[RoomPlan]


def load(path: Path, *, device: str = "auto") -> LoadedWard:
    """Read the file, its models and their weights."""
    file = load_ward(path)
    with at(path):
        allow_open_files(file)
    plans, problems, doubts = plan_ward(file, device=device)
    for doubt in doubts:
        log.warning("%s: %s", path, doubt)
    if problems:
        raise InputError("\n".join(f"{path}: {problem}" for problem in problems))
    return LoadedWard(path, file, plans)


def run(
    loaded: LoadedWard,
    stop: threading.Event,
    show: Callable[[Record], None],
    *,
    realtime: bool = False,
    address: str | None = None,
) -> None:
    """Run until stopped, or until every room's files have ended. `show` gets each event and status, and must not wait.

    `address` is the board's HOST:PORT. Without one, nothing listens.
    """
    path, file, plans = loaded
    with ExitStack() as stack:
        with at(path):
            if file.mqtt:
                _require_no_other_ward(plans)
            ward = stack.enter_context(closing(Ward(plans, realtime=realtime, pictures=file.board.pictures)))
            broker = None
            if file.mqtt:
                sensors = {plan.name: plan.sensors for plan in plans}
                broker = WardBroker(file.mqtt, ward, sensors, home_assistant=file.home_assistant)
                stack.enter_context(closing(broker))
                ward.broker_problems = broker.problems
        if address is not None:
            from logipar.ward.board import serving  # its web framework is slow to import

            url = stack.enter_context(serving(ward, file.board, address))
            log.info("The board is at %s", url)

        def announce(event: Event) -> None:
            if broker:
                broker.send(event)
            show(event)

        def announce_status(room: str, status: Record) -> None:
            if broker:
                broker.set_status(room, status)
            show(status)

        log.info("Watching %s. The logs are in %s.", counted(len(plans), "room"), file.logs)
        with ward.running(announce, announce_status):
            ward.supervise(stop)
    losses = ward.losses()
    if losses:
        raise InputError("\n".join(losses))


def _require_no_other_ward(plans: list[RoomPlan]) -> None:
    """Before any connection is made, because a broker gives a room's place to whoever comes last."""
    for plan in plans:
        try:
            os.close(lock_folder(plan.plan.log))
        except FolderInUseError as error:
            raise InputError(f"{plan.name} is being watched already. {error}") from None
        except InputError:  # the room reports it, and tries again
            continue
