"""Meshes to a picture and its labels, by OpenGL with no screen. It needs Debian's libegl1 and libgl1-mesa-dri."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import moderngl
import numpy as np
from PIL import Image, ImageFilter

from scripts.wards import textures
from scripts.wards.cameras import Camera
from scripts.wards.meshes import Mesh

_SHADOW_SIDE = 512
_ATTRIBUTES = ("point", "normal", "texture_point", "colour", "pattern_colour", "pattern", "label")
_DEPTH_STEPS_A_METRE = 20  # as the fragment shader writes them
_CREASE_PIXELS = 7


class Light(NamedTuple):
    position: np.ndarray
    ambient: float
    is_infrared: bool  # then the lamp is on the camera, and most cloth is pale


class Uploaded:
    """A mesh in OpenGL's memory, which is freed with this object."""

    def __init__(self, mesh: Mesh, *, casts_shadows: bool = True) -> None:
        gl = _open_gl()
        columns = [mesh.points, mesh.normals, mesh.texture_points, mesh.materials, mesh.labels]
        vertices = gl.context.buffer(np.column_stack(columns).astype(np.float32))
        faces = gl.context.buffer(np.ascontiguousarray(mesh.faces, np.int32))
        self.lit = gl.context.vertex_array(gl.lit, [(vertices, "3f 3f 2f 3f 3f 3f 1f", *_ATTRIBUTES)], faces)
        self.depth = gl.context.vertex_array(gl.depth, [(vertices, "3f 60x", "point")], faces)
        self.casts_shadows = casts_shadows


def render(meshes: Sequence[Uploaded], camera: Camera, light: Light) -> tuple[Image.Image, np.ndarray]:
    """The picture, and the (y, x) label of each pixel."""
    gl = _open_gl()
    below = light.position * (0.9, 0.9, 0) + (0.01, 0, 0)
    lamp = (
        camera._replace(position=camera.position + 0.05)
        if light.is_infrared
        else Camera(light.position, below, 150, (1, 1))
    )
    gl.shadows.use()
    gl.shadows.clear()
    gl.depth["to_clip"].write(_as_uniform(lamp.matrix()))
    for mesh in meshes:
        if mesh.casts_shadows:
            mesh.depth.render()

    target = _target(camera.size)
    target.use()
    target.clear()
    gl.lit["to_clip"].write(_as_uniform(camera.matrix()))
    gl.lit["to_lamp"].write(_as_uniform(lamp.matrix()))
    gl.lit["eye"] = tuple(camera.position)
    gl.lit["lamp"] = tuple(lamp.position)
    gl.lit["ambient"] = light.ambient
    gl.lit["infrared"] = float(light.is_infrared)
    for mesh in meshes:
        mesh.lit.render()
    colours, marks = (_read(target, attachment) for attachment in (0, 1))
    shaded = colours * _openness(marks[..., 1])[..., None]
    return Image.fromarray(camera.through_the_lens(shaded.astype(np.uint8))), camera.through_the_lens(marks[..., 0])


def _openness(depth: np.ndarray) -> np.ndarray:
    """Ambient occlusion on the cheap: what lies behind its surroundings is darker."""
    surroundings = np.asarray(Image.fromarray(depth).filter(ImageFilter.GaussianBlur(_CREASE_PIXELS)), dtype=np.float32)
    metres_behind = (depth - surroundings - 1) / _DEPTH_STEPS_A_METRE
    return 1 - np.clip(metres_behind, 0, 0.1)


def _read(target: moderngl.Framebuffer, attachment: int) -> np.ndarray:
    width, height = target.size
    return np.frombuffer(target.read(components=4, attachment=attachment), np.uint8).reshape(height, width, 4)[
        ::-1, :, :3
    ]


def _as_uniform(matrix: np.ndarray) -> bytes:
    return matrix.T.astype(np.float32).tobytes()


class _OpenGL:
    def __init__(self) -> None:
        self.context = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
        self.context.gc_mode = "auto"
        self.context.enable(moderngl.DEPTH_TEST)
        self.lit = self.context.program(_shader("lit.vert"), _shader("lit.frag"))
        self.depth = self.context.program(_shader("depth.vert"))
        patterns = (255 * textures.pattern_images()).astype(np.uint8)
        self._patterns = self.context.texture_array(
            (textures.SIDE, textures.SIDE, len(patterns)), 1, patterns.tobytes()
        )
        self._patterns.build_mipmaps()
        self._patterns.use(0)
        shadow_map = self.context.depth_texture((_SHADOW_SIDE, _SHADOW_SIDE))
        shadow_map.repeat_x = shadow_map.repeat_y = False
        shadow_map.use(1)
        self.shadows = self.context.framebuffer(depth_attachment=shadow_map)
        self.lit["shadow_map"] = 1


def _shader(name: str) -> str:
    return Path(__file__).with_name("shaders").joinpath(name).read_text(encoding="utf-8")


@cache
def _open_gl() -> _OpenGL:
    return _OpenGL()


@cache
def _target(size: tuple[int, int]) -> moderngl.Framebuffer:
    context = _open_gl().context
    return context.framebuffer(
        [context.renderbuffer(size), context.renderbuffer(size)], context.depth_renderbuffer(size)
    )
