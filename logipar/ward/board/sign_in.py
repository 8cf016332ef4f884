"""The routes that sign a user in and out."""

import math
from urllib.parse import parse_qsl

import anyio
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from logipar.text import counted
from logipar.ward.board.cookies import Cookies
from logipar.ward.board.guard import client_ip
from logipar.ward.board.guessing import Guesses, is_browser_mark, new_browser_mark
from logipar.ward.board.lane import Lane
from logipar.ward.board.passwords import password_matches
from logipar.ward.board.refusals import SIGN_IN_PAGE
from logipar.ward.board.sessions import Sessions
from logipar.ward.board.users import Users

_MAX_FORM_BYTES = 4096
_SECONDS_AFTER_WRONG_GUESS = 0.25  # with one lane, this bounds the guesses of all addresses together


class SignIn:
    def __init__(self, sessions: Sessions, cookies: Cookies) -> None:
        self._sessions = sessions
        self._cookies = cookies
        self._guesses = Guesses()
        self._hashing = Lane()
        # A marked browser does not queue behind guessers.
        self._unmarked_queue = anyio.Lock()
        self._marked_queue = anyio.Lock()

    def routes(self) -> list[Route]:
        return [
            Route("/sign-in", self._show_form, methods=["GET"]),
            Route("/sign-in", self._sign_in, methods=["POST"], max_body_size=_MAX_FORM_BYTES),
            Route("/sign-out", self._sign_out, methods=["POST"]),
        ]

    async def _show_form(self, request: Request) -> Response:
        return HTMLResponse(SIGN_IN_PAGE.render())

    async def _sign_in(self, request: Request) -> Response:
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        typed_name = form.get("name", "")
        users: Users = request.state.users
        name = users.find(typed_name) or ""
        password_hash = users.password_hashes.get(name)

        mark = self._cookies.browser_mark(request, name)
        is_marked = password_hash is not None and is_browser_mark(mark, password_hash)
        source = mark if is_marked else client_ip(request)
        wait = math.ceil(self._guesses.seconds_to_wait(source))
        if wait:
            problem = f"There were too many wrong tries. Wait {counted(wait, 'second')}, and try again."
            return HTMLResponse(SIGN_IN_PAGE.render(name=typed_name, problem=problem), 429, {"Retry-After": str(wait)})

        self._guesses.add(source, name)
        async with self._marked_queue if is_marked else self._unmarked_queue:
            is_right = await self._hashing.run(password_matches, form.get("password", ""), password_hash)
            if not is_right or password_hash is None:
                await anyio.sleep(_SECONDS_AFTER_WRONG_GUESS)
                return HTMLResponse(
                    SIGN_IN_PAGE.render(name=typed_name, problem="The name or the password is wrong."), 401
                )
        self._guesses.forgive(source, name)
        return self._begin_session(request, name, users)

    def _begin_session(self, request: Request, name: str, users: Users) -> Response:
        self._sessions.end(self._cookies.session_token(request))
        token = self._sessions.begin(name, users)
        response = RedirectResponse("/", 303)
        self._cookies.set_session_token(request, response, token, math.ceil(self._sessions.length_for(name, users)))
        self._cookies.set_browser_mark(request, response, name, new_browser_mark(users.password_hashes[name]))
        return response

    async def _sign_out(self, request: Request) -> Response:
        self._sessions.end(self._cookies.session_token(request))
        response = RedirectResponse("/sign-in", 303)
        self._cookies.set_session_token(request, response, "", 0)
        return response
