"""Runs the board's web server on a thread of its own, beside the rooms."""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from logipar.errors import InputError
from logipar.progress import log
from logipar.ward.board.app import create_app
from logipar.ward.board.site import Address, is_loopback, parse_address, plan_site
from logipar.ward.board.users import UsersFile, load_users
from logipar.ward.control import WardControl
from logipar.ward.file import BoardSettings

_LOOPBACK_IPS = ["127.0.0.1", "::1"]
_SECONDS_TO_FINISH_REQUESTS = 1
_SECONDS_TO_STOP = 3
_NO_USERS_FILE = (
    'The board needs users. Put users = "users.toml" under [board], and run: logipar ward-user users.toml NAME'
)


def check_board(settings: BoardSettings, address: str | None = None) -> list[str]:
    """Every problem that the board's settings have. Nothing listens."""
    problems = []
    for check in (
        lambda: plan_site(settings, parse_address(address or "localhost:0")),
        lambda: _require_users(settings),
        lambda: _require_certificate(settings),
    ):
        try:
            check()
        except InputError as error:
            problems.append(str(error))
    return problems


@contextmanager
def serving(ward: WardControl, settings: BoardSettings, address: str, sessions_file: Path) -> Iterator[str]:
    """Serve the board at HOST:PORT for as long as the block runs. Yields the URL to open."""
    problems = check_board(settings, address)
    if problems or settings.users is None:
        raise InputError("\n".join(problems))
    wanted = parse_address(address)
    site = plan_site(settings, wanted)
    if settings.proxy and not settings.proxy_ip and not is_loopback(wanted.host):
        log.warning("[board] has no `proxy_ip`, so one guesser of passwords slows every new browser. Add it.")
    config = uvicorn.Config(
        create_app(ward, settings, site, UsersFile(settings.users), sessions_file),
        ssl_certfile=settings.certificate,
        ssl_keyfile=settings.key,
        proxy_headers=settings.proxy is not None,
        forwarded_allow_ips=settings.proxy_ip or _LOOPBACK_IPS,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",  # or any visitor could fill the ward's output
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH_REQUESTS,
    )
    config.load()
    server = uvicorn.Server(config)
    with _listen(wanted) as listener:
        bound = Address(wanted.host, listener.getsockname()[1])
        thread = threading.Thread(target=server.run, args=([listener],), name="board", daemon=True)
        thread.start()
        try:
            yield f"{site.origin(str(bound))}/"
        finally:
            server.should_exit = True
            thread.join(_SECONDS_TO_STOP)


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server(address, family=family)
    except (OSError, TypeError) as error:
        raise InputError(f"The board cannot listen on {address}: {error}. Choose another --http.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # its connections inherit this
    return listener


def _require_users(settings: BoardSettings) -> None:
    if settings.users is None:
        raise InputError(_NO_USERS_FILE)
    if not load_users(settings.users).password_hashes:
        raise InputError(f"{settings.users} has no user. Add one: logipar ward-user {settings.users} NAME")


def _require_certificate(settings: BoardSettings) -> None:
    if settings.certificate is None or settings.key is None:
        return
    try:
        # With no password at all, OpenSSL would wait for one to be typed.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.certificate, settings.key, password="")
    except OSError as error:
        reason = "they are not a certificate and its key" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(
            f"The board cannot use {settings.certificate} and {settings.key} ({reason}). "
            "Give PEM files, with no passphrase on the key."
        ) from None
