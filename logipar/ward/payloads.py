"""What devices put in their MQTT messages. No error repeats a payload, which may hold anything."""

import json
from collections.abc import Iterator
from datetime import datetime

from logipar.errors import InputError, suggest
from logipar.ruleset.columns import read_cell
from logipar.ruleset.yes_no import YES_NO

_MAX_PAYLOAD_BYTES = 2**16
_MAX_KEY_LENGTH = 40  # of a key that a message may name
_AVAILABILITY_KEYS = ("state", "status", "online", "available", "availability")
_IS_ONLINE_BY_WORD = {"online": True, "available": True, "on": True, "1": True, "ready": True, "connected": True}
_IS_ONLINE_BY_WORD |= {word: bool(truth) for word, truth in YES_NO.items()}

# Zigbee2MQTT's bridge stamps `last_seen`. A device's own clock may be in any zone or just wrong, so it gets some slack.
_DAY_SECONDS = 86_400
_SLACK_OF_BRIDGE_KEYS = {"lastseen": 0, "lastupdated": 0}
_SLACK_OF_DEVICE_KEYS = {"time": _DAY_SECONDS, "timestamp": _DAY_SECONDS, "ts": _DAY_SECONDS}
_EARLIEST_SET_CLOCK = datetime.fromisoformat("2015-01-01T00:00Z").timestamp()  # before it, a time is an uptime
_LEAST_MILLISECONDS = 1e11  # as seconds, this would be in the year 5138


class MissingKeyError(InputError):
    """Devices send several kinds of message on one topic, so one message without the key is no fault."""


def parse_payload(payload: bytes) -> object:
    """JSON's value, or else the text. Numbers stay text, because the code 250.00 is not 250.0."""
    if len(payload) > _MAX_PAYLOAD_BYTES:
        raise InputError(f"it is longer than {_MAX_PAYLOAD_BYTES:,} bytes")
    try:
        text = payload.decode("utf-8-sig").strip("\0 \r\n")  # small devices send a C string with its terminator
    except UnicodeDecodeError:
        raise InputError("it is not text") from None
    try:
        return json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return text


def at_key(content: object, key: str) -> object:
    """Dots lead into nested objects, and a number into an array."""
    if isinstance(content, list):
        content = {str(index): item for index, item in enumerate(content)}
    if not isinstance(content, dict):
        raise InputError("it is not the JSON object that `key` needs")
    if key in content:
        return content[key]
    outer, _, inner = key.partition(".")
    if outer not in content:
        shown_keys = [name for name in content if len(name) <= _MAX_KEY_LENGTH and name.isprintable()]
        raise MissingKeyError(f"it has no key {outer!r}. {suggest(outer, shown_keys).rstrip('.')}")
    return at_key(content[outer], inner)


def says_online(content: object) -> bool:
    """Read a message on an availability topic. Whatever is not a word for online means offline."""
    if isinstance(content, dict):
        content = next((content[key] for key in _AVAILABILITY_KEYS if key in content), None)
    return _IS_ONLINE_BY_WORD.get(str(content).casefold(), False)


def stated_time(content: object, key: str | None, *, retained: bool) -> float | None:
    """The latest time, in seconds since 1970, that the message's own stamps allow. None if it has none."""
    slack_by_name = _SLACK_OF_BRIDGE_KEYS | (_SLACK_OF_DEVICE_KEYS if retained else {})
    times = []
    for name, value in _entries(content, key or ""):
        slack = slack_by_name.get(name.casefold().replace("_", ""))
        stamped = None if slack is None else _seconds_since_1970(value)
        if slack is not None and stamped is not None and stamped >= _EARLIEST_SET_CLOCK:
            times.append(stamped + slack)
    return min(times, default=None)


def _entries(content: object, key: str) -> Iterator[tuple[str, object]]:
    """Those of each object on the way to the key, and of `params`, where Shelly's notifications have their time."""
    if isinstance(content, dict):
        yield from content.items()
        outer, _, inner = key.partition(".")
        for name in dict.fromkeys((outer, "params")):
            yield from _entries(content.get(name), inner)


def _seconds_since_1970(value: object) -> float | None:
    if not isinstance(value, str):
        return None
    number = read_cell(value)
    if isinstance(number, float):
        return number / 1000 if number >= _LEAST_MILLISECONDS else number
    try:
        return datetime.fromisoformat(value).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
