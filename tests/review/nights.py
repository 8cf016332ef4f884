"""Nights in a room with the starter's rules, which the real Recorder logs under a clock that the test sets."""

import math
from contextlib import contextmanager
from datetime import timedelta

from logipar import RuleSet
from logipar.monitor.live_facts import Figures, LiveFacts
from logipar.monitor.log.chain import clock_text
from logipar.perception.people.vocabulary import FACT_NAMES
from logipar.perception.source import Mark
from logipar.perception.zones import Zone
from logipar.review.figures import FigureKeeper
from logipar.scene import Person, Scene
from tests.monitor.log.rooms import Room

STARTER = RuleSet.load("starter")
BED = Zone("bed", ((0.1, 0.1), (0.9, 0.1), (0.5, 0.9)), "door")

_NOTHING = dict.fromkeys(FACT_NAMES, 0.0)
_TRUE_FACTS = {"bed": ["body_down", "on_bed"], "edge": ["edge_sit", "on_bed"], "up": [], "floor": ["body_down"]}


def scene(what):
    if what in ("out", "dark"):
        return Scene(_NOTHING if what == "out" else dict.fromkeys(FACT_NAMES, math.nan) | {"too_dark": 1.0})
    return Scene(_NOTHING, [Person(1, _NOTHING | dict.fromkeys(["someone", *_TRUE_FACTS[what]], 1.0))])


class Night(Room):
    @contextmanager
    def watched(self, **options):
        self._figures = FigureKeeper(self.folder, lambda: (BED,))
        with self.running(STARTER, columns={}, **options) as recorder:
            yield recorder

    def show(self, *script, every=1):
        """Each part is what the room shows, and for how many seconds."""
        for what, seconds in script:
            marks = [[Mark((0.1, 0.2, 0.3, 0.4), what, False, person=1)]]
            seen = LiveFacts(scene(what), {}, Figures(["door"], [(640, 480)], marks))
            for _ in range(seconds // every):
                self.recorder.moment(self.seconds, seen)
                self._figures.take(self.seconds, clock_text(self.now), seen.figures, self.recorder.alarms.open.values())
                self.seconds += every
                self.now += timedelta(seconds=every)
