"""One camera's frames, read as figures."""

import math
from typing import NamedTuple

import numpy as np

from logipar.data.video.frame import Frame
from logipar.perception.people.backbone import Backbone, network_input
from logipar.perception.people.detection import Coverage, Detector, Figure, Look, in_zones
from logipar.perception.people.encoder import IncrementalEncoder
from logipar.perception.people.legibility import Legibility
from logipar.perception.people.stillness import Stillness
from logipar.perception.zones import Zones

_MOST_SECONDS_BETWEEN_DETECTIONS = 5.0  # a detector may look at the frame itself, and not only at its features


class Sighting(NamedTuple):
    is_legible: bool
    figures: list[Figure]
    patches: np.ndarray | None = None  # (row, column, feature). The next reading of this view changes them in place
    read_at: float = math.nan  # the picture has not changed since this time


class ViewReader:
    def __init__(self, backbone: Backbone, detector: Detector, zones: Zones) -> None:
        self._encoder = IncrementalEncoder(backbone)
        self._patch_count = detector.patch_count
        self._detector = detector.open(backbone)
        self._stillness = Stillness()
        self._in_sight: list[Figure] | None = None  # in the last frame that was read in full
        self._figures: list[Figure] = []  # the detector's last
        self._settled_at_pass: int | None = None  # while the encoder stays at it, the features are those last seen
        self._detected_at = -math.inf
        self._zones = zones
        self._coverage: dict[tuple[int, int], Coverage] = {}
        self._expects_someone = False
        self._is_person = np.zeros((0, 0), dtype=bool)
        self._last_with_someone: Legibility | None = None
        self._patches: np.ndarray | None = None
        self._read_at = math.nan

    def read(self, seconds: float, frame: Frame | None, *, expects_someone: bool = False) -> Sighting:
        self._expects_someone = expects_someone
        in_sight = None if frame is None else self._people_in_sight(seconds, frame)
        if in_sight is None:
            return Sighting(is_legible=False, figures=[])
        return Sighting(is_legible=True, figures=in_sight, patches=self._patches, read_at=self._read_at)

    def _people_in_sight(self, seconds: float, frame: Frame) -> list[Figure] | None:
        """A still picture shows the same people as before, and is not read again."""
        has_changed = self._stillness.has_changed(seconds, frame.image)
        if has_changed or self._in_sight is None or self._settled_at_pass is None or self._encoder.awaits_refresh:
            self._in_sight = None  # so that after a failure the next frame is read
            self._in_sight = self._people_in(seconds, frame)
        return self._in_sight

    def _people_in(self, seconds: float, frame: Frame) -> list[Figure] | None:
        """None if the picture is too dark or blocked."""
        picture = network_input(frame.image, self._patch_count(frame.image))
        legibility = Legibility(picture)
        if not legibility.shows_anything():
            return None
        self._patches = self._encoder.features(seconds, picture, self._is_person)
        self._read_at = seconds
        is_due = seconds - self._detected_at >= _MOST_SECONDS_BETWEEN_DETECTIONS
        if is_due or self._settled_at_pass != self._encoder.pass_count:
            self._detect(seconds, frame, self._patches)
        people = self._figures
        if any(figure.is_clear for figure in people):
            self._last_with_someone = legibility
        elif not legibility.shows_a_room() or self._is_blocked(legibility):
            return None
        return people

    def _detect(self, seconds: float, frame: Frame, patches: np.ndarray) -> None:
        has_changed = self._encoder.has_changed
        zones = self._zone_coverage(*has_changed.shape)
        nowhere = np.zeros_like(has_changed)
        look = Look(seconds, frame.image, patches, has_changed, zones.get("ignore", nowhere) >= 0.5)
        self._figures = [_with_features(in_zones(figure, zones), patches) for figure in self._detector.figures(look)]
        self._is_person = np.any([nowhere, *(figure.weights > 0 for figure in self._figures)], axis=0)
        self._detected_at = seconds
        # A figure that moves is more readily believed, so the detector must see these features once more, at rest.
        self._settled_at_pass = None if has_changed.any() else self._encoder.pass_count

    def _is_blocked(self, legibility: Legibility) -> bool:
        """Someone was there, and now the whole picture is another."""
        if not self._expects_someone or self._last_with_someone is None:
            return False
        return not legibility.is_same_room(self._last_with_someone)

    def _zone_coverage(self, rows: int, columns: int) -> Coverage:
        if (rows, columns) not in self._coverage:
            coverage: dict[str, np.ndarray] = {}
            for zone in self._zones:
                coverage[zone.kind] = np.maximum(zone.coverage(rows, columns), coverage.get(zone.kind, 0.0))
            self._coverage[rows, columns] = coverage
        return self._coverage[rows, columns]


def _with_features(person: Figure, patches: np.ndarray) -> Figure:
    is_theirs = person.weights > 0
    return person._replace(features=np.average(patches[is_theirs], axis=0, weights=person.weights[is_theirs]))
