from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from logipar.perception.zones import Zone
from logipar.ruleset.policy import with_enabled
from tests.perception.people.painted import COLOURS, RULES, decisions_of, facts_of, room

EVERYWHERE = ((0, 0), (1, 0), (1, 1), (0, 1))
LEFT_HALF = ((0, 0), (0.5, 0), (0.5, 1), (0, 1))
FALLEN = room(("floor", 4, 4))
BLACK = Image.new("RGB", room().size)


def with_timestamp(picture):
    stamped = picture.copy()
    ImageDraw.Draw(stamped).text((4, 2), "2026-12-27 03:14:15", fill="white")
    return stamped


def states(*views, **options):
    return [RULES.classify(facts) for facts in facts_of(*views, **options)]


def alarms(*views):
    """Those that are on at each moment, with their people."""
    return [[(each.name, each.person) for each in decision.conditions] for decision in decisions_of(*views)]


@pytest.mark.parametrize(
    ("postures", "state"),
    [
        ([], "nobody"),
        (["upright"], "up"),
        (["bed"], "in_bed"),
        (["edge"], "leaving_bed"),
        (["floor"], "on_floor"),
        (["upright", "bed"], "in_bed"),
        (["upright", "bed", "upright", "floor"], "on_floor"),
    ],
)
def test_the_lead_is_whoever_an_alarm_holds_for(postures, state):
    assert states([room(*((posture, 4, 4 * place) for place, posture in enumerate(postures)))]) == [state]


@pytest.mark.parametrize(("posture", "state"), [("bed", "in_bed"), ("floor", "on_floor")])
def test_people_who_touch_in_the_picture_are_told_apart(posture, state):
    (facts,) = facts_of([room((posture, 4, 4), ("upright", 4, 7))])
    assert RULES.classify(facts) == state and facts["someone_else_upright"] == 1


@pytest.mark.parametrize(("one", "other"), list(product(COLOURS, repeat=2)))
def test_two_views_show_a_fall_only_if_one_of_them_does(one, other):
    (state,) = states([room((one, 4, 4))], [room((other, 2, 9))])
    if "floor" not in (one, other):
        assert state != "on_floor"
    else:  # a carer or a sleeper in the other view does not dilute it
        assert state == "on_floor"


def test_the_view_that_sees_more_of_the_person_counts_for_more():
    glimpse = room(("floor", 10, 4))
    assert states([glimpse]) == ["on_floor"]
    assert states([glimpse], [room(("bed", 4, 4))]) == ["in_bed"]


@pytest.mark.parametrize(("posture", "state"), [("floor", "on_floor"), ("bed", "in_bed"), ("upright", "nobody")])
def test_someone_lost_while_down_has_not_left_the_room(posture, state):
    last = facts_of([room((posture, 4, 4))] * 4 + [room()] * 200)[-1]
    assert RULES.classify(last) == state and last["out_of_sight"] == (state != "nobody")


def test_one_glimpse_is_not_remembered():
    assert states([room(), FALLEN, room(), BLACK]) == ["nobody", "on_floor", "nobody", "up"]


def test_they_are_forgotten_once_someone_gets_up_at_that_place():
    assert states([FALLEN] * 4 + [room(), room(("upright", 4, 4)), room()])[4:] == ["on_floor", "up", "nobody"]


def test_a_carer_who_walks_past_is_not_the_one_who_was_lost():
    walk = [room(("upright", 5, column)) for column in (12, 10, 8, 6, 4, 2, 0)]
    assert set(states([FALLEN] * 4 + walk + [room()])) == {"on_floor"}


def test_someone_who_is_lost_in_alarm_is_forgotten_when_the_rules_say_so_and_that_is_an_alarm():
    pictures = [FALLEN] * 6 + [room()] * 4
    last_ones = decisions_of(pictures, times=[*np.arange(7) / 3, 600, 603, 604])[-3:]
    assert [[each.name for each in decision.conditions] for decision in last_ones] == [
        ["fall"],
        ["not_watched"],
        [],
    ]


def test_each_of_two_people_keeps_an_id_and_has_an_alarm_of_their_own():
    walk = [room(("floor", 6, 1), ("upright", 2, column)) for column in (12, 11, 10, 9, 8, 8)]
    on = alarms(walk + [room(("floor", 6, 1), ("floor", 4, 8))] * 6)
    assert (on[5], on[-1]) == ([("fall", 1)], [("fall", 1), ("fall", 2)])


def test_one_frame_of_someone_leaving_that_reads_as_down_does_not_last():
    leaving = [room(("upright", 4, column)) for column in (6, 4, 2)] + [room(("floor", 4, 0))] + [room()] * 9
    for fps in (1, 3):
        assert not any(each.conditions for each in decisions_of(leaving, times=np.arange(len(leaving)) / fps))


def test_one_fall_in_two_views_is_one_alarm_though_one_sees_it_later():
    standing = room(("upright", 4, 4))
    assert alarms([standing] * 3 + [FALLEN] * 9, [standing] * 5 + [FALLEN] * 7)[-1] == [("fall", 1)]


def test_two_people_in_two_views_have_two_alarms():
    standing = room(("upright", 4, 4))
    on = alarms([standing] * 3 + [FALLEN] * 21, [standing] * 15 + [FALLEN] * 9)
    assert len(on[14]) == 1 and len(set(on[-1])) == 2


def test_someone_out_of_sight_is_never_someone_else():
    both = room(("edge", 4, 1), ("upright", 4, 10))
    last = decisions_of([both] * 4 + [room(("edge", 4, 1))])[-1]
    assert [each.values[RULES.fact_index["someone_else_upright"]] for each in last.subjects] == [0]


LYING = room(("bed", 4, 1))


def bed_exits(*views):
    decisions = decisions_of(*views, rules=with_enabled(RULES, ["bed_exit"]))
    return {each.person for decision in decisions for each in decision.conditions if each.name == "bed_exit"}


@pytest.mark.parametrize(
    ("others", "warned_of"), [([], {1}), ([("upright", 4, 12)], {1}), ([("upright", 4, 4)], set())]
)
def test_a_bed_exit_is_a_warning_unless_someone_is_near(others, warned_of):
    assert bed_exits([LYING] * 6 + [room(("bed", 4, 1), *others)] + [room(("edge", 4, 1), *others)] * 6) == warned_of


def test_a_bed_exit_is_a_warning_once_the_carer_has_left_however_long_they_stayed():
    assert bed_exits([LYING] * 6 + [room(("edge", 4, 1), ("upright", 4, 5))] * 240 + [room(("edge", 4, 1))] * 15) == {1}


def test_someone_who_is_first_seen_on_the_edge_may_have_lain_under_the_covers():
    assert bed_exits([room()] * 6 + [room(("edge", 4, 1))] * 6) == {1}


def test_neighbours_on_the_edges_of_their_beds_do_not_attend_each_other():
    assert bed_exits([room(("bed", 4, 1), ("bed", 4, 5))] * 6 + [room(("edge", 4, 1), ("edge", 4, 5))] * 6) == {1, 2}


@pytest.mark.parametrize(
    "other", [[LYING] * 21, [room()] * 6 + [room(("upright", 2, 9))] * 15], ids=["lags", "a passer-by"]
)
def test_a_second_camera_loses_no_bed_exit(other):
    assert bed_exits([LYING] * 6 + [room(("edge", 4, 1))] * 15, other)


@pytest.mark.parametrize(
    ("posture", "moments", "state"), [("bed", 2, "nobody"), ("bed", 9, "in_bed"), ("floor", 2, "on_floor")]
)
def test_only_a_sleeper_who_was_barely_and_briefly_clear_is_taken_for_a_cushion(monkeypatch, posture, moments, state):
    monkeypatch.setattr("logipar.perception.people.linear_heads._View._peak_in_close_up", lambda *arguments: 0.0)
    monkeypatch.setattr("logipar.perception.people.linear_heads._CLEAR_PEAK", 7.5)
    barely = room((posture, 4, 4), ("upright", 4, 12))
    faint = Image.blend(room(("upright", 4, 12)), barely, 0.6)
    last = decisions_of([barely] * moments + [faint] * 12)[-1]
    assert {subject.state for subject in last.subjects} - {"up"} == {state} - {"nobody"}


def test_faint_bedclothes_do_not_take_the_id_of_someone_who_sits_up(monkeypatch):
    monkeypatch.setattr("logipar.perception.people.linear_heads._View._peak_in_close_up", lambda *arguments: 0.0)
    faint = Image.blend(room(("edge", 4, 5)), room(("edge", 4, 5), ("bed", 4, 1)), 0.42)
    (subject,) = decisions_of([room(("bed", 4, 3))] * 6 + [faint] * 3)[-1].subjects
    assert (subject.id, subject.state) == (1, "leaving_bed")


def test_sitting_down_on_a_bed_is_no_exit_though_a_neighbour_lies_in_theirs():
    neighbour = ("bed", 4, 11)
    assert not bed_exits([room(("upright", 4, 1), neighbour)] * 6 + [room(("edge", 4, 1), neighbour)] * 9)


def test_losing_a_sleeper_does_not_lose_the_one_on_the_floor():
    sleeper = ("bed", 4, 11)
    assert set(states([room(("floor", 4, 1), sleeper)] * 4 + [room(sleeper), room(), room(sleeper)])) == {"on_floor"}


def test_a_timestamp_on_a_blind_camera_is_no_empty_room():
    assert facts_of([with_timestamp(BLACK)])[0]["someone"] is None
    assert facts_of([with_timestamp(room())])[0]["someone"] == 0


def test_a_faint_figure_counts_only_if_a_close_up_confirms_it_or_someone_was_just_there(monkeypatch):
    clear = room(("upright", 4, 4))
    faint = Image.blend(room(), clear, 0.5)
    assert states([faint]) == ["up"]  # alone in the close-up, it is stretched to full red
    monkeypatch.setattr("logipar.perception.people.linear_heads._View._peak_in_close_up", lambda *arguments: 0.0)
    assert states([faint, clear, faint, room(), faint]) == ["nobody", "up", "up", "nobody", "nobody"]


@pytest.mark.parametrize(
    "unreadable",
    [
        None,
        BLACK,
        Image.new("RGB", (1, 1), "white"),
        room().filter(ImageFilter.GaussianBlur(40)),
        Image.fromarray(np.random.default_rng(0).integers(0, 60, (120, 160, 3), dtype=np.uint8)),
        Image.fromarray(np.tile(np.repeat(np.uint8([[0, 0, 20], [0, 0, 200]]), 9, axis=0), (120, 9, 1))),
        with_timestamp(BLACK),
        ImageOps.pad(Image.new("RGB", (100, 154), (0, 0, 90)), BLACK.size),
    ],
    ids=["absent", "black", "one pixel", "covered", "noise", "curtain", "timestamp", "pillarbox"],
)
def test_a_picture_that_cannot_be_read_gives_unknown_and_never_nobody(unreadable):
    facts = facts_of([room(("upright", 4, 4)), unreadable, unreadable])[-1]
    assert alarms([FALLEN] * 5 + [unreadable] * 20)[4:] == [[("fall", 1)]] * 21
    assert facts["someone"] is facts["body_down"] is None and facts["too_dark"] == 1
    assert RULES.classify(facts) == "up"


@pytest.mark.parametrize(
    "other",
    [room(("floor", 2, 9)), room(), room(("upright", 2, 9)), room(("bed", 10, 9))],
    ids=["sees them too", "sees nobody", "sees a carer", "misreads a glimpse"],
)
def test_a_fall_outlasts_the_death_of_one_of_two_cameras(other):
    assert alarms([FALLEN] * 5 + [None, BLACK] * 10, [other] * 25)[4:] == [[("fall", 1)]] * 21


def test_a_fall_outlasts_a_camera_that_dies_while_another_disagrees():
    standing = room(("upright", 4, 4))
    side = [standing] * 3 + [FALLEN] * 5 + [None] * 30
    assert [name for name, _ in alarms(side, [standing] * 38)[-1]] == ["fall"]


def test_someone_who_is_down_and_hidden_at_most_moments_raises_the_alarm():
    assert alarms([FALLEN, room(), room()] * 3)[-1] == [("fall", 1)]


def test_darkness_is_an_alarm_and_whoever_lies_there_after_it_is_a_new_one():
    decisions = decisions_of([FALLEN] * 5 + [BLACK] * 95 + [FALLEN])
    before, dark, after = (decisions[moment].conditions for moment in (4, -2, -1))
    assert [each.name for each in dark] == ["fall", "not_watched"] and dark[0] == before[0]
    assert after[0].name == "fall" and after[0].since == pytest.approx(100 / 3)


def test_a_dead_camera_that_last_saw_someone_leaves_the_room_unknown():
    assert facts_of([room(("upright", 4, 4)), None], [room()] * 2)[1]["someone"] is None


@pytest.mark.parametrize(
    ("kind", "points", "posture", "state"),
    [
        ("bed", LEFT_HALF, "floor", "in_bed"),
        ("bed", ((0.6, 0), (1, 0), (1, 1)), "floor", "on_floor"),
        ("bed", EVERYWHERE, "upright", "up"),
        ("seat", LEFT_HALF, "floor", "on_floor"),
        ("ignore", LEFT_HALF, "floor", "nobody"),
    ],
)
def test_zones_overrule_the_heads(kind, points, posture, state):
    assert states([room((posture, 4, 2))], zones=(Zone(kind=kind, points=points),)) == [state]


def test_pictures_without_a_time_know_nothing_of_each_other():
    assert states([room(("floor", 4, 4)), room()], times=[np.nan, np.nan]) == ["on_floor", "nobody"]
