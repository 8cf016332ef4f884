"""A proposal of a zone for each bed."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import ConvexHull

from logipar.data.video.frame import Frame
from logipar.perception.people.backbone import Backbone, network_input
from logipar.perception.people.detection import Detector
from logipar.perception.people.exposure import equalised
from logipar.perception.zones import Zone, Zones

_SIDE = 100  # the outline is traced on a grid of this many cells each way
_LEAST_PEAK = 2.5  # the logit of the surest part; a bare white wall reaches nearly this
_LEAST_AREA = 0.015  # of the frame
_MOST_POINTS = 6  # few enough to correct by hand


def propose_beds(frames: Sequence[Frame], backbone: Backbone, detector: Detector) -> Zones:
    logits = []
    for frame in frames:
        picture = equalised(network_input(frame.image, detector.patch_count(frame.image)))
        logit = Image.fromarray(detector.bed_logit(backbone.encode(picture).features).astype(np.float32))
        logits.append(np.asarray(logit.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)))
    usual_logit = np.median(logits, axis=0)
    parts, count = ndimage.label(usual_logit > 0)
    candidates = [parts == number for number in range(1, count + 1)]
    beds = [part for part in candidates if part.mean() >= _LEAST_AREA and usual_logit[part].max() >= _LEAST_PEAK]
    return tuple(map(_zone_around, sorted(beds, key=lambda part: -part.sum())))


def _zone_around(is_bed: np.ndarray) -> Zone:
    rows, columns = np.nonzero(ndimage.binary_dilation(is_bed))
    cells = np.column_stack([columns, rows])
    corners = _simplified(cells[ConvexHull(cells).vertices]) / (_SIDE - 1)
    return Zone(kind="bed", points=tuple((round(x, 2), round(y, 2)) for x, y in corners.tolist()))


def _simplified(points: np.ndarray) -> np.ndarray:
    """Drop the corner that encloses the least area, until few are left."""
    while len(points) > _MOST_POINTS:
        before = np.roll(points, 1, axis=0) - points
        after = np.roll(points, -1, axis=0) - points
        area = np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0])
        points = np.delete(points, area.argmin(), axis=0)
    return points
