"""What the user asked the monitor to do, and the checks of that against the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from logipar.data.video.orientation import rotations_by_view
from logipar.errors import InputError, at, suggest
from logipar.limits import require_within
from logipar.model import Model
from logipar.model.given_cells import checked_columns
from logipar.model.observation import require_source_for_each_fact
from logipar.model.rooms import given_zones
from logipar.perception.source import Room
from logipar.progress import log

_MAX_FPS = 100


@dataclass(frozen=True, kw_only=True)
class Plan:
    sources: Mapping[str, str]  # each view's file, address or webcam
    log: Path
    columns: Mapping[str, str] = field(default_factory=dict)  # the patient's cells, by column
    zones: Path | None = None  # the room's zones file
    rotations: Mapping[str, int] = field(default_factory=dict)  # by view, in degrees clockwise
    fps: float  # moments a second
    realtime: bool = False  # whether files are played at their own speed
    frozen_after: float = 5.0  # seconds with no new picture until a camera counts as frozen; 0 is never
    certificates: Mapping[str, Path] = field(default_factory=dict)  # by view, for a camera that signs its own
    room: str | None = None  # its name
    escalate_after: float | None = None  # seconds


def check_plan(plan: Plan, model: Model) -> Plan:
    """Refuse a plan that does not fit the model. Return it with views and columns spelt as the model spells them."""
    sources = _check_sources(plan.sources, model)
    if not any(state.alarm for state in model.rules.states):
        log.warning("No state is an alarm, so none will be raised. Give one `alarm = true` in rules.toml.")
    columns = checked_columns(plan.columns, model)
    if not 0 < plan.fps <= _MAX_FPS:
        raise InputError(f"--fps is {plan.fps}. Give a number above 0, up to {_MAX_FPS}.")
    with at("--rotate"):
        rotations = rotations_by_view(plan.rotations, sources)
    return replace(plan, sources=sources, columns=columns, rotations=rotations)


def room_of(plan: Plan, model: Model) -> Room:
    """The room of a checked plan. A model that takes any views gets those of the cameras."""
    views = tuple(plan.sources) if model.takes_any_views else model.views
    return Room(views, given_zones(model, views, plan.zones))


def _check_sources(given: Mapping[str, str], model: Model) -> dict[str, str]:
    if not model.sources:
        raise InputError("This model has no cameras. Train one on a table with view: columns.")
    require_source_for_each_fact(model)
    if model.takes_any_views:
        return _check_any_sources(given)
    sources = {}
    for name, source in given.items():
        view = name.casefold()
        if view not in model.views:
            raise InputError(f"--camera {name}: the model has no such view. {suggest(name, model.views)}")
        sources[view] = source
    missing = [view for view in model.views if view not in sources]
    if missing:
        log.warning("No --camera is given for %s, so what only it sees will be unknown.", ", ".join(missing))
    return sources


def _check_any_sources(given: Mapping[str, str]) -> dict[str, str]:
    with at("--camera"):
        require_within("views", len(given), "Give fewer.")
    if "" in given:
        raise InputError("Each --camera needs a name, then =, then its value.")
    return {name.casefold(): source for name, source in given.items()}
