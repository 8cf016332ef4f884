"""What is known of a room at one moment. Fact sources and sensors make a Scene, and the rules decide it."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the frame


@dataclass(frozen=True)
class Person:
    id: int  # it lasts for as long as they are tracked
    facts: Mapping[str, float]  # their own, which take the place of the room's. NaN is unknown
    unseen: float = 0.0  # the seconds for which their place has been in view without them
    boxes: Mapping[str, Box] = field(default_factory=dict)  # by view


@dataclass(frozen=True)
class Scene:
    facts: Mapping[str, float]  # the room's, with the people's facts as they are when nobody is there. NaN is unknown
    people: Sequence[Person] = ()  # the one tracked longest comes first
    minute: int | None = None  # of the day, by the room's clock, if there is one
    stale: Set[str] = frozenset()  # the column facts whose sensor has no reading
    has_fault: bool = False  # whether a camera, or anything else that the watching needs, has failed

    def facts_of(self, person: Person | None) -> dict[str, float]:
        return {**self.facts, **(person.facts if person else {})}

    def with_facts(self, facts: Mapping[str, float]) -> "Scene":
        """Add the facts of sensors or columns. They are about one resident, so they overrule a person only if alone."""
        seen = [person for person in self.people if not person.unseen]
        overruled = {person.id for person in seen or self.people} if len(seen) <= 1 else set()
        people = []
        for person in self.people:
            if person.id in overruled and not facts.keys().isdisjoint(person.facts):
                own = {name: value for name, value in person.facts.items() if name not in facts}
                person = replace(person, facts=own)
            people.append(person)
        return replace(self, facts={**self.facts, **facts}, people=people)
