"""Where `[[notify]]` sends its messages, through Apprise. An address is a secret, and no message repeats one."""

import hashlib
import logging
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from logipar.errors import InputError, at
from logipar.ward.file import NotifyEntry

SECONDS_TO_SEND = 15.0

_KEY_DIGITS = 8
_MOST_HUNG_SENDS = 10
_WEBHOOK_SCHEMES = {"http": "json", "https": "jsons"}


class DeliveryError(Exception):
    """Its text is for staff."""


class Target:
    def __init__(self, number: int, entry: NotifyEntry) -> None:
        """`number` is its place in the file, from 1."""
        self.name = f"notify {number}"
        self.priority = entry.priority
        self.after = entry.after
        with at(self.name):
            self._url = _read_url(entry.url)
            self.service = str(_services(self._url)[0].service_name)
        # The log knows it by this, which outlasts a change to the file's order.
        self.key = hashlib.sha256(f"{self._url} {entry.after}".encode()).hexdigest()[:_KEY_DIGITS]
        self._vacancies = threading.Semaphore(_MOST_HUNG_SENDS)

    def send(self, title: str, body: str, *, is_urgent: bool = False) -> None:
        """It waits only so long, even for a server that answers a byte at a time."""
        if not self._vacancies.acquire(blocking=False):
            raise DeliveryError("its server does not answer")
        sent: Future[bool] = Future()
        threading.Thread(target=self._send, args=[sent, title, body, is_urgent], name=self.name, daemon=True).start()
        try:
            was_taken = sent.result(SECONDS_TO_SEND)
        except TimeoutError:
            raise DeliveryError("its server does not answer") from None
        if not was_taken:
            raise DeliveryError("its server cannot be reached, or refuses the message")

    def _send(self, sent: Future[bool], title: str, body: str, is_urgent: bool) -> None:
        was_taken = False
        try:
            kind = "failure" if is_urgent else "warning"
            was_taken = bool(_services(self._url).notify(body, title, notify_type=kind, body_format="text"))
        except Exception:  # its text may hold the address
            pass
        finally:
            self._vacancies.release()
            sent.set_result(was_taken)


def open_targets(entries: Sequence[NotifyEntry]) -> list[Target]:
    return [Target(number, entry) for number, entry in enumerate(entries, 1)]


def _read_url(given: str) -> str:
    url = os.environ.get(given.removeprefix("env:"), "") if given.startswith("env:") else given
    if not url.strip():
        raise InputError("its `url` is empty, or names an empty environment variable. Give the address.")
    return url.strip()


def _services(url: str) -> Any:
    import apprise

    logger = logging.getLogger("apprise")  # it repeats addresses
    logger.handlers = [logging.NullHandler()]
    logger.propagate = False
    services = apprise.Apprise()
    try:
        service = apprise.Apprise.instantiate(url) or apprise.Apprise.instantiate(_as_webhook(url))
    except ValueError:
        service = None
    if not service:
        raise InputError("its `url` is none that Apprise takes. Give a service's, or a webhook's https:// address.")
    services.add(service)
    return services


def _as_webhook(url: str) -> str:
    """Apprise's spelling, in which a `-` marks each part of the query that is the server's own."""
    parts = urlsplit(url)
    query = urlencode([(f"-{key}", value) for key, value in parse_qsl(parts.query, keep_blank_values=True)])
    return parts._replace(scheme=_WEBHOOK_SCHEMES.get(parts.scheme, parts.scheme), query=query).geturl()
