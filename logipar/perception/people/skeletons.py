"""A person's skeleton, for drawing. No fact depends on it."""

import threading
from functools import cache
from importlib.util import find_spec

import numpy as np

from logipar.data.video.frame import Frame
from logipar.errors import InputError
from logipar.perception.people.exposure import equalised
from logipar.perception.people.pose import BONES, NOSE, SHOULDERS, PoseEstimator, square_region
from logipar.perception.people.pretrained import POSE_DETECTOR, POSE_LANDMARKS, pretrained_file
from logipar.progress import log
from logipar.scene import Box

NO_LINES = np.zeros((0, 2, 2))
_LONGEST_SIDE = 640
_SEARCH_MARGIN = 1.5
_BOX_MARGIN = 0.05  # of the frame
_LEAST_SHARE_IN_BOX = 0.7  # of the joints in the frame; with fewer the pose is wrong, or someone else's
_MOST_WAIT_SECONDS = 0.2  # for other rooms' skeletons, because an alarm is waiting for this one

_estimator_lock = threading.Lock()


def load_skeleton_weights() -> None:
    with _estimator_lock:
        _estimator()


def skeleton(box: Box, frame: Frame) -> np.ndarray:
    """(line, end, xy) in shares of the frame. There are none if no pose fits the box."""
    image = frame.image.copy()
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    size = np.array(image.size)
    corners = np.reshape(box, (2, 2))
    square = square_region(corners.mean(axis=0) * size, _SEARCH_MARGIN * (np.diff(corners, axis=0) * size).max())
    if not _estimator_lock.acquire(timeout=_MOST_WAIT_SECONDS):
        return NO_LINES
    try:
        estimator = _estimator()
        pose = estimator.find(equalised(image), square) if estimator else None
    finally:
        _estimator_lock.release()
    if pose is None:
        return NO_LINES
    joints = pose.joints / size
    lines = np.concatenate([joints[np.array(BONES)], [[joints[SHOULDERS].mean(axis=0), joints[NOSE]]]])
    ends = lines.reshape(-1, 2).clip(0, 1)
    is_in_box = ((ends >= corners[0] - _BOX_MARGIN) & (ends <= corners[1] + _BOX_MARGIN)).all(axis=1)
    return lines if is_in_box.mean() >= _LEAST_SHARE_IN_BOX else NO_LINES


@cache
def _estimator() -> PoseEstimator | None:
    """None if there can be no skeletons. No fact depends on them, so the watching goes on."""
    if find_spec("ai_edge_litert") is None:
        log.info("People are drawn as boxes: skeletons need LiteRT, which has no build for this Python or processor.")
        return None
    try:
        return PoseEstimator(pretrained_file(POSE_DETECTOR), pretrained_file(POSE_LANDMARKS))
    except (InputError, ImportError) as error:
        log.warning("People are drawn as boxes, with no skeletons. %s", error)
        return None
