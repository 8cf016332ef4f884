"""Lasting ids for the figures in one camera's view."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage
from scipy.special import expit

from logipar.perception.people.detection import Figure
from logipar.perception.people.settings import TrackingSettings

MOST_PEOPLE = 8  # in one view. Of any more, the lowest are followed

_NEIGHBOURS = np.ones((3, 3))
_NO_MATCH = 1e6


@dataclass(eq=False)
class Track:
    person: int
    figure: Figure  # as it was last seen
    seconds_seen: float = 0.0  # from the first sight to the last, since a carer may hide someone now and then
    frames_down: int = 0  # in a row
    seconds_unseen: float = 0.0  # while the view could be read
    seconds_clear: float = 0.0
    best_clarity: float = 0.0
    is_in_sight: bool = True
    covered_by: set["Track"] = field(default_factory=set)  # the tracks that lay over it when it was lost


class ViewTracker:
    def __init__(self, settings: TrackingSettings, new_ids: Iterator[int]) -> None:
        self.tracks: list[Track] = []
        self._settings = settings
        self._new_ids = new_ids

    def people(self) -> list[Track]:
        """Those in sight, and those who must still be where they were lost."""
        return [track for track in self.tracks if track.is_in_sight or self._stays(track)]

    def step(self, passed: float, figures: Sequence[Figure]) -> None:
        """Take the figures of a picture that could be read, `passed` seconds after the moment before."""
        believed = _believed(figures, [track.figure for track in self.people() if not self._may_be_bedding(track)])
        unmatched = sorted(believed, key=lambda figure: figure.height)[:MOST_PEOPLE]
        in_sight = [track for track in self.tracks if track.is_in_sight]
        lost = [track for track in self.tracks if not track.is_in_sight]
        walking = [track for track in self.tracks if not self._stays(track)]
        found: dict[Track, Figure] = {}
        # So a carer who walks past keeps their own id, and someone who first appears at the place is the lost one.
        for tracks, may_match in ((in_sight, _is_near), (lost, _is_near), (walking, lambda *_: True)):
            found |= _assigned([track for track in tracks if track not in found], unmatched, may_match)
            unmatched = [figure for figure in unmatched if all(figure is not each for each in found.values())]
        for figure in unmatched:
            self.tracks.append(Track(next(self._new_ids), figure, seconds_seen=-passed))
            found[self.tracks[-1]] = figure

        for track, figure in found.items():
            self._see(track, figure, passed)
        for track in self.tracks:
            if track not in found:
                self._miss(track, passed, list(found))
        self._drop_lost_tracks(list(found))

    def _see(self, track: Track, figure: Figure, passed: float) -> None:
        is_down = figure.body_down >= self._settings.least_logit_down
        track.figure = figure
        track.seconds_seen += passed + track.seconds_unseen
        track.frames_down = track.frames_down + 1 if is_down else 0
        track.seconds_clear += passed * figure.is_clear
        track.best_clarity = max(track.best_clarity, figure.clarity)
        track.seconds_unseen = 0.0
        track.is_in_sight = True

    def _miss(self, track: Track, passed: float, seen: Sequence[Track]) -> None:
        if track.is_in_sight:
            track.covered_by = {other for other in seen if _lies_over(other.figure, track.figure)}
        track.is_in_sight = False
        track.seconds_unseen += passed

    def _stays(self, track: Track) -> bool:
        settings = self._settings
        was_seen = track.seconds_seen >= settings.least_seconds_seen and not self._may_be_bedding(track)
        return was_seen and track.frames_down >= settings.least_frames_down

    def _may_be_bedding(self, track: Track) -> bool:
        """A cushion passes for a sleeper now and then, but barely and briefly. Nobody on the floor is doubted."""
        settings = self._settings
        is_sure = track.best_clarity >= settings.sure_clarity or track.seconds_clear >= settings.sure_seconds
        return track.figure.is_down and track.figure.on_bed > 0 and not is_sure

    def _drop_lost_tracks(self, seen: Sequence[Track]) -> None:
        """If someone has since lain down at the very place, nobody else was lying there."""
        staying = []
        missing = []
        for track in self.tracks:
            if track.is_in_sight:
                continue
            if not self._stays(track):
                if track.seconds_unseen <= self._settings.seconds_missing:
                    missing.append(track)
            elif not any(other not in track.covered_by and _lies_over(other.figure, track.figure) for other in seen):
                staying.append(track)
        staying.sort(key=lambda track: track.seconds_unseen)
        kept = {*seen, *missing, *staying[:MOST_PEOPLE]}
        self.tracks = [track for track in self.tracks if track in kept]


def _believed(figures: Sequence[Figure], known: Sequence[Figure]) -> list[Figure]:
    """A cushion or a picture can look faintly like a person. So a faint figure counts only where someone just was."""
    clear = [figure for figure in figures if figure.is_clear]
    missing = [each for each in known if not any(_is_alike(figure, each) for figure in clear)]
    return [figure for figure in figures if figure.is_clear or any(_is_near(figure, each) for each in missing)]


def _assigned(
    tracks: Sequence[Track], figures: Sequence[Figure], may_match: Callable[[Figure, Figure], bool]
) -> dict[Track, Figure]:
    if not tracks or not figures:
        return {}
    from scipy.optimize import linear_sum_assignment  # it is slow to import, and a first decision does without it

    costs = np.full((len(tracks), len(figures)), _NO_MATCH)
    for row, column in np.ndindex(costs.shape):
        if may_match(figures[column], tracks[row].figure):
            costs[row, column] = _difference(figures[column], tracks[row].figure)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {tracks[row]: figures[column] for row, column in pairs if costs[row, column] < _NO_MATCH}


def _difference(one: Figure, other: Figure) -> float:
    """In posture, and in place as a share of the frame."""
    in_posture = abs(expit(one.body_down) - expit(other.body_down))
    return float(in_posture) + math.dist(one.box, other.box)


def _is_alike(one: Figure, other: Figure) -> bool:
    """Someone who sits up is still the one in that bed, and what they leave lying there is bedclothes."""
    are_on_a_bed = one.on_bed > 0 and other.on_bed > 0
    return (one.is_down == other.is_down or are_on_a_bed) and _is_near(one, other)


def _lies_over(one: Figure, other: Figure) -> bool:
    if not one.is_down or (one.on_bed > 0) != (other.on_bed > 0) or one.weights.shape != other.weights.shape:
        return False
    return bool(one.weights[other.weights > 0].any())


def _is_near(one: Figure, other: Figure) -> bool:
    if one.weights.shape != other.weights.shape:  # the camera's format has changed, so places cannot be compared
        return True
    surroundings = ndimage.binary_dilation(other.weights > 0, _NEIGHBOURS)
    return bool(one.weights[surroundings].any())
