"""The one wording of pydantic's errors."""

from typing import Annotated

import numpy as np
import pytest
from pydantic import Field, ValidationError

from logipar import InputError
from logipar.ruleset import Fact, Literal, Rule, State
from logipar.schema import Schema, describe


class Room(Schema):
    address: str
    fps: Annotated[float, Field(gt=0, alias="rate")] = 1.0


class Building(Schema):
    hosts: list[str] = Field(default_factory=list)
    lobby: Room | None = None
    rooms: dict[str, Room] = Field(default_factory=dict)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"room": {}}, "the format has no key 'room' here. Did you mean 'rooms'?"),
        ({"lobby": {"adress": "a"}}, "[lobby]: the format has no key 'adress' here. Did you mean 'address'?"),
        ({"rooms": {"a": {"rte": 1}}}, "[rooms.a]: the format has no key 'rte' here. Did you mean 'rate'?"),
        ({"rooms": {"a": {}}}, "`rooms.a.address` is missing. Add it."),
        ({"rooms": {"a": 7}}, "`rooms.a` is 7. Write a table, with a [header] of its own."),
        ({"lobby": {"address": "a", "rate": 0}}, "`lobby.rate` is 0. It should be greater than 0."),
        ({"hosts": ["a", 7]}, "`hosts` holds 7. Write text in quotes."),
    ],
)
def test_an_error_has_its_place_its_value_and_its_mend(table, message):
    with pytest.raises(InputError) as raised:
        Building.from_user(table)
    assert str(raised.value) == message


def test_a_value_that_may_hold_a_password_is_not_shown():
    with pytest.raises(ValidationError) as raised:
        Building.model_validate({"hosts": "user:secret@host"})
    message = describe(raised.value.errors()[0], Building, show_value=False)
    assert message == "`hosts` cannot be used. Write a list, in square brackets."


def test_parts_made_in_python_take_numpy_numbers_and_any_iterable():
    rule = Rule("r", when=(text for text in ["a", Literal("b", negated=True)]), weights={"up": np.float32(2)})
    assert rule.when == (Literal("a"), Literal("b", negated=True))
    assert repr(rule.weights) == "{'up': 2.0}"
    assert repr(State("up", bias=np.float64(-0.0)).bias) == "0.0"
    assert Fact("c", any=rule.when).any == ("a", "not b")


def test_parts_made_in_python_are_checked_as_those_in_a_file():
    with pytest.raises(InputError, match=r"^`weights.up` is True. Write a number from"):
        Rule("r", when=[], weights={"up": True})
    with pytest.raises(InputError, match=r"^`when` is 'a'. Write a list"):
        Rule("r", when="a", weights={})
