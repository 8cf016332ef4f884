"""A sheet of rendered wards, to look at: python -m scripts.wards sheet.png"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from scripts.wards.episodes import STORIES, Cast, Episode

_CELL = (400, 225)
_COLUMNS = 5
_ROWS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    sheet = Image.new("RGB", (_COLUMNS * _CELL[0], _ROWS * _CELL[1]))
    for number in range(_COLUMNS * _ROWS):
        random = np.random.default_rng([arguments.seed, number])
        story = list(STORIES)[number % len(STORIES)]
        episode = Episode.drawn(story, Cast(random.random() < 0.3, int(random.integers(3))), random)
        time = random.uniform(0, episode.seconds)
        (shot,) = episode.shots(time, [episode.any_view(time)])
        shot.image.thumbnail(_CELL)
        ImageDraw.Draw(shot.image).text((3, 3), f"{story}: {shot.postures[0]}", "yellow", font_size=14)
        sheet.paste(shot.image, (number % _COLUMNS * _CELL[0], number // _COLUMNS * _CELL[1]))
    sheet.save(arguments.out)


if __name__ == "__main__":
    main()
