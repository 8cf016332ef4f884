"""The taught facts as a fact source. It holds the people's source, so that the backbone runs once for both."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, PositiveInt

from logipar.data.video.frame import Frame
from logipar.errors import InputError
from logipar.files import own_file
from logipar.limits import require_within
from logipar.perception import people
from logipar.perception.people import PeopleSource
from logipar.perception.source import FactReader, LoadContext, Room
from logipar.perception.taught.heads import MEASURED, TaughtHeads, Weights
from logipar.perception.taught.measures import LOOK_BACK_SECONDS, MEASURED_NAMES, MOVEMENT_FACTS
from logipar.perception.taught.regions import REGIONS
from logipar.perception.zones import Zones
from logipar.schema import Schema, damaged

TAUGHT_FILE = "taught.safetensors"
_FORMAT = 1  # of the settings and of that file


class _Versioned(Schema):
    model_config = ConfigDict(extra="ignore")

    format: PositiveInt


class _TaughtFact(Schema):
    name: str
    about: str


class _Settings(Schema):
    format: PositiveInt
    people: dict[str, Any]  # that source checks these
    facts: Annotated[list[_TaughtFact], Field(min_length=1)]  # in the order of the weights


def load(settings: Mapping[str, Any], context: LoadContext) -> "TaughtSource":
    version = _Versioned.checked(settings).format
    if version > _FORMAT:
        raise InputError(f"its taught facts have format {version}, and this release reads {_FORMAT}. Upgrade Logi-PAR.")
    stored = _Settings.checked(settings)
    require_within("facts", len(stored.facts), "Train with fewer.")
    for fact in stored.facts:
        if not (fact.about in REGIONS or (fact.about == MEASURED and fact.name in MEASURED_NAMES)):
            raise damaged(f"{fact.name!r} cannot be about {fact.about!r}")
    regions = {fact.name: fact.about for fact in stored.facts}
    if len(regions) < len(stored.facts):
        raise damaged("it names a taught fact twice")
    of_people = people.load(stored.people, context)
    weights = Weights.load(own_file(context.folder, TAUGHT_FILE), len(regions), of_people.feature_count)
    return TaughtSource(of_people, TaughtHeads(regions, weights))


class TaughtSource:
    kind = "taught"
    warm_up_seconds = PeopleSource.warm_up_seconds
    reads_zones = PeopleSource.reads_zones

    def __init__(self, of_people: PeopleSource, heads: TaughtHeads) -> None:
        self.people = of_people
        self.heads = heads
        self.facts = (*of_people.facts, *heads.facts)
        measures_movement = any(heads.regions.get(fact.name) == MEASURED for fact in MOVEMENT_FACTS)
        self.look_backs = (LOOK_BACK_SECONDS,) if measures_movement else ()

    def open(self, room: Room) -> FactReader:
        from logipar.perception.taught.evidence import EvidenceReader
        from logipar.perception.taught.reader import TaughtReader

        reader = EvidenceReader(self.people, room, measures_movement=bool(self.look_backs))
        return TaughtReader(reader, self.heads, room.views)

    def propose_zones(self, frames: Sequence[Frame]) -> Zones:
        return self.people.propose_zones(frames)

    def saliency(self, frame: Frame, fact: str) -> None:
        return None  # its marks show whom a fact describes

    def settings(self) -> dict[str, Any]:
        facts = [_TaughtFact(name=name, about=region) for name, region in self.heads.regions.items()]
        return _Settings(format=_FORMAT, people=self.people.settings(), facts=facts).stored()

    def save(self, folder: Path) -> None:
        self.people.save(folder)
        (folder / TAUGHT_FILE).write_bytes(self.heads.weights.to_bytes())

    def fingerprint(self) -> Iterable[bytes]:
        return [*self.people.fingerprint(), self.heads.weights.to_bytes()]
