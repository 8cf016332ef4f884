"""What a room holds besides beds and people. Each stands on the floor at the origin, and faces -y."""

from itertools import product

import numpy as np

from scripts.wards import textures
from scripts.wards.meshes import Material, Mesh, box, heap, joined, padded, rod, sheet, wheel

SEAT_HEIGHT = 0.46
SOFA_WIDTH = 2.0
SOFA_DEPTH = 0.9
_CORNERS = tuple(product((-1, 1), repeat=2))


def chair(random: np.random.Generator) -> Mesh:
    frame = textures.any_of([textures.timber, textures.metal], random)(random)
    seat = textures.any_of([frame, textures.cloth(random, 0.1), textures.plain(textures.dark(random))], random)
    back = random.uniform(0.2, 0.6)
    top = SEAT_HEIGHT + max(back, 0.4) + 0.05
    parts = [
        padded((0, 0, SEAT_HEIGHT - 0.03), (0.46, 0.46, 0.07), seat),
        padded((0, 0.24, top - back / 2), (0.44, 0.06, back), seat, random.uniform(0.2, 0.7)),
    ]
    if random.random() < 0.3:
        parts.append(rod((0, 0, 0.08), (0, 0, SEAT_HEIGHT), 0.03, frame))
        parts += [rod((0, 0, 0.1), (0.3, 0, 0.04), 0.025, frame).moved(heading=72 * leg) for leg in range(5)]
    else:
        parts += [
            rod((0.2 * x, 0.22 * y, 0), (0.2 * x, 0.22 * y, top if y > 0 else 0.44), 0.017, frame) for x, y in _CORNERS
        ]
    if random.random() < 0.4:
        parts += [box((0.26 * side, 0.03, 0.66), (0.05, 0.4, 0.03), frame) for side in (-1, 1)]
    return joined(parts)


def armchair(random: np.random.Generator) -> Mesh:
    return sofa(random, width=0.85)


def sofa(random: np.random.Generator, width: float = SOFA_WIDTH) -> Mesh:
    cover = textures.cloth(random, 0.1)
    roundness = random.uniform(0.2, 0.5)
    top = random.uniform(0.75, 1.05)
    parts = [padded((0, 0.34, top / 2), (width, 0.22, top), cover, roundness)]
    seats = round(width / 0.75)
    for x in (np.arange(seats) + 0.5 - seats / 2) * (width - 0.2) / seats:
        parts.append(padded((x, -0.05, 0.24), ((width - 0.2) / seats, 0.72, 0.42), cover, 0.25))
    parts += [padded((side * width / 2, 0, 0.32), (0.2, 0.85, 0.6), cover, roundness) for side in (-1, 1)]
    for _ in range(random.integers(1 + 3 * (seats > 1))):
        parts.append(
            cushion(random).moved((random.uniform(-0.4, 0.4) * width, 0.15, 0.58), tilt=random.uniform(20, 70))
        )
    if random.random() < 0.25:
        parts.append(clothes(random).moved((random.uniform(-0.3, 0.3) * width, -0.05, 0.43)))
    return joined(parts)


def wheelchair(random: np.random.Generator) -> Mesh:
    steel = textures.metal(random)
    canvas = textures.plain(textures.dark(random))
    parts = [box((0, 0, SEAT_HEIGHT), (0.44, 0.42, 0.04), canvas), box((0, 0.22, 0.7), (0.44, 0.03, 0.42), canvas)]
    for x in (-0.29, 0.29):
        hub = np.array([x, 0.14, 0.3])
        parts += [wheel(hub, 0.28, 0.02, canvas), wheel(hub * (1.12, 1, 1), 0.24, 0.01, steel)]
        parts += [rod((0, -0.27, 0), (0, 0.27, 0), 0.005, steel).moved(hub, tilt=30 * spoke) for spoke in range(6)]
        parts.append(wheel((0.8 * x, -0.3, 0.08), 0.06, 0.02, canvas))
        tube = 0.8 * x, [(0.38, 0.92), (0.24, 0.92), (0.22, 0.66), (-0.2, 0.66), (-0.25, 0.4), (-0.42, 0.1)]
        parts += _tube(*tube, steel)
    return joined(parts)


def walker(random: np.random.Generator) -> Mesh:
    steel = textures.metal(random)
    parts = [rod((-0.26, -0.18, z), (0.26, -0.18, z), 0.013, steel) for z in (0.55, 0.8)]
    for x in (-0.26, 0.26):
        parts += _tube(x, [(-0.25, 0), (-0.17, 0.85), (0.15, 0.85), (0.23, 0)], steel)
        parts += _tube(x, [(-0.21, 0.4), (0.19, 0.4)], steel)
    if random.random() < 0.5:
        black = textures.plain(textures.dark(random))
        parts += [wheel((0.26 * x, 0.24 * y, 0.09), 0.07, 0.02, black) for x, y in _CORNERS]
        parts.append(padded((0, 0, 0.55), (0.45, 0.3, 0.06), black))
    return joined(parts)


def table(random: np.random.Generator) -> Mesh:
    wood = textures.timber(random)
    width, depth = random.uniform((0.7, 0.55), (1.6, 0.85))
    parts = [box((0, 0, 0.72), (width, depth, 0.04), wood)]
    parts += [box((x * (width / 2 - 0.05), y * (depth / 2 - 0.05), 0.35), (0.05, 0.05, 0.7), wood) for x, y in _CORNERS]
    if random.random() < 0.3:
        parts.append(box((0, 0, 0.6), (width + 0.01, depth + 0.01, 0.29), textures.cloth(random, 0.5)))
    return joined([*parts, *_odds_and_ends(width, depth, 0.75, random)])


def cupboard(width: float, depth: float, random: np.random.Generator) -> Mesh:
    wood = textures.timber(random)
    height = textures.any_of((0.6, 0.8, 1.1, 1.8, 2.0), random)
    parts = [box((0, 0, height / 2), (width, depth, height), wood)]
    front = textures.any_of([wood, wood, textures.timber(random), textures.busy(random)], random)
    rows = int(random.integers(1, 5))
    handle = textures.metal(random)
    for x, z in product((-width / 4, width / 4), (np.arange(rows) + 0.5) * height / rows):
        parts.append(box((x, -depth / 2, z), (width / 2 - 0.03, 0.04, height / rows - 0.04), front))
        parts.append(box((x, -depth / 2 - 0.02, z), (0.1, 0.03, 0.02), handle))
    return joined([*parts, *_odds_and_ends(width, depth, height, random)])


def cushion(random: np.random.Generator) -> Mesh:
    """Or a bag."""
    size = random.uniform((0.3, 0.3, 0.12), (0.7, 0.5, 0.3))
    return padded((0, 0, size[2] / 2), size, textures.cloth(random), random.uniform(0.4, 0.9))


def clothes(random: np.random.Generator) -> Mesh:
    return heap(random.uniform((0.5, 0.4, 0.08), (1.5, 0.8, 0.35)), textures.cloth(random, 0.4), random)


def plant(random: np.random.Generator) -> Mesh:
    green = textures.plain(random.uniform((0.05, 0.2, 0.05), (0.25, 0.45, 0.2)))
    leaf = padded((0, 0.3, 0), (0.12, 0.5, 0.02), green, 1)
    parts = [padded((0, 0, 0.17), (0.3, 0.3, 0.34), textures.timber(random), 0.5)]
    for _ in range(18):
        parts.append(
            leaf.moved((0, 0, random.uniform(0.3, 1)), heading=random.uniform(0, 360), tilt=random.uniform(0, 80))
        )
    return joined(parts)


def stand(random: np.random.Generator) -> Mesh:
    """For a drip, a lamp or a coat."""
    steel = textures.metal(random)
    size = random.uniform((0.1, 0.08, 0.2), (0.5, 0.35, 1.0))
    parts = [rod((0, 0, 0), (0, 0, 1.75), 0.015, steel), padded((0, 0, 0.03), (0.4, 0.4, 0.05), steel, 1)]
    return joined([*parts, padded((0, 0, 1.7 - size[2] / 2), size, textures.cloth(random), 0.7)])


def oddment(random: np.random.Generator) -> Mesh:
    """Parts thrown together. A real room is full of things that no list has, and they are not people."""
    size = random.uniform(0.15, 0.5, 3) * textures.any_of([(1, 1, 1), (0.6, 0.6, 2.2), (2, 1, 0.7)], random)
    kinds = [textures.timber, textures.busy, textures.cloth, textures.metal, textures.leather]
    materials = [textures.any_of(kinds, random)(random) for _ in range(2)]
    parts = []
    for _ in range(random.integers(3, 9)):
        material = textures.any_of(materials, random)
        centre, end = random.uniform((-0.6, -0.6, 0.1), (0.6, 0.6, 1.4), (2, 3)) * size
        if random.random() < 0.35:
            parts.append(rod(centre, end, random.uniform(0.008, 0.05), material))
        else:
            lump = padded((0, 0, 0), random.uniform(0.2, 1, 3) * size, material, random.uniform(0.2, 1.3))
            parts.append(lump.moved(centre, heading=random.uniform(0, 180), tilt=random.normal(0, 30)))
    return joined(parts)


def mat(random: np.random.Generator) -> Mesh:
    """A crash mat, or a thin mattress. Whoever is on it is on the floor."""
    size = random.uniform((0.7, 1.3, 0.04), (1.4, 2.1, 0.14))
    return padded((0, 0, size[2] / 2), size, textures.cloth(random, 0.35), 0.12)


def rug(random: np.random.Generator) -> Mesh:
    material = textures.any_of([textures.busy, textures.cloth], random)(random)
    return box((0, 0, 0.005), (*random.uniform(0.6, 2.4, 2), 0.01), material)


def on_the_wall(random: np.random.Generator) -> Mesh:
    """The wall is at y = 0."""
    kind = textures.any_of(("door", "window", "curtain", "coat", "radiator", "picture", "oddment", "screen"), random)
    if kind == "curtain":
        return curtain(random.uniform(0.5, 2), random).moved((0, -0.1, 0))
    if kind == "oddment":
        return oddment(random).moved((0, 0, random.uniform(0.8, 1.6)))
    if kind == "coat":
        return clothes(random).moved(heading=90).moved((0, -0.01, 1.2), tilt=90)
    daylight = textures.pale(random)
    width, height, middle, material = {
        "door": (0.9, 2.05, 1.02, textures.timber(random)),
        "window": (*random.uniform(0.8, 1.5, 2), 1.6, textures.patterned(1.3 * daylight, 0.6 * daylight, "tiles", 0.7)),
        "radiator": (1.0, 0.55, 0.45, textures.patterned(daylight, 0.5 * daylight, "stripes", 2)),
        "picture": (*random.uniform(0.2, 1.1, 2), random.uniform(1.2, 1.9), textures.busy(random)),
        "screen": (0.9, 0.5, random.uniform(1, 1.9), textures.plain(textures.dark(random))),
    }[kind]
    face = box((0, 0, middle), (width, 0.07, height), material._replace(glow=float(kind == "window")))
    return joined([face, box((0, 0, middle), (width + 0.1, 0.05, height + 0.1), textures.timber(random))])


def curtain(width: float, random: np.random.Generator) -> Mesh:
    x, z = np.meshgrid(np.linspace(-width / 2, width / 2, 60), (random.uniform(0.1, 0.8), 2.3))
    y = 0.04 * np.sin(random.uniform(25, 45) * x + 2 * np.sin(7 * x))
    return sheet(np.stack([x, y, z], -1), textures.cloth(random, 0.5))


def _tube(x: float, corners: list[tuple[float, float]], material: Material) -> list[Mesh]:
    return [rod((x, *corners[index]), (x, *corners[index + 1]), 0.014, material) for index in range(len(corners) - 1)]


def _odds_and_ends(width: float, depth: float, height: float, random: np.random.Generator) -> list[Mesh]:
    parts = [oddment(random).moved((0, 0, height))] if random.random() < 0.25 else []
    for _ in range(random.integers(5)):
        size = random.uniform(0.04, (0.4, 0.25, 0.35))
        material = textures.any_of([textures.busy, textures.timber, textures.cloth], random)(random)
        thing = padded((0, 0, size[2] / 2), size, material, random.uniform(0.1, 1))
        x, y = random.uniform(-0.4, 0.4, 2) * (width, depth)
        parts.append(thing.moved((x, y, height), heading=random.normal(0, 30)))
    return parts
