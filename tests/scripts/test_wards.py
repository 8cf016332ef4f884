"""The generator of wards. Its labels must be true of its pictures, or the starter learns wrong things."""

import subprocess
import sys

import numpy as np
import pytest

from tests.conftest import ROOT

# In a process of its own, which OpenGL and Anny leave as they please.
SCRIPT = """
import sys
import numpy as np
from scripts.wards.episodes import STORIES, Cast, Episode

found = {}
for story in [*STORIES, "again"]:
    random = np.random.default_rng(0)
    episode = Episode.drawn(story.replace("again", "bed_exit"), Cast(has_carer=True), random)
    view = episode.any_view(episode.seconds)
    (shot,) = episode.shots(episode.seconds, [view._replace(camera=view.camera._replace(barrel=0.3))])
    (deserted,) = episode.shots(episode.seconds, [view], is_deserted=True)
    actor = episode.actors[0]
    found[story] = {
        "picture": np.asarray(shot.image),
        "mask": shot.mask_of(0),
        "joints": shot.joints[0] * shot.image.size,
        "deserted": deserted.mask_of(0) | deserted.mask_of(1),
        "pelvis": [(key.posture, key.pose.position[2]) for key in actor.keys],
    }
np.save(sys.argv[1], found)
"""
PELVIS_HEIGHTS = {
    "lying_on_floor": (0, 0.45),
    "sitting_on_floor": (0, 0.45),
    "on_bed_edge": (0.35, 0.85),
    "lying_in_bed": (0.4, 0.9),
}


@pytest.mark.slow
def test_every_story_is_seeded_and_its_labels_fit_its_picture(tmp_path):
    subprocess.run([sys.executable, "-c", SCRIPT, tmp_path / "found.npy"], cwd=ROOT, check=True)
    found = np.load(tmp_path / "found.npy", allow_pickle=True).item()
    assert np.array_equal(found["again"]["picture"], found["bed_exit"]["picture"])
    distances = []
    for story, shot in found.items():
        assert not shot["deserted"].any(), story
        for posture, height in shot["pelvis"]:
            lowest, highest = PELVIS_HEIGHTS.get(posture, (0, 1.4))
            assert lowest < height < highest, (story, posture)
        pixels = np.argwhere(shot["mask"])[:, ::-1]
        if len(pixels):
            distances.append(np.median([np.hypot(*(pixels - joint).T).min() for joint in shot["joints"]]))
    assert len(distances) > len(found) / 2 and np.median(distances) < 2
