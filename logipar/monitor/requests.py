"""What staff may ask of a room: to acknowledge an alarm, to pause, or to resume. Each request is checked here."""

import json
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from logipar.errors import InputError

ALL_ALARMS = "all"
MAX_PAUSE_MINUTES = 120
MAX_PAYLOAD_BYTES = 2**13  # it holds the longest note, however that is escaped

_Outcome = Literal["real", "false", "assisted"]
OUTCOMES = get_args(_Outcome)
_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
_Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]


class Request(BaseModel):
    """A refusal never repeats a value, because a message sent to the wrong topic may hold a secret."""

    model_config = ConfigDict(strict=True, frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        return cls._from_fields(fields)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read a JSON object."""
        if len(text) > MAX_PAYLOAD_BYTES:
            raise InputError(f"It is longer than {MAX_PAYLOAD_BYTES:,} bytes. Shorten it.")
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise InputError(f"It is not a JSON object. Send one with these keys: {', '.join(cls.model_fields)}.")
        return cls._from_fields(fields)

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        if not fields.keys() <= cls.model_fields.keys():
            raise InputError(f"It has an unknown key. Use only these: {', '.join(cls.model_fields)}.")
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{first['loc'][0]}: {first['msg']}.") from None


class Acknowledgement(Request):
    alarm: _Name  # an alarm's id, or "all"
    who: _Name | None = None
    outcome: _Outcome | None = None
    note: _Note | None = None

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read a JSON object, or a bare id."""
        if text.lstrip().startswith("{"):
            return super().from_text(text)
        return cls.checked(alarm=text)


class Pause(Request):
    who: _Name
    minutes: float = Field(gt=0, le=MAX_PAUSE_MINUTES)
    reason: _Note | None = None
    all: bool = False  # whether high alarms are held back too


class Resume(Request):
    who: _Name
