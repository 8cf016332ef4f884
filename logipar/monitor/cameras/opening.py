"""Opening the right kind of camera for what the user wrote as its source."""

import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from logipar.errors import InputError, at
from logipar.monitor.cameras.address import is_address, read_address
from logipar.monitor.cameras.camera import Camera
from logipar.monitor.cameras.certificates import TlsCheck
from logipar.monitor.cameras.connection import Input
from logipar.monitor.cameras.faults import NO_ANSWER
from logipar.monitor.cameras.file import FileCamera
from logipar.monitor.cameras.live import LiveCamera
from logipar.progress import log

_WEBCAM_NUMBER = re.compile(r"(?:/dev/video)?(\d+)")
_SIGNS_OF_AN_ADDRESS = re.compile(r"[:@?=]")
_CHECK_SECONDS = 8.0
_CHECK_POLL_SECONDS = 0.02
_QUICK_START = {"probesize": "32"}  # FFmpeg's smallest probe


def open_camera(
    view: str,
    source: str,
    look_backs: Sequence[float],
    *,
    certificate: Path | None = None,
    rotation: int = 0,
    loop: bool = False,
    room: str | None = None,
) -> Camera:
    """`source` is a video file, an address, a webcam's number, or `env:VARIABLE` that holds one of those.

    `certificate` holds the camera's own certificate, or its authority's. `loop` repeats a file for ever.
    `room` is named in its warnings.
    """
    name = f"camera {view}" if room is None else f"{room}: camera {view}"
    warn = partial(log.warning, "%s: %s", name)
    return _open(view, source, look_backs, certificate, rotation=rotation, loop=loop, warn=warn)


def check_camera(view: str, source: str, *, certificate: Path | None = None) -> str | None:
    """Wait a few seconds for one frame. Return the problem in words, or None."""
    try:
        camera = _open(view, source, (), certificate, rotation=0, loop=False, warn=lambda _: None)
    except InputError as error:
        return str(error)
    with closing(camera):
        deadline = time.monotonic() + _CHECK_SECONDS
        while not camera.is_ready() and time.monotonic() < deadline:
            time.sleep(_CHECK_POLL_SECONDS)
        if isinstance(camera, LiveCamera) and camera.shot(0).frame is None:
            return f"camera {view}: {camera.fault or NO_ANSWER}"
    return None


def _open(
    view: str,
    source: str,
    look_backs: Sequence[float],
    certificate: Path | None,
    *,
    rotation: int,
    loop: bool,
    warn: Callable[[str], None],
) -> Camera:
    with at(f"camera {view}"):
        is_from_environment = source.startswith("env:")
        if is_from_environment:
            source = _read_environment(source.removeprefix("env:"))
        if is_address(source):
            return LiveCamera(_network_input(source, certificate), look_backs, rotation, warn)
        webcam = _WEBCAM_NUMBER.fullmatch(source)
        if webcam:
            return LiveCamera(_webcam_input(webcam[1]), look_backs, rotation, warn)
        may_hold_secret = is_from_environment or _SIGNS_OF_AN_ADDRESS.search(source)
        if may_hold_secret and not _exists(source):  # an error about a file would repeat it
            raise InputError("this is no rtsp:// or http:// address, video file or webcam's number. Give one of those.")
        with at(source):
            return FileCamera(Path(source), look_backs, rotation=rotation, loop=loop)


def _read_environment(variable: str) -> str:
    source = os.environ.get(variable, "").strip()
    if not source:
        raise InputError("that environment variable is empty. Set it to the camera's address.")
    return source


def _exists(path: str) -> bool:
    try:
        return Path(path).exists()
    except OSError:  # such as a name that is too long
        return False


def _network_input(source: str, certificate: Path | None) -> Input:
    address = read_address(source)
    if certificate and not address.is_secure:
        raise InputError("it has a certificate, but its address has no TLS. Begin it with rtsps:// or https://.")
    tls = TlsCheck(address, certificate) if address.is_secure else None
    if address.scheme.startswith("rtsp"):
        options = _QUICK_START | {"rtsp_transport": "tcp", "allowed_media_types": "video"}
        return Input(kind="rtsp", url=address.url, format="rtsp", options=options, tls=tls, has_clock=True)
    # The password goes to the camera alone: to no proxy, and to no address that the camera names.
    options = _QUICK_START | {"http_proxy": "", "max_redirects": "0"}
    return Input(kind="mjpeg", url=address.url, format="mpjpeg", options=options, tls=tls)


def _webcam_input(number: str) -> Input:
    if sys.platform == "darwin":
        return Input(kind="webcam", url=number, format="avfoundation", options={"framerate": "30"})
    return Input(kind="webcam", url=f"/dev/video{number}", format="v4l2", options={})
