import numpy as np
from PIL import Image

from logipar.perception.people.encoder import IncrementalEncoder
from tests.perception.people.painted import COLUMNS, ROWS, ColourBackbone, room

NOBODY = np.zeros((ROWS, COLUMNS), dtype=bool)
WHOLE = ROWS * COLUMNS


def noisy(picture, seed):
    noise = np.random.default_rng(seed).normal(0, 4, (picture.height, picture.width, 3))
    return Image.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8))


def test_a_still_room_is_encoded_once():
    backbone = ColourBackbone()
    encoder = IncrementalEncoder(backbone)
    for step in range(60):
        encoder.features(step / 3, noisy(room(("floor", 4, 4)), step), NOBODY)
    assert backbone.encoded_patches == WHOLE


def passes_for(*timed_pictures):
    """How many patches each picture had encoded."""
    backbone = ColourBackbone()
    encoder = IncrementalEncoder(backbone)
    totals = [0]
    for seconds, picture in timed_pictures:
        features = encoder.features(seconds, picture, NOBODY)
        assert np.array_equal(features > 0.9, ColourBackbone().encode(picture).features > 0.9)
        totals.append(backbone.encoded_patches)
    return np.diff(totals).tolist()


def test_only_what_changes_is_encoded_again_until_the_room_is_still():
    one, two = room(("upright", 1, 1)), room(("upright", 1, 1), ("upright", 6, 8))
    second_person = 9 + 12  # and their neighbours
    assert passes_for((0, room()), (0.3, one), (0.6, two), (2, two), (99, two)) == [
        WHOLE,
        WHOLE,
        second_person,
        WHOLE,
        0,
    ]


def test_a_room_that_has_been_still_keeps_no_cache():
    one = room(("upright", 4, 4))
    assert passes_for((0, room()), (1, one), (12, one), (13, room())) == [WHOLE, WHOLE, 0, WHOLE]


def test_a_clock_in_the_picture_costs_only_its_own_patches():
    ticks = [room(), room()]
    ticks[1].paste((255, 0, 0), (0, 0, 14, 14))
    counts = passes_for(*((step / 3, ticks[step // 3 % 2]) for step in range(3 * 70)))
    assert counts.count(WHOLE) == 3 and set(counts) == {0, 3, WHOLE}  # at the start, at the first tick, and in a minute


def test_a_change_too_slow_to_see_between_moments_is_still_seen():
    encoder = IncrementalEncoder(ColourBackbone())
    for step, share in enumerate(np.linspace(0, 1, 200)):
        features = encoder.features(step / 3, Image.blend(room(), room(("upright", 4, 4)), share), NOBODY)
    assert features[5, 5, 0] > 0.9
