"""A room's frames, read as people with lasting ids and facts of their own."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from logipar.data.video.frame import Frames
from logipar.perception.people.backbone import Backbone
from logipar.perception.people.heads import Heads
from logipar.perception.people.skeletons import NO_LINES, skeleton
from logipar.perception.people.tracking import Track, TrackingSettings, ViewTracker
from logipar.perception.people.view_reader import Sighting, ViewReader
from logipar.perception.people.views import TrackByView, ViewJoiner, fused, showing_views
from logipar.perception.people.vocabulary import FACT_NAMES, PERSON_FACT_NAMES
from logipar.perception.source import Mark, Readings, Room
from logipar.scene import Person


class PeopleMoment(NamedTuple):
    """The next step changes its tracks and its patches in place."""

    sightings: list[Sighting]  # by view
    people: list[Person]
    tracks: list[TrackByView]  # of each person, in the views that can tell of them
    marks: list[list[Mark]]  # by view


class PeopleReader:
    def __init__(self, backbone: Backbone, heads: Heads, room: Room, settings: TrackingSettings) -> None:
        self._backbone = backbone
        self._heads = heads
        self._room = room
        self._settings = settings
        self._previous_seconds = math.nan
        self._begin_recording()

    def read(self, moments: Sequence[Frames]) -> Readings:
        return readings_of([self.step(frames) for frames in moments])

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
        marks = [[_mark(tracks[view]) for tracks in showing if view in tracks] for view in range(len(sightings))]
        return PeopleMoment(sightings, people, showing, marks)

    def _person(self, number: int, tracks: TrackByView, showing: TrackByView) -> Person:
        views = self._room.views
        boxes = {views[view]: track.figure.box for view, track in tracks.items()}
        is_in_sight = any(track.is_in_sight for track in showing.values())
        # In whole seconds, so that the log of a still room stays small.
        unseen = min(math.ceil(track.seconds_unseen) for track in tracks.values())
        facts = dict.fromkeys(PERSON_FACT_NAMES, math.nan) | {"out_of_sight": float(not is_in_sight)}
        if not showing:
            return Person(number, facts, unseen, boxes)
        body_down, on_bed, shares = fused({view: track.figure for view, track in showing.items()}, len(views))
        # Only within a view that shows this person is another figure surely someone else.
        others = [other for view in showing for other in self._trackers[view].tracks if other.person != number]
        upright = [float(expit(-other.figure.body_down)) for other in others if other.is_in_sight]
        facts |= {"someone": 1.0, "body_down": body_down, "on_bed": on_bed}
        facts["someone_else_upright"] = max(upright, default=0.0)
        share_by_view = dict(zip(views, shares.tolist(), strict=True))
        return Person(number, facts, unseen, boxes, dict.fromkeys(facts, share_by_view))

    def _begin_recording(self) -> None:
        zones = [self._room.zones_of(view) for view in range(len(self._room.views))]
        new_ids = count(1)
        self._views = [ViewReader(self._backbone, self._heads, its_zones) for its_zones in zones]
        self._trackers = [ViewTracker(self._settings, new_ids) for _ in zones]
        self._joiner = ViewJoiner(self._trackers, self._settings, new_ids)
        self._previous_seconds = math.nan


def readings_of(moments: Sequence[PeopleMoment]) -> Readings:
    """The room's own values are those of an empty room, if it can be seen."""
    legible = np.array([[sighting.is_legible for sighting in moment.sightings] for moment in moments])
    can_see = legible.any(axis=1)
    values = np.repeat(np.where(can_see, 0.0, np.nan)[:, None], len(FACT_NAMES), axis=1)
    values[:, FACT_NAMES.index("too_dark")] = ~can_see
    shares = legible / np.maximum(legible.sum(axis=1, keepdims=True), 1)
    return Readings(
        values,
        np.repeat(shares[:, :, None], len(FACT_NAMES), axis=2),
        legible,
        marks=[moment.marks for moment in moments],
        people=[moment.people for moment in moments],
    )


def _mark(track: Track) -> Mark:
    figure = track.figure
    if not track.is_in_sight:
        return Mark(figure.box, "last seen here", False, lambda frame: NO_LINES, track.person)
    posture = "down" if figure.is_down else "upright"
    label = f"{posture}, on a bed" if figure.on_bed > 0 else posture
    return Mark(figure.box, label, False, partial(skeleton, figure.box), track.person)
