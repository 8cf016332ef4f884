"""From a ward file, or from `monitor`'s one room, to a running ward with its broker and its board."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from logipar.errors import InputError, at
from logipar.monitor.log.chain import Event, Record
from logipar.monitor.log.folder import LogInUseError
from logipar.monitor.log.rotation import lock_folder
from logipar.monitor.recorder import Recorder
from logipar.progress import log
from logipar.ward.broker import Place, WardBroker, places_on_broker
from logipar.ward.file import WardFile, load_ward
from logipar.ward.notify_targets import Target, open_targets
from logipar.ward.open_files import allow_open_files
from logipar.ward.planning import RoomPlan, plan_ward
from logipar.ward.service import Ward


class LoadedWard(NamedTuple):
    file: WardFile
    plans: list[RoomPlan]
    places: Mapping[str, Place]  # on the broker, by room
    targets: list[Target]


def load(path: Path, *, device: str = "auto") -> LoadedWard:
    """Read the file, its models and their weights."""
    file = load_ward(path)
    with at(path):
        allow_open_files(file)
        targets = open_targets(file.notify)
        _require_no_other_ward(file)
        places = places_on_broker(file.mqtt, file.rooms, home_assistant=file.home_assistant) if file.mqtt else {}
    planned = plan_ward(file, device=device)
    for doubt in planned.doubts:
        log.warning("%s: %s", path, doubt)
    if planned.problems:
        raise InputError("\n".join(f"{path}: {problem}" for problem in planned.problems))
    for proof in planned.proofs:
        log.info("%s", proof)
    return LoadedWard(file, planned.rooms, places, targets)


@contextmanager
def running(
    ward: Ward,
    plans: Sequence[RoomPlan],
    places: Mapping[str, Place],
    show: Callable[[Record], None],
    show_moment: Callable[[Recorder], None] = lambda _: None,
) -> Iterator[None]:
    """Call `ward.supervise` within. `show` gets each event and status, and must not wait."""
    with ExitStack() as stack:
        broker = stack.enter_context(closing(WardBroker(places, ward, {plan.name: plan.sensors for plan in plans})))
        ward.delivery_problems.append(broker.problems)

        def announce(room: str, event: Event) -> None:
            if not ward.is_taken(room):
                broker.send(room, event)
            show(event)

        def announce_status(room: str, status: Record) -> None:
            if not ward.is_taken(room):
                broker.set_status(room, status)
            show(status)

        with ward.running(announce, announce_status, show_moment, has_broker=bool(places)):
            yield
    losses = ward.losses()
    if losses:
        raise InputError("\n".join(losses))


def _require_no_other_ward(file: WardFile) -> None:
    """Before any camera is opened, since some serve only one connection. One room alone waits for its log."""
    for name in file.rooms:
        if not (file.logs / name).is_dir():
            return
        try:
            os.close(lock_folder(file.logs / name))
        except LogInUseError:
            continue
        except InputError:  # the room reports it, and tries again
            return
        return
    raise InputError(f"another process is watching these rooms already, and writing to {file.logs}. Stop it first.")
