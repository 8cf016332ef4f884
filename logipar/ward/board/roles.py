"""What each user may do. A role may do all that those before it may."""

from collections.abc import Awaitable, Callable
from enum import IntEnum

from starlette.requests import Request
from starlette.responses import Response

from logipar.ward.board.refusals import refusal

Handler = Callable[[Request], Awaitable[Response]]


class Role(IntEnum):
    WALL = 0  # sees the rooms and their waiting alarms, and stays signed in
    LOOK = 1  # also the history, incidents, handovers and zones
    ANSWER = 2  # also answers, corrects and pauses
    MANAGE = 3  # also changes zones and policy


ROLES = {role.name.lower(): role for role in Role}


def for_role(least: Role, handler: Handler) -> Handler:
    async def checked(request: Request) -> Response:
        if request.state.users.role_of(request.state.session.name) < least:
            return refusal(403, "Your sign-in does not allow this.")
        return await handler(request)

    return checked
