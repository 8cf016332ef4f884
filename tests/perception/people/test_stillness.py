import numpy as np
from PIL import Image

from logipar.data.video.frame import Frame
from logipar.perception.people import view_reader
from logipar.perception.people.stillness import Stillness
from tests.perception.people.painted import ColourBackbone, ColourDetector, room

SCENE = np.linspace(40, 220, 320)[None, :, None] * np.ones((240, 1, 3))


def picture(levels):
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def changes(pictures):
    stillness = Stillness()
    return [stillness.has_changed(step / 3, picture(levels)) for step, levels in enumerate(pictures)]


def test_sensor_noise_is_no_change_but_a_picture_is_read_every_two_seconds():
    generator = np.random.default_rng(0)
    noisy = [SCENE + generator.normal(0, 2, SCENE.shape) for _ in range(8)]
    assert changes(noisy) == [True, *[False] * 5, True, False]


def test_a_small_change_counts_in_a_dim_room_too():
    moved = SCENE.copy()
    moved[100:110, 200:210] += 30
    assert changes([SCENE, moved]) == changes([SCENE / 8, moved / 8]) == [True, True]


def test_a_slow_change_adds_up():
    assert changes([SCENE + 2 * step for step in range(5)]) == [True, False, False, True, False]


def test_another_size_is_a_change():
    assert changes([SCENE, SCENE[:120]]) == [True, True]


def test_someone_lying_still_is_seen_at_every_moment_though_few_frames_are_read(monkeypatch):
    read_frames = []
    network_input = view_reader.network_input
    monkeypatch.setattr(view_reader, "network_input", lambda *given: read_frames.append(given) or network_input(*given))
    reader = view_reader.ViewReader(ColourBackbone(), ColourDetector(), ())
    lying = room(("floor", 6, 4))
    sightings = [reader.read(step / 4, Frame(lying)) for step in range(80)]
    assert all(sighting.figures[0].is_down and sighting.figures[0].on_bed < 0 for sighting in sightings)
    assert len(read_frames) == 10


def test_the_detector_looks_again_after_a_change_once_more_at_rest_and_then_seldom(monkeypatch):
    looks = []
    detector = ColourDetector()
    view = detector.open(None)
    figures = view.figures
    monkeypatch.setattr(view, "figures", lambda look: looks.append(look.seconds) or figures(look))
    monkeypatch.setattr(detector, "open", lambda backbone: view)
    reader = view_reader.ViewReader(ColourBackbone(), detector, ())
    for second in range(20):
        reader.read(second, Frame(room(("floor", 6, 4 if second < 9 else 8))))
    assert looks == [0, 6, 9, 10, 15]
