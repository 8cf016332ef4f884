"""Running a model's readers and rules over frames, and counting its alarms."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.stats import binomtest

from benchmarks.starter_parts.clips import FPS, Clip
from logipar import Model
from logipar.data.video.frame import Frame, Frames
from logipar.decide import Decider
from logipar.perception.readers import JointReader
from logipar.perception.source import Room
from logipar.perception.zones import Zones

SECONDS_TO_ALARM = 3


class Outcome(NamedTuple):
    time: np.ndarray
    state: np.ndarray
    alarm: np.ndarray

    @property
    def seconds(self) -> float:
        return len(self.time) / FPS

    def caught(self, clip: Clip) -> bool:
        """The alarm is on at some time in the first seconds on the floor, and was not on before the fall began."""
        assert clip.lying_from is not None
        if self.alarm[self.time < clip.upright_until].any():
            return False
        is_due = (self.time >= clip.lying_from) & (self.time <= clip.lying_from + SECONDS_TO_ALARM)
        return bool(self.alarm[is_due].any())


def watched(model: Model, *views: Iterable[Image.Image | None], zones: Zones = ()) -> Outcome:
    reader = JointReader(model.sources, Room(tuple(f"view{number}" for number in range(len(views))), zones))
    decider = Decider(model.rules)
    rows = []
    for step, images in enumerate(zip(*views, strict=False)):
        time = step / FPS
        seen = reader.see(Frames(time, [image and Frame(image) for image in images]))
        decision = decider.decide(time, seen.scene)
        rows.append((time, decision.lead.state, decision.has_alarm))
    return Outcome(*map(np.array, zip(*rows, strict=True)))


def share(results: Sequence[bool]) -> str:
    """With Wilson's 95% interval."""
    if not results:
        return "no clips"
    low, high = binomtest(sum(results), len(results)).proportion_ci(method="wilson")
    return f"{sum(results)} of {len(results)} ({100 * low:.0f} to {high:.0%})"
