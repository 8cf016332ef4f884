"""The `monitor` command."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from logipar.cli import options
from logipar.errors import InputError, suggest

if TYPE_CHECKING:
    from logipar import Model
    from logipar.monitor.loop import Controls, Plan
    from logipar.monitor.mqtt.publisher import Publisher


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
        float | None, Option(metavar="SECONDS", help="Until an alarm that nobody has acknowledged escalates.")
    ] = None,
    certificate: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="A camera's own certificate, to trust. Repeatable.")
    ] = None,
    zones: options.ZonesFile = None,
    rotate: options.Rotate = None,
    device: options.Device = "auto",
) -> None:
    """Watch cameras, raise alarms with their reasons, and keep an audit log."""
    from logipar import Model
    from logipar.model.observation import watching_fps
    from logipar.monitor.loop import Plan

    sources = options.named_values("--camera", camera)
    cells = options.named_values("--set", columns or [])
    certificates = _certificates(certificate or [], sources)
    if room is not None and not room.strip():
        raise InputError("--room is empty. Give a name, such as bed7.")
    if escalate_after is not None and not escalate_after > 0:
        raise InputError(f"--escalate-after is {escalate_after}. Give a number of seconds above 0.")
    loaded = Model.load(model, device=device)
    if fps is None:
        fps = watching_fps(loaded)
    plan = Plan(
        sources=sources,
        log=log,
        columns=cells,
        zones=zones,
        rotations=options.rotations(rotate),
        fps=fps,
        realtime=realtime,
        frozen_after=frozen_after,
        certificates=certificates,
        room=room,
        escalate_after=escalate_after,
    )
    _watch_and_show(loaded, plan, mqtt)


def _certificates(given: list[str], sources: dict[str, str]) -> dict[str, Path]:
    """Each file, under its view's name as the model spells it."""
    views = [name.casefold() for name in sources]
    certificates = {}
    for name, path in options.named_values("--certificate", given).items():
        if name.casefold() not in views:
            raise InputError(f"--certificate {name}: no --camera has that name. {suggest(name, views)}")
        certificates[name.casefold()] = Path(path)
    return certificates


def _watch_and_show(model: "Model", plan: "Plan", mqtt_url: str | None) -> None:
    """Run the monitor, and pass its events and status to the screen and to the MQTT broker."""
    from logipar.cli.background_output import background_output
    from logipar.cli.keyboard import reading_keys
    from logipar.cli.screen import open_screen
    from logipar.monitor.alarms import Recorder, StatusPace
    from logipar.monitor.loop import Controls, watch

    controls = Controls()
    pace = StatusPace()

    with ExitStack() as stack:
        stack.enter_context(stopped_by_signals(controls.stop))
        stack.enter_context(background_output())
        publisher = None
        if mqtt_url:
            publisher = stack.enter_context(closing(_new_publisher(mqtt_url, plan, controls)))
        stack.enter_context(reading_keys(controls))
        screen = stack.enter_context(open_screen(model))

        def announce(event: dict[str, Any]) -> None:
            if publisher:
                publisher.send(event)
            screen.show_event(event)

        def show(recorder: Recorder) -> None:
            status = recorder.status()
            is_due = pace.is_due(status)
            if is_due and publisher:
                publisher.set_status(status)
            screen.show_moment(recorder, status, is_status_due=is_due)

        watch(model, plan, controls, announce, show)


def _new_publisher(url: str, plan: "Plan", controls: "Controls") -> "Publisher":
    import socket

    from logipar.monitor.mqtt.address import parse_address
    from logipar.monitor.mqtt.connection import Message
    from logipar.monitor.mqtt.publisher import Publisher

    def receive(message: Message) -> None:
        if message.is_fresh_request:
            controls.acknowledgements.put((message.text, "mqtt"))

    address = parse_address(url)
    # Several monitors may share a topic, but never a log.
    client_id = address.client_id(f"{socket.gethostname()}:{plan.log.absolute()}")
    return Publisher(address, client_id, receive, topics=[f"{address.topic}/ack"])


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
