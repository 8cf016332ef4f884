"""Films of a white block that stands or lies, and a model that alarms when it lies."""

from importlib import import_module
from pathlib import Path

import av
import numpy as np

from logipar import Model, RuleSet, perception
from logipar.decide import Decider
from logipar.evaluation.status import StatusTracker
from logipar.model.manifest import Manifest
from logipar.ruleset import Fact, Rule, State, Tracking
from logipar.scene import Scene

RULES = RuleSet(
    states=[State("fine", bias=1), State("on_floor", label="On the floor", alarm=True)],
    facts=[
        Fact("someone", says="someone is there"),
        Fact("lying", says="the body is level", prior=0.1),
        Fact("too_dark"),
    ],
    rules=[Rule("down", when=["someone", "lying"], weights={"on_floor": 3})],
    tracking=Tracking(delay=1, release=0.5),
)
BLOCKS = {"upright": (0.375, 0.125, 0.625, 0.875), "lying": (0.125, 0.625, 0.875, 0.875)}


def save_model(monkeypatch, folder="model", rules=RULES, views=()):
    """Returns the module of the model's source."""
    monkeypatch.setattr(perception, "__path__", [*perception.__path__, str(Path(__file__).with_name("toy_sources"))])
    blob = import_module("logipar.perception.blob")
    Model(rules, Manifest.untrained(views), [blob.BlobSource()]).save(folder)
    return blob


def film(path, script, *, room=(60, 60, 60), size=(64, 48), rate=10, options=None):
    """`script` has pairs of upright, lying, empty or dark, and seconds."""
    width, height = size
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream("libx264", rate=rate, width=width, height=height, options={"crf": "10"})
        stream.codec_context.pix_fmt = "yuv444p"  # which takes odd sizes
        for kind, seconds in script:
            picture = np.full((height, width, 3), 0 if kind == "dark" else room, dtype=np.uint8)
            if kind in BLOCKS:
                left, top, right, bottom = np.multiply(BLOCKS[kind], size * 2).round().astype(int)
                picture[top:bottom, left:right] = 255
            for _ in range(round(seconds * rate)):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def alarm_share(picture):
    """The share of the pixels that have the alarm's red."""
    red, green, blue = np.moveaxis(np.asarray(picture), 2, 0)
    return ((red > 190) & (green < 70) & (blue < 80)).mean()


def statuses(rules, values_by_time):
    decider, tracker = Decider(rules), StatusTracker(rules)
    scenes = {time: Scene(dict(zip(rules.fact_names, values, strict=True))) for time, values in values_by_time.items()}
    return [tracker.step(time, decider.decide(time, scene)) for time, scene in scenes.items()]
