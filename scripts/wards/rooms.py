"""A room: its walls, its beds, and whatever stands about."""

from dataclasses import replace

import numpy as np

from scripts.wards import furniture, textures
from scripts.wards.beds import LENGTH, Bed
from scripts.wards.layout import Layout, Place
from scripts.wards.meshes import Mesh, box, joined

_LOOSE_THINGS = (
    *[furniture.chair] * 3,
    furniture.armchair,
    furniture.table,
    furniture.wheelchair,
    furniture.walker,
    *[furniture.cushion, furniture.clothes] * 2,
    *[furniture.oddment] * 3,
    furniture.plant,
    furniture.stand,
)
_GAP_BESIDE_A_BED = 0.9


class Room:
    def __init__(self, bed_count: int, random: np.random.Generator) -> None:
        self._random = random
        self._things: list[Mesh] = []
        self.height = random.uniform(2.5, 3.1)
        is_hospital = random.random() < (0.85 if bed_count > 1 else 0.5)
        bed_width = random.uniform(0.88, 1.05 if is_hospital or bed_count > 1 else 1.7)
        pitch = bed_width + random.uniform(_GAP_BESIDE_A_BED, 1.5)
        width = max(bed_count * pitch + 0.8, random.uniform(3.2, 7))
        self.layout = Layout(width, random.uniform(3.5, 7), random)
        spare = width - bed_width - pitch * (bed_count - 1) - 0.1
        first = (bed_width - width) / 2 + 0.05 + spare * random.beta(0.8, 0.8)
        self.beds = []
        for number in random.permutation(bed_count):
            place = Place(first + number * pitch, (self.layout.depth - LENGTH) / 2 - random.uniform(0.08, 0.3))
            self.beds.append(Bed.drawn(place, bed_width, random, is_hospital_bed=is_hospital))
            for along in (-0.6, 0, 0.6):
                self.layout.take(place.at(0, along), bed_width / 2 + 0.08)
        if self.beds and random.random() < 0.6:
            side = self.open_side(self.beds[0])
            self.beds[0] = replace(self.beds[0], raised_rails=tuple(set(self.beds[0].raised_rails) - {side}))

    def open_side(self, bed: Bed) -> int:
        def merit(side: int) -> tuple[bool, bool]:
            to_wall = self.layout.width / 2 - side * bed.place.x - bed.width / 2
            return to_wall > _GAP_BESIDE_A_BED, side not in bed.raised_rails

        return max((-1, 1), key=merit)

    def put(self, thing: Mesh, place: Place) -> None:
        self._things.append(place.put(thing))

    def furnished(self) -> Mesh:
        """All that does not move. Call it once, after the people have taken the space that they need."""
        random = self._random
        layout = self.layout
        for _ in range(random.integers(1, 7)):
            width, depth = random.uniform((0.4, 0.35), (1.6, 0.6))
            if place := layout.against_a_wall(width, depth):
                self.put(furniture.cupboard(width, depth, random), place)
        if random.random() < 0.35 and (place := layout.against_a_wall(furniture.SOFA_WIDTH, furniture.SOFA_DEPTH)):
            self.put(furniture.sofa(random), place)
        for _ in range(random.integers(2, 3 + round(layout.width * layout.depth / 3))):
            self.put(textures.any_of(_LOOSE_THINGS, random)(random), layout.free_place(0.4))
        for flat, share in ((furniture.rug, 0.35), (furniture.mat, 0.25)):
            if random.random() < share:
                self.put(flat(random), layout.free_place(0.5))
        for _ in range(random.integers(4, 14)):
            self.put(furniture.on_the_wall(random), layout.on_a_wall(random.uniform(0, 0.02)))
        for bed in self.beds:
            self._things.append(bed.frame(random))
            if bed.is_hospital_bed and random.random() < 0.3:
                self.put(furniture.curtain(0.8, random), bed.place.at(bed.width / 2 + 0.5, 0.7, 90))
        return joined(self._things)

    def shell(self) -> Mesh:
        """The floor, the walls and the ceiling, which cast no shadows."""
        random = self._random
        width, depth = self.layout.width, self.layout.depth
        paint = textures.wall_paint(random)
        skirting = textures.timber(random)
        skirting_height = textures.any_of((0.08, 0.12, 0.12, 0.9), random)
        parts = [
            box((0, 0, -0.05), (width, depth, 0.1), textures.flooring(random)),
            box((0, 0, self.height + 0.05), (width, depth, 0.1), textures.plain(textures.pale(random))),
        ]
        for wall, (length, distance) in enumerate([(width, depth), (depth, width)] * 2):
            own_paint = paint if random.random() < 0.8 else textures.wall_paint(random)
            plaster = box((0, distance / 2 + 0.05, self.height / 2), (length, 0.1, self.height), own_paint)
            board = box((0, distance / 2, skirting_height / 2), (length, 0.02, skirting_height), skirting)
            parts.append(joined([plaster, board]).moved(heading=90 * wall))
        return joined(parts)
