"""Simulated video and an untrained model, for the benchmarks in which only the time taken matters."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pandas as pd
from PIL import Image

from logipar import Model, RuleSet
from logipar.data.simulation import ward
from logipar.data.simulation.drawing import CAMERAS, Room
from logipar.data.simulation.scenes import scenes
from logipar.model.manifest import Manifest
from logipar.nn import Perception
from logipar.perception.learned import LearnedSource
from logipar.perception.learned.calibration import UNCALIBRATED
from logipar.perception.motion import MOVING, MotionSource

RULES = RuleSet.load(ward.RULES)
FACTS = list(RULES.fact_names)

_FRAMES_A_SECOND = 15
_HEIGHT = 240
_WIDTH = 320
_ENCODER_OPTIONS = {"preset": "veryfast", "g": str(2 * _FRAMES_A_SECOND)}  # a key frame every two seconds
_USUAL_CHANGED_SHARE = 0.01


def filmed(folder: Path, *, seconds: int, views: int) -> Path:
    """Write an H.264 video for each view, and a moments table with a row for each frame. Returns the table's path."""
    random = np.random.default_rng(0)
    room = Room(random)
    room_scenes = list(scenes(random, seconds))
    cameras = list(CAMERAS)
    table = pd.DataFrame({"time": (np.arange(seconds * _FRAMES_A_SECOND) / _FRAMES_A_SECOND).round(4)})
    for view in range(views):
        camera = cameras[view % len(cameras)]
        _write_video(folder / f"{view}.mp4", [room.picture(camera, scene) for scene in room_scenes])
        table[f"view:{view}"] = f"{view}.mp4"
    table.to_csv(folder / "moments.csv", index=False)
    return folder / "moments.csv"


def untrained_model(backbone: str, *, views: int, size: tuple[int, int] = (120, 160)) -> Model:
    """The ward's rules, with a network of random weights and measured movement as their fact sources."""
    network = Perception(FACTS, backbone=backbone, pretrained=False, size=size)
    learned = LearnedSource.from_network(network, backbone, UNCALIBRATED)
    motion = MotionSource(size, [_USUAL_CHANGED_SHARE] * views)
    rules = replace(RULES, facts=[*RULES.facts, MOVING])
    manifest = Manifest.untrained([str(view) for view in range(views)])
    return Model(rules, manifest, [learned, motion])


def _write_video(path: Path, pictures: Sequence[np.ndarray]) -> None:
    """Each picture lasts a second, and slides by a pixel a frame so that there is movement to decode."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=_FRAMES_A_SECOND, options=_ENCODER_OPTIONS)
        stream.codec_context.height = _HEIGHT
        stream.codec_context.width = _WIDTH
        for picture in pictures:
            resized = np.asarray(Image.fromarray(picture).resize((_WIDTH, _HEIGHT)))
            for shift in range(_FRAMES_A_SECOND):
                frame = av.VideoFrame.from_ndarray(np.roll(resized, shift, axis=1), "rgb24")
                container.mux(stream.encode(frame))
        container.mux(stream.encode())  # the frames that the encoder still holds
