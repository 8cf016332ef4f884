"""Triangle meshes, and the shapes that rooms are built of. Lengths are metres, angles are degrees, and z is up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

Point = Sequence[float] | np.ndarray

# The labels of what is not a person. People are numbered from FIRST_PERSON.
BACKGROUND = 0
BED = 1
FIRST_PERSON = 2
COVERED = 64  # added to a person's label, on the bedclothes over them

_ROUND_STEPS = 11
_ROD_SIDES = 8


class Material(NamedTuple):
    colour: Point
    pattern_colour: Point
    pattern: int = 0  # its place in textures.PATTERNS
    repeats: float = 1.0  # of the pattern, in a metre
    glow: float = 0.0  # 1 for a window or a screen, which no shadow darkens

    def row(self) -> np.ndarray:
        return np.array([*self.colour, *self.pattern_colour, self.pattern, self.repeats, self.glow])


class Mesh(NamedTuple):
    points: np.ndarray  # (vertex, 3)
    normals: np.ndarray  # (vertex, 3)
    texture_points: np.ndarray  # (vertex, 2), in metres
    materials: np.ndarray  # (vertex, value): rows of Material
    labels: np.ndarray  # (vertex,)
    faces: np.ndarray  # (face, 3)

    def moved(self, offset: Point = (0, 0, 0), *, heading: float = 0, tilt: float = 0) -> "Mesh":
        """Tilted about x, then turned about z, and then shifted."""
        rotation = Rotation.from_euler("xz", [tilt, heading], degrees=True).as_matrix()
        return self._replace(points=self.points @ rotation.T + offset, normals=self.normals @ rotation.T)

    def labelled(self, label: int) -> "Mesh":
        return self._replace(labels=np.full(len(self.points), label))


def joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.points) for mesh in meshes[:-1])])
    renumbered = [mesh._replace(faces=mesh.faces + start) for mesh, start in zip(meshes, starts, strict=True)]
    return Mesh(*map(np.concatenate, zip(*renumbered, strict=True)))


def vertex_normals(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    corners = points[faces]
    of_faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sums = [np.bincount(faces.ravel(), np.repeat(axis, 3), len(points)) for axis in of_faces.T]
    normals = np.column_stack(sums)
    return normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)


def sheet(grid: np.ndarray, material: Material) -> Mesh:
    """The surface through a (row, column, 3) grid of points."""
    rows, columns, _ = grid.shape
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    faces = np.concatenate([first + np.array([0, 1, columns + 1]), first + np.array([0, columns + 1, columns])])
    points = grid.reshape(-1, 3)
    widest_axes = np.sort(np.argsort(np.ptp(points, axis=0))[1:])
    return _mesh(points, vertex_normals(points, faces), points[:, widest_axes], material, faces)


def box(centre: Point, size: Point, material: Material) -> Mesh:
    square = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    sides = [(axis, sign) for axis in range(3) for sign in (-1, 1)]
    points = np.concatenate([np.insert(square, axis, sign / 2, axis=1) for axis, sign in sides]) * size + centre
    normals = np.repeat([sign * np.eye(3)[axis] for axis, sign in sides], 4, axis=0)
    texture_points = points[normals == 0].reshape(-1, 2)
    faces = (4 * np.arange(6)[:, None, None] + [[0, 1, 2], [0, 2, 3]]).reshape(-1, 3)
    return _mesh(points, normals, texture_points, material, faces)


def padded(centre: Point, size: Point, material: Material, roundness: float = 0.3) -> Mesh:
    """A superellipsoid: nearly a box at a roundness of 0, and an ellipsoid at 1."""
    latitude, longitude = np.meshgrid(
        np.linspace(-np.pi / 2, np.pi / 2, _ROUND_STEPS), np.linspace(0, 2 * np.pi, 2 * _ROUND_STEPS), indexing="ij"
    )
    ball = np.stack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)], -1)
    return sheet(np.sign(ball) * np.abs(ball) ** roundness * size / 2 + centre, material)


def rod(start: Point, end: Point, radius: float, material: Material) -> Mesh:
    ends = np.array([start, end], dtype=float)
    _, _, (_, *across) = np.linalg.svd(np.diff(ends, axis=0))
    angles = np.linspace(0, 2 * np.pi, _ROD_SIDES + 1)
    ring = radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ across
    return sheet(ends[:, None] + ring, material)


def wheel(centre: Point, radius: float, thickness: float, material: Material) -> Mesh:
    """It rolls along y."""
    around, across = np.meshgrid(np.linspace(0, 2 * np.pi, 2 * _ROUND_STEPS), np.linspace(0, 2 * np.pi, _ROD_SIDES))
    reach = radius + thickness * np.cos(across)
    torus = np.stack([thickness * np.sin(across), reach * np.cos(around), reach * np.sin(around)], -1)
    return sheet(torus + centre, material)


def folds(shape: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """The heights of crumpled cloth, from 0 to 1."""
    heights = np.zeros(shape)
    for cells in (1.2, 2.5, 5):
        noise = ndimage.gaussian_filter(random.normal(size=shape), cells * random.uniform(0.6, 1.8, 2))
        heights -= cells * np.abs(noise / noise.std())
    return (heights - heights.min()) / np.ptp(heights)


def heap(size: Point, material: Material, random: np.random.Generator) -> Mesh:
    """Clothes or bedclothes, thrown down."""
    x, y = np.meshgrid(np.linspace(-1, 1, 22), np.linspace(-1, 1, 22))
    crumpled = folds(x.shape, random)
    height = (1 - np.maximum(np.abs(x), np.abs(y)) ** 4) * (0.15 + 0.85 * crumpled)
    outline = np.sqrt(1 - (x * y) ** 2 / 2) * (0.6 + 0.5 * ndimage.gaussian_filter(crumpled, 2))
    return sheet(np.stack([x * outline / 2, y * outline / 2, height + 0.02], -1) * size, material)


def _mesh(
    points: np.ndarray, normals: np.ndarray, texture_points: np.ndarray, material: Material, faces: np.ndarray
) -> Mesh:
    materials = np.tile(material.row(), (len(points), 1))
    return Mesh(points, normals, texture_points, materials, np.full(len(points), BACKGROUND), faces)
