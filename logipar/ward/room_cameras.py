"""One room's cameras and their reader. If reading fails, their facts are unknown, and the room goes on."""

import io
import math
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from logipar.errors import describe_error
from logipar.monitor.cameras.camera import Camera, Shot
from logipar.monitor.cameras.faults import FAILED
from logipar.monitor.cameras.file import DAMAGED
from logipar.monitor.cameras.opening import open_camera
from logipar.monitor.identities import Identities, unknown
from logipar.monitor.live_facts import LiveFacts, LiveReader
from logipar.monitor.moment_times import frame_delay, have_ended
from logipar.monitor.recorder import Recorder
from logipar.perception.readers import look_backs_of
from logipar.perception.zone_proposal import propose_zones
from logipar.perception.zones import Zone, Zones
from logipar.scene import Scene
from logipar.ward.planning import RoomPlan

_SECONDS_FAILURE_SHOWN = 5.0  # so that one that comes and goes is announced once
_PICTURE_SIDE = 960


class RoomCameras:
    """Only the room's own thread may call `read`."""

    def __init__(self, plan: RoomPlan) -> None:
        self.room = plan.room
        self.failure: str | None = None
        self._plan = plan
        self._shots: dict[str, Shot] = {}
        self._failed_at = -math.inf
        self._reader: LiveReader | None = None
        self._reader_room = self.room
        self._identities = Identities()
        self.cameras: dict[str, Camera] = {}
        with ExitStack() as stack:
            for view, source in plan.sources.items():
                certificate = plan.certificates.get(view)
                look_backs = look_backs_of(plan.model.sources)
                camera = open_camera(
                    view,
                    source,
                    look_backs,
                    certificate=certificate,
                    rotation=plan.rotations.get(view, 0),
                    loop=plan.loop,
                    room=plan.room_fields.get("room"),
                )
                self.cameras[view] = stack.enter_context(closing(camera))
            self._closing = stack.pop_all()

    def carry_on(self, recorder: Recorder) -> None:
        """The next moment has a new reader, and goes on with the recorder's people."""
        in_alarm = {condition.person for condition in recorder.alarms.conditions}
        people = [person for person in recorder.people if person.id in recorder.decider.people]
        named_by_alarms = [alarm.person for alarm in recorder.alarms.open.values() if alarm.person]
        self._identities.begin(people, in_alarm, max([*recorder.decider.people, *named_by_alarms], default=0))
        self._reader = None

    def blind(self, failure: str) -> LiveFacts:
        """Any thread may ask for this: a moment at which no frame could be read."""
        people = list(map(unknown, self._identities.people))
        return LiveFacts(Scene({}, people), dict.fromkeys(self.room.views, FAILED), failure=failure.rstrip("."))

    def read(self, seconds: float, recorder: Recorder) -> LiveFacts | None:
        """None once every camera is a file that has ended."""
        if not self.cameras:
            return LiveFacts(Scene({}), {})
        if seconds - self._failed_at > _SECONDS_FAILURE_SHOWN:
            self.failure = None
        try:
            self._shots = {view: camera.shot(seconds) for view, camera in self.cameras.items()}
            if have_ended(self._shots.values()):
                return None
            return self._current_reader(recorder).read(seconds, self._shots)
        except Exception as error:
            self.failure = f"Its frames cannot be read: {describe_error(error)}"
            self._failed_at = seconds
            self._shots = {}
            return self.blind(self.failure)

    def delay(self) -> float | None:
        return frame_delay(self._shots.values())

    def damaged_files(self) -> list[str]:
        return [self._plan.sources[view] for view, shot in self._shots.items() if shot.fault == DAMAGED]

    def picture(self, view: str) -> bytes | None:
        frame = self._shots.get(view, Shot()).frame
        if frame is None:
            return None
        image = frame.image.copy()
        image.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
        content = io.BytesIO()
        image.save(content, "JPEG")
        return content.getvalue()

    def beds(self) -> Zones:
        """For each view, its own bed zones, or else the beds that its latest frame shows."""
        beds: list[Zone] = []
        for number, view in enumerate(self.room.views):
            found = [zone for zone in self.room.zones_of(number) if zone.kind == "bed"]
            frame = self._shots.get(view, Shot()).frame
            if frame and not found:
                with suppress(Exception):  # as when the model cannot find beds. A replay does without them
                    found = list(propose_zones(self._plan.model.sources, [frame]))
            beds += [replace(zone, view=view) for zone in found]
        return tuple(beds)

    def set_zones(self, zones: Zones) -> None:
        self.room = self.room._replace(zones=zones)

    def close(self) -> None:
        self._closing.close()

    def _current_reader(self, recorder: Recorder) -> LiveReader:
        """A reader remembers where people were, which means nothing among other zones."""
        room = self.room
        if room != self._reader_room:
            self.carry_on(recorder)
        if self._reader is None:
            plan = self._plan
            self._reader = LiveReader(plan.model, room, plan.frozen_after, self._identities)
            self._reader_room = room
        return self._reader
