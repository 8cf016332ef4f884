"""Footage, and an untrained model whose alarm follows from the pixels all the same: it is raised by movement."""

import json
from pathlib import Path

import av
import numpy as np
import torch

from logipar import Model, RuleSet
from logipar.model.manifest import Manifest
from logipar.monitor.log.reading import LogReader
from logipar.nn import Perception
from logipar.perception.learned import LearnedSource
from logipar.perception.learned.calibration import UNCALIBRATED
from logipar.perception.motion import MotionSource
from logipar.ruleset import Fact, Rule, State, Tracking

RULES = RuleSet(
    states=[State("calm", bias=2), State("restless", label="[red]Restless", alarm=True)],
    facts=[
        Fact("in_bed"),
        Fact("moving", prior=0.1),
        Fact("just_moved", recently="moving", seconds=0.5, prior=0.1),
        Fact("old", column="Age", above=80),
    ],
    rules=[
        Rule("stirs", when=["just_moved", "old"], weights={"restless": 4}),
        Rule("lies", when=["in_bed"], weights={"calm": 0.2}),
    ],
    tracking=Tracking(delay=0.4, release=1),
)


def restless_model():
    torch.manual_seed(0)
    network = Perception(["in_bed"], backbone="test_byobnet", pretrained=False, size=(48, 64))
    sources = [LearnedSource.from_network(network, "test_byobnet", UNCALIBRATED), MotionSource((48, 64), [0.05, 0.05])]
    return Model(RULES, Manifest.untrained(["door", "bed"]), sources)


def film(path, script, rate=10):
    """`script` has pairs of still, moving, dim, frozen or flat, and seconds."""
    random = np.random.default_rng(0)
    room = np.full((96, 128, 3), 60.0)
    room[20:80, 10:40] = 200
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "libx264", rate=rate, options={"preset": "ultrafast", "crf": "15", "g": str(rate)}
        )
        stream.codec_context.height, stream.codec_context.width = room.shape[:2]
        for kind, seconds in script:
            for _ in range(seconds * rate):
                if kind == "moving":
                    room = np.roll(room, 60 // rate, axis=1)
                picture = _picture(kind, room, noise=random.normal(0, 2, (96, 128, 1)))
                frame = av.VideoFrame.from_ndarray(picture.clip(0, 255).astype(np.uint8), "rgb24")
                container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def _picture(kind, room, noise):
    if kind == "dim":
        return room / 40 + noise / 2
    if kind == "frozen":
        return room
    if kind == "flat":
        return np.full_like(room, (0, 0, 200))
    return room + noise


def events(text, *kinds):
    return [event for event in map(json.loads, text.splitlines()) if event["event"] in kinds]


def records(kind=None, log="audit.jsonl"):
    """With a record for each moment, also for those that share a line."""
    return [entry.record for entry in LogReader(Path(log)) if kind in (None, entry.record["type"])]
