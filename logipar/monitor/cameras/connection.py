"""One connection to a live camera, read in a thread of its own."""

import errno
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from logipar.data.video.containers import open_container
from logipar.monitor.cameras import faults
from logipar.monitor.cameras.certificates import TlsCheck
from logipar.monitor.cameras.decoder import MOST_PIXELS, Budget, Decoder
from logipar.monitor.cameras.faults import CameraError, Fault
from logipar.turns import PROCESSOR

SILENT_SECONDS = 2.5  # a camera that sends no frame for this long counts as dead
_OPEN_TIMEOUT_SECONDS = 10.0
_USUAL_KEY_FRAME_SECONDS = 5.0  # a longer wait for the first one is reported
_MOST_KEY_FRAME_SECONDS = 300.0  # a new connection would only begin the wait again
_POLL_SECONDS = 0.01
_MOST_SECONDS_UNDECODED = 0.5
_MOST_UNDECODED = 15  # packets, so that a flood spends its budget in time
_MOST_SECONDS_TO_CATCH_UP = 0.2  # of waiting for the connection's own decoding
_RENEW_LAG_SECONDS = 2.0
_LATE_LAG_SECONDS = 5.0


@dataclass(frozen=True, kw_only=True)
class Input:
    """What FFmpeg opens."""

    kind: str  # as in Camera
    url: str = field(repr=False)
    format: str
    options: Mapping[str, str]
    tls: TlsCheck | None = None
    has_clock: bool = False  # whether timestamps can show that frames pile up on the way


class Connection:
    """Calls `deliver` with each of PyAV's frames, and the time of its arrival. That returns whether it could be used.

    Calls `report` for each packet that gives no frame for a known reason, though the connection goes on.
    Packets wait a little for `catch_up`, since a few together cost less than each alone, and wake fewer threads.
    """

    def __init__(
        self, source: Input, budget: Budget, deliver: Callable[[Any, float], bool], report: Callable[[Fault], None]
    ) -> None:
        self.fault: Fault | None = None  # why it ended, unless it was stopped
        self.has_delivered = False
        self.delivered_or_ended = threading.Event()
        self.lagged_or_ended = threading.Event()
        self._source = source
        self._budget = budget
        self._deliver = deliver
        self._report = report
        self._counted_cpu_seconds = 0.0
        self._decoding = threading.Lock()  # guards the decoder and the lag
        self._decoder: Decoder | None = None  # while the connection is open
        self._lag = Lag()
        self._undecoded: deque[tuple[Any, float]] = deque()  # each packet, with its arrival
        self._decoded_until = -math.inf
        self._deadline = math.inf  # for the next frame
        self._error: Exception | None = None  # in decoding
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="camera connection", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()

    def join(self) -> None:
        self._thread.join()

    def catch_up(self) -> None:
        """Decode what has arrived, in the caller's thread."""
        if not self._decoding.acquire(timeout=_MOST_SECONDS_TO_CATCH_UP):
            return
        try:
            started = time.thread_time()
            self._decode()
            self._budget.spend(time.thread_time() - started)
        finally:
            self._decoding.release()

    def _run(self) -> None:
        try:
            with self._open() as container, self._decoding_from(container) as decoder:
                self._read(container, decoder)
        except Exception as error:  # whatever it is, its text and its traceback may hold the address
            self.fault = _fault_of(error)
        finally:
            self._count_cpu()
            self.delivered_or_ended.set()
            self.lagged_or_ended.set()

    def _open(self) -> Any:
        _silence_ffmpeg()
        options = {"max_pixels": str(MOST_PIXELS), "threads": "1", **self._source.options}
        if self._source.tls:
            options |= self._source.tls.checked_options()
        timeout = (_OPEN_TIMEOUT_SECONDS, SILENT_SECONDS)
        return open_container(self._source.url, format=self._source.format, options=options, timeout=timeout)

    @contextmanager
    def _decoding_from(self, container: Any) -> Iterator[Decoder]:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise CameraError(faults.UNREADABLE)
        self._decoder = Decoder(container.streams.video[0].codec_context, self._budget)
        try:
            yield self._decoder
        finally:
            with self._decoding:
                self._decoder = None
                self._undecoded.clear()

    def _read(self, container: Any, decoder: Decoder) -> None:
        video = container.streams.video[0]
        opened = time.monotonic()
        self._deadline = opened + (SILENT_SECONDS if decoder.frames_stand_alone else _USUAL_KEY_FRAME_SECONDS)
        awaits_key_frame = not decoder.frames_stand_alone
        for packet in _packets(container):
            if self._stopped.is_set():
                return
            self._count_cpu()
            if self._budget.is_overdrawn:
                raise CameraError(faults.FLOODING)
            now = time.monotonic()
            if now > self._deadline:  # before taking this packet: FFmpeg gives up an old one as a read times out
                self._check_deadline(now, decoder)
            if packet is not None and packet.stream.index == video.index:
                if awaits_key_frame and not self.has_delivered:
                    awaits_key_frame = not packet.is_keyframe
                    self._deadline = now + _USUAL_KEY_FRAME_SECONDS
                    if awaits_key_frame:
                        self._check_wait_for_key_frame(now - opened)
                self._undecoded.append((packet, now))
                self._decode_if_due(now)
            if self._error:
                raise self._error
        is_unreadable = decoder.has_failed and not self.has_delivered
        raise self._error or CameraError(faults.UNREADABLE if is_unreadable else faults.UNREACHABLE)

    def _check_deadline(self, now: float, decoder: Decoder) -> None:
        """The packets that still wait may move it."""
        with self._decoding:
            self._decode()
        if now > self._deadline:
            raise self._error or CameraError(_why_no_frames(decoder))

    def _decode_if_due(self, now: float) -> None:
        is_overdue = now - self._decoded_until > _MOST_SECONDS_UNDECODED or len(self._undecoded) > _MOST_UNDECODED
        if is_overdue or not self.has_delivered:
            with PROCESSOR.taken(is_urgent=True), self._decoding:  # a moment can be left out, and a packet cannot
                self._decode()

    def _decode(self) -> None:
        """An error ends the connection, in its own thread."""
        decoder = self._decoder
        if decoder is None or self._error:
            return
        try:
            for _ in range(len(self._undecoded)):
                packet, arrival = self._undecoded.popleft()
                self._decoded_until = arrival
                for decoded in decoder.decode(packet, arrival):
                    if self._source.has_clock:
                        self._check_lag(self._lag.step(arrival, decoded.time))
                    self._pass_on(decoded, arrival)
                    self._deadline = arrival + SILENT_SECONDS
                if decoder.is_skipping:
                    self._report(faults.FLOODING)
        except Exception as error:
            self._error = error

    def _check_wait_for_key_frame(self, seconds: float) -> None:
        if seconds > _MOST_KEY_FRAME_SECONDS:
            raise CameraError(faults.NO_KEY_FRAME)
        if seconds > _USUAL_KEY_FRAME_SECONDS:
            self._report(faults.NO_KEY_FRAME)

    def _check_lag(self, seconds: float) -> None:
        if seconds > _LATE_LAG_SECONDS:
            raise CameraError(faults.LATE)
        if seconds > _RENEW_LAG_SECONDS:
            self.lagged_or_ended.set()

    def _pass_on(self, decoded: Any, arrival: float) -> None:
        if not self._deliver(decoded, arrival):
            raise CameraError(faults.UNREADABLE)
        if not self.has_delivered:
            self.has_delivered = True
            self.delivered_or_ended.set()

    def _count_cpu(self) -> None:
        cpu_seconds = time.thread_time()
        self._budget.spend(cpu_seconds - self._counted_cpu_seconds)
        self._counted_cpu_seconds = cpu_seconds


def _packets(container: Any) -> Iterator[Any]:
    """Those of every stream, and None while a webcam has none yet, so that the caller can always watch the time."""
    while True:
        try:
            yield from container.demux()
        except BlockingIOError:
            time.sleep(_POLL_SECONDS)
            yield None
        else:
            return


def _why_no_frames(decoder: Decoder) -> Fault:
    if decoder.is_skipping:
        return faults.FLOODING
    return faults.UNREADABLE if decoder.has_failed else faults.SILENT


def _fault_of(error: Exception) -> Fault:
    import av

    if isinstance(error, CameraError):
        return error.fault
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError | PermissionError):
        return faults.REFUSED
    if isinstance(error, av.HTTPNotFoundError):
        return faults.NO_SUCH_STREAM
    if isinstance(error, av.ExitError):  # PyAV's time limit
        return faults.SILENT
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        return faults.NO_FREE_FILES
    if isinstance(error, av.FFmpegError | OSError | UnicodeError):  # the last is for a host name that cannot be one
        return faults.UNREACHABLE
    return faults.failed(error)


def _silence_ffmpeg() -> None:
    """Its log repeats addresses and logins. Importing some libraries turns it on, so its logger is cut off too."""
    import av

    av.logging.set_level(None)
    logger = logging.getLogger("libav")
    logger.handlers = [logging.NullHandler()]
    logger.propagate = False


class Lag:
    """How far the frames have fallen behind, if the camera's clock is right. A jump of that clock is no lag."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._last_arrival = 0.0
        self._last_timestamp: float | None = None

    def step(self, arrival: float, timestamp: float | None) -> float:
        if timestamp is not None and self._last_timestamp is not None and timestamp > self._last_timestamp:
            added = (arrival - self._last_arrival) - (timestamp - self._last_timestamp)
            self._seconds = max(0.0, self._seconds + added)
        self._last_arrival = arrival
        self._last_timestamp = timestamp
        return self._seconds
