"""A room's frames, read as people with lasting ids and facts of their own."""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from logipar.data.video.frame import Frames
from logipar.perception.people.backbone import Backbone
from logipar.perception.people.detection import Detector, Figure
from logipar.perception.people.marks import mark_of
from logipar.perception.people.settings import TrackingSettings
from logipar.perception.people.tracking import ViewTracker
from logipar.perception.people.view_reader import Sighting, ViewReader
from logipar.perception.people.views import TrackByView, ViewJoiner, fused, showing_views
from logipar.perception.people.vocabulary import ROOM_FACT
from logipar.perception.source import Mark, Readings, Room
from logipar.scene import Person

_NEARNESS_STEEPNESS = 15.0  # logits, for a gap of one height


class PeopleMoment(NamedTuple):
    """The next step changes its tracks and its patches in place."""

    sightings: list[Sighting]  # by view
    people: list[Person]
    tracks: list[TrackByView]  # of each person, in the views that can tell of them
    marks: list[list[Mark]]  # by view


class PeopleReader:
    def __init__(self, backbone: Backbone, detector: Detector, room: Room, settings: TrackingSettings) -> None:
        self._backbone = backbone
        self._detector = detector
        self._room = room
        self._settings = settings
        self._previous_seconds = math.nan
        self._begin_recording()

    def read(self, moments: Sequence[Frames]) -> Readings:
        return self.readings_of([self.step(frames) for frames in moments])

    def step(self, frames: Frames) -> PeopleMoment:
        if math.isnan(frames.time):
            self._begin_recording()
        passed = 0.0 if math.isnan(self._previous_seconds) else frames.time - self._previous_seconds
        self._previous_seconds = frames.time
        sightings = []
        for reader, tracker, frame in zip(self._views, self._trackers, frames.views, strict=True):
            sightings.append(reader.read(frames.time, frame, expects_someone=bool(tracker.people())))
            if sightings[-1].is_legible:
                tracker.step(passed, sightings[-1].figures)
        is_legible = [sighting.is_legible for sighting in sightings]
        tracks_by_person = self._joiner.people(passed, is_legible)
        showing = [showing_views(tracks, is_legible) for tracks in tracks_by_person.values()]
        people = list(map(self._person, tracks_by_person, tracks_by_person.values(), showing))
        marks = [[mark_of(tracks[view]) for tracks in showing if view in tracks] for view in range(len(sightings))]
        return PeopleMoment(sightings, people, showing, marks)

    def readings_of(self, moments: Sequence[PeopleMoment]) -> Readings:
        """The room's own values are those of an empty room, if it can be seen."""
        facts = self._detector.facts
        legible = np.array([[sighting.is_legible for sighting in moment.sightings] for moment in moments])
        can_see = legible.any(axis=1)
        values = np.repeat(np.where(can_see, 0.0, np.nan)[:, None], len(facts), axis=1)
        values[:, facts.index(ROOM_FACT)] = ~can_see
        shares = legible / np.maximum(legible.sum(axis=1, keepdims=True), 1)
        return Readings(
            values,
            np.repeat(shares[:, :, None], len(facts), axis=2),
            legible,
            marks=[moment.marks for moment in moments],
            people=[moment.people for moment in moments],
        )

    def _person(self, number: int, tracks: TrackByView, showing: TrackByView) -> Person:
        views = self._room.views
        boxes = {views[view]: track.figure.box for view, track in tracks.items()}
        is_in_sight = any(track.is_in_sight for track in showing.values())
        # In whole seconds, so that the log of a still room stays small.
        unseen = min(math.ceil(track.seconds_unseen) for track in tracks.values())
        facts = {name: math.nan for name in self._detector.facts if name != ROOM_FACT}
        facts["out_of_sight"] = float(not is_in_sight)
        if not showing:
            return Person(number, facts, unseen, boxes)
        posture = fused({view: track.figure for view, track in showing.items()}, len(views))
        known = {name: fact.confidence for name, fact in posture.items()} | self._company(number, showing)
        if "edge_sit" in known:  # the rules' proofs assume that nobody is both
            known["edge_sit"] = min(known["edge_sit"], 1 - known["body_down"])
        facts |= {name: value for name, value in known.items() if name in facts} | {"someone": 1.0}
        shares = {name: posture.get(name, posture["body_down"]).shares.tolist() for name in facts}
        by_view = {name: dict(zip(views, each, strict=True)) for name, each in shares.items()}
        return Person(number, facts, unseen, boxes, by_view)

    def _company(self, number: int, showing: TrackByView) -> dict[str, float]:
        """Only within a view that shows this person is another figure surely someone else."""
        upright = [0.0]
        near = [0.0]
        for view, own in showing.items():
            for other in self._trackers[view].tracks:
                if other.person != number and other.is_in_sight:
                    upright.append(float(expit(-other.figure.body_down)))
                    closeness = self._settings.near_heights - _gap_in_heights(own.figure, other.figure)
                    # A neighbour on the edge of their own bed is no help.
                    is_off_beds = expit(-other.figure.on_bed)
                    near.append(float(upright[-1] * is_off_beds * expit(_NEARNESS_STEEPNESS * closeness)))
        return {"someone_else_upright": max(upright), "someone_near": max(near)}

    def _begin_recording(self) -> None:
        zones = [self._room.zones_of(view) for view in range(len(self._room.views))]
        new_ids = count(1)
        self._views = [ViewReader(self._backbone, self._detector, its_zones) for its_zones in zones]
        self._trackers = [ViewTracker(self._settings, new_ids) for _ in zones]
        self._joiner = ViewJoiner(self._trackers, self._settings, new_ids)
        self._previous_seconds = math.nan


def _gap_in_heights(figure: Figure, other: Figure) -> float:
    """Between their boxes in the picture, where the other's longer side is one height."""
    patches = figure.weights.shape[::-1]
    own, theirs = (np.reshape(each.box, (2, 2)) * patches for each in (figure, other))
    gap = np.maximum(np.maximum(own[0], theirs[0]) - np.minimum(own[1], theirs[1]), 0)
    return float(np.hypot(*gap) / max(np.diff(theirs, axis=0).max(), 1))
