"""Where the board listens, and under which names and origins a browser may reach it."""

import ipaddress
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

from logipar.errors import InputError
from logipar.ward.file import BoardSettings

_HTTPS_PORT = 443


class Address(NamedTuple):
    host: str
    port: int  # 0 is any free one

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}"


@dataclass(frozen=True)
class Site:
    host_names: frozenset[str]
    has_tls: bool
    proxy_origin: str | None

    @property
    def is_https(self) -> bool:
        """As the browser sees it."""
        return self.has_tls or self.proxy_origin is not None

    def accepts_host(self, host_header: str) -> bool:
        """A stranger's name that is made to resolve to this machine is refused. An IP address cannot be such a name."""
        address = _split(host_header)
        return address is not None and (address[0] in self.host_names or _is_ip_address(address[0]))

    def origin(self, host_header: str) -> str:
        """The origin of the board's own pages."""
        scheme = "https" if self.has_tls else "http"
        return self.proxy_origin or f"{scheme}://{host_header.lower()}"


def parse_address(text: str) -> Address:
    host, port = _split(text) or (None, None)
    if host is None or port is None:
        raise InputError(f"--http is {text!r}. Write HOST:PORT, as in 127.0.0.1:8080.")
    return Address(host, port)


def plan_site(settings: BoardSettings, address: Address) -> Site:
    if (settings.certificate is None) != (settings.key is None):
        raise InputError("[board] has only one of `certificate` and `key`. Give both.")
    host_names = {"localhost", address.host, *map(_host_name, settings.hosts)}
    proxy_origin = None
    if settings.proxy is not None:
        proxy = _parse_proxy(settings.proxy)
        proxy_origin = f"https://{proxy}".removesuffix(f":{_HTTPS_PORT}")
        host_names.add(proxy.host)
    if settings.proxy_ip is not None:
        _require_proxy_ip(settings.proxy_ip, proxy_origin)
    site = Site(frozenset(host_names), settings.certificate is not None, proxy_origin)
    if not site.is_https and not is_loopback(address.host):
        raise InputError(
            f"--http {address} is open to other machines, and passwords would travel in the clear. "
            "Give [board] a `certificate` and a `key`, or a `proxy` that does the TLS, or use 127.0.0.1."
        )
    return site


def url_for_links(served_at: str, settings: BoardSettings) -> str:
    """A link must name the board as its certificate and its cookies do."""
    if settings.proxy or not settings.hosts:
        return served_at
    parts = urlsplit(served_at)
    return f"{parts.scheme}://{Address(_host_name(settings.hosts[0]), parts.port or _HTTPS_PORT)}/"


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_ip_address(host) and ipaddress.ip_address(host).is_loopback)


def _parse_proxy(url: str) -> Address:
    address = _split(url.removeprefix("https://").removesuffix("/"))
    if address is None or not url.startswith("https://"):
        raise InputError('board.proxy is what a browser opens, with no path. Write it as "https://ward3.example.org".')
    host, port = address
    return Address(host, port or _HTTPS_PORT)


def _require_proxy_ip(proxy_ip: str, proxy_origin: str | None) -> None:
    if proxy_origin is None:
        raise InputError("[board] has `proxy_ip` but no `proxy`. Add it.")
    try:
        ipaddress.ip_network(proxy_ip)
    except ValueError:
        raise InputError(
            'board.proxy_ip is no IP address or network. Write it as "10.0.0.5" or "10.0.0.0/24".'
        ) from None


def _host_name(given: str) -> str:
    address = _split(given)
    if address is None:
        raise InputError('board.hosts holds something that is no host name. Write it as ["ward3.example.org"].')
    return address[0]


def _split(text: str) -> tuple[str, int | None] | None:
    """HOST or HOST:PORT, with the host in lower case. None if it is anything else."""
    try:
        parts = urlsplit(f"//{text}")
        port = parts.port
    except ValueError:
        return None
    if not parts.hostname or parts.netloc != text or "@" in text:
        return None
    return parts.hostname, port


def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
