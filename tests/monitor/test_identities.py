"""A new reader counts its tracks from 1, and people keep their ids all the same."""

import math

from logipar.monitor.identities import Identities
from logipar.scene import Person

LEFT = {"door": (0.0, 0.5, 0.4, 0.9)}
RIGHT = {"door": (0.6, 0.5, 1.0, 0.9)}
FACTS = {"down": 1.0, "out_of_sight": 0.0}


def carrying_on(in_alarm=()):
    identities = Identities()
    identities.begin([Person(4, FACTS, boxes=LEFT), Person(7, FACTS, boxes=RIGHT)], in_alarm)
    return identities


def test_a_track_takes_the_id_of_whoever_was_there_and_a_newcomer_an_unused_one():
    middle = {"door": (0.45, 0.0, 0.55, 0.4)}
    tracks = [Person(number, FACTS, boxes=boxes) for number, boxes in enumerate([RIGHT, middle, LEFT], 1)]
    people = carrying_on().follow(tracks, ["door"], 0.0)
    assert [(person.id, person.boxes) for person in people] == [(4, LEFT), (7, RIGHT), (8, middle)]


def test_someone_in_alarm_who_is_not_found_again_stays_as_out_of_sight():
    identities = carrying_on(in_alarm=[7])
    (person,) = identities.follow([], ["door"], 10.0)
    assert (person.id, person.unseen, person.facts) == (7, 10, {"down": 1.0, "out_of_sight": 1.0})
    assert [person.id for person in identities.follow([Person(1, FACTS, boxes=LEFT)], ["door"], 1.0)] == [7, 8]


def test_nobody_is_lost_while_their_camera_cannot_be_read():
    people = carrying_on().follow([], [], 100.0)
    assert [(person.id, person.unseen, math.isnan(person.facts["down"])) for person in people] == [
        (4, 0, True),
        (7, 0, True),
    ]
