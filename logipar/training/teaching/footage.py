"""The one pass that training makes over a table's footage."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from logipar.data.decisions import decisions_of
from logipar.data.tables.moments import Moments
from logipar.perception.people import PeopleSource
from logipar.perception.readers import read_in_batches, scenes_of
from logipar.perception.source import Room
from logipar.perception.taught.evidence import Evidence, EvidenceReader, room_rows
from logipar.perception.taught.measures import LOOK_BACK_SECONDS
from logipar.ruleset import RuleSet


class ReadFootage(NamedTuple):
    people: np.ndarray  # (moment, fact): the people's source's own facts
    evidence: Evidence

    def take(self, moments: np.ndarray) -> "ReadFootage":
        return ReadFootage(self.people[moments], self.evidence.take(moments))


def read_evidence(
    source: PeopleSource, moments: Moments, views: Sequence[str], rooms: Sequence[Room], rules: RuleSet
) -> ReadFootage:
    """A row's labels are taken to be about its lead, as `predict` with these rules would choose them."""
    open_reader = partial(EvidenceReader, source, measures_movement=True)
    order = []
    scenes = []
    first_rows = []
    parts: list[Evidence] = []
    row_count = 0
    for chosen, (readings, evidence) in read_in_batches(open_reader, moments, views, rooms, [LOOK_BACK_SECONDS]):
        order += chosen
        scenes += scenes_of(readings, source.facts, views)
        first_rows += (row_count + room_rows(readings)).tolist()
        parts.append(evidence)
        row_count += len(evidence.is_empty)

    places = np.argsort(order).tolist()
    no_columns = np.full((len(moments), len(rules.facts)), np.nan)
    decisions = decisions_of(rules, moments, no_columns, [scenes[place] for place in places])
    values = []
    rows = []
    for place, decision in zip(places, decisions, strict=True):
        scene = scenes[place]
        facts = scene.facts_of(decision.lead.person)
        values.append([facts[name] for name in source.facts])
        rows.append(first_rows[place] + [None, *(person.id for person in scene.people)].index(decision.lead.id))
    return ReadFootage(np.array(values), Evidence.joined(parts).take(np.array(rows)))
