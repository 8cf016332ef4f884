"""The board's two cookies: the session, and the mark of a browser in which a user has signed in before."""

from starlette.requests import Request
from starlette.responses import Response

from logipar.ward.board.passwords import hash_token
from logipar.ward.board.users import name_key

_MARK_SECONDS = 365 * 24 * 3600
_NAME_DIGITS = 8


class Cookies:
    def __init__(self, *, is_https: bool) -> None:
        self._is_https = is_https

    def session_token(self, request: Request) -> str:
        return request.cookies.get(self._name(request, "session"), "")

    def set_session_token(self, request: Request, response: Response, token: str, seconds: int) -> None:
        self._set(response, self._name(request, "session"), token, seconds)

    def browser_mark(self, request: Request, user: str) -> str:
        return request.cookies.get(self._name(request, "mark", user), "")

    def set_browser_mark(self, request: Request, response: Response, user: str, mark: str) -> None:
        self._set(response, self._name(request, "mark", user), mark, _MARK_SECONDS)

    def _name(self, request: Request, kind: str, user: str = "") -> str:
        """Browsers share cookies among a machine's ports, so each board's names depend on its host and port."""
        prefix = "__Host-" if self._is_https else ""
        owner = hash_token(f"{request.headers.get('host')} {name_key(user)}")[:_NAME_DIGITS]
        return f"{prefix}logipar-{kind}-{owner}"

    def _set(self, response: Response, name: str, value: str, seconds: int) -> None:
        # Lax, so that a link in a message opens signed in. Another site's requests are refused by their Origin.
        response.set_cookie(name, value, max_age=seconds, secure=self._is_https, httponly=True, samesite="lax")
