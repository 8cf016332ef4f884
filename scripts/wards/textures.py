"""Procedural patterns, and materials drawn at random."""

import colorsys
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from scipy import ndimage

from scripts.wards.meshes import Material

SIDE = 256
PATTERNS = (
    "mottled",
    "speckled",
    "wood",
    "planks",
    "tiles",
    "stripes",
    "plaid",
    "flowers",
    "dots",
    "blocks",
    "creases",
)
_CLOTH = ("stripes", "plaid", "flowers", "dots", "mottled", "speckled")

_Option = TypeVar("_Option")


def any_of(options: Sequence[_Option], random: np.random.Generator) -> _Option:
    return options[random.integers(len(options))]


def pattern_images() -> np.ndarray:
    """(pattern, y, x), from 0 to 1. Each repeats without a seam."""
    random = np.random.default_rng(0)
    y, x = np.mgrid[:SIDE, :SIDE]

    def noise(*pixels: float) -> np.ndarray:
        smooth = ndimage.gaussian_filter(random.normal(size=(SIDE, SIDE)), pixels * (2 // len(pixels)), mode="wrap")
        return smooth / smooth.std()

    grain = 0.5 + 0.15 * noise(0.7, 25) + 0.12 * noise(4, 40)
    boards = random.random((8, 2))[y // 32, (x + 77 * (y // 32)) % SIDE // 128]
    blocks = random.random((4, 32))[y // 64, x // 8] * (y % 64 > random.integers(8, 40, 32)[x // 8])
    images = {
        "mottled": 0.5 + 0.15 * noise(25) + 0.1 * noise(6) + 0.05 * noise(1),
        "speckled": 0.5 + 0.25 * noise(0.8) + 0.08 * noise(20),
        "wood": grain,
        "planks": np.where(y % 32 == 0, 1, 0.6 * grain + 0.45 * boards),
        "tiles": np.where((x % 128 < 3) | (y % 128 < 3), 1, 0.2 + 0.08 * noise(8)),
        "stripes": x % 32 < 12,
        "plaid": 0.4 * (x % 64 < 28) + 0.4 * (y % 64 < 28) + 0.2 * (x % 16 < 2),
        "flowers": (noise(7) + 0.4 * noise(2) - 0.4) * 2,
        "dots": np.hypot(x % 32 - 16, (y + 16 * (x // 32)) % 32 - 16) < 6,
        "blocks": blocks,
        "creases": np.exp(-3 * np.abs(noise(22, 7))) * (0.5 + 0.3 * noise(20)) + 0.15 * noise(9),
    }
    return np.array([images[name] for name in PATTERNS], dtype=float).clip(0, 1)


def any_colour(random: np.random.Generator) -> np.ndarray:
    """Mostly dull, as things in rooms are."""
    return np.array(colorsys.hsv_to_rgb(random.random(), random.beta(1, 2.2), random.beta(1, 1.1)))


def pale(random: np.random.Generator) -> np.ndarray:
    return np.array(colorsys.hsv_to_rgb(random.random(), random.beta(1, 8), random.uniform(0.72, 0.98)))


def dark(random: np.random.Generator) -> np.ndarray:
    return any_colour(random) * random.uniform(0.05, 0.25) + 0.02


def brown(random: np.random.Generator) -> np.ndarray:
    return np.array(
        colorsys.hsv_to_rgb(random.uniform(0.04, 0.11), random.uniform(0.2, 0.7), random.uniform(0.2, 0.85))
    )


def plain(colour: np.ndarray) -> Material:
    return Material(colour, 0.85 * colour)


def patterned(colour: np.ndarray, other: np.ndarray, pattern: str, repeats: float) -> Material:
    return Material(colour, other, PATTERNS.index(pattern), repeats)


def cloth(random: np.random.Generator, pale_share: float = 0.25) -> Material:
    colour = pale(random) if random.random() < pale_share else any_of([any_colour, any_colour, dark], random)(random)
    if random.random() < 0.6:
        return patterned(colour, random.uniform(0.45, 0.85) * colour, "creases", random.uniform(0.7, 2))
    other = colour + random.uniform(0.2, 1) * (any_colour(random) - colour)
    return patterned(colour, other, any_of(_CLOTH, random), random.uniform(1, 5))


def timber(random: np.random.Generator) -> Material:
    """Or paint, or plastic."""
    if random.random() < 0.5:
        return plain(any_of([pale, pale, dark, any_colour], random)(random))
    colour = brown(random)
    return patterned(colour, 0.6 * colour, "wood", random.uniform(0.5, 2))


def leather(random: np.random.Generator) -> Material:
    """It has the colours of skin."""
    return plain(brown(random) * (1.1, 0.95, 0.95))


def metal(random: np.random.Generator) -> Material:
    return plain(np.full(3, random.uniform(0.05, 0.9)))


def flooring(random: np.random.Generator) -> Material:
    pattern = any_of(("mottled", "mottled", "speckled", "speckled", "planks", "planks", "tiles", "flowers"), random)
    colour = brown(random) if pattern == "planks" else any_of([any_colour, pale, brown], random)(random)
    return patterned(colour, colour * random.uniform(0.5, 0.95), pattern, random.uniform(0.4, 1.5))


def wall_paint(random: np.random.Generator) -> Material:
    colour = any_of([pale, pale, pale, any_colour, brown], random)(random)
    if random.random() < 0.8:
        return patterned(colour, 0.9 * colour, "mottled", 0.3)
    return patterned(colour, colour * random.uniform(0.5, 0.9), any_of(PATTERNS, random), random.uniform(0.4, 2))


def busy(random: np.random.Generator) -> Material:
    """Books, a notice board, a picture or a rug."""
    pattern = any_of(("blocks", "blocks", "flowers", "plaid", "mottled"), random)
    return patterned(any_colour(random), any_colour(random), pattern, random.uniform(0.4, 1.5))
