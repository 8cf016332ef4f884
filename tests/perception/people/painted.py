"""A stand-in for the backbone that reads colours, so that tests can paint people and need no download.

Red is a person, green means that the body is down, and blue that a bed is beneath it.
"""

from types import SimpleNamespace

import numpy as np
from PIL import Image

from logipar import RuleSet
from logipar.data.video.frame import Frame, Frames
from logipar.decide import Decider
from logipar.perception.people.backbone import PATCH_SIDE, Encoding
from logipar.perception.people.linear_heads import LinearHeads
from logipar.perception.people.reader import PeopleReader
from logipar.perception.people.settings import TrackingSettings
from logipar.perception.people.vocabulary import FACT_NAMES, POSTURE_FACTS
from logipar.perception.readers import scenes_of
from logipar.perception.source import Room

COLOURS = {"upright": (255, 0, 0), "floor": (255, 255, 0), "bed": (255, 255, 255), "edge": (255, 0, 255)}
RULES = RuleSet.load("starter")
ROWS, COLUMNS = 11, 15
WEIGHT = np.vstack([16 * np.eye(3), np.zeros(3)])
BIAS = np.full(4, -8.0)


class ColourDetector(LinearHeads):
    """It gives all the starter's facts."""

    facts = FACT_NAMES

    def __init__(self):
        super().__init__(WEIGHT, BIAS)

    def open(self, backbone):
        view = super().open(backbone)
        return SimpleNamespace(figures=lambda look: list(map(with_every_fact, view.figures(look))))


def with_every_fact(figure):
    logits = dict.fromkeys(POSTURE_FACTS, -8.0) | {"edge_sit": min(figure.on_bed, -figure.body_down)} | figure.logits
    return figure._replace(logits=logits, reliabilities=dict.fromkeys(logits, figure.reliabilities["body_down"]))


class ColourBackbone:
    def __init__(self):
        self.encoded_patches = 0

    def encode(self, picture):
        grid = (picture.height // PATCH_SIDE, picture.width // PATCH_SIDE)
        encoding = Encoding(np.zeros((*grid, 3)), "cache")
        self.update(encoding, picture, np.ones(grid, dtype=bool))
        return encoding

    def update(self, encoding, picture, is_stale):
        self.encoded_patches += is_stale.sum()
        encoding.features[is_stale] = np.asarray(picture.reduce(PATCH_SIDE))[is_stale] / 255


def room(*people):
    """Each person is a posture, a row and a column, and covers 3 x 3 patches. White specks fix the exposure."""
    specks = np.random.default_rng(0).random((ROWS * 2, COLUMNS * 2)) < 0.5
    specks[1::2] = specks[:, 1::2] = False
    pixels = np.repeat(specks[..., None] * 255, 3, axis=2).astype(np.uint8)
    for posture, row, column in people:
        pixels[2 * row : 2 * row + 6, 2 * column : 2 * column + 6] = COLOURS[posture]
    return Image.fromarray(pixels).resize((COLUMNS * PATCH_SIDE, ROWS * PATCH_SIDE), Image.Resampling.NEAREST)


def decisions_of(*views, zones=(), times=None, rules=RULES):
    """Each view is a list of pictures, three a second. The starter's rules decide."""
    names = tuple("abcd"[: len(views)])
    reader = PeopleReader(ColourBackbone(), ColourDetector(), Room(names, zones), TrackingSettings())
    times = np.arange(len(views[0])) / 3 if times is None else times
    moments = [
        Frames(time, [image and Frame(image) for image in images]) for time, *images in zip(times, *views, strict=True)
    ]
    decider = Decider(rules)
    scenes = scenes_of(reader.read(moments), FACT_NAMES, names)
    return [
        (Decider(rules) if np.isnan(time) else decider).decide(time, scene)
        for time, scene in zip(times, scenes, strict=True)
    ]


def facts_of(*views, **options):
    """Each moment's lead's. They are rounded, and None where unknown."""
    return [
        {
            name: None if np.isnan(value) else round(value)
            for name, value in zip(RULES.fact_names, decision.lead.values, strict=True)
        }
        for decision in decisions_of(*views, **options)
    ]
