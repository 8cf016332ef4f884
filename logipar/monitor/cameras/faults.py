"""Why a live camera gives no frames."""

from typing import NamedTuple

from logipar.errors import describe_error

FAILED = "failed"  # the reason when the fault is our own
NOT_GIVEN = "not given"  # of a view that the model has and the room has not


class Fault(NamedTuple):
    reason: str  # for events and the log
    advice: str  # for a person

    def __str__(self) -> str:
        return f"{self.reason}. {self.advice}"


class CameraError(Exception):
    """Ends a connection. It never leaves the camera's threads."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.reason)
        self.fault = fault


UNREACHABLE = Fault("unreachable", "Check that it is on, and check its address.")
NO_SUCH_STREAM = Fault("unreachable", "It answers, but has no such stream. Check the path in its address.")
NO_TLS = Fault("unreachable", "It answers, but not with TLS 1.2 or later. Check the port in its address.")
NO_ANSWER = Fault("silent", "No picture has come yet. Check that it is on, and check its address.")
REFUSED = Fault("refused", "Check the user name and the password. For a webcam, check the right to use it.")
SILENT = Fault("silent", "It sends no pictures. Check the camera and the network.")
NO_KEY_FRAME = Fault(
    "waiting", "It sends video, but no key frame has come yet. Set its key frame interval (GOP) to 2 s or less."
)
NO_FREE_FILES = Fault(FAILED, "This process may open no more files. Raise its limit, with `ulimit -n`.")
LATE = Fault("late", "Its pictures pile up on the way. Lower its bit rate, or check the network.")
UNREADABLE = Fault("unreadable", "Set it to H.264, H.265 or MJPEG, at 12 megapixels or less, and give that address.")
FLOODING = Fault("flooding", "It sends more than can be decoded. Lower its frame rate or its picture size.")


def untrusted(problem: str) -> Fault:
    return Fault("untrusted", f"Its certificate was not accepted ({problem}). Give the camera's own, or renew it.")


def failed(error: Exception) -> Fault:
    return Fault(FAILED, f"The error is in Logi-PAR or a library, and not in the camera: {describe_error(error)}")
