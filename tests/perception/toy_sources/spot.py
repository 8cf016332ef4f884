"""A source that reads zones, proposes them and gives marks: is the bed bright in any view?"""

import numpy as np

from logipar import Model, RuleSet
from logipar.model.manifest import Manifest
from logipar.perception.source import Mark, Readings
from logipar.perception.zones import Zone
from logipar.ruleset import Fact, Rule, State

SIZE = (16, 16)
BRIGHT = 128
RULES = RuleSet(
    states=[State("fine", bias=1), State("glare", alarm=True)],
    facts=[Fact("bright_bed", prior=0.1)],
    rules=[Rule("shines", when=["bright_bed"], weights={"glare": 3})],
)


def spot_model():
    """It takes any views."""
    return Model(RULES, Manifest.untrained(), [SpotSource()])


def load(settings, context):
    return SpotSource()


def grey(frame):
    return frame.resized(SIZE).mean(axis=2)


class SpotSource:
    kind = "spot"
    facts = ("bright_bed",)
    look_backs = ()
    warm_up_seconds = 0.0
    reads_zones = True

    def open(self, room):
        return SpotReader(room)

    def propose_zones(self, frames):
        rows, columns = np.nonzero(np.max([grey(frame) for frame in frames], axis=0) > BRIGHT)
        if not len(rows):
            return ()
        left, right = np.array([columns.min(), columns.max() + 1]) / SIZE[1]
        top, bottom = np.array([rows.min(), rows.max() + 1]) / SIZE[0]
        return (Zone("bed", ((left, top), (right, top), (right, bottom), (left, bottom))),)

    def saliency(self, frame, fact):
        return None

    def settings(self):
        return {}

    def save(self, folder):
        pass

    def fingerprint(self):
        return ()


class SpotReader:
    def __init__(self, room):
        self.room = room

    def read(self, moments):
        shape = (len(moments), len(self.room.views))
        is_bright = np.zeros(shape)
        marks = [[[] for _ in self.room.views] for _ in moments]
        for moment, view in np.ndindex(shape):
            frame = moments[moment].views[view]
            for zone in self.room.zones_of(view):
                if frame and zone.kind == "bed" and np.average(grey(frame), weights=zone.coverage(*SIZE)) > BRIGHT:
                    is_bright[moment, view] = 1
                    marks[moment][view].append(Mark((0, 0, 1, 1), "bright", True))
        shares = is_bright / np.maximum(is_bright.sum(axis=1, keepdims=True), 1)
        return Readings(is_bright.max(axis=1, keepdims=True), shares[..., None], np.ones(shape, dtype=bool), marks)
