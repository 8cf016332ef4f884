"""One person in several views. Nothing tells where the cameras stand, so tracks are joined by their posture alone."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from logipar.perception.fusion import view_shares
from logipar.perception.people.detection import Figure
from logipar.perception.people.settings import TrackingSettings
from logipar.perception.people.tracking import Track, ViewTracker

_CLEAR_PROBABILITY = 0.6
_CLEAR_PATCHES = 4
_SURE_LOGIT = 2.0

TrackByView = dict[int, Track]
_Pair = frozenset[Track]


class Fused(NamedTuple):
    confidence: float
    shares: np.ndarray  # (view,)


class ViewJoiner:
    """Gives one person's tracks one id. Two people who pass for one would have one alarm, so in doubt they are two."""

    def __init__(self, trackers: Sequence[ViewTracker], settings: TrackingSettings, new_ids: Iterator[int]) -> None:
        self._trackers = trackers
        self._settings = settings
        self._new_ids = new_ids
        self._seconds_at_odds: dict[_Pair, float] = {}

    def people(self, passed: float, is_legible: Sequence[bool]) -> dict[int, TrackByView]:
        """Each person's tracks by view, by their id, the lowest first."""
        in_sight = [
            (view, track)
            for view, tracker in enumerate(self._trackers)
            for track in tracker.tracks
            if is_legible[view] and track.is_in_sight
        ]
        pairs = [(one, other) for (view, one), (other_view, other) in combinations(in_sight, 2) if view != other_view]
        self._count_disagreement(pairs, passed)
        self._settle_with_failed_views(is_legible)
        self._split(pairs + [(one, other) for one, other in self._seconds_at_odds])
        seen_people = {track.person for _, track in in_sight}
        for tracker in self._trackers:  # whoever another view still shows is not lost
            tracker.tracks = [track for track in tracker.tracks if track.is_in_sight or track.person not in seen_people]
        self._join(pairs)
        return dict(sorted(self._tracks_by_person().items()))

    def _tracks_by_person(self) -> dict[int, TrackByView]:
        by_person: dict[int, TrackByView] = {}
        for view, tracker in enumerate(self._trackers):
            for track in tracker.people():
                by_person.setdefault(track.person, {})[view] = track
        return by_person

    def _count_disagreement(self, pairs: Sequence[tuple[Track, Track]], passed: float) -> None:
        tracks = {track for tracker in self._trackers for track in tracker.tracks}
        self._seconds_at_odds = {pair: seconds for pair, seconds in self._seconds_at_odds.items() if pair <= tracks}
        for one, other in pairs:
            pair = frozenset((one, other))
            if not _agree(one.figure, other.figure):
                self._seconds_at_odds[pair] = self._seconds_at_odds.get(pair, 0.0) + passed
            elif not self._are_apart(one, other):
                self._seconds_at_odds.pop(pair, None)

    def _settle_with_failed_views(self, is_legible: Sequence[bool]) -> None:
        """A view that fails while it disagrees can agree no more, and what it showed must not go with it."""
        failed = {track for view, each in enumerate(self._trackers) if not is_legible[view] for track in each.tracks}
        for pair in self._seconds_at_odds:
            if pair & failed:
                self._seconds_at_odds[pair] = math.inf

    def _are_apart(self, one: Track, other: Track) -> bool:
        return self._seconds_at_odds.get(frozenset((one, other)), 0.0) > self._settings.seconds_to_tell_apart

    def _split(self, pairs: Sequence[tuple[Track, Track]]) -> None:
        """The id stays with the track that has spoken for it meanwhile."""
        for one, other in pairs:
            if one.person == other.person and self._are_apart(one, other):
                max(one, other, key=lambda track: track.figure.height).person = next(self._new_ids)

    def _join(self, pairs: Sequence[tuple[Track, Track]]) -> None:
        """Only where neither could as well be someone else in the other's view."""
        alike = [pair for pair in pairs if _agree(pair[0].figure, pair[1].figure) and not self._are_apart(*pair)]
        view_of = {track: view for view, tracker in enumerate(self._trackers) for track in tracker.tracks}
        for one, other in alike:
            views = {view_of[one], view_of[other]}
            rivals = [pair for pair in alike if {one, other} & {*pair} and {view_of[track] for track in pair} == views]
            by_person = self._tracks_by_person()
            ones, others = by_person[one.person], by_person[other.person]
            is_possible = ones.keys().isdisjoint(others)
            is_possible &= not any(self._are_apart(a, b) for a in ones.values() for b in others.values())
            if len(rivals) == 1 and is_possible:
                person = min(one.person, other.person)
                for track in [*ones.values(), *others.values()]:
                    track.person = person


def showing_views(tracks: TrackByView, is_legible: Sequence[bool]) -> TrackByView:
    """The views that can tell of a person now. A glimpse cannot stand in for a good view that has failed."""
    legible = {view: track for view, track in tracks.items() if is_legible[view]}
    has_failed_view = any(_is_clear(track.figure) for view, track in tracks.items() if view not in legible)
    if has_failed_view and not any(track.is_in_sight and _is_clear(track.figure) for track in legible.values()):
        return {}
    return legible


def fused(figures: Mapping[int, Figure], view_count: int) -> dict[str, Fused]:
    """Eq. 4-5, by fact. Views that disagree are never averaged: the one that shows the person lowest counts."""
    lowest = min(figures.values(), key=lambda figure: figure.height)
    figures = {view: figure for view, figure in figures.items() if _agree(figure, lowest)}
    logit = np.zeros((view_count, len(lowest.logits)))
    reliability = np.zeros_like(logit)
    present = np.zeros_like(logit, dtype=bool)
    for view, figure in figures.items():
        logit[view] = list(figure.logits.values())
        reliability[view] = list(figure.reliabilities.values())
        present[view] = True
    shares = view_shares(reliability, present)
    by_fact = map(Fused, expit((shares * logit).sum(axis=0)).tolist(), shares.T)
    return dict(zip(lowest.logits, by_fact, strict=True))


def _agree(one: Figure, other: Figure) -> bool:
    """A bed behind someone can pass for one beneath them. So of the bed, only a clear sight of none disagrees."""
    if one.is_down != other.is_down:
        return False
    lower, higher = sorted((one, other), key=lambda figure: figure.height)
    if not lower.is_down:  # a carer in one view must not pass for someone on the bed's edge in the other
        return not (lower.on_bed < -_SURE_LOGIT and higher.on_bed > _SURE_LOGIT)
    is_surely_off = expit(lower.body_down) * expit(-lower.on_bed) >= _CLEAR_PROBABILITY and _is_clear(lower)
    return not (is_surely_off and higher.on_bed > 0)


def _is_clear(figure: Figure) -> bool:
    return figure.size >= _CLEAR_PATCHES
