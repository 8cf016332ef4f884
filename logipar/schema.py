"""Typed fields for what is read from a file. Pydantic checks them, and this module words what it finds."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Annotated, Any, Self, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, ValidationError, WrapValidator, create_model

from logipar.errors import InputError, suggest

_Item = TypeVar("_Item")
# A strict tuple would refuse a list.
ListOf = Annotated[tuple[_Item, ...], Field(strict=False)]
PairOf = Annotated[tuple[_Item, _Item], Field(strict=False)]

_TABLE_MEND = "Write a table, with a [header] of its own."
# By pydantic's name for the error.
_MENDS = {
    "bool_type": "Write true or false, without quotes.",
    "string_type": "Write text in quotes.",
    "path_type": "Write a path in quotes.",
    "float_type": "Write a number, without quotes.",
    "int_type": "Write a whole number, without quotes.",
    "list_type": "Write a list, in square brackets.",
    "dict_type": _TABLE_MEND,
    "model_type": _TABLE_MEND,
}


class Schema(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def from_user(cls, table: Any) -> Self:
        """For what a person wrote. A mistyped key is named first, because it also makes the right one missing."""
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
            raise InputError(describe(first, cls, show_value=True)) from None

    @classmethod
    def checked(cls, stored: Any) -> Self:
        """For what Logi-PAR wrote."""
        try:
            return cls.model_validate(stored)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise damaged(f"{place}: {first['msg']}" if place else first["msg"]) from None

    def stored(self) -> dict[str, Any]:
        """Only the keys that were given, so that a file which is read and written again is unchanged."""
        return self.model_dump(exclude_unset=True)


def damaged(problem: object) -> InputError:
    return InputError(f"it is damaged ({problem}). Restore it from a copy.")


class _WrongFormError(ValueError):
    """Its message is only the mend."""


def read_as(kind: Any, mend: str) -> GetPydanticSchema:
    """An annotation that checks a field as `kind`, with `mend` for any error that has no wording of its own."""

    def check(value: object, validate: Any) -> Any:
        try:
            return validate(value)
        except ValidationError as error:
            if error.errors()[0]["type"] == "value_error":
                raise
            raise _WrongFormError(mend) from None

    return GetPydanticSchema(lambda _, handler: handler.generate_schema(Annotated[kind, WrapValidator(check)]))


@cache
def schema_of(part: type) -> type[Schema]:
    """The fields of a dataclass as the keys of a table. `name` is none, because it stands in the table's header."""
    keys: dict[str, Any] = {}
    for field in dataclasses.fields(part):
        if field.name != "name":
            keys[field.name] = (field.type, ... if field.default is dataclasses.MISSING else field.default)
    return create_model(part.__name__, __base__=Schema, **keys)


def check_fields(part: object) -> None:
    """Check and convert the fields of a frozen dataclass, as their annotations say."""
    kind: type = type(part)
    schema = schema_of(kind)
    given = {key: getattr(part, key) for key in schema.model_fields}
    for key, value in schema.from_user(given):
        object.__setattr__(part, key, value)


def describe(error: Mapping[str, Any], schema: type[Schema], *, show_value: bool) -> str:
    """One of pydantic's errors, with its place and its mend. Show no value where it may hold a password."""
    place = error["loc"]
    keys = [key for key in place if isinstance(key, str)]
    table = f"[{'.'.join(keys[:-1])}]: " if keys[:-1] else ""
    subject = f"`{'.'.join(keys)}`" if keys else "it"
    cause = error.get("ctx", {}).get("error")
    if error["type"] == "extra_forbidden":
        return f"{table}the format has no key {keys[-1]!r} here. {suggest(keys[-1], _keys_at(schema, place[:-1]))}"
    if error["type"] == "missing":
        return f"{subject} is missing. Add it."
    if isinstance(cause, InputError):
        return f"{table}{cause}"
    if cause and not isinstance(cause, _WrongFormError):
        return f"{subject}: {cause}. Mend it."
    mend = cause or _MENDS.get(error["type"]) or f"{error['msg'].replace('Input', 'It', 1)}."
    if not show_value:
        return f"{subject} cannot be used. {mend}"
    is_in_list = len(keys) < len(place)
    return f"{subject} {'holds' if is_in_list else 'is'} {error['input']!r}. {mend}"


def _keys_at(kind: Any, place: Sequence[str | int]) -> list[str]:
    """The keys that the table at this place may have."""
    if get_origin(kind) in (Annotated, Union, UnionType):
        return _keys_at(get_args(kind)[0], place)
    if get_origin(kind) in (dict, list):
        return _keys_at(get_args(kind)[-1], place[1:])
    kinds = {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return _keys_at(kinds[place[0]], place[1:]) if place else list(kinds)
