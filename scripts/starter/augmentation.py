"""The same picture through another camera: framed otherwise, mirrored, grey, dark or noisy."""

import numpy as np
from PIL import Image

from scripts.starter.examples import Picture
from scripts.wards.cameras import Sensor

_LEAST_VISIBLE = 0.4  # of each person, after cropping. People on the floor are often half out of the picture
_CUT_OFF_SHARE = 0.3  # of the pictures, those whose lower edge runs through the person
_CROP_TRIES = 20
_HEIGHT = 360
_SHAPES = ((16, 9), (4, 3))
_GREY_SHARE = 0.15


def augmented(picture: Picture, random: np.random.Generator) -> Picture:
    """It has one of the renders' shapes, so that the two can share a batch."""
    across, down = _SHAPES[random.integers(len(_SHAPES))]
    left, top, right, bottom = _crop_box(picture, across / down, random)
    step = random.choice([-1, 1])

    def framed(image: Image.Image) -> Image.Image:
        cropped = Image.fromarray(np.asarray(image)[top:bottom, left:right][:, ::step])
        return cropped.resize((_HEIGHT * across // down, _HEIGHT))

    sensor = Sensor.drawn(random, is_infrared=random.random() < _GREY_SHARE)
    bodies = [body._replace(mask=np.asarray(framed(Image.fromarray(body.mask)))) for body in picture.bodies]
    return Picture(sensor.captured(framed(picture.image), random), bodies)


def _crop_box(picture: Picture, aspect: float, random: np.random.Generator) -> tuple[int, int, int, int]:
    width, height = picture.image.size
    is_cut_off = bool(picture.bodies) and random.random() < _CUT_OFF_SHARE
    for _ in range(_CROP_TRIES):
        crop_height = round(height * random.uniform(0.65, 1))
        crop_width = min(width, round(crop_height * aspect))
        left = int(random.integers(width - crop_width + 1))
        bottom = int(random.integers(crop_height, height + 1))
        if is_cut_off:
            _, body_top, _, body_bottom = picture.bodies[0].box()
            bottom = max(crop_height, round(body_top + random.uniform(0.5, 0.9) * (body_bottom - body_top)))
        top = bottom - crop_height
        inside = np.s_[top:bottom, left : left + crop_width]
        if all(body.mask[inside].sum() >= _LEAST_VISIBLE * body.mask.sum() for body in picture.bodies):
            return left, top, left + crop_width, bottom
    return 0, 0, width, height
