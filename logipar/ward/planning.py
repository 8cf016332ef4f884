"""Fitting each room of a ward file to its model. Every problem is collected, so that one run shows them all."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import tzinfo
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from logipar.data.tables.summer_time import zone_named
from logipar.data.video.orientation import rotations_by_view
from logipar.errors import InputError, suggest
from logipar.limits import require_within
from logipar.model import Model
from logipar.model.given_cells import (
    can_never_alarm,
    column_named,
    missing_columns,
    require_cell,
    trained_categories,
    unexpected_cell,
)
from logipar.model.observation import watching_fps
from logipar.model.rooms import given_zones
from logipar.model.storage import PROPERTIES_FILE, perception_hash
from logipar.monitor.live_facts import warm_up
from logipar.perception.readers import facts_of
from logipar.perception.source import FactSource, Room
from logipar.progress import log
from logipar.ruleset import RuleSet
from logipar.ruleset.policy import Policy, as_logged, with_policy
from logipar.symbolic.queries.policy_check import check_policy
from logipar.symbolic.queries.properties import load_properties
from logipar.ward.board_policy import FILE_NAME, BoardPolicy
from logipar.ward.file import WardFile
from logipar.ward.sensors import RoomSensors

_Value = TypeVar("_Value")


class CheckedPolicy(NamedTuple):
    policy: Policy  # as the log holds it
    proofs: list[str]  # a sentence for each of its alarms
    doubts: list[str]


@dataclass(frozen=True, kw_only=True)
class RoomPlan:
    """One room, checked against its model."""

    name: str
    is_named: bool = True  # whether its events say so
    model: Model
    policy: Policy = field(default_factory=dict)
    board_policy: BoardPolicy | None = None
    check_policy: Callable[[Policy], CheckedPolicy] | None = None  # it refuses what the file would
    ward: str | None = None  # its file's name
    room: Room
    sources: Mapping[str, str]  # each view's file, address or webcam
    certificates: Mapping[str, Path] = field(default_factory=dict)  # by view, for a camera that signs its own
    rotations: Mapping[str, int] = field(default_factory=dict)  # by view, in degrees clockwise
    zones: Path | None = None  # the room's zones file
    frozen_after: float  # seconds with no new picture until a camera counts as frozen; 0 is never
    loop: bool = False
    sensors: RoomSensors
    columns: Mapping[str, str]  # the patient's cells
    fps: float  # moments a second
    timezone: tzinfo | None = None  # None is the machine's
    escalate_after: float
    log: Path
    has_daily_files: bool = True  # if so, `log` is a folder
    keep_days: int | None = None

    @property
    def room_fields(self) -> dict[str, str]:
        return {"room": self.name} if self.is_named else {}


class WardPlan(NamedTuple):
    rooms: list[RoomPlan]  # those without a problem
    problems: list[str]
    doubts: list[str]  # what may keep a room from alarming, though nothing need be wrong
    proofs: list[str]  # what is proved of each alarm that a policy touches


def plan_ward(ward: WardFile, *, device: str = "auto") -> WardPlan:
    """It loads the models, and opens no camera and no log."""
    models = _Models(device)
    rooms = []
    problems = []
    doubts = []
    proofs = []
    for name in ward.rooms:
        planner = _RoomPlanner(ward, name)
        room = planner.plan(models)
        if room:
            rooms.append(room)
        problems += [f"rooms.{name}: {problem}" for problem in planner.problems]
        doubts += [f"rooms.{name}: {doubt}" for doubt in planner.doubts]
        proofs += [f"rooms.{name}: {proof}" for proof in planner.proofs]
    return WardPlan(rooms, problems, doubts, proofs)


class _Models:
    """Each model is read once. Models that differ only in their rules share their weights too."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._by_path: dict[Path, Model] = {}
        self._sources_by_hash: dict[str, list[FactSource]] = {}
        self._warmed_up: set[Model] = set()
        self._proofs: dict[tuple[Path, str], list[str]] = {}

    def load(self, path: Path) -> Model:
        key = path.resolve()
        if key not in self._by_path:
            model = Model.load(path, device=self._device)
            model.sources = self._sources_by_hash.setdefault(perception_hash(model), list(model.sources))
            self._by_path[key] = model
        return self._by_path[key]

    def proofs_under(self, path: Path, policy: Policy) -> list[str]:
        """Refuses a policy that breaks a property which the model has proved of a high alarm."""
        key = (path.resolve(), repr(policy))
        if policy and key not in self._proofs:
            file = path / PROPERTIES_FILE
            properties = load_properties(file) if file.is_file() else []
            self._proofs[key] = check_policy(self.load(path).rules, policy, properties)
        return self._proofs.get(key, [])

    def load_weights(self, model: Model, room: Room) -> None:
        if model not in self._warmed_up:
            warm_up(model, room)
            self._warmed_up.add(model)


class _RoomPlanner:
    def __init__(self, ward: WardFile, name: str) -> None:
        self.problems: list[str] = []
        self.doubts: list[str] = []
        self.proofs: list[str] = []
        self._ward = ward
        self._name = name
        self._entry = ward.room(name)

    def plan(self, models: _Models) -> RoomPlan | None:
        entry = self._entry
        with self._collecting("model"):
            model = models.load(entry.model)
        if self.problems:
            return None
        rules = model.rules
        board_policy = None
        with self._collecting("alarms"):
            board_policy = BoardPolicy(self._ward.logs / self._name, entry.alarms)
        policy = board_policy.in_force if board_policy else entry.alarms
        is_changed = board_policy is not None and bool(board_policy.changes)
        with self._collecting(
            f"alarms, with the board's changes in {self._name}/{FILE_NAME}" if is_changed else "alarms"
        ):
            rules = with_policy(rules, policy)
            self.proofs = models.proofs_under(entry.model, policy)

        sources = self._sources(model)
        readable = [*(fact.name for fact in rules.facts if fact.supplied), *rules.columns]
        sensors = RoomSensors(
            self._without_unread("sensors", entry.sensors, readable), rules, trained_categories(model)
        )
        self.problems += sensors.problems()
        if sensors.topics and not self._ward.mqtt:
            self.problems.append('sensors: they need a broker. Put mqtt = "mqtt://HOST/WARD" at the top of the file.')
        in_force = Model(rules, model.manifest, model.sources)
        self._check_facts(in_force, sensors)
        plan = RoomPlan(
            name=self._name,
            model=model,
            policy={} if self.problems else as_logged(rules, policy),
            board_policy=board_policy,
            check_policy=partial(self._checked_policy, models, sensors),
            ward=self._ward.name,
            room=self._room(model, sources),
            sources=sources,
            certificates=self._certificates(),
            rotations=self._rotations(sources),
            zones=self._ward.zones_file(self._name),
            frozen_after=entry.frozen_after,
            loop=entry.loop,
            sensors=sensors,
            columns=self._columns(in_force, sensors),
            fps=entry.fps or watching_fps(model),
            timezone=zone_named(self._ward.timezone) if self._ward.timezone else None,
            escalate_after=entry.escalate_after,
            log=self._ward.logs / self._name,
            keep_days=self._ward.keep_days,
        )
        if model.sources and plan.room.views:
            with self._collecting("model"):
                models.load_weights(model, plan.room)
        if self.problems:
            return None
        self._check_alarms(rules, {name: cell for name, cell in plan.columns.items() if name not in sensors.columns})
        return plan

    def _checked_policy(self, models: _Models, sensors: RoomSensors, policy: Policy) -> CheckedPolicy:
        """For a change while the ward runs. An alarm that is switched on may need more than the room gives."""
        model = models.load(self._entry.model)
        in_force = Model(with_policy(model.rules, policy), model.manifest, model.sources)
        self.problems = []
        self._check_facts(in_force, sensors)
        columns = self._columns(in_force, sensors)
        if self.problems:
            raise InputError(" ".join(self.problems))
        proofs = models.proofs_under(self._entry.model, policy)
        self.doubts = []
        self._check_alarms(
            in_force.rules, {name: cell for name, cell in columns.items() if name not in sensors.columns}
        )
        doubts = [f"In this room, {doubt}" for doubt in self.doubts]
        return CheckedPolicy(as_logged(in_force.rules, policy), proofs, doubts)

    @contextmanager
    def _collecting(self, key: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems.append(f"{key}: {error}")

    def _without_unread(self, key: str, entries: Mapping[str, _Value], known: Iterable[str]) -> dict[str, _Value]:
        """A room keeps its sensors and columns under any model. A name near a known one stays, and is a mistake."""
        folded_names = [name.casefold() for name in known]
        kept = {}
        for name, value in entries.items():
            if get_close_matches(name.casefold(), folded_names):
                kept[name] = value
            else:
                log.warning("rooms.%s.%s.%s is NOT USED: the room's model does not read it.", self._name, key, name)
        return kept

    def _sources(self, model: Model) -> dict[str, str]:
        cameras = self._entry.cameras
        sources = by_view(cameras)
        if len(sources) < len(cameras) or "" in sources:
            self.problems.append("cameras: a name is empty, or two differ only in case. Rename it.")
        if cameras and not model.sources:
            self.problems.append("cameras: the model reads no footage. Remove them, or name another model.")
        with self._collecting("cameras"):
            require_within("views", len(cameras), "Give fewer.")
        for view in sources:
            if model.views and view not in model.views:
                self.problems.append(f"cameras.{view}: the model has no such view. {suggest(view, model.views)}")
        return sources

    def _certificates(self) -> dict[str, Path]:
        views = by_view(self._entry.cameras)
        certificates = by_view(self._entry.certificates)
        for view in certificates:
            if view not in views:
                self.problems.append(f"certificates.{view}: no camera has that name. {suggest(view, views)}")
        return certificates

    def _room(self, model: Model, sources: Mapping[str, str]) -> Room:
        if not sources:
            return Room(())
        views = model.views or tuple(sources)
        zones_file = self._ward.zones_file(self._name)
        if self._entry.zones or zones_file.exists():
            with self._collecting("zones"):
                return Room(views, given_zones(model, views, zones_file))
        return Room(views)

    def _check_facts(self, model: Model, sensors: RoomSensors) -> None:
        entry = self._entry
        if not entry.cameras and not entry.sensors:
            self.problems.append('it has no cameras and no sensors. Add one, as in cameras = { door = "door.mp4" }.')
            return
        given = [*sensors.facts, *(facts_of(model.sources) if entry.cameras else ())]
        for fact in model.rules.facts:
            if fact.supplied and fact.name in model.rules.needed_facts and fact.name not in given:
                mend = "Add one, or give the room a `model` whose rules do without it."
                self.problems.append(f"the rules use {fact.name}, which no camera or sensor gives. {mend}")

    def _check_alarms(self, rules: RuleSet, cells: Mapping[str, str]) -> None:
        if not rules.enabled_alarms:
            self.doubts.append(
                "it CAN NEVER ALARM. Its rules have no alarm that is switched on. Declare or enable one."
            )
        elif can_never_alarm(rules, cells):
            cause = f"With what `set` gives for {', '.join(cells)}" if cells else "Under its rules"
            self.doubts.append(f"it CAN NEVER ALARM. {cause}, no alarm ever holds. Check that this is meant.")

    def _rotations(self, sources: Mapping[str, str]) -> dict[str, int]:
        with self._collecting("rotate"):
            return rotations_by_view(self._entry.rotate, sources)
        return {}

    def _columns(self, model: Model, sensors: RoomSensors) -> dict[str, str]:
        """The cell of every column that is given, by the rules' own spelling. A sensor's column starts empty."""
        rules = model.rules
        columns = dict.fromkeys(sensors.columns, "")
        for name, value in self._without_unread("set", self._entry.columns, rules.columns).items():
            with self._collecting(f"set.{name}"):
                column = column_named(name, rules)
                if column in columns:
                    raise InputError("a sensor, or another key, gives that column too. Keep one.")
                columns[column] = str(value).lower() if isinstance(value, bool) else str(value).strip()
                if isinstance(value, float) and any(fact.code is not None for fact in rules.columns[column]):
                    raise InputError("the rules read it as a code, and a number loses its zeros. Put it in quotes.")
                require_cell(model, column, columns[column])
                trained_on = trained_categories(model).get(column, ())
                doubt = unexpected_cell(rules.columns[column], columns[column], trained_on)
                self.doubts += [f"set.{name}: {doubt}."] if doubt else []
        for column in missing_columns(rules, columns):
            self.problems.append(f"the rules read the column {column}. Give it in `set`, or by a sensor.")
        return columns


def by_view(by_name: Mapping[str, _Value]) -> dict[str, _Value]:
    """The same, with each camera's name as a model spells its view."""
    return {name.strip().casefold(): value for name, value in by_name.items()}
