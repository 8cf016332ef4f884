"""The routes that look back: the history, an incident, and the handover."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, Field
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from logipar.errors import InputError
from logipar.review import pages
from logipar.review.handover import Handover
from logipar.ward.board.history import summarise
from logipar.ward.board.lane import Lane
from logipar.ward.board.roles import Role, for_role
from logipar.ward.control import WardControl

_MOST_DAYS = 31
_MOST_YEARS_AGO = 50
_FIRST_LISTED = 200
_CSV_HEADERS = {"Content-Disposition": 'attachment; filename="handover.csv"'}


class _HistoryQuery(BaseModel):
    days: Annotated[int, Field(ge=1, le=_MOST_DAYS)] = 1
    room: str | None = None
    listed: Annotated[int, Field(ge=1)] = _FIRST_LISTED


class _Shift(BaseModel):
    """The last so many hours, by the ward's own clock, unless it has a `since`."""

    hours: Annotated[float, Field(gt=0, le=24 * _MOST_DAYS)] = 12
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None


class ReviewApi:
    def __init__(self, ward: WardControl) -> None:
        self._ward = ward
        self._history_lane = Lane()
        self._incident_lane = Lane()

    def routes(self) -> list[Route]:
        handlers = {
            "/api/history": self._history,
            "/api/rooms/{room}/incident": self._incident,
            "/api/handover": self._handover_page,
            "/api/handover.csv": self._handover_table,
        }
        return [Route(path, for_role(Role.LOOK, handler)) for path, handler in handlers.items()]

    async def _history(self, request: Request) -> Response:
        query = _HistoryQuery.model_validate(dict(request.query_params))
        since = datetime.now(UTC) - timedelta(days=query.days)
        records = self._ward.records

        def read() -> dict[str, Any]:
            names = [query.room] if query.room else records.folders()
            present = [room.name for room in self._ward.rooms()]
            return summarise({name: records.history(name, since) for name in names}, present, query.listed)

        return JSONResponse(await self._history_lane.run(read))

    async def _incident(self, request: Request) -> Response:
        records = self._ward.records

        def page() -> str:
            incident = records.incident(request.path_params["room"], request.query_params.get("alarm", ""))
            return pages.incident_html(incident, records.timezone)

        return HTMLResponse(await self._incident_lane.run(page))

    async def _handover_page(self, request: Request) -> Response:
        zone = self._ward.records.timezone
        return HTMLResponse(await self._history_lane.run(lambda: pages.handover_html(self._handover(request), zone)))

    async def _handover_table(self, request: Request) -> Response:
        text = await self._history_lane.run(lambda: pages.handover_csv(self._handover(request)))
        return Response(text.encode("utf-8-sig"), media_type="text/csv", headers=_CSV_HEADERS)

    def _handover(self, request: Request) -> Handover:
        asked = _Shift.model_validate(dict(request.query_params))
        now = datetime.now(UTC)
        until = min(asked.until or now, now)
        since = asked.since or now - timedelta(hours=asked.hours)
        if not (now.year - since.year < _MOST_YEARS_AGO and timedelta() < until - since <= timedelta(days=_MOST_DAYS)):
            raise InputError(f"A shift begins before it ends, in the past, and lasts up to {_MOST_DAYS} days.")
        zone = self._ward.records.timezone
        return self._ward.records.handover(since.astimezone(zone), until.astimezone(zone))
