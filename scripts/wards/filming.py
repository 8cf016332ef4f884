"""An episode as footage."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from logipar.data.video.encoding import new_video
from scripts.wards.cameras import Sensor
from scripts.wards.episodes import Episode, View

_FAULTLESS = Sensor(noise=0, quality=100)


def footage(episode: Episode, view: View, times: Sequence[float], random: np.random.Generator) -> Iterator[Image.Image]:
    """While nobody moves, the same render is captured again, with new noise."""
    poses = None
    render = None
    for time in times:
        earlier_poses = poses
        poses = [actor.at(time).posed.joints.round(4).tolist() for actor in episode.actors]
        if render is None or poses != earlier_poses:
            render = episode.shots(time, [view._replace(sensor=_FAULTLESS)])[0].image
        yield view.sensor.captured(render, random)


def write_video(path: Path, images: Sequence[Image.Image], rate: int) -> None:
    with new_video(path, images[0].size, rate) as video:
        for image in images:
            video.write(image)
