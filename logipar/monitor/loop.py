"""The monitor's loop: one moment at a time, from the cameras to the recorder."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from queue import SimpleQueue

from logipar.errors import InputError
from logipar.model import Model
from logipar.model.storage import perception_hash
from logipar.monitor.alarms import Recorder
from logipar.monitor.cameras.camera import Camera, Shot
from logipar.monitor.cameras.file import DAMAGED
from logipar.monitor.cameras.opening import open_camera
from logipar.monitor.live_facts import LiveReader, load_skeleton_weights, warm_up
from logipar.monitor.log.chain import Event
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.moment_times import frame_delay, has_live_camera, have_ended, moment_times, wait_until_ready
from logipar.monitor.plan import Plan, check_plan, room_of
from logipar.perception.readers import look_backs_of
from logipar.perception.source import Room
from logipar.perception.zones import zones_hash


@dataclass(frozen=True)
class Controls:
    """How any thread stops the loop, or acknowledges an alarm."""

    stop: threading.Event = field(default_factory=threading.Event)
    # Each is an alarm's id or "all", and the way it came.
    acknowledgements: SimpleQueue[tuple[str, str]] = field(default_factory=SimpleQueue)

    def take_acknowledgements(self) -> Iterator[tuple[str, str]]:
        while not self.acknowledgements.empty():
            yield self.acknowledgements.get()


def watch(
    model: Model, plan: Plan, controls: Controls, announce: Callable[[Event], None], show: Callable[[Recorder], None]
) -> None:
    """Monitor a room until stopped, or until every camera is a file that has ended.

    `announce` is called with each event. `show` is called after each moment, and once more at the end.
    """
    plan = check_plan(plan, model)
    room = room_of(plan, model)
    warm_up(model, room)
    if plan.room is not None:  # only a named room's alarms have figures
        load_skeleton_weights(model)
    reader = LiveReader(model, room, plan.frozen_after)
    with ExitStack() as stack:
        cameras = {}
        for view, source in plan.sources.items():
            certificate = plan.certificates.get(view)
            camera = open_camera(
                view,
                source,
                look_backs_of(model.sources),
                certificate=certificate,
                rotation=plan.rotations.get(view, 0),
                room=plan.room,
            )
            cameras[view] = stack.enter_context(closing(camera))
        audit_log = stack.enter_context(closing(AuditLog(plan.log, model.rules.fingerprint)))
        recorder = new_recorder(model, plan, room, cameras, audit_log, announce)

        recorder.start()
        shots: dict[str, Shot] = {}
        wait_until_ready(cameras.values(), controls.stop)
        is_real_time = plan.realtime or has_live_camera(cameras.values())
        for seconds in moment_times(plan.fps, controls.stop, is_real_time=is_real_time):
            shots = {view: camera.shot(seconds) for view, camera in cameras.items()}
            if have_ended(shots.values()):
                break
            seen = reader.read(seconds, shots)
            recorder.acknowledge(controls.take_acknowledgements())
            recorder.moment(seconds, seen, delay=frame_delay(shots.values()))
            show(recorder)
        recorder.acknowledge(controls.take_acknowledgements())
        recorder.stop()
        show(recorder)
    _raise_if_incomplete(plan, audit_log, shots)


def new_recorder(
    model: Model,
    plan: Plan,
    room: Room,
    cameras: Mapping[str, Camera],
    audit_log: AuditLog,
    announce: Callable[[Event], None],
) -> Recorder:
    kinds = dict.fromkeys(room.views, "not given")
    for view, camera in cameras.items():
        kinds[view] = camera.kind
    details: dict[str, object] = {"fps": plan.fps, "perception": perception_hash(model)}
    if room.zones:
        details["zones"] = zones_hash(room.zones)
    if plan.rotations:
        details["rotate"] = dict(plan.rotations)
    return Recorder(
        model.rules,
        audit_log,
        announce,
        cameras=kinds,
        columns=plan.columns,
        details=details,
        room=plan.room,
        escalate_after=plan.escalate_after,
    )


def _raise_if_incomplete(plan: Plan, audit_log: AuditLog, last_shots: Mapping[str, Shot]) -> None:
    if audit_log.write_error:
        raise InputError(f"{plan.log}: the last lines could not be written ({audit_log.write_error}). Make room.")
    for view, shot in last_shots.items():
        if shot.fault == DAMAGED:
            raise InputError(f"{plan.sources[view]} is damaged, and was watched only as far as it could be read.")
