"""What happens in a room. Each story gives its main person their key poses, and sets out the things that it needs."""

from collections.abc import Callable

import numpy as np

from scripts.wards import furniture, poses, textures
from scripts.wards.acting import Actor, placed
from scripts.wards.beds import HINGE
from scripts.wards.layout import Place
from scripts.wards.rooms import Room

_PELVIS_OVER_A_SEAT = 0.09
_SINKING = 0.03  # into a mattress

Story = Callable[[Room, np.random.Generator], Actor]


class AtTheBed:
    """The moves of someone in and around a bed. They use a side with room and no raised rail, if there is one."""

    def __init__(self, room: Room, random: np.random.Generator, bed_number: int = 0) -> None:
        self.bed = room.beds[bed_number]
        self.actor = Actor(random, self.bed)
        self._room = room
        self._random = random
        self.side = room.open_side(self.bed)
        self._along = random.uniform(-0.45, 0.25)

    def beside(self, metres: float, turn: float = 0.0) -> Place:
        """So far out from the edge, facing away from it."""
        return self.bed.place.at(self.side * (self.bed.width / 2 + metres), self._along, 90 * self.side + turn)

    def lie(self, seconds: float, *, is_covered: bool = True) -> None:
        random = self._random
        self.actor.cover_reach = random.uniform(0.45, 0.8) if is_covered else random.uniform(0.1, 0.3)
        pose = poses.lying(random, sprawl=0.4)
        across = random.uniform(-1, 1) * (self.bed.width / 2 - 0.35)
        if self.bed.incline:
            hips = (self.bed.incline, self.bed.incline)
            pose = pose._replace(
                recline=90 - self.bed.incline, roll=random.normal(0, 8), hips=hips, knees=(5, 5), stoop=5
            )
            self.actor.move(
                seconds, placed(pose, self.bed.place.at(0, HINGE - 0.08), self.bed.height + 0.12), "lying_in_bed"
            )
            return
        askew = random.normal(0, 5 if is_covered else 14)
        place = self.bed.place.at(across, HINGE - random.uniform(0, 0.15), askew)
        self.actor.move(seconds, placed(pose, place, self.bed.height + 0.13), "lying_in_bed")

    def sit_up(self, seconds: float) -> None:
        self.actor.cover_reach = min(self.actor.cover_reach, self._random.uniform(0.2, 0.5))
        place = self.bed.place.at(0, HINGE - self._random.uniform(0, 0.2), self._random.normal(0, 12))
        pose = placed(poses.sitting_flat(self._random), place, self.bed.height + _PELVIS_OVER_A_SEAT)
        self.actor.move(seconds, pose, "sitting_in_bed")

    def kneel(self, seconds: float) -> None:
        self.actor.cover_reach = 0.15
        place = self.bed.place.at(0, self._random.uniform(-0.3, 0.4), self._random.uniform(0, 360))
        pose = poses.on_hands_and_knees(self._random)
        self.actor.rest(seconds, pose, "kneeling_on_bed", place, self.bed.height - _SINKING)

    def sit_on_edge(self, seconds: float) -> None:
        self.actor.cover_reach = min(self.actor.cover_reach, 0.2)
        place = self.beside(-self._random.uniform(0.14, 0.28), self._random.normal(0, 14))
        pose = placed(poses.seated(self._random), place, self.bed.height + _PELVIS_OVER_A_SEAT)
        self.actor.move(seconds, pose, "on_bed_edge")

    def stand(self, seconds: float) -> None:
        self.actor.rest(
            seconds, poses.standing(self._random), "on_feet", self._room.layout.take(self.beside(0.3), 0.45)
        )

    def away(self) -> Place:
        return self._room.layout.free_place(0.3, self.beside(1.3), 0.7)

    def land(self, seconds: float) -> None:
        random = self._random
        turn = -90 * self.side + textures.any_of((0, 180), random) + random.normal(0, 22)
        place = self.beside(random.uniform(0.35, 0.75), turn)
        if random.random() < 0.2:
            place = self.bed.place.at(random.normal(0, 0.3), -random.uniform(1.45, 1.8), random.normal(90, 25))
        _land(self.actor, seconds, place, self._room, random)


def sleeping(room: Room, random: np.random.Generator, bed_number: int = 0) -> Actor:
    """They turn over twice, and may sit up for a while."""
    moves = AtTheBed(room, random, bed_number)
    is_covered = random.random() < 0.65
    for turn in range(3):
        if turn == 2 and random.random() < 0.4:
            moves.sit_up(2.5)
            moves.actor.wait(2)
        moves.lie(2.5, is_covered=is_covered)
        moves.actor.wait(random.uniform(1.5, 3))
    return moves.actor


def bed_exit(room: Room, random: np.random.Generator) -> Actor:
    moves = _lying_for_a_while(room, random)
    moves.sit_up(random.uniform(1.5, 3))
    moves.actor.wait(random.uniform(0.5, 2))
    moves.sit_on_edge(random.uniform(1.5, 3))
    moves.actor.wait(random.uniform(1, 4))
    moves.sit_on_edge(random.uniform(1, 4))
    moves.stand(random.uniform(1.2, 2.5))
    moves.actor.walk(poses.standing(random), moves.away())
    return moves.actor


def getting_in(room: Room, random: np.random.Generator) -> Actor:
    moves = _sitting_down_on_the_bed(room, random)
    moves.sit_up(2)
    moves.lie(2, is_covered=random.random() < 0.5)
    moves.actor.wait(3)
    return moves.actor


def sitting_on_the_bed(room: Room, random: np.random.Generator) -> Actor:
    moves = _sitting_down_on_the_bed(room, random)
    moves.sit_on_edge(3)
    moves.stand(1.5)
    return moves.actor


def climbing(room: Room, random: np.random.Generator) -> Actor:
    moves = AtTheBed(room, random)
    moves.kneel(0)
    moves.actor.wait(3)
    moves.kneel(2)
    moves.actor.wait(2)
    moves.land(1)
    return moves.actor


def fall_from_bed(room: Room, random: np.random.Generator) -> Actor:
    """They roll out, or slide slowly from the edge."""
    moves = _lying_for_a_while(room, random)
    slides = random.random() < 0.4
    if slides:
        moves.sit_on_edge(3)
        moves.actor.wait(1.5)
    moves.land(3 if slides else 1)
    return moves.actor


def fall_from_feet(room: Room, random: np.random.Generator) -> Actor:
    actor = Actor(random)
    place = room.layout.free_place(0.8)
    actor.rest(0, poses.standing(random), "on_feet", room.layout.free_place(0.25, place, 1.6))
    actor.walk(poses.standing(random), place)
    _land(actor, 0.9, place, room, random)
    return actor


def seated(room: Room, random: np.random.Generator, table_share: float = 0.45) -> Actor:
    seat = textures.any_of([furniture.chair] * 3 + [furniture.armchair, furniture.sofa, furniture.wheelchair], random)
    place = room.layout.free_place(1.0 if seat is furniture.sofa else 0.5)
    room.put(seat(random), place)
    is_at_a_table = seat in (furniture.chair, furniture.wheelchair) and random.random() < table_share
    if is_at_a_table:
        room.put(furniture.table(random), room.layout.take(place.at(0, -0.7), 0.55))
    actor = Actor(random)
    for _ in range(2):
        pose = poses.seated(random)
        if is_at_a_table:
            pose = pose._replace(shoulders=tuple(random.uniform(30, 75, 2)), elbows=tuple(random.uniform(30, 90, 2)))
        elif seat in (furniture.armchair, furniture.sofa) and random.random() < 0.5:
            pose = pose._replace(recline=32, hips=(55, 55), stoop=10, side_bend=random.normal(0, 15))
        actor.move(2, placed(pose, place.at(0, -0.02), furniture.SEAT_HEIGHT + _PELVIS_OVER_A_SEAT), "on_chair")
        actor.wait(2)
    return actor


def fall_from_chair(room: Room, random: np.random.Generator) -> Actor:
    actor = seated(room, random, table_share=0)
    place = actor.place_at(0).at(random.normal(0, 0.35), -random.uniform(0.7, 1.0), random.normal(90, 45))
    _land(actor, 1.2, place, room, random)
    return actor


def lying_on_a_sofa(room: Room, random: np.random.Generator) -> Actor:
    place = room.layout.against_a_wall(furniture.SOFA_WIDTH, furniture.SOFA_DEPTH) or room.layout.free_place(1.0)
    room.put(furniture.sofa(random), place)
    actor = Actor(random)
    along = place.at(0, -0.12, textures.any_of((-90, 90), random))
    actor.move(0, placed(poses.lying(random, sprawl=0.2), along, furniture.SEAT_HEIGHT + 0.11), "lying_in_bed")
    actor.wait(6)
    return actor


def pottering(room: Room, random: np.random.Generator) -> Actor:
    """They walk about, bend and squat."""
    actor = Actor(random)
    place = room.layout.free_place(0.4)
    actor.rest(0, poses.standing(random), "on_feet", room.layout.free_place(0.3, place, 1.8))
    if random.random() < 0.2:
        room.put(furniture.walker(random), actor.place_at(0).facing(place).at(0, -0.4))
    actor.walk(poses.standing(random), place)
    for pose in (poses.bending, poses.squatting):
        actor.rest(1.2, pose(random), "on_feet", place)
        actor.wait(1.5)
    actor.rest(1.2, poses.standing(random), "on_feet", place)
    return actor


def carer(room: Room, random: np.random.Generator, patient: Actor) -> Actor:
    """Within reach of where the patient ends up, or of their bed's edge if they leave it on foot."""
    leaves_at = patient.first_time_in("on_bed_edge") if patient.keys[-1].posture == "on_feet" else None
    patients_place = patient.place_at(patient.seconds if leaves_at is None else leaves_at)
    place = room.layout.free_place(0.05, patients_place, 1.15).facing(patients_place)
    actor = Actor(random)
    for _ in range(3):
        pose = textures.any_of([*[poses.standing] * 4, poses.bending, poses.bending, poses.squatting], random)
        actor.rest(1.5, (poses.standing if leaves_at is not None else pose)(random), "on_feet", place)
        actor.wait(patient.seconds / 3)
    return actor


def bystander(room: Room, random: np.random.Generator, beside: Actor | None = None) -> Actor:
    actor = Actor(random)
    place = room.layout.free_place(0.15, beside.place_at(0), 0.8) if beside else room.layout.free_place(0.25)
    for _ in range(3):
        actor.rest(4, poses.standing(random), "on_feet", place)
    return actor


def _lying_for_a_while(room: Room, random: np.random.Generator) -> AtTheBed:
    moves = AtTheBed(room, random)
    moves.lie(0, is_covered=random.random() < 0.6)
    moves.actor.wait(random.uniform(4, 6))
    return moves


def _sitting_down_on_the_bed(room: Room, random: np.random.Generator) -> AtTheBed:
    moves = AtTheBed(room, random)
    moves.actor.rest(0, poses.standing(random), "on_feet", moves.away())
    moves.actor.walk(poses.standing(random), moves.beside(0.3))
    moves.stand(1)
    moves.sit_on_edge(1.5)
    moves.actor.wait(random.uniform(2, 4))
    return moves


def _land(actor: Actor, seconds: float, place: Place, room: Room, random: np.random.Generator) -> None:
    """They come down, stay there, and then try another position."""
    height = 0.0
    if random.random() < 0.35:
        mat = furniture.mat(random)
        height = mat.points[:, 2].max() - _SINKING
        room.put(mat, place.at(*random.normal(0, 0.2, 2), random.normal(0, 20)))
    if random.random() < 0.4:
        aid = textures.any_of([furniture.walker, furniture.wheelchair, furniture.chair], random)
        room.put(aid(random), room.layout.free_place(0.1, place, 0.95))
    for along in (-0.5, 0, 0.5):
        room.layout.take(place.at(0, along), 0.3)
    ways = [("lying_on_floor", poses.lying)] * 4 + [("on_floor", poses.propped_up), ("on_floor", poses.kneeling)]
    ways += [("sitting_on_floor", poses.sitting_flat), ("kneeling_on_floor", poses.on_hands_and_knees)] * 2
    for moving in (seconds, 1.5):
        posture, pose = textures.any_of(ways, random)
        actor.rest(moving, pose(random), posture, place, height)
        actor.wait(4)
