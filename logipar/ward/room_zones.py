"""Saving the zones that were drawn at the board, beside those that others have added to the file meanwhile."""

from collections.abc import Sequence

from logipar.errors import InputError
from logipar.perception.readers import reads_zones
from logipar.perception.zones import Zones, load_room_zones, save_room_zones
from logipar.ward.planning import RoomPlan


def why_not_drawable(plan: RoomPlan, all_plans: Sequence[RoomPlan]) -> str | None:
    if plan.zones is None or not plan.room.views or not reads_zones(plan.model.sources):
        return f"{plan.name} has no camera whose model reads zones."
    if sum(other.zones == plan.zones for other in all_plans) > 1:
        return f"{plan.name} shares its zones file with another room. Give it one of its own."
    return None


def zones_in_file(plan: RoomPlan) -> Zones:
    return load_room_zones(plan.zones, plan.room.views) if plan.zones and plan.zones.exists() else ()


def save_drawing(plan: RoomPlan, drawn: Zones, began_from: Zones) -> Zones:
    assert plan.zones is not None
    in_file = zones_in_file(plan)
    if set(in_file) == set(drawn):  # as after a double tap
        return save_room_zones(plan.zones, drawn, plan.room.views)
    if any(zone not in in_file for zone in began_from):
        raise InputError("Someone else has changed these zones meanwhile. Discard yours to see theirs.")
    added = [zone for zone in in_file if zone not in began_from and zone not in drawn]
    return save_room_zones(plan.zones, (*drawn, *added), plan.room.views)
