"""Examples from rendered wards: moments of each episode, each seen from two cameras at once."""

import numpy as np

from scripts.starter.examples import Body, Example, Picture, encoded
from scripts.wards.acting import Actor
from scripts.wards.episodes import Cast, Episode, Shot
from scripts.wards.meshes import BED, COVERED
from scripts.wards.textures import any_of

TRAINING_SEED = 21
PATCH_COUNTS = (400, 640)
VIEWS = 2

_STORY_WEIGHTS = {
    "sleeping": 1.5,
    "bed_exit": 3.5,
    "getting_in": 1,
    "sitting_on_the_bed": 1,
    "climbing": 1.5,
    "fall_from_bed": 3.5,
    "fall_from_feet": 4,
    "fall_from_chair": 2,
    "seated": 3,
    "lying_on_a_sofa": 1,
    "pottering": 2.5,
}
_MOMENTS = 2
_CARER_SHARE = 0.3
_OTHERS = (0, 0, 0, 1, 1, 2)
_DESERTED_SHARE = 0.06
_ANY_TIME_SHARE = 0.2  # the other moments are at key poses
_KEY_WEIGHTS = {"on_feet": 0.25, "lying_in_bed": 0.4, "on_chair": 0.3}  # other people show these often enough


def rendered_examples(number: int) -> list[Example]:
    random = np.random.default_rng([TRAINING_SEED, number])
    weights = np.array(list(_STORY_WEIGHTS.values()))
    story = str(random.choice(list(_STORY_WEIGHTS), p=weights / weights.sum()))
    cast = Cast(random.random() < _CARER_SHARE, any_of(_OTHERS, random))
    episode = Episode.drawn(story, cast, random)
    examples = []
    for moment in range(_MOMENTS):
        time = _any_time(episode.actors[0], random)
        views = [episode.any_view(time) for _ in range(VIEWS)]
        name = f"{number} {moment} {story}" + (" with a carer" if cast.has_carer else "")
        for shot in episode.shots(time, views, is_deserted=random.random() < _DESERTED_SHARE):
            examples.append(encoded(_picture(shot), name, any_of(PATCH_COUNTS, random)))
    return examples


def _any_time(actor: Actor, random: np.random.Generator) -> float:
    if random.random() < _ANY_TIME_SHARE:
        return random.uniform(0, actor.seconds)
    weights = np.array([_KEY_WEIGHTS.get(key.posture, 1.0) for key in actor.keys])
    return random.choice([key.time for key in actor.keys], p=weights / weights.sum())


def _picture(shot: Shot) -> Picture:
    bodies = [
        Body(shot.mask_of(number), shot.postures[number], number, shot.joints[number])
        for number in range(len(shot.postures))
    ]
    covered = shot.labels > COVERED
    return Picture(shot.image, bodies, covered, covered | (shot.labels == BED))
