"""The steps around the network, on patches that are set by hand."""

import numpy as np
import pytest

from logipar.perception.people.detection import Look
from logipar.perception.people.finder_layers import finder_shapes
from logipar.perception.people.network_detector import NetworkDetector
from logipar.perception.people.person_head import PersonHead
from logipar.perception.people.settings import NetworkSettings

ROWS, COLUMNS = 12, 20
CLEAR = 8.0
FAINT = 0.0


def area(left, top, right, bottom):
    inside = np.zeros((ROWS, COLUMNS), dtype=bool)
    inside[top:bottom, left:right] = True
    return inside


NOWHERE = area(0, 0, 0, 0)


def figures(*people, changed=NOWHERE, ignored=NOWHERE, plain=CLEAR, bed=NOWHERE):
    """Each person is a box and a logit. Later ones stand in front."""
    arrays = {name: np.zeros(shape, np.float32) for name, shape in (finder_shapes() | PersonHead.shapes()).items()}
    arrays["person_head.facts.logit.bias"][:] = [-CLEAR, CLEAR, CLEAR, -CLEAR, -CLEAR]  # on a bed's edge
    detector = NetworkDetector(arrays, NetworkSettings(least_score=0.4, clear_score=0.6))
    patches = detector.finder.patches(np.zeros((ROWS, COLUMNS, 384)))
    patches.person[:] = -CLEAR
    patches.box_quality[:] = CLEAR
    patches.bed[:] = np.where(bed, CLEAR, -CLEAR)
    for box, logit in people:
        inside = area(*box)
        patches.person[inside] = CLEAR
        patches.uncovered[inside] = logit
        patches.plain[inside] = plain
        patches.box[inside] = np.reshape(box, (2, 2))
    detector.finder.patches = lambda features: patches
    return detector.figures(Look(0.0, None, np.zeros((ROWS, COLUMNS, 384)), changed, ignored))


def boxes(found):
    return sorted(tuple(np.round(np.multiply(figure.box, (COLUMNS, ROWS) * 2)).tolist()) for figure in found)


def test_people_who_touch_are_two_whatever_their_postures():
    assert boxes(figures(((2, 1, 5, 10), CLEAR), ((4, 1, 8, 10), CLEAR))) == [(2, 1, 5, 10), (4, 1, 8, 10)]


def test_someone_who_is_cut_in_two_by_a_carer_is_one():
    found = figures(((1, 7, 14, 10), CLEAR), ((6, 0, 9, 11), CLEAR))
    assert boxes(found) == [(1, 7, 14, 10), (6, 0, 9, 11)]
    assert sorted(round(figure.size) for figure in found) == [30, 33]


def test_an_ignored_zone_holds_nobody():
    assert boxes(figures(((2, 1, 5, 10), CLEAR), ((12, 1, 15, 10), CLEAR), ignored=area(0, 0, 8, 12))) == [
        (12, 1, 15, 10)
    ]


@pytest.mark.parametrize(
    ("changed", "is_believed"),
    [(NOWHERE, False), (area(2, 6, 6, 8), True), (~NOWHERE, False), (area(2, 6, 12, 8), False)],
    ids=["a cushion", "it moves", "the light comes on", "someone passes"],
)
def test_a_faint_figure_counts_once_it_moves_by_itself(changed, is_believed):
    clear, faint = figures(((11, 1, 14, 10), CLEAR), ((2, 6, 6, 9), FAINT), changed=changed)
    assert clear.is_clear and faint.is_clear == is_believed


def test_bedclothes_with_nobody_showing_are_nobody():
    assert not figures(((2, 6, 12, 9), -CLEAR))


def test_a_figure_is_faint_unless_the_linear_head_sees_a_person_too():
    (figure,) = figures(((2, 6, 12, 9), CLEAR), plain=FAINT)
    assert not figure.is_clear


@pytest.mark.parametrize(("bed", "is_on_it"), [(area(5, 5, 12, 9), True), (area(12, 5, 19, 9), False)])
def test_nobody_sits_on_a_bed_that_is_elsewhere(bed, is_on_it):
    (figure,) = figures(((2, 1, 5, 10), CLEAR), bed=bed)
    assert (figure.on_bed > 0) == (figure.logits["edge_sit"] > 0) == is_on_it
