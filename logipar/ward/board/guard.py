"""Every request passes this guard before it is routed. A path that is not listed here needs a session."""

import hmac

import anyio
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from logipar.errors import InputError
from logipar.progress import log
from logipar.ward.board.cookies import Cookies
from logipar.ward.board.pace import Pace
from logipar.ward.board.passwords import hash_token
from logipar.ward.board.refusals import refusal, refusal_for
from logipar.ward.board.sessions import Session, Sessions
from logipar.ward.board.site import Site
from logipar.ward.board.users import Users, UsersFile

_FILES_OF_THE_SIGN_IN_PAGE = ("/static/base.css", "/static/icon.svg")
OPEN_PATHS = frozenset({"/sign-in", "/sign-out", *_FILES_OF_THE_SIGN_IN_PAGE})
TOKEN_PATHS = frozenset({"/metrics", "/health"})

_READING_METHODS = ("GET", "HEAD")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, a form's Origin is "null"
    "X-Content-Type-Options": "nosniff",
}


def client_ip(request: Request) -> str:
    return request.client.host if request.client else ""


class Guard:
    """A request that passes has `state.users`, and `state.session`, which is None only on the listed paths."""

    def __init__(self, app: ASGIApp, site: Site, users_file: UsersFile, sessions: Sessions, cookies: Cookies) -> None:
        self.app = app
        self._site = site
        self._users_file = users_file
        self._sessions = sessions
        self._cookies = cookies
        self._pace = Pace()
        self._users_problem: str | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        users = self._current_users()
        session = self._sessions.find(self._cookies.session_token(request), users) if users else None
        await anyio.sleep(self._pace.seconds_to_wait(session or client_ip(request)))
        request.state.users = users
        request.state.session = session
        answer = self._refuse_stranger(request) or self._refuse_unknown(request, users, session) or self.app
        await answer(scope, receive, send_with_headers)

    def _current_users(self) -> Users | None:
        try:
            users = self._users_file.current()
        except InputError as error:
            if str(error) != self._users_problem:
                self._users_problem = str(error)
                log.error("THE BOARD IS CLOSED until its users file is mended: %s", error)
            return None
        self._users_problem = None
        return users

    def _refuse_stranger(self, request: Request) -> Response | None:
        """A request under another site's name, or from another site's page."""
        host = request.headers.get("host", "")
        if not self._site.accepts_host(host):
            return refusal(421, "The board does not go by this name. If it should, add it to `hosts` under [board].")
        origin = request.headers.get("origin")
        if origin is None and request.method in _READING_METHODS:
            return None
        if origin != self._site.origin(host):
            return refusal(403, "This request did not come from the board's own page.")
        return None

    def _refuse_unknown(self, request: Request, users: Users | None, session: Session | None) -> Response | None:
        path = request.scope["path"]
        if path in _FILES_OF_THE_SIGN_IN_PAGE:
            return None
        if users is None:
            return refusal_for(request, 503, "The board's users file cannot be read. Tell whoever runs the ward.")
        if session or path in OPEN_PATHS or (path in TOKEN_PATHS and _has_token(request, users)):
            return None
        if path == "/" and request.method in _READING_METHODS:
            return RedirectResponse("/sign-in", 303)
        response = refusal_for(request, 401, "You are not signed in.")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response


def _has_token(request: Request, users: Users) -> bool:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return False
    given_hash = hash_token(token.strip())
    return any(hmac.compare_digest(given_hash, known_hash) for known_hash in users.token_hashes.values())
