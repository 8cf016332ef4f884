"""The messages by which Home Assistant's MQTT discovery shows a room as a device."""

import json
from importlib.metadata import version

from logipar.monitor.log.chain import Record
from logipar.monitor.mqtt.address import Address
from logipar.monitor.requests import ALL_ALARMS, OUTCOMES

_DISCOVERY_PREFIX = "homeassistant"
_EXPIRE_SECONDS = 60  # a status comes every 10 s

# The last will has only `online`, and a shortened status has no `latched`, so the templates use `get`.
_IS_ONLINE = "{{ 'online' if value_json.online else 'offline' }}"
_STATE = "{{ value_json.get('tracked_state') }}"  # Home Assistant shows None as unknown
# The newest high alarm, or else the newest of any: a lost camera must not take the place of a fall.
_MESSAGE = (
    "{% set waiting = value_json.get('latched') or [{}] %}"
    "{% set high = waiting | selectattr('priority', 'defined') | selectattr('priority', 'eq', 'high') | list %}"
    "{{ (high or waiting)[0].get('message', 'An alarm is waiting.') "
    "if value_json.get('latched_count') else 'No alarm is waiting.' }}"
)
_ALARM_KEYS = ("alarm", "latched_count")
_PROBLEM_KEYS = ("alarm_possible", "absent", "stale", "failure")


def discovery_messages(room: str, address: Address) -> dict[str, Record]:
    """The retained messages, by topic. `address` is the room's own."""
    status_topic = f"{address.topic}/status"
    device_id = address.client_id()  # it has only the characters that a discovery topic allows
    shared = {
        "device": {"identifiers": [device_id], "name": room, "model": "Logi-PAR room"},
        "origin": {"name": "Logi-PAR", "sw_version": version("logi-par")},
        "availability_topic": status_topic,
        "availability_template": _IS_ONLINE,
        "qos": 1,
    }
    messages = {}
    for (component, key), entity in (_sensors(status_topic) | _buttons(f"{address.topic}/ack")).items():
        unique_id = f"{device_id}_{key}"
        messages[f"{_DISCOVERY_PREFIX}/{component}/{unique_id}/config"] = {**entity, "unique_id": unique_id, **shared}
    return messages


def _sensors(status_topic: str) -> dict[tuple[str, str], Record]:
    has_problem = f"{_any_of(_PROBLEM_KEYS)} or not value_json.get('logged')"
    sensors: dict[tuple[str, str], Record] = {
        ("sensor", "state"): {"name": "State", "value_template": _STATE},
        ("sensor", "message"): {"name": "Message", "value_template": _MESSAGE},
        ("binary_sensor", "alarm"): {"name": "Alarm", "device_class": "safety", **_on_if(_any_of(_ALARM_KEYS))},
        ("binary_sensor", "problem"): {"name": "Problem", "device_class": "problem", **_on_if(has_problem)},
        ("binary_sensor", "paused"): {"name": "Paused", **_on_if(_any_of(("paused_until",)))},
    }
    source = {"state_topic": status_topic, "expire_after": _EXPIRE_SECONDS}
    return {key: sensor | source for key, sensor in sensors.items()}


def _buttons(ack_topic: str) -> dict[tuple[str, str], Record]:
    buttons = {}
    for outcome in OUTCOMES:
        request = json.dumps({"alarm": ALL_ALARMS, "who": "Home Assistant", "outcome": outcome})
        button = {"name": f"Acknowledge as {outcome}", "command_topic": ack_topic, "payload_press": request}
        buttons["button", f"acknowledge_{outcome}"] = button
    return buttons


def _any_of(keys: tuple[str, ...]) -> str:
    return " or ".join(f"value_json.get('{key}')" for key in keys)


def _on_if(condition: str) -> Record:
    return {"value_template": "{{ 'ON' if " + condition + " else 'OFF' }}"}
