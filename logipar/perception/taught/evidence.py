"""All that taught facts are computed from. None of it depends on what was taught, so training reads it just once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from logipar.data.video.frame import Frames
from logipar.perception.people import PeopleSource
from logipar.perception.people.reader import PeopleMoment
from logipar.perception.people.tracking import Track
from logipar.perception.people.views import TrackByView
from logipar.perception.source import Readings, Room
from logipar.perception.taught import measures
from logipar.perception.taught.heads import CUES
from logipar.perception.taught.regions import REGIONS, room_features


class Evidence(NamedTuple):
    """Each row is one person at one moment, or the room without its people."""

    features: np.ndarray  # (moment, view, region, feature); 0 where the view does not show the region
    measured: np.ndarray  # (moment, view, measured fact) logits; NaN is unknown
    cues: np.ndarray  # (moment, view, cue): how well the view shows the person
    shows_person: np.ndarray  # (moment, view)
    is_legible: np.ndarray  # (moment, view)
    is_empty: np.ndarray  # (moment,): the row is of a room that can be seen

    def take(self, moments: np.ndarray) -> "Evidence":
        return Evidence(*(array[moments] for array in self))

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class EvidenceReader:
    """It shares one pass of the backbone with the people's reader."""

    def __init__(self, source: PeopleSource, room: Room, *, measures_movement: bool) -> None:
        self._people = source.open(room)
        self._feature_count = source.feature_count
        self._measures_movement = measures_movement

    def read(self, moments: Sequence[Frames]) -> tuple[Readings, Evidence]:
        """The readings are those of the people's source. Each moment's evidence has the room, then each person."""
        seen = []
        evidence = []
        for frames in moments:
            seen.append(self._people.step(frames))
            evidence.append(self._evidence(frames, seen[-1]))  # now, as the next step changes the patches
        return self._people.readings_of(seen), Evidence.joined(evidence)

    def _evidence(self, frames: Frames, seen: PeopleMoment) -> Evidence:
        subjects: list[TrackByView] = [{}, *seen.tracks]
        shape = (len(subjects), len(seen.sightings))
        features = np.zeros((*shape, len(REGIONS), self._feature_count), dtype=np.float32)
        measured = np.full((*shape, len(measures.MEASURED_NAMES)), np.nan, dtype=np.float32)
        cues = np.zeros((*shape, len(CUES)), dtype=np.float32)
        shows_person = np.zeros(shape, dtype=bool)
        for row, tracks in enumerate(subjects):
            for view, track in tracks.items():
                features[row, view, 0] = track.figure.features
                measured[row, view] = measures.measured_logits(track.figure, self._movement(frames, seen, view, track))
                cues[row, view] = _cues(track)
                shows_person[row, view] = True
        for view, sighting in enumerate(seen.sightings):
            if sighting.patches is not None:
                in_sight = [tracks[view].figure for tracks in subjects if view in tracks and tracks[view].is_in_sight]
                features[:, view, 1:] = room_features(sighting.patches, in_sight)
        is_legible = np.tile([sighting.is_legible for sighting in seen.sightings], (len(subjects), 1))
        is_empty = np.arange(len(subjects)) == 0
        return Evidence(features, measured, cues, shows_person, is_legible, is_empty & is_legible.any())

    def _movement(self, frames: Frames, seen: PeopleMoment, view: int, track: Track) -> measures.Movement:
        if not self._measures_movement or not track.is_in_sight:
            return measures.UNKNOWN_MOVEMENT
        frame = frames.views[view]
        earlier = frames.earlier[measures.LOOK_BACK_SECONDS][view]
        if frame is None or earlier is None:
            return measures.UNKNOWN_MOVEMENT
        if frames.time - seen.sightings[view].read_at >= measures.LOOK_BACK_SECONDS:
            return measures.STILL
        return measures.movement_of(track.figure, frame, earlier)


def room_rows(readings: Readings) -> np.ndarray:
    """Where each moment begins in the evidence that came with these readings."""
    return np.cumsum([0, *(1 + len(people) for people in readings.people)])[:-1]


def _cues(track: Track) -> list[float]:
    """In the order of CUES. Each is near 0 for a good view."""
    return [track.figure.reliabilities["body_down"], track.figure.clarity - 1, float(not track.is_in_sight)]
