"""Pictures at an even brightness, so that a dim room is read like a bright one."""

import math

import numpy as np
from PIL import Image

_BRIGHT_QUANTILE = 0.99
_WANTED_MEDIAN = 0.45
_LEAST_GAMMA = 0.5
_MOST_GAIN = 12


def equalised(image: Image.Image) -> Image.Image:
    return image.point(brightness_table(image))


def brightness_table(image: Image.Image) -> list[int]:
    """Each channel is stretched to white, which also takes out a colour cast, and dark middle tones are lifted."""
    shares_below = np.reshape(image.histogram(), (3, 256)).cumsum(axis=1) / (image.width * image.height)
    bright = np.maximum((shares_below < _BRIGHT_QUANTILE).sum(axis=1), 255 / _MOST_GAIN)
    median = np.mean((shares_below < 0.5).sum(axis=1) / bright).clip(0.01, 0.99)
    gamma = np.clip(math.log(_WANTED_MEDIAN) / math.log(median), _LEAST_GAMMA, 1)
    levels = 255 * (np.arange(256) / bright[:, None]).clip(0, 1) ** gamma
    return levels.round().astype(int).ravel().tolist()
