"""The routes through which the board's page reads the ward and acts on it."""

from collections import defaultdict
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

import anyio
from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from logipar.errors import InputError
from logipar.perception.zones import Kind, Zone, zones_hash
from logipar.schema import Schema
from logipar.ward.board.guard import refusal
from logipar.ward.board.history import summarise
from logipar.ward.board.lane import Lane
from logipar.ward.board.sessions import Sessions
from logipar.ward.board.tiles import MAX_ALARMS_LISTED, tile
from logipar.ward.control import RoomStatus, WardControl

_CHANNEL = "board"
_SECONDS_BETWEEN_UPDATES = 0.5
_MAX_HISTORY_DAYS = 31
_PROMETHEUS_TEXT = "text/plain; version=0.0.4"


class _Acknowledgement(Schema):
    alarms: Annotated[list[str], Field(min_length=1, max_length=MAX_ALARMS_LISTED)]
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


class _DrawnZones(Schema):
    zones: list[_DrawnZone]
    replaces: str  # the hash of the zones that the drawing began from


class _HistoryQuery(BaseModel):
    days: Annotated[int, Field(ge=1, le=_MAX_HISTORY_DAYS)] = 1
    room: str | None = None


class Api:
    def __init__(self, ward: WardControl, sessions: Sessions, *, allows_pictures: bool) -> None:
        self._ward = ward
        self._sessions = sessions
        self._allows_pictures = allows_pictures
        self._room_lanes: dict[str, Lane] = defaultdict(Lane)  # one room's slow disk delays no answer in another
        self._history_lane = Lane()
        self._picture_lane = Lane()
        self._metrics_lane = Lane()

    def routes(self) -> list[Route]:
        return [
            Route("/api/rooms", self._rooms),
            Route("/api/history", self._history),
            Route("/api/rooms/{room}/acknowledge", self._acknowledge, methods=["POST"]),
            Route("/api/rooms/{room}/pause", self._pause, methods=["POST"]),
            Route("/api/rooms/{room}/resume", self._resume, methods=["POST"]),
            Route("/api/rooms/{room}/figures", self._figures),
            Route("/api/rooms/{room}/picture", self._picture),
            Route("/api/rooms/{room}/zones", self._zones),
            Route("/api/rooms/{room}/zones", self._set_zones, methods=["POST"]),
            Route("/metrics", self._metrics),
            Route("/health", self._health),
        ]

    async def _rooms(self, request: Request) -> Response:
        if "wait" in request.query_params:  # the server sets the pace, because a hidden tab's timers barely run
            await anyio.sleep(_SECONDS_BETWEEN_UPDATES)
        rooms = self._ward.rooms()
        now = datetime.now(UTC)
        session = request.state.session
        return JSONResponse(
            {
                "user": session.name,
                "session_seconds_left": round(self._sessions.seconds_left(session)),
                "pictures": self._allows_pictures,
                "problems": list(self._ward.health().broker_problems),
                "rooms": [tile(room, now) for room in rooms],
            }
        )

    async def _history(self, request: Request) -> Response:
        query = _HistoryQuery.model_validate(dict(request.query_params))
        since = datetime.now(UTC) - timedelta(days=query.days)
        names = [query.room] if query.room else [room.name for room in self._ward.rooms()]

        def read() -> dict[str, Any]:
            return summarise({name: self._ward.history(name, since) for name in names})

        return JSONResponse(await self._history_lane.run(read))

    async def _acknowledge(self, request: Request) -> Response:
        asked = _Acknowledgement.model_validate_json(await request.body())
        room = self._room(request)
        # Only alarms that the page has shown, by id. "all" could silence one that nobody has seen yet.
        waiting_ids = [alarm["id"] for alarm in room.latched if alarm["id"] in asked.alarms]
        if not waiting_ids:
            return refusal(409, "That alarm has been answered already. The history shows by whom.")
        for alarm_id in waiting_ids:
            await self._room_lanes[room.name].run(
                self._ward.acknowledge,
                room.name,
                alarm_id,
                by=_CHANNEL,
                who=_user(request),
                outcome=asked.outcome,
                note=asked.note.strip() or None,
            )
        return JSONResponse({"acknowledged": waiting_ids})

    async def _pause(self, request: Request) -> Response:
        asked = _Pause.model_validate_json(await request.body())
        name = self._room(request).name
        await self._room_lanes[name].run(
            self._ward.pause,
            name,
            by=_CHANNEL,
            who=_user(request),
            minutes=asked.minutes,
            reason=asked.reason,
            all=asked.all,
        )
        return JSONResponse({})

    async def _resume(self, request: Request) -> Response:
        name = self._room(request).name
        await self._room_lanes[name].run(self._ward.resume, name, by=_CHANNEL, who=_user(request))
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
        name = self._room(request).name
        zones = await self._room_lanes[name].run(self._ward.zones, name)
        return JSONResponse({"zones": [asdict(zone) for zone in zones], "hash": zones_hash(zones)})

    async def _set_zones(self, request: Request) -> Response:
        drawn = _DrawnZones.model_validate_json(await request.body())
        zones = tuple(Zone(zone.kind, zone.points, zone.view) for zone in drawn.zones)
        name = self._room(request).name

        def replace_zones() -> None:
            if zones_hash(self._ward.zones(name)) != drawn.replaces:
                raise InputError("Someone else has changed these zones meanwhile. Discard yours to see theirs.")
            self._ward.set_zones(name, zones, who=_user(request))

        await self._room_lanes[name].run(replace_zones)
        return await self._zones(request)

    async def _metrics(self, request: Request) -> Response:
        return Response(await self._metrics_lane.run(self._ward.metrics), media_type=_PROMETHEUS_TEXT)

    async def _health(self, request: Request) -> Response:
        health = self._ward.health()
        return JSONResponse({"well": health.is_well, "problems": list(health.problems)}, 200 if health.is_well else 503)

    def _room(self, request: Request) -> RoomStatus:
        name = request.path_params["room"]
        for room in self._ward.rooms():
            if room.name == name:
                return room
        raise InputError(f"There is no room called {name!r}.")


def _user(request: Request) -> str:
    return request.state.session.name
