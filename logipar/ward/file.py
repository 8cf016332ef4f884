"""Reading ward.toml. Its paths are relative to the file itself."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, ValidationError, ValidationInfo

from logipar.data.tables.summer_time import zone_named
from logipar.errors import InputError, at
from logipar.files import STARTER, STARTER_FOLDER, read_text
from logipar.limits import WARD_FILE_BYTES, require_within
from logipar.monitor.alarms import ESCALATE_AFTER
from logipar.ruleset.durations import read_duration
from logipar.schema import Schema, describe
from logipar.toml_text import parse_toml_text, require_format
from logipar.ward.sensor_entry import SensorEntry

FORMAT = 2

# A room's name is also a folder's, and a level of an MQTT topic.
_ROOM_NAME = re.compile(r"\w[\w .-]{0,62}(?<![ .])")
_WEBCAM_NUMBER = re.compile(r"\d+")
_MOST_SESSION_HOURS = 24 * 31
MOST_FPS = 100


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError("it holds a NUL character")
    return _folder(info) / path


def _model_beside_file(path: Path, info: ValidationInfo) -> Path:
    beside = _beside_file(path, info)
    is_starter = path == Path(STARTER) and not os.path.lexists(beside)
    return STARTER_FOLDER if is_starter else beside


def _camera_beside_file(source: str, info: ValidationInfo) -> str:
    beside = _beside_file(Path(source), info)
    may_be_address = ":" in source or "@" in source
    if _WEBCAM_NUMBER.fullmatch(source) or (may_be_address and not os.path.lexists(beside)):
        return source
    return str(beside)


def _folder(info: ValidationInfo) -> Path:
    return info.context["folder"] if info.context else Path()


def _one_value(value: object) -> object:
    if isinstance(value, dict | list):
        raise ValueError("Input should be a number, true, false or text")
    return value


def _whole_number_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _duration_as_seconds(value: object) -> object:
    seconds = read_duration(value) if isinstance(value, str) else None
    return value if seconds is None else seconds


def _known_zone(name: str) -> str:
    zone_named(name)
    return name


def _not_empty(value: object) -> object:
    if value == "":
        raise ValueError("it is empty")
    return value


_Path = Annotated[Path, Field(strict=False), BeforeValidator(_not_empty)]
FilePath = Annotated[_Path, AfterValidator(_beside_file)]
_ModelPath = Annotated[_Path, AfterValidator(_model_beside_file)]
_Camera = Annotated[
    str, Field(min_length=1), BeforeValidator(_whole_number_as_text), AfterValidator(_camera_beside_file)
]
_Cell = Annotated[Any, BeforeValidator(_one_value)]
_Fps = Annotated[float, Field(gt=0, le=MOST_FPS)]
_Seconds = Annotated[float, Field(gt=0)]


class BoardSettings(Schema):
    users: FilePath | None = None
    pictures: bool = False  # whether a room's pixels may leave the process
    certificate: FilePath | None = None
    key: FilePath | None = None
    proxy: str | None = None  # the address at which browsers reach a proxy that does the TLS
    proxy_ip: str | None = None  # where that proxy connects from; only it may say who the visitor is
    hosts: list[str] = []  # the names by which browsers reach the board, beside its addresses
    session_hours: Annotated[float, Field(gt=0, le=_MOST_SESSION_HOURS)] = 12.0


class NotifyEntry(Schema):
    url: Annotated[str, Field(repr=False)]
    priority: Literal["high", "medium", "low"] = "low"  # and above
    after: Annotated[float, Field(ge=0), BeforeValidator(_duration_as_seconds)] = 0.0  # with no answer


class _SharedKeys(Schema):
    """The keys that the ward gives every room, and that a room may give itself."""

    model: _ModelPath = STARTER_FOLDER
    fps: _Fps | None = None  # None is the model's own rate
    frozen_after: Annotated[float, Field(ge=0)] = 5.0
    escalate_after: _Seconds = ESCALATE_AFTER
    loop: bool = False  # whether video files repeat for ever


class RoomEntry(_SharedKeys):
    cameras: dict[str, _Camera] = {}
    certificates: dict[str, FilePath] = {}  # by view, for a camera that signs its own
    rotate: dict[str, int] = {}  # by view, in degrees clockwise
    zones: FilePath | None = None
    columns: Annotated[dict[str, _Cell], Field(alias="set")] = {}
    sensors: dict[str, SensorEntry] = {}
    alarms: dict[str, dict[str, Any]] = {}  # this resident's policy, which the rules check


class WardFile(_SharedKeys):
    format: int
    logs: Annotated[FilePath, Field(validate_default=True)] = Path("logs")
    keep_days: Annotated[int, Field(ge=1)] | None = None
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None  # None is the machine's
    mqtt: str | None = None
    home_assistant: bool = False  # whether the rooms are announced to it, through the broker
    board: BoardSettings = BoardSettings()
    notify: list[NotifyEntry] = []
    rooms: dict[str, RoomEntry] = {}

    _name: str = PrivateAttr("")
    _folder: Path = PrivateAttr(Path())

    def model_post_init(self, context: Any) -> None:
        if context:
            self._folder = context["folder"]
            self._name = context["name"]

    @property
    def name(self) -> str:
        return self._name

    @property
    def sessions_file(self) -> Path:
        return self.logs / f".sessions-{self._name}.json"

    def zones_file(self, name: str) -> Path:
        """Where the room's zones are kept. Unless the room names the file, it need not exist."""
        return self.rooms[name].zones or self._folder / f"{name}.zones.toml"

    def room(self, name: str) -> RoomEntry:
        """A room's entry, with the ward's value for each shared key that it does not give."""
        entry = self.rooms[name]
        inherited = _SharedKeys.model_fields.keys() - entry.model_fields_set
        return entry.model_copy(update={key: getattr(self, key) for key in inherited})


def load_ward(path: Path) -> WardFile:
    ward, problems = read_ward(path)
    if problems:
        raise InputError("\n".join(f"{path}: {problem}" for problem in problems))
    return ward


def read_ward(path: Path) -> tuple[WardFile, list[str]]:
    """The sound part of the file, and every problem of the rest. None repeats a value, which may hold a password."""
    text = read_text(path, WARD_FILE_BYTES)
    with at(path):
        document = _parse(text)
    problems = _room_problems(document.get("rooms", {}))
    context = {"folder": path.parent, "name": path.name}
    try:
        return WardFile.model_validate(document, context=context), problems
    except ValidationError as error:
        for details in error.errors():
            problems.append(describe(details, WardFile, show_value=False))
            _remove(document, details)
    return WardFile.model_validate(document, context=context), problems


def _remove(document: dict[str, Any], error: Mapping[str, Any]) -> None:
    """Take out an unknown key. For any other fault, take out its room, or else its setting."""
    place = error["loc"] if error["type"] == "extra_forbidden" else error["loc"][:2]
    if place[0] == "notify":
        place = place[:1]
    table = document
    for key in place[:-1]:
        table = table.get(key, {})
    table.pop(place[-1], None)


def _parse(text: str) -> dict[str, Any]:
    document = parse_toml_text(text)
    require_format(document.get("format"), FORMAT)
    if isinstance(document.get("rooms"), dict):
        require_within("rooms", len(document["rooms"]), "Share them among several files and processes.")
    return document


def _room_problems(rooms: object) -> list[str]:
    if not isinstance(rooms, dict):
        return []  # the schema reports it
    if not rooms:
        return ["there is no room. Add one, such as [rooms.bed7]."]
    problems = []
    by_folded_name: dict[str, str] = {}
    for name in rooms:
        if not _ROOM_NAME.fullmatch(name):
            problems.append(f"{name!r} cannot name a room's folder. Use up to 63 letters, digits, - and _.")
        earlier = by_folded_name.setdefault(name.casefold(), name)
        if earlier != name:
            problems.append(f"the rooms {earlier!r} and {name!r} differ only in case. Rename one.")
    return problems
