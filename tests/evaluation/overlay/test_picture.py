from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from logipar import RuleSet
from logipar.data.video.frame import Frame
from logipar.evaluation.overlay import colours
from logipar.evaluation.overlay.layer import Pen
from logipar.evaluation.overlay.panel import Panel
from logipar.evaluation.overlay.picture import Overlay, arrange, extent
from logipar.perception.source import Mark, Room
from logipar.ruleset import Fact, Rule, State
from tests.evaluation.watching.scenes import RULES, statuses

SHAPES = [(1, 1), (33, 57), (1080, 1920), (3840, 2160), (4000, 10), (641, 479)]


@pytest.mark.parametrize("count", [1, 2, 3, 4])
@pytest.mark.parametrize("first", range(len(SHAPES)))
def test_views_keep_their_shapes_and_do_not_overlap(first, count):
    sizes = (SHAPES * 2)[first : first + count]
    places = arrange(sizes)
    width, height = extent(places)
    assert width <= 1320 and height <= 740
    for (frame_width, frame_height), place in zip(sizes, places, strict=True):
        if frame_width < 100 * frame_height:
            assert place.width / place.height == pytest.approx(frame_width / frame_height, rel=0.02)
            assert min(place.size) >= 100
    for one, later in combinations(places, 2):
        assert one.left + one.width <= later.left or one.top + one.height <= later.top


def test_a_box_shows_where_there_is_no_skeleton():
    overlay = Overlay(RULES, Room(("room",)), [(7, 5)])
    (status,) = statuses(RULES, {0: [1, 0, 0]})
    mark = Mark((0.2, 0.2, 0.6, 1.2), "", True)
    overlay.show(status, [Frame(Image.new("RGB", (7, 5)))], [[mark]])
    picture = np.asarray(overlay.figures_only())
    assert picture.shape[0] % 2 == picture.shape[1] % 2 == 0
    assert (picture[300, :300] == colours.SUBJECT).all(axis=1).any()


def test_many_facts_and_long_words_stay_on_the_panel(monkeypatch):
    facts = [Fact(f"f{number}", says=f"{number} {'very ' * (number % 30)}\nlong") for number in range(200)]
    rules = RuleSet(
        states=[State("fine"), State("bad", label="W" * 300, alarm=True)],
        facts=facts,
        rules=[Rule("r" * 60, when=["f180", *(f"f{number}" for number in range(20))], weights={"bad": 1})],
    )
    drawn = {}

    def note_text(pen, place, words, ink, face, anchor="la"):
        if words:
            drawn[words, place] = np.add(face.getbbox(words, anchor=anchor), place * 2)

    monkeypatch.setattr(Pen, "text", note_text)
    picture = Panel(rules, least_height=100).draw(statuses(rules, {4000: np.ones(200)})[0])
    assert picture.height <= 724
    assert {"ALARM", "1:06:40.0"} <= {words for words, _ in drawn}
    assert any(words.endswith("more facts") for words, _ in drawn)
    for left, top, right, bottom in drawn.values():
        assert min(left, top) >= 0 and right <= picture.width and bottom <= picture.height
    for one, other in combinations(drawn.values(), 2):
        assert one[2] <= other[0] or other[2] <= one[0] or one[3] <= other[1] or other[3] <= one[1]


@pytest.mark.parametrize(("values", "is_guess"), [([np.nan, np.nan, 1], True), ([1, np.nan, 0], False)])
def test_the_panel_says_when_the_state_is_a_guess(monkeypatch, values, is_guess):
    drawn = []
    monkeypatch.setattr(Pen, "text", lambda pen, place, words, *style, **anchor: drawn.append(words))
    Panel(RULES, least_height=0).draw(statuses(RULES, {0: values})[0])
    assert ("Most facts are unknown, so the state is a guess." in drawn) == is_guess
