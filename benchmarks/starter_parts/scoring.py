"""Running a model's readers and rules over frames, and counting its alarms."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.stats import binomtest

from benchmarks.starter_parts.clips import FPS, Clip
from logipar import Model
from logipar.data.video.frame import Frame, Frames
from logipar.decide import Decider, Decision, priority_of
from logipar.perception.readers import JointReader
from logipar.perception.source import Room
from logipar.perception.zones import Zones

SECONDS_TO_ALARM = 3


class Outcome(NamedTuple):
    """By moment."""

    time: np.ndarray
    state: np.ndarray
    alarm: np.ndarray  # of a fall
    bed_exit: np.ndarray
    people: np.ndarray  # how many are in sight
    on_bed: np.ndarray  # whether anyone is

    @property
    def seconds(self) -> float:
        return len(self.time) / FPS

    def is_early(self, clip: Clip) -> bool:
        """Whether the alarm is on before any fall has begun."""
        return bool(self.alarm[self.time < clip.upright_until].any())

    def caught(self, clip: Clip) -> bool:
        """The alarm is on at some time in the first seconds on the floor, and was not on before the fall began."""
        assert clip.lying_from is not None
        is_due = (self.time >= clip.lying_from) & (self.time <= clip.lying_from + SECONDS_TO_ALARM)
        return bool(self.alarm[is_due].any()) and not self.is_early(clip)


def decisions(model: Model, *views: Iterable[Image.Image | None], zones: Zones = ()) -> Iterable[Decision]:
    reader = JointReader(model.sources, Room(tuple(f"view{number}" for number in range(len(views))), zones))
    decider = Decider(model.enabling(["bed_exit"]).rules)
    for step, images in enumerate(zip(*views, strict=False)):
        seen = reader.see(Frames(step / FPS, [image and Frame(image) for image in images]))
        yield decider.decide(step / FPS, seen.scene)


def watched(model: Model, *views: Iterable[Image.Image | None], zones: Zones = ()) -> Outcome:
    rows = []
    for step, decision in enumerate(decisions(model, *views, zones=zones)):
        names = [condition.name for condition in decision.conditions]
        has_fall = any(priority_of(model.rules, name) == "high" for name in names)
        people = [subject.person for subject in decision.subjects if subject.person]
        in_sight = sum(not person.unseen for person in people)
        on_bed = any(person.facts["on_bed"] > 0.5 for person in people)
        rows.append((step / FPS, decision.lead.state, has_fall, "bed_exit" in names, in_sight, on_bed))
    return Outcome(*map(np.array, zip(*rows, strict=True)))


def share(results: Sequence[bool | np.bool_]) -> str:
    """With Wilson's 95% interval."""
    if not len(results):
        return "none"
    count = int(np.sum(results))
    low, high = binomtest(count, len(results)).proportion_ci(method="wilson")
    return f"{count} of {len(results)} ({100 * low:.0f} to {high:.0%})"
