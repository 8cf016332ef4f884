"""Renders the demo's two clips into the package: python -m scripts.bedroom"""

from dataclasses import replace

import numpy as np

from logipar.data.simulation import bedroom
from scripts.wards import poses
from scripts.wards.acting import Actor
from scripts.wards.cameras import Camera, Sensor
from scripts.wards.episodes import Episode, View
from scripts.wards.filming import footage, write_video
from scripts.wards.renderer import Light
from scripts.wards.rooms import Room
from scripts.wards.stories import AtTheBed

_FRAMES_A_SECOND = 12
_ROOM_SEED = 6
_PEOPLE_SEED = 6
_SIZE = (640, 360)


def staged_room() -> tuple[Room, View]:
    """The same each time. One rail is down, and a camera high on the wall sees that side."""
    room = Room(1, np.random.default_rng(_ROOM_SEED))
    side = room.open_side(room.beds[0])
    bed = room.beds[0] = replace(room.beds[0], is_hospital_bed=True, incline=0.0, raised_rails=(-side,))
    corner = bed.place.at(side * 2.3, -2.9)
    middle = bed.place.at(side * 0.9, -0.3)
    for metres in (0.3, 1.0, 1.7):
        for along in (0.3, -0.6, -1.5, -2.4):
            room.layout.take(bed.place.at(side * (bed.width / 2 + metres), along), 0.6)
    camera = Camera(np.array([corner.x, corner.y, 2.3]), np.array([middle.x, middle.y, 0.65]), 72, _SIZE)
    return room, View(camera, Sensor(blur=0.5))


def staged_episode(room: Room, actors: list[Actor]) -> Episode:
    episode = Episode(room, actors, np.random.default_rng(_ROOM_SEED))
    episode.light = Light(episode.light.position, ambient=0.65, is_infrared=False)
    return episode


def _getting_out(moves: AtTheBed) -> None:
    moves.lie(2)
    moves.actor.wait(3)
    moves.sit_up(1.5)
    moves.sit_on_edge(1.5)
    moves.actor.wait(5)
    moves.stand(1.5)


def _alone(room: Room, random: np.random.Generator) -> list[Actor]:
    moves = AtTheBed(room, random)
    _getting_out(moves)
    goal = moves.beside(1.1, turn=moves.side * -70)
    moves.actor.walk(poses.standing(random), goal)
    moves.actor.rest(0.9, poses.lying(random), "lying_on_floor", goal)
    moves.actor.wait(4)
    return [moves.actor]


def _with_a_carer(room: Room, random: np.random.Generator) -> list[Actor]:
    moves = AtTheBed(room, random)
    _getting_out(moves)
    moves.actor.wait(1.5)
    carer = Actor(random)
    beside_the_pillow = moves.beside(0.6).at(moves.side * 0.65, 0).facing(moves.beside(0))
    carer.rest(0, poses.standing(random), "on_feet", beside_the_pillow)
    carer.rest(moves.actor.seconds, poses.standing(random), "on_feet", beside_the_pillow)
    return [moves.actor, carer]


def main() -> None:
    for path, story in ((bedroom.VIDEO, _alone), (bedroom.VIDEO_WITH_CARER, _with_a_carer)):
        random = np.random.default_rng(_PEOPLE_SEED)
        room, view = staged_room()
        episode = staged_episode(room, story(room, random))
        times = np.arange(0, episode.seconds, 1 / _FRAMES_A_SECOND).tolist()
        write_video(path, list(footage(episode, view, times, random)), _FRAMES_A_SECOND)


if __name__ == "__main__":
    main()
