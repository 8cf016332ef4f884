"""Rendered episodes, in rooms and with bodies that the starter was not trained on."""

from collections.abc import Iterator
from itertools import count, islice
from unittest import mock

import numpy as np

from benchmarks.common import print_header, print_row
from benchmarks.starter_parts.clips import FPS
from benchmarks.starter_parts.scoring import SECONDS_TO_ALARM, Outcome, share, watched
from logipar import Model
from scripts.wards import bodies
from scripts.wards.acting import Actor
from scripts.wards.episodes import STORIES, Cast, Episode, View
from scripts.wards.filming import footage

_DEVELOPMENT_SEED = 1
_TEST_SEED = 2
_OTHER_SHAPES = range(1000, 1024)
_LEAST_SHARE_OF_PICTURE = 0.005  # that the main person fills
_AIMING_TRIES = 6
_SECONDS_OF_SLIDING = 1.5  # someone who comes down slowly is all but on the floor for so long before they land
_EXITS = 30
_OF_EACH_OTHER_KIND = 10
_FLOOR = ("lying_on_floor", "sitting_on_floor", "kneeling_on_floor", "on_floor")


def rendered_exits(model: Model, *, development: bool) -> None:
    leads = []
    falls = []
    for actor, outcome in _watched(model, "bed_exit", Cast(), _EXITS, development):
        warned_at = outcome.time[outcome.bed_exit].min(initial=np.inf)
        is_still_lying = warned_at < max(key.time for key in actor.keys if key.posture == "lying_in_bed")
        leads.append(-np.inf if is_still_lying else actor.first_time_in("on_feet") - warned_at)
        falls.append(outcome.alarm.any())
    in_time = [lead for lead in leads if lead > 0]
    print_header("Rendered, with no zones", "Clips with `bed_exit`", "Clips with `fall`")
    warned = f"{share([lead > 0 for lead in leads])} before standing, by a median of {np.median(in_time):.1f} s"
    print_row("An unattended exit", warned, share(falls))


def rendered_non_exits(model: Model, *, development: bool) -> None:
    print_header("Rendered, with no zones", "Clips with `bed_exit`", "Clips with `fall`")
    for name, story, cast in (
        ("Getting in", "getting_in", Cast()),
        ("Turning over", "sleeping", Cast()),
        ("Sitting on a bed by day", "sitting_on_the_bed", Cast()),
        ("An exit with a carer", "bed_exit", Cast(has_carer=True)),
    ):
        outcomes = [outcome for _, outcome in _watched(model, story, cast, _OF_EACH_OTHER_KIND, development)]
        print_row(
            name, share([each.bed_exit.any() for each in outcomes]), share([each.alarm.any() for each in outcomes])
        )


def rendered_falls(model: Model, *, development: bool) -> None:
    print_header("Rendered, with a carer within reach and one more person", "Caught")
    for story in ("fall_from_bed", "fall_from_feet"):
        caught = []
        for actor, outcome in _watched(model, story, Cast(has_carer=True, others=1), _OF_EACH_OTHER_KIND, development):
            since_landing = outcome.time - actor.first_time_in(*_FLOOR)
            is_early = outcome.alarm[since_landing < -_SECONDS_OF_SLIDING].any()
            caught.append(
                outcome.alarm[(since_landing >= 0) & (since_landing <= SECONDS_TO_ALARM)].any() and not is_early
            )
        print_row(story.replace("_", " ").capitalize(), share(caught))


def episodes(story: str, cast: Cast, *, development: bool) -> Iterator[tuple[Episode, View]]:
    """Without end."""
    for number in count():
        seed = _DEVELOPMENT_SEED if development else _TEST_SEED
        random = np.random.default_rng([seed, list(STORIES).index(story), cast.has_carer, number])
        with mock.patch.object(bodies, "SHAPES", _OTHER_SHAPES):
            episode = Episode.drawn(story, cast, random)
        views = (episode.any_view(episode.seconds / 2) for _ in range(_AIMING_TRIES))
        view = next((view for view in views if _shows_main_person(episode, view)), None)
        if view:
            yield episode, view


def _watched(model: Model, story: str, cast: Cast, clips: int, development: bool) -> Iterator[tuple[Actor, Outcome]]:
    for episode, view in islice(episodes(story, cast, development=development), clips):
        actor = episode.actors[0]
        # The rest is walking away, or lying on the floor.
        end = actor.first_time_in("on_feet") if story == "bed_exit" else actor.first_time_in(*_FLOOR)
        times = np.arange(0, episode.seconds if end is None else end + SECONDS_TO_ALARM, 1 / FPS).tolist()
        yield actor, watched(model, footage(episode, view, times, np.random.default_rng(0)))


def _shows_main_person(episode: Episode, view: View) -> bool:
    """A camera is mounted to see the patient: in each posture off their feet, they are in the frame and not tiny."""
    actor = episode.actors[0]
    times = sorted({actor.first_time_in(key.posture) for key in actor.keys if key.posture != "on_feet"})
    places = np.array([view.camera.in_the_picture(actor.at(time).posed.joints) for time in times])
    if places.min() < 0 or places.max() > 1:
        return False
    return all(episode.shots(time, [view])[0].mask_of(0).mean() >= _LEAST_SHARE_OF_PICTURE for time in times)
