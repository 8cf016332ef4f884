"""The type and range of each field that a reader of the log relies on. Right hashes do not vouch for these."""

import json
import math
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Strict, ValidationError

from logipar.monitor.log.chain import FORMAT, BrokenLogError, Record

# Kinds of event.
SETTING_THE_OUTCOME = ("acknowledged", "answer_undone", "outcome_corrected")
ANSWERS = (*SETTING_THE_OUTCOME, "answered_again")
ABOUT_ALARMS = ("alarm", "alarm_ended", "escalated", *ANSWERS)

_MAX_INTEGER = 2**63
_MAX_SECONDS = 1e10  # over 300 years


def _check_clock(text: str) -> str:
    if datetime.fromisoformat(text).tzinfo is None:
        raise ValueError("it has no time zone")
    return text


def _check_finite(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("it is not finite")
    return value


_Clock = Annotated[str, AfterValidator(_check_clock)]
_Seconds = Annotated[float, Field(ge=0, le=_MAX_SECONDS)]
_Count = Annotated[int, Field(ge=0)]
_Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
_Facts = dict[str, Annotated[float, Field(ge=0, le=1)] | None]
_Listed = Strict(False)  # JSON has lists in place of tuples
_Condition = Annotated[tuple[str, int | None, float], _Listed]
_TwoNumbers = Annotated[tuple[float, float], _Listed]
_Cells = dict[str, Annotated[str | bool | float | None, AfterValidator(_check_finite)]]


class _Fields(BaseModel):
    """Other keys are allowed: they are for people and pagers."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Event(_Fields):
    event: str
    id: str
    time: _Seconds
    clock: _Clock
    alarm: str | None = None


class _Alarm(_Event):
    state: str
    label: str | None = None
    message: str | None = None
    cameras: list[str] = []
    figure: list[Any] = []
    causes: list[str] = []
    facts: _Facts = {}


class _AboutAlarm(_Event):
    alarm: str


class _AlarmChanged(_Alarm):
    alarm: str


class _Acknowledged(_AboutAlarm):
    by: str
    who: str | None = None
    outcome: Literal["real", "false", "assisted"] | None = None
    note: str | None = None


class _Paused(_Event):
    who: str | None
    reason: str | None
    until: _Clock
    all: bool = True  # formats 1 and 2 lack it


class _Record(_Fields):
    line: int
    clock: _Clock
    events: list[_Event]
    time: _Seconds = 0.0
    delivered: list[str] = []


class _Run(_Fields):
    fingerprint: _Hash
    columns: _Cells


class _Lost(_Fields):
    lines: _Count
    events: list[_Event]


class _OldStart(_Record, _Run):
    format: Annotated[int, Field(ge=1, le=2)]
    cameras: dict[str, str]
    fps: Annotated[float, Field(gt=0)] | None = None
    episode: str | None
    lost: _Lost | None


class _Person(_Fields):
    facts: _Facts
    unseen: _Seconds
    boxes: dict[str, Annotated[list[float], Field(min_length=4, max_length=4)]]


class _Scene(_Fields):
    facts: _Facts
    people: dict[Annotated[str, Field(pattern=r"^[0-9]{1,18}$")], _Person]
    minute: _Count | None
    has_fault: bool


class _Moment(_Record):
    time: _Seconds
    facts: _Facts
    state: str
    tracked_state: str
    alarm: bool
    possible: list[str]
    absent: dict[str, str]
    delay: float | None = None
    columns: _Cells = {}
    stale: list[str] = []


class _MomentOfPeople(_Moment):
    scene: _Scene
    subjects: Annotated[list[Annotated[tuple[int | None, str, str], _Listed]], Field(min_length=1)]
    conditions: list[_Condition]


class _Inputs(_Fields):
    scene: _Scene
    columns: _Cells = {}


class _QuietMoments(_Record):
    moments: Annotated[
        list[
            Annotated[tuple[_Seconds, float | None], _Listed] | Annotated[tuple[_Seconds, float | None, dict], _Listed]
        ],
        Field(min_length=1),
    ]


class _Latched(_Fields):
    id: str
    state: str
    clock: _Clock
    label: str | None = None
    message: str | None = None
    escalated: bool


class _OldOpen(_Fields):
    latched: list[_Latched]
    episode: str | None
    episode_state: str | None
    due_again: bool
    pause: _Paused | None


class _DayFields(_Record):
    line: Literal[1]
    file: Annotated[int, Field(ge=1)]
    previous: _Hash | Literal[""]
    previous_events: list[_Count]
    keep_days: _Count | None
    removed: list[str]
    kept_from: Annotated[int, Field(ge=1)]


class _OldDay(_DayFields):
    format: Literal[2]
    run: _Run | None
    open: _OldOpen


class _Identity(_Fields):
    name: str
    priority: Literal["high", "medium", "low"]
    person: int | None
    since: float | None


class _OpenAlarm(_Latched, _Identity):
    model_config = ConfigDict(extra="forbid")

    figure: list[Any]
    causes: list[str] = []
    is_on: bool
    is_answered: bool
    is_due_again: bool
    raised_at: float
    last_paged_at: float
    reminders: _Count
    answered_by: str | None = None
    notified: list[str] = []


class _AnswerUndone(_Acknowledged):
    waiting: _OpenAlarm
    figure: list[Any] = []


class _Notified(_AboutAlarm):
    target: str


class _HeldBack(_Event):
    label: str | None = None


class _Open(_Fields):
    alarms: list[_OpenAlarm]
    held_back: list[_Condition]
    pause: _Paused | None
    pause_ends_at: float


class _RunWithPolicy(_Run):
    policy: dict[str, dict[str, Any]]
    offset: _Seconds
    format: Literal[3]


class _Window(_Fields):
    of: Annotated[tuple[Literal["held", "recently"], str, _Seconds], _Listed]
    samples: list[_TwoNumbers]
    first: _Seconds | None
    unknown_since: _Seconds | None
    last_long_unknown: _Seconds | None


class _Tracker(_Fields):
    tracked: str
    credits: dict[str, float]
    untracked: dict[str, float]


class _Counters(_Fields):
    counters: dict[str, _TwoNumbers]
    on: dict[str, _TwoNumbers]


class _Followed(_Counters):
    person: _Count | None
    last_present: _Seconds
    is_unseen: bool
    windows: dict[str, _Window]
    tracker: _Tracker


class _Memory(_Fields):
    time: _Seconds
    people: list[_Followed]
    forgotten: list[_Count]
    room: _Counters


class _Checkpoint(_Record):
    format: Literal[3]
    time: _Seconds
    run: _RunWithPolicy | None
    open: _Open
    memory: _Memory | None
    people: dict[str, _Person]
    undelivered: list[_Event]


class _Day(_DayFields, _Checkpoint):
    pass


class _Start(_Checkpoint, _Run):
    run: _RunWithPolicy
    cameras: dict[str, str]
    fps: Annotated[float, Field(gt=0)]
    ward: str | None = None
    lost: _Lost | None


_RECORDS: dict[str, type[_Record]] = {
    "day": _Day,
    "start": _Start,
    "checkpoint": _Checkpoint,
    "moment": _MomentOfPeople,
    "moments": _QuietMoments,
    "note": _Record,
    "stop": _Record,
}
_OLD_RECORDS: dict[str, type[_Record]] = {"day": _OldDay, "start": _OldStart, "moment": _Moment}
_EVENTS: dict[str, type[_Event]] = {
    "alarm": _Alarm,
    "alarm_changed": _AlarmChanged,
    "alarm_ended": _AboutAlarm,
    "acknowledged": _Acknowledged,
    "answer_undone": _AnswerUndone,
    "answered_again": _Acknowledged,
    "outcome_corrected": _Acknowledged,
    "notified": _Notified,
    "held_back": _HeldBack,
    "escalated": _AboutAlarm,
    "reminder": _AboutAlarm,
    "paused": _Paused,
}


class ImpossibleRecordError(BrokenLogError):
    def __init__(self, path: Path, line_number: int, problem: object) -> None:
        super().__init__(path, line_number, f"the monitor cannot have written this: {problem}")


def checked_record(path: Path, line_number: int, text: bytes) -> Record:
    try:
        return parse_record(text)
    except ValueError as error:
        raise ImpossibleRecordError(path, line_number, error) from None


def parse_record(text: bytes) -> Record:
    """Raises ValueError, with the field that is wrong."""
    try:
        record = _DECODER.decode(text.decode())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    kind = record.get("type") if isinstance(record, dict) else None
    if not isinstance(kind, str) or kind not in _RECORDS:
        raise ValueError(f"its type is not one of {', '.join(_RECORDS)}")
    is_old = kind in _OLD_RECORDS and "scene" not in record and record.get("format") != FORMAT
    _check_fields((_OLD_RECORDS if is_old else _RECORDS)[kind], record, "")
    for event in all_events(record):
        _check_fields(_EVENTS.get(event["event"], _Event), event, "events.")
        if "since" in event or event["event"].startswith("held_back"):
            _check_fields(_Identity, event, "events.")
    return record


def check_scene(moment: Record) -> None:
    """After the changes of a quiet moment. Raises ValueError."""
    _check_fields(_Inputs, moment, "")


def all_events(record: Record) -> list[Record]:
    """Its own, after those of any lines that were lost before it."""
    if record["type"] == "start" and record["lost"]:
        return record["lost"]["events"] + record["events"]
    return record["events"]


def _check_fields(fields: type[_Fields], stored: Record, prefix: str) -> None:
    try:
        fields.model_validate(stored)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        raise ValueError(f"{prefix}{place}: {first['msg']}") from None


def _parse_integer(digits: str) -> int:
    if len(digits) > len(str(_MAX_INTEGER)) or abs(int(digits)) >= _MAX_INTEGER:
        raise ValueError(f"it holds a number of {len(digits):,} digits")
    return int(digits)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}")


_DECODER = json.JSONDecoder(parse_int=_parse_integer, parse_constant=_refuse_constant)
