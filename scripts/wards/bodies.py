"""Dressed bodies that can be posed. The shapes are Anny's (Apache-2.0), from MakeHuman's assets (CC0)."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from scipy.spatial.transform import Rotation

from scripts.wards import textures
from scripts.wards.meshes import Material, Mesh, vertex_normals
from scripts.wards.poses import Pose

SHAPES = range(48)  # the seeds of the bodies' shapes

# Each segment starts at one of Anny's bones. They are in order from the root, with each one's parent.
_SEGMENTS = {
    "root": "root",
    "spine04": "root",
    "spine02": "spine04",
    "neck01": "spine02",
    **{
        f"{bone}.{side}": parent.format(side)
        for side in "LR"
        for bone, parent in {
            "upperleg01": "root",
            "lowerleg01": "upperleg01.{}",
            "foot": "lowerleg01.{}",
            "upperarm01": "spine02",
            "lowerarm01": "upperarm01.{}",
            "wrist": "lowerarm01.{}",
        }.items()
    },
}
_NAMES = list(_SEGMENTS)
_LIMBS = ("upperleg01", "lowerleg01", "upperarm01", "lowerarm01")
# In the order of the network's joints, after the head.
_JOINT_BONES = ("upperarm01", "lowerarm01", "wrist", "upperleg01", "lowerleg01", "foot")
_SMOOTHING_PASSES = 12  # cloth hides the body's own relief
_PALEST_SKIN = np.array([0.93, 0.76, 0.66])
_DARKEST_SKIN = np.array([0.30, 0.19, 0.13])
_HAIR = ((0.05, 0.04, 0.04), (0.05, 0.04, 0.04), (0.25, 0.15, 0.08), (0.55, 0.54, 0.52), (0.85, 0.84, 0.8))


class Posed(NamedTuple):
    mesh: Mesh
    joints: np.ndarray  # (joint, 3)

    def lowest(self) -> float:
        """The arms are left out, or a body would balance on one hand."""
        return float(self.mesh.points[~_is_on("upperarm", "lowerarm", "wrist"), 2].min())


class _Shape(NamedTuple):
    points: np.ndarray
    smoothed: np.ndarray
    normals: np.ndarray  # of the smoothed points
    pivots: dict[str, np.ndarray]  # by bone


class Body:
    def __init__(self, random: np.random.Generator) -> None:
        self._shape = _shape(textures.any_of(SHAPES, random))
        self._rest = _dressed(self._shape, random)
        self._straightening = _straightening(self._shape.pivots)

    def posed(self, pose: Pose) -> Posed:
        pivots = self._shape.pivots
        turns = {"root": pose.orientation().as_matrix()}
        places = {"root": np.array(pose.position, dtype=float)}
        rotations = {"root": turns["root"]}
        for name, bend in _bends(pose).items():
            parent = _SEGMENTS[name]
            turns[name] = turns[parent] @ Rotation.from_euler("yxz", bend, degrees=True).as_matrix()
            rotations[name] = turns[name] @ self._straightening[name]
            places[name] = places[parent] + rotations[parent] @ (pivots[name] - pivots[parent])
        transforms = [np.c_[rotations[name], places[name] - rotations[name] @ pivots[name]] for name in _NAMES]
        blended = (_skinning_weights() @ np.reshape(transforms, (len(_NAMES), -1))).reshape(-1, 3, 4)
        points = np.einsum("vij,vj->vi", blended[..., :3], self._rest.points) + blended[..., 3]
        normals = np.einsum("vij,vj->vi", blended[..., :3], self._rest.normals)
        head = places["neck01"] + rotations["neck01"] @ (pivots["head"] - pivots["neck01"] + (0, -0.02, 0.03))
        joints = [head, *(places[f"{bone}.{side}"] for bone in _JOINT_BONES for side in "LR")]
        return Posed(self._rest._replace(points=points, normals=normals), np.array(joints))

    def rested_on(self, height: float, pose: Pose) -> Pose:
        """The pose, raised or lowered until it lies or stands on a surface."""
        x, y, z = pose.position
        return pose._replace(position=(x, y, z + height - self.posed(pose).lowest()))


def _bends(pose: Pose) -> dict[str, tuple[float, float, float]]:
    """Each segment's turn against its parent: sideways, forwards and about its length."""
    half_of_the_spine = (pose.side_bend / 2, pose.stoop / 2, pose.twist / 2)
    bends = {"spine04": half_of_the_spine, "spine02": half_of_the_spine, "neck01": (0, pose.nod, pose.head_turn)}
    for index, (side, outwards) in enumerate((("L", -1), ("R", 1))):
        bends[f"upperleg01.{side}"] = (outwards * pose.leg_spread[index], -pose.hips[index], 0)
        bends[f"lowerleg01.{side}"] = (0, pose.knees[index], 0)
        bends[f"foot.{side}"] = (0, pose.ankles, 0)
        bends[f"upperarm01.{side}"] = (outwards * pose.arm_spread[index], -pose.shoulders[index], 0)
        bends[f"lowerarm01.{side}"] = (0, -pose.elbows[index], 0)
        bends[f"wrist.{side}"] = (0, 0, 0)
    return bends


def _straightening(pivots: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Anny stands with its limbs apart, and a pose counts from limbs that hang straight down."""
    rotations = dict.fromkeys(_NAMES, np.eye(3))
    for name, parent in _SEGMENTS.items():
        if parent.startswith(_LIMBS):
            rotations[parent] = Rotation.align_vectors([0, 0, -1], pivots[name] - pivots[parent])[0].as_matrix()
            rotations[name] = rotations[parent]
    return rotations


def _dressed(shape: _Shape, random: np.random.Generator) -> Mesh:
    x, y, z = shape.points.T
    pivots = shape.pivots
    skin = _PALEST_SKIN + random.beta(1, 2) * (_DARKEST_SKIN - _PALEST_SKIN)
    materials = np.tile(Material(skin, 0.9 * skin).row(), (len(x), 1))
    thickness = np.zeros(len(x))

    def wear(where: np.ndarray, material: Material, metres: float) -> None:
        materials[where] = material.row()
        thickness[where] = metres

    top = textures.cloth(random, pale_share=0.35)
    trousers = top if random.random() < 0.35 else textures.cloth(random, pale_share=0.1)
    hem = pivots["foot.L"][2] + textures.any_of((0.02, 0.02, 0.02, 0.2, 0.45), random)
    cuff = pivots["wrist.L"][0] - textures.any_of((0.0, 0.0, 0.08, 0.2), random)
    waist = pivots["root"][2] + random.uniform(-0.2, 0.1)
    wear(_is_on("root", "spine", "upperleg", "lowerleg") & (z > hem), trousers, random.uniform(0.01, 0.05))
    is_top = ~_is_on("neck", "wrist") & (z > waist) & (np.abs(x) < cuff)
    wear(is_top, top, random.uniform(0.01, 0.05))
    if random.random() < 0.6:
        wear(_is_on("foot"), textures.plain(textures.any_of([textures.dark, textures.pale], random)(random)), 0.012)

    eye_x, eye_y, eye_z = pivots["eye.L"]
    hair = np.array(textures.any_of(_HAIR, random)) * random.uniform(0.7, 1.15)
    hairline = np.interp(y - eye_y, [0.02, 0.07, 0.12], [0.05, 0.01, -random.uniform(0.05, 0.16)])
    if random.random() < 0.93:
        is_hair = _is_on("neck") & (z > eye_z + hairline)
        wear(is_hair, textures.patterned(hair, 0.5 * hair, "wood", 4), random.uniform(0.005, 0.03))
    is_face = _is_on("neck") & (y < eye_y + 0.03)
    wear(is_face & (np.hypot((np.abs(x) - eye_x) / 1.6, z - eye_z - 0.004) < 0.011), textures.plain(0.3 * skin), 0)
    if random.random() < 0.15:
        wear(is_face & (np.abs(z - eye_z + 0.07) < 0.045), textures.plain(textures.pale(random)), 0.006)

    waves = random.normal(0, (18, 18, 40), (6, 3))
    wrinkles = np.sin(shape.points @ waves.T + random.uniform(0, 7, 6)).mean(axis=1)
    points = np.where(thickness[:, None] > 0, shape.smoothed, shape.points)
    points = points + shape.normals * (thickness * (1 + 0.8 * wrinkles))[:, None]
    faces = _model().faces.numpy()
    return Mesh(points, vertex_normals(points, faces), np.c_[x + 0.6 * y, z], materials, np.zeros(len(x)), faces)


@cache
def _is_on(*bones: str) -> np.ndarray:
    """(vertex,): whether it belongs to a segment whose name starts so."""
    segment = np.array(_NAMES)[_skinning_weights().argmax(axis=1)]
    return np.any([np.char.startswith(segment, bone) for bone in bones], axis=0)


@cache
def _model() -> Any:
    import anny

    return anny.Anny(skinning_method="lbs")


@cache
def _skinning_weights() -> np.ndarray:
    """(vertex, segment). A bone that starts no segment moves with its parent."""
    model = _model()
    segment_of_bone: list[int] = []
    for label, parent in zip(model.bone_labels, model.bone_parents, strict=True):
        segment_of_bone.append(_NAMES.index(label) if label in _SEGMENTS else segment_of_bone[parent])
    segments = np.eye(len(_NAMES))[np.array(segment_of_bone)[model.vertex_bone_indices.numpy()]]
    return np.einsum("vb,vbs->vs", model.vertex_bone_weights.numpy(), segments)


@cache
def _shape(number: int) -> _Shape:
    random = np.random.default_rng(number)
    model = _model()
    phenotype = {
        "gender": float(number % 2),
        "age": random.uniform(0.65, 1),
        "muscle": random.uniform(0.1, 0.6),
        "weight": random.uniform(0.2, 1),
    }
    with torch.no_grad():
        output = model(phenotype_kwargs=phenotype)
    points = output["rest_vertices"][0].numpy()
    scale = random.uniform(1.5, 1.85) / np.ptp(points[:, 2])
    points = scale * points
    faces = model.faces.numpy()
    edges = sparse.csr_array((np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, axis=1).ravel())))
    smoothed = points
    for _ in range(_SMOOTHING_PASSES):
        smoothed = edges @ smoothed / edges.sum(axis=1)[:, None]
    pivots = dict(zip(model.bone_labels, scale * output["rest_bone_heads"][0].numpy(), strict=True))
    return _Shape(points, smoothed, vertex_normals(smoothed, faces), pivots)
