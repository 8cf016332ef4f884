"""Saying no: in JSON to a script, and with the sign-in page to someone who has opened or sent a page."""

from pathlib import Path

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

SIGN_IN_PAGE = jinja2.Template(Path(__file__).with_name("sign_in.html").read_text(encoding="utf-8"), autoescape=True)


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


def refusal_for(request: Request, status: int, message: str) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        return HTMLResponse(SIGN_IN_PAGE.render(problem=message), status)
    return refusal(status, message)
