"""Where things stand in a room. The room's middle is the origin."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from scripts.wards.meshes import Mesh

_TRIES = 25


class Place(NamedTuple):
    """A point on the floor and a heading. What stands there faces its own -y."""

    x: float
    y: float
    heading: float = 0.0

    def at(self, x: float, y: float, turn: float = 0.0) -> "Place":
        """The place at this one's own x and y."""
        dx, dy, _ = self._rotation().apply((x, y, 0))
        return Place(self.x + dx, self.y + dy, self.heading + turn)

    def put(self, mesh: Mesh) -> Mesh:
        return mesh.moved((self.x, self.y, 0), heading=self.heading)

    def seen_from_here(self, points: np.ndarray) -> np.ndarray:
        return (points - (self.x, self.y, 0)) @ self._rotation().as_matrix()

    def distance_to(self, other: "Place") -> float:
        return float(np.hypot(other.x - self.x, other.y - self.y))

    def facing(self, other: "Place") -> "Place":
        return self._replace(heading=float(np.degrees(np.arctan2(other.x - self.x, self.y - other.y))))

    def _rotation(self) -> Rotation:
        return Rotation.from_euler("z", self.heading, degrees=True)


class Layout:
    """Keeps things from standing in each other, by a circle or a few for each."""

    def __init__(self, width: float, depth: float, random: np.random.Generator) -> None:
        self.width = width
        self.depth = depth
        self._random = random
        self._taken: list[tuple[Place, float]] = []

    def take(self, place: Place, radius: float) -> Place:
        self._taken.append((place, radius))
        return place

    def room_at(self, place: Place) -> float:
        """The distance to the nearest wall or thing."""
        to_walls = min(self.width / 2 - abs(place.x), self.depth / 2 - abs(place.y))
        return min([to_walls, *(place.distance_to(other) - radius for other, radius in self._taken)])

    def free_place(self, radius: float, near: Place | None = None, within: float = 0.0) -> Place:
        """The first that has room, or else the one with the most. It is taken."""
        tried = []
        for _ in range(_TRIES):
            x, y = self._random.uniform(-0.5, 0.5, 2) * (self.width, self.depth)
            if near:
                x, y, _ = near.at(0, 0, self._random.uniform(0, 360)).at(0, within * self._random.uniform(0.5, 1))
            tried.append(Place(x, y, self._random.uniform(0, 360)))
            if self.room_at(tried[-1]) >= radius:
                break
        return self.take(max(tried, key=self.room_at), radius)

    def on_a_wall(self, from_wall: float = 0.0) -> Place:
        """With its back to the wall."""
        wall = int(self._random.integers(4))
        length, distance = (self.width, self.depth) if wall % 2 == 0 else (self.depth, self.width)
        along = self._random.uniform(-1, 1) * (length / 2 - 0.45)
        return Place(0, 0, 90 * wall).at(along, distance / 2 - from_wall)

    def against_a_wall(self, width: float, depth: float) -> Place | None:
        """It is taken, if there is one."""
        offsets = np.linspace(-1, 1, 3) * max(width - depth, 0) / 2
        for _ in range(_TRIES):
            place = self.on_a_wall(depth / 2 + 0.02)
            if all(self.room_at(place.at(x, 0)) >= depth / 2 for x in offsets):
                for x in offsets:
                    self.take(place.at(x, 0), depth / 2)
                return place
        return None
