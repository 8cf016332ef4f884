"""One story in one room, which can be filmed at any moment from any camera."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from scripts.wards import furniture, stories, textures
from scripts.wards.acting import Actor, Appearance
from scripts.wards.cameras import Camera, Sensor
from scripts.wards.meshes import BED, COVERED, FIRST_PERSON, Mesh, joined
from scripts.wards.renderer import Light, Uploaded, render
from scripts.wards.rooms import Room

BED_STORIES: dict[str, stories.Story] = {
    "sleeping": stories.sleeping,
    "bed_exit": stories.bed_exit,
    "getting_in": stories.getting_in,
    "sitting_on_the_bed": stories.sitting_on_the_bed,
    "climbing": stories.climbing,
    "fall_from_bed": stories.fall_from_bed,
}
STORIES: dict[str, stories.Story] = BED_STORIES | {
    "fall_from_feet": stories.fall_from_feet,
    "fall_from_chair": stories.fall_from_chair,
    "seated": stories.seated,
    "lying_on_a_sofa": stories.lying_on_a_sofa,
    "pottering": stories.pottering,
}
_INFRARED_SHARE = 0.1
_AIMING_TRIES = 5
_LEAST_SHARE_IN_FRAME = 0.4  # of the main person's joints


class Cast(NamedTuple):
    """Who is there besides the main person."""

    has_carer: bool = False
    others: int = 0


class View(NamedTuple):
    camera: Camera
    sensor: Sensor


class Shot(NamedTuple):
    image: Image.Image
    labels: np.ndarray  # (y, x), as in meshes.py
    postures: list[str | None]  # of each actor, in the picture or not
    joints: np.ndarray  # (actor, joint, xy), as shares of the picture

    def mask_of(self, actor: int) -> np.ndarray:
        """With the bedclothes over them."""
        return self.labels % COVERED == FIRST_PERSON + actor


class Episode:
    def __init__(self, room: Room, actors: Sequence[Actor], random: np.random.Generator) -> None:
        self.room = room
        self.actors = actors
        self._random = random
        lamp = random.uniform(-0.35, 0.35, 2) * (room.layout.width, room.layout.depth)
        is_infrared = random.random() < _INFRARED_SHARE
        self.light = Light(np.append(lamp, room.height + 0.3), random.uniform(0.3, 0.8), is_infrared)
        self._fixed = [
            Uploaded(joined([room.furnished(), *self._unused_bedding()])),
            Uploaded(room.shell(), casts_shadows=False),
        ]

    @classmethod
    def drawn(cls, story: str, cast: Cast, random: np.random.Generator) -> "Episode":
        bed_counts = (1, 1, 1, 2, 3) if story in BED_STORIES else (0, 0, 0, 1, 2)
        room = Room(textures.any_of(bed_counts, random), random)
        actors = [STORIES[story](room, random)]
        if cast.has_carer:
            actors.append(stories.carer(room, random, actors[0]))
        for number in range(1, cast.others + 1):
            if number < len(room.beds) and random.random() < 0.6:
                actors.append(stories.sleeping(room, random, number))
            elif random.random() < 0.25:
                actors.append(stories.seated(room, random))
            else:
                has_company = actors[-1].keys[0].posture == "on_feet" and random.random() < 0.7
                actors.append(stories.bystander(room, random, actors[-1] if has_company else None))
        return cls(room, actors, random)

    @property
    def seconds(self) -> float:
        return self.actors[0].seconds

    def any_view(self, time: float) -> View:
        """One that is aimed at about where the main person then is."""
        joints = self.actors[0].at(time).posed.joints
        for _ in range(_AIMING_TRIES):
            camera = Camera.drawn(self.room, joints.mean(axis=0), self._random)
            if (np.abs(camera.in_the_picture(joints) - 0.5) < 0.5).all(axis=1).mean() > _LEAST_SHARE_IN_FRAME:
                break
        return View(camera, Sensor.drawn(self._random, is_infrared=self.light.is_infrared))

    def shots(self, time: float, views: Sequence[View], *, is_deserted: bool = False) -> list[Shot]:
        appearances = [actor.at(time) for actor in self.actors]
        moving = self._moving(appearances, is_deserted=is_deserted)
        meshes = [*self._fixed, Uploaded(joined(moving))] if moving else self._fixed
        shots = []
        for camera, sensor in views:
            image, labels = render(meshes, camera, self.light)
            joints = np.array([camera.in_the_picture(each.posed.joints) for each in appearances])
            shots.append(
                Shot(sensor.captured(image, self._random), labels, [each.posture for each in appearances], joints)
            )
        return shots

    def _moving(self, appearances: Sequence[Appearance], *, is_deserted: bool) -> list[Mesh]:
        meshes = []
        for label, (actor, appearance) in enumerate(zip(self.actors, appearances, strict=True), FIRST_PERSON):
            body = None if is_deserted else appearance.posed.mesh.labelled(label)
            meshes += [body] if body else []
            if actor.bed and actor.bed.bedclothes:
                is_in_bed = appearance.posture in ("lying_in_bed", "sitting_in_bed") or appearance.cover_reach > 0.45
                meshes.append(actor.bed.covers(appearance.cover_reach, body if is_in_bed else None))
        return meshes

    def _unused_bedding(self) -> list[Mesh]:
        """Some of it lies as a sleeper would."""
        random = self._random
        meshes = []
        for bed in self.room.beds:
            if all(actor.bed is not bed for actor in self.actors):
                meshes += [bed.covers(random.uniform(0.25, 0.85), None)] if bed.bedclothes else []
                if random.random() < 0.5:
                    thing = textures.any_of([furniture.clothes, furniture.clothes, furniture.cushion], random)(random)
                    lying = thing.moved(
                        (0, random.uniform(-0.5, 0.2), bed.height + 0.04), heading=random.normal(90, 25)
                    )
                    meshes.append(bed.place.put(lying).labelled(BED))
        return meshes
