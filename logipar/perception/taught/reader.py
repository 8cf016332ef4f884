"""A room's frames, read as the starter's facts and then the taught ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from logipar.data.video.frame import Frames
from logipar.perception.source import Readings
from logipar.perception.taught.evidence import EvidenceReader, room_rows
from logipar.perception.taught.facts import read_facts
from logipar.perception.taught.heads import MEASURED, TaughtHeads
from logipar.perception.taught.regions import PERSON
from logipar.scene import Person


class TaughtReader:
    def __init__(self, evidence_reader: EvidenceReader, heads: TaughtHeads, views: Sequence[str]) -> None:
        self._views = views
        self._evidence_reader = evidence_reader
        self._heads = heads

    def read(self, moments: Sequence[Frames]) -> Readings:
        of_people, evidence = self._evidence_reader.read(moments)
        values, shares = read_facts(self._heads, evidence)
        rows = room_rows(of_people)
        people = [
            [self._with_taught(person, values[row], shares[row]) for row, person in enumerate(of_moment, room_row + 1)]
            for room_row, of_moment in zip(rows.tolist(), of_people.people, strict=True)
        ]
        return of_people._replace(
            values=np.concatenate([of_people.values, values[rows]], axis=1),
            shares=np.concatenate([of_people.shares, shares[rows]], axis=2),
            people=people,
        )

    def _with_taught(self, person: Person, values: np.ndarray, shares: np.ndarray) -> Person:
        facts = dict(person.facts)
        shares_by_fact = dict(person.shares)
        for column, (name, region) in enumerate(self._heads.regions.items()):
            if region in (PERSON, MEASURED):
                facts[name] = float(values[column])
                shares_by_fact[name] = dict(zip(self._views, shares[:, column].tolist(), strict=True))
        return replace(person, facts=facts, shares=shares_by_fact)
