"""Home and hospital beds, and their bedclothes. A bed's own origin is on the floor under its middle, its head at +y."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from scripts.wards import textures
from scripts.wards.layout import Place
from scripts.wards.meshes import BED, COVERED, Material, Mesh, box, folds, joined, padded, rod, sheet, wheel

LENGTH = 2.05
HINGE = 0.12  # where a hospital bed's backrest begins, and a sleeper's pelvis lies
_MATTRESS = 0.18
_CLOTH_CELLS = (44, 36)
_OVERHANG = 0.12


@dataclass(frozen=True)
class Bed:
    place: Place
    width: float
    height: float  # of the mattress's top
    incline: float
    is_hospital_bed: bool
    raised_rails: tuple[int, ...]  # the sides, -1 and 1, that have one
    bedclothes: Material | None
    crumples: np.ndarray  # of the bedclothes, from 0 to 1
    untidiness: float  # their height, in metres

    @classmethod
    def drawn(cls, place: Place, width: float, random: np.random.Generator, *, is_hospital_bed: bool) -> "Bed":
        is_low = random.random() < 0.12
        has_backrest = is_hospital_bed and random.random() < 0.35
        return cls(
            place=place,
            width=width,
            height=random.uniform(0.3, 0.4) if is_low else random.uniform(0.45, 0.72 if is_hospital_bed else 0.62),
            incline=random.uniform(10, 45) if has_backrest else 0.0,
            is_hospital_bed=is_hospital_bed,
            raised_rails=textures.any_of([(), (-1,), (1,), (-1, 1), (-1, 1)], random) if is_hospital_bed else (),
            bedclothes=textures.cloth(random, pale_share=0.55) if random.random() < 0.75 else None,
            crumples=folds(_CLOTH_CELLS, random),
            untidiness=random.uniform(0.02, 0.2),
        )

    def frame(self, random: np.random.Generator) -> Mesh:
        paint = textures.plain(textures.pale(random)) if self.is_hospital_bed else textures.timber(random)
        parts = [*self._mattress(random), *self._base(paint, random)]
        if self.is_hospital_bed:
            parts += self._rails(paint, random)
        return self.place.put(joined(parts)).labelled(BED)

    def covers(self, reach: float, sleeper: Mesh | None) -> Mesh:
        """The bedclothes, over this share of the bed from its foot. The less they cover, the more they pile up."""
        assert self.bedclothes is not None
        rows, columns = _CLOTH_CELLS
        across = np.linspace(-1, 1, columns) * (self.width / 2 + _OVERHANG)
        along = np.linspace(0.03, reach, rows) * LENGTH - LENGTH / 2
        x, y = np.meshgrid(across, along)
        mattress = self.height + np.maximum(y - HINGE, 0) * np.tan(np.radians(self.incline))
        body = np.zeros(_CLOTH_CELLS)
        if sleeper is not None:
            points = self.place.seen_from_here(sleeper.points)
            row = np.rint((points[:, 1] - along[0]) / (along[1] - along[0])).astype(int)
            column = np.rint((points[:, 0] - across[0]) / (across[1] - across[0])).astype(int)
            is_under = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
            np.maximum.at(body, (row[is_under], column[is_under]), points[is_under, 2])
        raised = ndimage.grey_dilation(np.maximum(body - mattress, 0), 3)
        draped = np.maximum(ndimage.gaussian_filter(raised, 2.2), ndimage.gaussian_filter(raised, 0.7))
        z = mattress + draped + 0.02 + self.crumples * self.untidiness * (1.5 - reach)
        beyond = np.maximum(np.abs(x) - self.width / 2, 0)
        z[[0, -1]] -= self.crumples[[0, -1]] * self.untidiness
        y += 0.12 * (self.crumples[-1] - 0.5) * np.linspace(0, 1, rows)[:, None]
        cloth = sheet(np.stack([x - 0.7 * beyond * np.sign(x), y, z - 2 * beyond], -1), self.bedclothes)
        label = BED if sleeper is None else COVERED + sleeper.labels[0]
        return self.place.put(cloth._replace(labels=np.where(raised.ravel() > 0.05, label, BED)))

    def _mattress(self, random: np.random.Generator) -> list[Mesh]:
        linen = textures.cloth(random, pale_share=0.6)
        head_end = LENGTH / 2 - HINGE
        backrest = [padded((0, head_end / 2, -_MATTRESS / 2), (self.width, head_end, _MATTRESS), linen, 0.12)]
        pillows = (-0.33, 0.33) if self.width > 1.3 else (random.normal(0, 0.06),)
        for x in pillows if random.random() < 0.85 else ():
            size = (random.uniform(0.45, 0.7), random.uniform(0.3, 0.45), random.uniform(0.1, 0.2))
            pillow = padded((0, 0, 0.03), size, textures.any_of([linen, textures.cloth(random, 0.6)], random), 0.6)
            backrest.append(pillow.moved((x, head_end - 0.25, 0), heading=random.normal(0, 10)))
        whole = padded((0, 0, self.height - _MATTRESS / 2), (self.width, LENGTH, _MATTRESS), linen, 0.12)
        return [whole, joined(backrest).moved((0, HINGE, self.height - 0.005), tilt=self.incline)]

    def _base(self, paint: Material, random: np.random.Generator) -> list[Mesh]:
        top = self.height - _MATTRESS + 0.04
        depth = top if not self.is_hospital_bed and random.random() < 0.4 else 0.1
        parts = [box((0, 0, top - depth / 2), (self.width + 0.03, LENGTH, depth), paint)]
        legs = textures.metal(random) if self.is_hospital_bed else paint
        for x in (-self.width / 2 + 0.06, self.width / 2 - 0.06):
            for y in (-0.9, 0.9):
                parts.append(rod((x, y, 0.05), (x, y, top), 0.03, legs))
                parts += [wheel((x, y, 0.06), 0.035, 0.025, legs)] if self.is_hospital_bed else []
        panel = textures.timber(random)
        for end, share in ((1, 0.85), (-1, 0.9 if self.is_hospital_bed else 0.3)):
            if random.random() < share:
                rise = random.uniform(0.15, 0.5 if end > 0 else 0.3) + _MATTRESS
                centre = (0, end * (LENGTH / 2 + 0.03), top + rise / 2 - 0.04)
                parts.append(padded(centre, (self.width + 0.05, 0.05, rise + 0.08), paint, 0.2))
                parts.append(box(centre, (0.7 * self.width, 0.06, 0.4 * rise), panel))
        return parts

    def _rails(self, paint: Material, random: np.random.Generator) -> list[Mesh]:
        steel = textures.any_of([paint, textures.metal(random), textures.timber(random)], random)
        style = textures.any_of(("bars", "bars", "slats", "panels"), random)
        rise = random.uniform(0.22, 0.38)
        end = random.uniform(0.6, 0.95)
        parts = []
        for side in (-1, 1):
            x = side * (self.width / 2 + 0.04)
            bottom = self.height - (0.08 if side in self.raised_rails else 0.25)
            top = self.height + rise if side in self.raised_rails else self.height - 0.08
            if style == "panels":
                centre, size = (top + bottom) / 2, (0.04, 0.85 * end, 0.8 * (top - bottom))
                parts += [padded((x, y, centre), size, paint, 0.4) for y in (-end / 2, end / 2)]
                continue
            heights = np.linspace(bottom, top, 2 if style == "bars" else 3)
            parts += [rod((x, -end, z), (x, end, z), 0.018 if style == "bars" else 0.028, steel) for z in heights]
            posts = np.linspace(-end, end, 6 if style == "bars" else 2)
            parts += [rod((x, y, bottom), (x, y, top), 0.013, steel) for y in posts]
        return parts
