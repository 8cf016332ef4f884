"""The board's web application: all its routes, behind the guard."""

from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from logipar.errors import InputError
from logipar.review.pages import STYLE_SHEET
from logipar.ward.board.api import Api
from logipar.ward.board.cookies import Cookies
from logipar.ward.board.guard import Guard
from logipar.ward.board.refusals import refusal
from logipar.ward.board.review_api import ReviewApi
from logipar.ward.board.sessions import Sessions
from logipar.ward.board.sign_in import SignIn
from logipar.ward.board.site import Site
from logipar.ward.board.users import UsersFile
from logipar.ward.control import WardControl
from logipar.ward.file import BoardSettings

_FOLDER = Path(__file__).parent
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_MAX_BODY_BYTES = 200_000
_SECONDS_IN_AN_HOUR = 3600


def create_app(
    ward: WardControl, settings: BoardSettings, site: Site, users_file: UsersFile, sessions_file: Path
) -> Guard:
    sessions = Sessions(settings.session_hours * _SECONDS_IN_AN_HOUR, sessions_file)
    cookies = Cookies(is_https=site.is_https)
    static_files = [file for file in (_FOLDER / "static").iterdir() if file.suffix in _MEDIA_TYPES]
    app = Starlette(
        routes=[
            _file_route("/", _FOLDER / "board.html"),
            *(_file_route(f"/static/{file.name}", file) for file in [*static_files, STYLE_SHEET]),
            *SignIn(sessions, cookies).routes(),
            *Api(ward, sessions, allows_pictures=settings.pictures).routes(),
            *ReviewApi(ward).routes(),
        ],
        exception_handlers={InputError: _refuse, ValidationError: _refuse, ClientDisconnect: _refuse},
        max_body_size=_MAX_BODY_BYTES,
    )
    return Guard(app, site, users_file, sessions, cookies)


def _file_route(path: str, file: Path) -> Route:
    """Each file is read once, so no request names a path on the disk."""
    content = file.read_bytes()

    async def send_file(request: Request) -> Response:
        return Response(content, media_type=_MEDIA_TYPES[file.suffix])

    return Route(path, send_file)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "The request"
        return refusal(400, f"{place}: {first['msg']}.")
    return refusal(400, str(error))
