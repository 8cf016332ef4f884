"""Cameras on walls and ceilings, their lenses, and what their sensors do to a picture."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter
from scipy.spatial.transform import Rotation

from scripts.wards import textures
from scripts.wards.rooms import Room

_NEAR = 0.15
_FAR = 20.0
_CEILING_SHARE = 0.16
_SIZES = ((640, 360), (640, 360), (512, 384))


class Camera(NamedTuple):
    position: np.ndarray
    target: np.ndarray
    field_of_view: float  # across the picture
    size: tuple[int, int]
    tilt: float = 0.0  # about the line of sight
    barrel: float = 0.0

    @classmethod
    def drawn(cls, room: Room, subject: np.ndarray, random: np.random.Generator) -> "Camera":
        """It looks somewhere near the subject, who may be cut off."""
        size = textures.any_of(_SIZES, random)
        half_room = np.array([room.layout.width, room.layout.depth]) / 2 - 0.25
        barrel = random.uniform(0.05, 0.35) if random.random() < 0.4 else 0.0
        if random.random() < _CEILING_SHARE:
            above = np.clip(subject[:2] + random.normal(0, 0.6, 2), -half_room, half_room)
            target = np.append(above + random.normal(0, 0.3, 2), 0)
            return cls(np.append(above, room.height - 0.1), target, random.uniform(55, 110), size, 0, barrel)
        height = random.uniform(0.7, 1.7) if random.random() < 0.3 else random.uniform(1.8, room.height - 0.15)
        places = [room.layout.on_a_wall(0.3) for _ in range(8)]
        place = max(
            places, key=lambda each: (np.hypot(*(subject[:2] - each[:2])) > 1.6, room.layout.room_at(each) > 0.2)
        )
        position = np.array([place.x, place.y, height])
        field_of_view = random.uniform(45, 95)
        reach = np.linalg.norm(subject - position) * np.tan(np.radians(field_of_view / 2))
        target = subject + random.normal(0, (0.3, 0.3, 0.16)) * reach + (0, 0, 0.25)
        return cls(position, target, field_of_view, size, random.normal(0, 4), barrel)

    def matrix(self) -> np.ndarray:
        """From the room to OpenGL's clip space."""
        forward = (self.target - self.position) / np.linalg.norm(self.target - self.position)
        right = np.cross(forward, (0, 0, 1))
        right = Rotation.from_rotvec(self.tilt * forward, degrees=True).apply(right / np.linalg.norm(right))
        axes = np.array([right, np.cross(right, forward), -forward])
        view = np.vstack([np.c_[axes, -axes @ self.position], (0, 0, 0, 1)])
        focal = 1 / np.tan(np.radians(self.field_of_view / 2))
        projection = np.diag([focal, focal * self.size[0] / self.size[1], (_FAR + _NEAR) / (_NEAR - _FAR), 0])
        projection[2, 3] = 2 * _FAR * _NEAR / (_NEAR - _FAR)
        projection[3, 2] = -1
        return projection @ view

    def through_the_lens(self, pixels: np.ndarray) -> np.ndarray:
        """A (y, x, ...) picture with straight lines, as the lens bends it."""
        if not self.barrel:
            return pixels
        half = np.array(self.size) / 2
        x, y = np.meshgrid(np.arange(self.size[0]) - half[0], np.arange(self.size[1]) - half[1])
        stretch = self._stretch(np.hypot(x, y) / np.hypot(*half))
        return pixels[(y * stretch + half[1]).astype(int), (x * stretch + half[0]).astype(int)]

    def in_the_picture(self, points: np.ndarray) -> np.ndarray:
        """(point, 3) to x and y, as shares of the picture."""
        x, y, _, distance = self.matrix() @ np.c_[points, np.ones(len(points))].T
        from_centre = np.c_[x, -y] / np.maximum(distance, _NEAR)[:, None]
        straight = np.linalg.norm(from_centre * self.size, axis=1) / np.hypot(*self.size)
        radii = np.linspace(0, 3, 100)
        bent = np.interp(straight, radii * self._stretch(radii), radii)
        return (from_centre / self._stretch(bent)[:, None] + 1) / 2

    def _stretch(self, radius: np.ndarray) -> np.ndarray:
        return (1 + self.barrel * radius**2) / (1 + self.barrel)


class Sensor(NamedTuple):
    gain: np.ndarray = np.ones(3)
    gamma: float = 1.0
    saturation: float = 1.0
    blur: float = 0.0  # pixels
    noise: float = 0.7  # grey levels
    quality: int = 95  # of the JPEG
    has_clock: bool = False

    @classmethod
    def drawn(cls, random: np.random.Generator, *, is_infrared: bool = False) -> "Sensor":
        is_dim = random.random() < 0.15
        brightness = random.uniform(0.08, 0.4) if is_dim else random.uniform(0.9, 1.45)
        return cls(
            gain=brightness * (random.uniform((1, 0.6, 0.5), (1.4, 1, 1)) if is_dim else random.uniform(0.85, 1.15, 3)),
            gamma=random.uniform(0.65, 1.3) + is_dim * random.uniform(0, 0.8),
            saturation=0.0 if is_infrared or random.random() < 0.08 else random.uniform(0.5, 1.3),
            blur=random.uniform(0.2, 1.1),
            noise=random.uniform(0, 3),
            quality=int(random.integers(35, 95)),
            has_clock=random.random() < 0.2,
        )

    def captured(self, image: Image.Image, random: np.random.Generator) -> Image.Image:
        levels = 255 * (np.arange(256) / 255) ** self.gamma * self.gain[:, None]
        image = image.filter(ImageFilter.GaussianBlur(self.blur)).point(
            levels.clip(0, 255).astype(int).ravel().tolist()
        )
        image = ImageEnhance.Color(image).enhance(self.saturation)
        noise = self.noise * random.standard_normal((image.height, image.width, 1), dtype=np.float32)
        image = Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))
        if self.has_clock:
            ImageDraw.Draw(image).text(
                (0.6 * image.width, 4), "2026-01-01 03:12:45", "white", font_size=image.height / 18
            )
        compressed = io.BytesIO()
        image.save(compressed, "JPEG", quality=self.quality)
        return Image.open(compressed).convert("RGB")
