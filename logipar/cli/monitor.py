"""The `monitor` command."""

import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from logipar.cli import options
from logipar.errors import InputError, at, suggest
from logipar.limits import require_within
from logipar.progress import log as messages

if TYPE_CHECKING:
    from logipar import Model
    from logipar.cli.json_lines import JsonLines
    from logipar.cli.screen import LiveView
    from logipar.ward.planning import RoomPlan


def monitor(
    model: options.ModelPath,
    camera: Annotated[
        list[str],
        Option(metavar="NAME=SOURCE", help="A video, rtsp://..., a webcam's number, or env:VARIABLE. Repeatable."),
    ],
    log: Annotated[Path, Option(metavar="FILE", help="The audit log. One that exists is carried on.")],
    columns: Annotated[
        list[str] | None, Option("--set", metavar="COLUMN=VALUE", help="A patient's column. Repeatable.")
    ] = None,
    fps: Annotated[float | None, Option(help="Moments a second. Default: as in training.")] = None,
    realtime: Annotated[bool, Option("--realtime", help="Play video files at their own speed.")] = False,
    frozen_after: Annotated[
        float, Option(metavar="SECONDS", min=0, help="With no new picture, until a camera is frozen. 0: never.")
    ] = 5.0,
    mqtt: Annotated[str | None, Option(metavar="URL", help="Publish to mqtt://HOST/TOPIC, or mqtts://...")] = None,
    room: Annotated[str | None, Option(metavar="NAME", help="The room's name, for every event.")] = None,
    escalate_after: Annotated[
        float, Option(metavar="SECONDS", help="Until an alarm that nobody has acknowledged escalates.")
    ] = 120.0,
    certificate: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="A camera's own certificate, to trust. Repeatable.")
    ] = None,
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    enable: options.Enable = None,
    device: options.Device = "auto",
) -> None:
    """Watch cameras, raise alarms with their reasons, and keep an audit log."""
    from logipar import Model
    from logipar.cli.background_output import background_output
    from logipar.data.video.orientation import rotations_by_view
    from logipar.model.given_cells import checked_columns
    from logipar.model.observation import watching_fps
    from logipar.model.rooms import given_zones
    from logipar.monitor.live_facts import warm_up
    from logipar.perception.source import Room
    from logipar.ruleset.policy import enabling
    from logipar.ward.file import MOST_FPS
    from logipar.ward.planning import RoomPlan
    from logipar.ward.sensors import RoomSensors

    given_sources = options.named_values("--camera", camera)
    cells = options.named_values("--set", columns or [])
    certificates = _certificates(certificate or [], given_sources)
    if room is not None and not room.strip():
        raise InputError("--room is empty. Give a name, such as bed7.")
    if not escalate_after > 0:
        raise InputError(f"--escalate-after is {escalate_after}. Give a number of seconds above 0.")
    if fps is not None and not 0 < fps <= MOST_FPS:
        raise InputError(f"--fps is {fps}. Give a number above 0, up to {MOST_FPS}.")
    loaded = Model.load(model, device=device)
    with background_output():  # from here on, since a warning must not wait for a reader that has stalled
        in_force = loaded.enabling(enable or ())
        sources = _sources_by_view(given_sources, in_force)
        views = loaded.views or tuple(sources)
        with at("--rotate"):
            rotations = rotations_by_view(options.rotations(rotate), sources)
        plan = RoomPlan(
            name=room or "The room",
            is_named=room is not None,
            model=loaded,
            policy=enabling(enable or ()),
            room=Room(views, given_zones(loaded, views, zones)),
            sources=sources,
            certificates=certificates,
            rotations=rotations,
            frozen_after=frozen_after,
            sensors=RoomSensors({}, loaded.rules),
            columns=checked_columns(cells, in_force),
            fps=fps or watching_fps(loaded),
            escalate_after=escalate_after,
            log=log,
            has_daily_files=False,
        )
        warm_up(loaded, plan.room)
        _watch_and_show(plan, mqtt, realtime=realtime)


def _sources_by_view(given: dict[str, str], model: "Model") -> dict[str, str]:
    from logipar.model.observation import require_source_for_each_fact

    if not model.sources:
        raise InputError("This model has no cameras. Train one on a table with view: columns.")
    require_source_for_each_fact(model)
    if "" in given:
        raise InputError("Each --camera needs a name, then =, then its value.")
    with at("--camera"):
        require_within("views", len(given), "Give fewer.")
    for name in given:
        if model.views and name.casefold() not in model.views:
            raise InputError(f"--camera {name}: the model has no such view. {suggest(name, model.views)}")
    sources = {name.casefold(): source for name, source in given.items()}
    missing = [view for view in model.views if view not in sources]
    if missing:
        messages.warning("No --camera is given for %s, so what only it sees will be unknown.", ", ".join(missing))
    if not model.rules.enabled_alarms:
        messages.warning("No state is an alarm, so none will be raised. Give one `alarm = true` in rules.toml.")
    return sources


def _certificates(given: list[str], sources: dict[str, str]) -> dict[str, Path]:
    """Each file, under its view's name as the model spells it."""
    views = [name.casefold() for name in sources]
    certificates = {}
    for name, path in options.named_values("--certificate", given).items():
        if name.casefold() not in views:
            raise InputError(f"--certificate {name}: no --camera has that name. {suggest(name, views)}")
        certificates[name.casefold()] = Path(path)
    return certificates


def _watch_and_show(plan: "RoomPlan", mqtt_url: str | None, *, realtime: bool) -> None:
    """Run a ward of this one room, with a screen and keys of its own."""
    from logipar.cli.keyboard import reading_keys
    from logipar.monitor.mqtt.address import parse_address
    from logipar.ward import launch
    from logipar.ward.broker import Place
    from logipar.ward.service import Ward

    places = {}
    if mqtt_url:
        address = parse_address(mqtt_url)
        # Several monitors may share a topic, but never a log.
        client_id = address.client_id(f"{socket.gethostname()}:{plan.log.absolute()}")
        places[plan.name] = Place(address, client_id, plan.room_fields.get("room"))
    stop = threading.Event()
    with stopped_by_signals(stop), closing(Ward([plan], realtime=realtime)) as ward:

        def acknowledge_all() -> None:
            with suppress(InputError):  # the screen shows that the room is not running, or not logging
                ward.acknowledge(plan.name, "all", by="key", who=None, outcome=None, note=None)

        with (
            reading_keys(stop, acknowledge_all),
            _open_screen() as screen,
            launch.running(ward, [plan], places, screen.show_event, screen.show_moment),
        ):
            ward.supervise(stop)


def _open_screen() -> AbstractContextManager["JsonLines | LiveView"]:
    if sys.stdout.isatty():
        from logipar.cli.screen import open_live_view

        return open_live_view()
    from logipar.cli.json_lines import JsonLines

    return nullcontext(JsonLines())


@contextmanager
def stopped_by_signals(stop: threading.Event) -> Iterator[None]:
    """Turn Ctrl-C and a service manager's stop into a request to stop, so that the log is ended properly."""

    def request_stop(*details: object) -> None:
        threading.Thread(target=stop.set).start()  # the interrupted thread may be holding the event's lock

    earlier_handlers = {}
    for number in (signal.SIGINT, signal.SIGTERM):
        earlier_handlers[number] = signal.signal(number, request_stop)
    try:
        yield
    finally:
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler)
