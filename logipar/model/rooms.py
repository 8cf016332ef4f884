"""Which views a model reads from a table, and which zones go with each moment."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from logipar.data.tables.moments import Moments
from logipar.data.tables.timelines import timelines
from logipar.data.video.orientation import rotations_by_view
from logipar.errors import InputError, at
from logipar.files import protect
from logipar.model.parts import ModelParts
from logipar.perception.readers import reads_zones
from logipar.perception.source import Room
from logipar.perception.zones import Zones, load_room_zones
from logipar.progress import log


def views_to_read(model: ModelParts, moments: Moments) -> tuple[str, ...]:
    """The views that the model was trained with, or all of the table's for a model that takes any."""
    if model.takes_any_views:
        if not moments.views:
            raise InputError(
                f"{moments.table.name} has no view: column, and the model reads footage. "
                "Add one, such as view:room, with each row's video or image."
            )
        return tuple(moments.views)
    for view in model.views:
        if view not in moments.views:
            raise InputError(
                f"{moments.table.name} has no column view:{view}, which the model was trained with. "
                "Add it; leave its cells empty if that camera saw nothing."
            )
    return model.views


def given_zones(model: ModelParts, views: tuple[str, ...], file: Path | None) -> Zones:
    """The zones of the file that the user gave, if there is one and the model reads zones."""
    if file is None:
        return ()
    protect(file)
    if not reads_zones(model.sources):
        log.warning("This model reads no zones, so %s is not used.", file)
        return ()
    return load_room_zones(file, views)


def with_default_zones(model: ModelParts, moments: Moments, file: Path) -> Moments:
    """Give this zones file to every moment whose row names none."""
    if not given_zones(model, views_to_read(model, moments), file):  # a fault in it is no row's, so it is raised here
        return moments
    names_none = moments.zones == ""
    if not names_none.any():
        log.warning("Every row of %s names its own zones, so %s is not used.", moments.table.name, file)
    return replace(moments, zones=np.where(names_none, str(file), moments.zones))


def with_rotations(moments: Moments, given: Mapping[str, int]) -> Moments:
    with at(moments.table.name):
        return replace(moments, rotations=rotations_by_view(given, moments.views))


def rooms_by_moment(model: ModelParts, moments: Moments, views: tuple[str, ...]) -> list[Room]:
    room_by_file = {"": Room(views)}
    if not reads_zones(model.sources):
        return [room_by_file[""]] * len(moments)
    for moment, file in enumerate(moments.zones):
        if file not in room_by_file:
            with at(moments.place(moment)):
                room_by_file[file] = Room(views, load_room_zones(Path(file), views))
    rooms = [room_by_file[file] for file in moments.zones]
    _require_one_room_for_each_recording(moments, rooms)
    return rooms


def _require_one_room_for_each_recording(moments: Moments, rooms: list[Room]) -> None:
    """A reader remembers where people were, which would mean nothing among other zones."""
    for first, *later in timelines(moments):
        for moment in later:
            if rooms[moment] != rooms[first]:
                before = moments.zones[first] or "none"
                after = moments.zones[moment] or "none"
                raise InputError(
                    f"{moments.place(moment)}: the zones change within a recording, from {before} to {after}. "
                    "Name one file in all its rows; or if the room changed, start a new `sequence` here."
                )
