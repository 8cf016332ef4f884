"""The routes through which the board's page follows the ward and acts on it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar

import anyio
from pydantic import Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from logipar.errors import InputError
from logipar.perception.zones import Kind, Zone, Zones
from logipar.ruleset.parts import PRIORITIES
from logipar.ruleset.words import alarm_label
from logipar.schema import Schema
from logipar.text import in_words
from logipar.ward.board.lane import Lane
from logipar.ward.board.refusals import refusal
from logipar.ward.board.roles import Role, for_role
from logipar.ward.board.sessions import Sessions
from logipar.ward.board.tiles import MAX_ALARMS_LISTED, tile
from logipar.ward.control import RoomStatus, WardControl

_Result = TypeVar("_Result")

_CHANNEL = "board"
_SECONDS_BETWEEN_UPDATES = 0.5
_PROMETHEUS_TEXT = "text/plain; version=0.0.4"


class _Alarms(Schema):
    """Only those that the page has shown, by id. "all" could silence one that nobody has seen yet."""

    alarms: Annotated[list[str], Field(min_length=1, max_length=MAX_ALARMS_LISTED)]


class _Answer(_Alarms):
    outcome: Literal["real", "false", "assisted"]
    note: str = ""


class _Pause(Schema):
    minutes: float
    reason: str
    all: bool = False


class _DrawnZone(Schema):
    kind: Kind
    points: tuple[tuple[float, float], ...]
    view: str | None = None


class _Drawing(Schema):
    zones: list[_DrawnZone]
    began_from: list[_DrawnZone]


class _PolicyChange(Schema):
    """Only the keys that are given change."""

    alarm: str
    enabled: bool = True
    delay: float = 0.0
    between: list[str] | None = None


class Api:
    def __init__(self, ward: WardControl, sessions: Sessions, *, allows_pictures: bool) -> None:
        self._ward = ward
        self._sessions = sessions
        self._allows_pictures = allows_pictures
        self._room_lanes: dict[str, Lane] = defaultdict(Lane)  # one room's slow disk delays no answer in another
        self._policy_lane = Lane()  # its proofs take seconds
        self._correction_lane = Lane()
        self._picture_lane = Lane()
        self._metrics_lane = Lane()

    def routes(self) -> list[Route]:
        of_a_room = [
            ("POST", "acknowledge", Role.ANSWER, self._acknowledge),
            ("POST", "undo", Role.ANSWER, self._undo),
            ("POST", "correct", Role.ANSWER, self._correct),
            ("POST", "pause", Role.ANSWER, self._pause),
            ("POST", "resume", Role.ANSWER, self._resume),
            ("GET", "figures", Role.LOOK, self._figures),
            ("GET", "picture", Role.LOOK, self._picture),
            ("GET", "zones", Role.LOOK, self._zones),
            ("POST", "zones", Role.MANAGE, self._set_zones),
            ("GET", "policy", Role.LOOK, self._policy),
            ("POST", "policy", Role.MANAGE, self._set_policy),
        ]
        return [
            Route("/api/rooms", self._rooms),
            *(
                Route(f"/api/rooms/{{room}}/{action}", for_role(role, handler), methods=[method])
                for method, action, role, handler in of_a_room
            ),
            Route("/metrics", self._metrics),
            Route("/health", self._health),
        ]

    async def _rooms(self, request: Request) -> Response:
        if "wait" in request.query_params:  # the server sets the pace, because a hidden tab's timers barely run
            await anyio.sleep(_SECONDS_BETWEEN_UPDATES)
        revision = self._ward.revision
        rooms = self._ward.rooms()
        now = datetime.now(UTC)
        session, users = request.state.session, request.state.users
        return JSONResponse(
            {
                "user": session.name,
                "role": users.role_of(session.name).name.lower(),
                "session_seconds_left": round(self._sessions.seconds_left(session, users)),
                "pictures": self._allows_pictures,
                "problems": list(self._ward.health().delivery_problems),
                "revision": revision,
                "rooms": [tile(room, now) for room in rooms],
            }
        )

    async def _acknowledge(self, request: Request) -> Response:
        """`first` is the answer that stands for the first alarm, if that is not this one."""
        asked = _Answer.model_validate_json(await request.body())
        fields = _fields_of(asked, request)

        def answer(room: str) -> list[Any]:
            return [self._ward.answer(room, alarm, **fields) for alarm in asked.alarms]

        earlier = await self._in_lane(request, answer)
        answered = [alarm for alarm, past in zip(asked.alarms, earlier, strict=True) if past is None]
        first = earlier[0] and {"who": earlier[0].who, "outcome": earlier[0].first_outcome, "now": earlier[0].outcome}
        return JSONResponse({"acknowledged": answered, "first": first})

    async def _undo(self, request: Request) -> Response:
        for alarm in _Alarms.model_validate_json(await request.body()).alarms:
            await self._in_lane(request, self._ward.undo, alarm, by=_CHANNEL, who=_user(request))
        return JSONResponse({})

    async def _correct(self, request: Request) -> Response:
        asked = _Answer.model_validate_json(await request.body())
        fields = _fields_of(asked, request)
        for alarm in asked.alarms:
            await self._correction_lane.run(self._ward.correct, self._room(request).name, alarm, **fields)
        return JSONResponse({})

    async def _pause(self, request: Request) -> Response:
        asked = _Pause.model_validate_json(await request.body())
        await self._in_lane(request, self._ward.pause, by=_CHANNEL, who=_user(request), **asked.model_dump())
        return JSONResponse({})

    async def _resume(self, request: Request) -> Response:
        def resume(room: str) -> None:
            if self._room(request).pause:  # if not, a double tap or a colleague has done it
                self._ward.resume(room, by=_CHANNEL, who=_user(request))

        await self._in_lane(request, resume)
        return JSONResponse({})

    async def _figures(self, request: Request) -> Response:
        return JSONResponse({"figures": self._room(request).figures})

    async def _picture(self, request: Request) -> Response:
        if not self._allows_pictures:
            return refusal(403, "This ward shows no pictures.")
        view = request.query_params.get("view", "")
        jpeg = await self._picture_lane.run(self._ward.picture, self._room(request).name, view)
        if jpeg is None:
            return refusal(404, "That camera has no picture now.")
        return Response(jpeg, media_type="image/jpeg")

    async def _zones(self, request: Request) -> Response:
        zones = await self._in_lane(request, self._ward.zones)
        locked = self._ward.why_zones_are_locked(self._room(request).name)
        return JSONResponse({"zones": [asdict(zone) for zone in zones], "locked": locked})

    async def _set_zones(self, request: Request) -> Response:
        drawing = _Drawing.model_validate_json(await request.body())
        began_from = _as_zones(drawing.began_from)
        await self._in_lane(request, self._ward.set_zones, _as_zones(drawing.zones), began_from, who=_user(request))
        return await self._zones(request)

    async def _policy(self, request: Request) -> Response:
        return JSONResponse({"alarms": self._alarm_settings(self._room(request).name)})

    async def _set_policy(self, request: Request) -> Response:
        settings = _PolicyChange.model_validate_json(await request.body()).model_dump(exclude_unset=True)
        alarm = settings.pop("alarm")
        room = self._room(request).name
        proved = await self._policy_lane.run(self._ward.set_policy, room, alarm, settings, who=_user(request))
        return JSONResponse({"alarms": self._alarm_settings(room), "proved": proved})

    def _alarm_settings(self, room: str) -> list[dict[str, Any]]:
        rules = self._ward.rules(room)
        return [
            {key: getattr(alarm, key) for key in ("name", "priority", "enabled", "delay", "between")}
            | {"label": in_words(alarm_label(rules, alarm.name))}
            for alarm in sorted(rules.all_alarms, key=lambda alarm: (PRIORITIES.index(alarm.priority), alarm.name))
        ]

    async def _metrics(self, request: Request) -> Response:
        return Response(await self._metrics_lane.run(self._ward.metrics), media_type=_PROMETHEUS_TEXT)

    async def _health(self, request: Request) -> Response:
        health = self._ward.health()
        return JSONResponse({"well": health.is_well, "problems": list(health.problems)}, 200 if health.is_well else 503)

    async def _in_lane(self, request: Request, job: Callable[..., _Result], *args: Any, **kwargs: Any) -> _Result:
        """The job's first argument is the name of the request's room."""
        name = self._room(request).name
        return await self._room_lanes[name].run(job, name, *args, **kwargs)

    def _room(self, request: Request) -> RoomStatus:
        name = request.path_params["room"]
        for room in self._ward.rooms():
            if room.name == name:
                return room
        raise InputError(f"There is no room called {name!r}.")


def _user(request: Request) -> str:
    return request.state.session.name


def _fields_of(answer: _Answer, request: Request) -> dict[str, Any]:
    return {"by": _CHANNEL, "who": _user(request), "outcome": answer.outcome, "note": answer.note.strip() or None}


def _as_zones(drawn: list[_DrawnZone]) -> Zones:
    return tuple(Zone(zone.kind, zone.points, zone.view) for zone in drawn)
