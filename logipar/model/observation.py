"""From a user's table to the value of each of a model's facts at each moment."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from logipar.data.decisions import decisions_of
from logipar.data.features.fact_values import fact_values
from logipar.data.features.unexpected_cells import warn_of_unexpected_cells
from logipar.data.tables.moments import DEFAULT_FPS, Moments, read_moments
from logipar.errors import InputError, suggest
from logipar.model.parts import ModelParts
from logipar.model.rooms import rooms_by_moment, views_to_read, with_default_zones, with_rotations
from logipar.perception.readers import facts_of, read_footage, reads_zones, scenes_of
from logipar.perception.source import Marks, Room, marks_about
from logipar.progress import log
from logipar.ruleset import RuleSet
from logipar.scene import Scene

ByFact = dict[str, np.ndarray]

# A model that was trained on a few frames a minute must not leave a room unwatched between them.
_LOWEST_WATCHING_FPS = 1.0
_HIGHEST_WATCHING_FPS = 100.0


class Observation(NamedTuple):
    values: np.ndarray  # (moment, fact) in the rules' order; NaN is unknown
    supplied: ByFact  # the supplied facts, by name: the fact sources' if footage was read, or else the table's
    shares: ByFact  # for each of the sources' facts, (moment, view)
    views: tuple[str, ...] = ()  # those that were read
    marks: Marks = ()  # by moment and view; empty if no footage was read
    rooms: Sequence[Room] = ()  # by moment, with its zones; empty if no footage was read
    scenes: Sequence[Scene] = ()  # by moment, if a source tracks people. All else is then about each moment's lead


def trained_fps(model: ModelParts) -> float:
    reading = model.manifest.reading
    return reading.fps if reading else DEFAULT_FPS


def within_watching_rates(fps: float) -> float:
    return min(max(fps, _LOWEST_WATCHING_FPS), _HIGHEST_WATCHING_FPS)


def watching_fps(model: ModelParts) -> float:
    """The rate at which `watch` and `monitor` sample by default."""
    return within_watching_rates(trained_fps(model))


def read_data(
    model: ModelParts,
    data: Any,
    *,
    label: str | None = None,
    fps: float | None = None,
    zones: Path | None = None,
    rotate: Mapping[str, int] | None = None,
    timezone: str | None = None,
) -> Moments:
    """A file or a DataFrame, read as the training table was. `zones` is the file for rows that name none."""
    reading = model.manifest.reading
    moments = read_moments(
        data,
        label=label,
        usual_label=reading.label if reading else None,
        usual_subject=reading.subject if reading else None,
        timezone=timezone or (reading.timezone if reading else None),
        usual_features=reading.features if reading else (),
        reads_zones=reads_zones(model.sources),
        fps=trained_fps(model) if fps is None else fps,
    )
    warn_of_unexpected_cells(model.rules, moments, reading.stored() if reading else {})
    if model.sources and not _reads_footage(model, moments):
        log.warning("%s has no view: column, so its fact: columns stand in for the cameras.", moments.table.name)
    if rotate:
        moments = with_rotations(moments, rotate)
    return moments if zones is None else with_default_zones(model, moments, zones)


def _reads_footage(model: ModelParts, moments: Moments) -> bool:
    """False if the model has no fact sources, or if the table names no footage and gives their facts itself."""
    if not model.sources:
        return False
    return bool(moments.views or not moments.facts or _facts_lacking(model.rules, moments))


def _facts_lacking(rules: RuleSet, moments: Moments) -> list[str]:
    return sorted(name for name in rules.needed_facts - moments.facts.keys() if rules.fact(name).supplied)


def observe(model: ModelParts, moments: Moments) -> Observation:
    if not _reads_footage(model, moments):
        return Observation(fact_values(model.rules, moments, moments.facts), moments.facts, {})
    if moments.facts and not moments.views:
        lacking = ", ".join(f"fact:{name}" for name in _facts_lacking(model.rules, moments))
        raise InputError(
            f"{moments.table.name} has no view: column, and the model reads footage. Add one, such as view:room, "
            f"or give the facts that it lacks: {lacking}."
        )
    views = views_to_read(model, moments)
    require_source_for_each_fact(model)
    rooms = rooms_by_moment(model, moments, views)
    readings = read_footage(model.sources, moments, views, rooms)
    names = facts_of(model.sources)
    supplied = dict(zip(names, readings.values.T, strict=True))
    shares = dict(zip(names, np.moveaxis(readings.shares, 2, 0), strict=True))
    observation = Observation(
        fact_values(model.rules, moments, supplied), supplied, shares, views, readings.marks, rooms
    )
    if not readings.people:
        return observation
    return _about_leads(model.rules, moments, observation._replace(scenes=scenes_of(readings, names, views)))


def _about_leads(rules: RuleSet, moments: Moments, of_room: Observation) -> Observation:
    leads = [decision.lead for decision in decisions_of(rules, moments, of_room.values, of_room.scenes)]
    facts = [scene.facts_of(lead.person) for scene, lead in zip(of_room.scenes, leads, strict=True)]
    shares = [scene.shares_of(lead.person) for scene, lead in zip(of_room.scenes, leads, strict=True)]
    return of_room._replace(
        values=np.array([lead.values for lead in leads]),
        supplied={name: np.array([each[name] for each in facts]) for name in of_room.supplied},
        shares={
            name: np.array([[each[name].get(view, 0.0) for view in of_room.views] for each in shares])
            for name in of_room.shares
        },
        marks=[marks_about(lead.id, by_view) for lead, by_view in zip(leads, of_room.marks, strict=True)],
    )


def require_source_for_each_fact(model: ModelParts) -> None:
    """An edit of the rules may have added a fact that no source gives."""
    given = facts_of(model.sources)
    needed = model.rules.needed_facts
    for fact in model.rules.facts:
        if fact.supplied and fact.name in needed and fact.name not in given:
            raise InputError(f"The rules use {fact.name}, which the cameras do not give. {suggest(fact.name, given)}")
