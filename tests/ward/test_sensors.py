"""Payloads as devices send them, and what happens when they stop."""

import json
import math
from datetime import datetime

import pytest
from pydantic import ValidationError

from logipar import RuleSet
from logipar.ruleset import Fact, State
from logipar.ward.sensor_entry import SensorEntry
from logipar.ward.sensors import RoomSensors

NOON = datetime.fromisoformat("2026-12-01T12:00Z").timestamp()
RULES = RuleSet(
    states=[State("fine"), State("exit", alarm=True)],
    facts=[
        Fact("rail"),
        Fact("fast", column="Pulse", above=100),
        Fact("out", column="Zone", equals="hall"),
        Fact("coded", column="Code", code="042"),
        Fact("long", column="Stay", above=4, unit="h"),
    ],
    rules=[],
)


class Sensor:
    def __init__(self, name, **keys):
        self.now = 0.0
        self.name = name
        entry = SensorEntry(topic="t", stale_after=30, **keys)
        self.sensors = RoomSensors({name: entry}, RULES, clock=lambda: self.now, wall_clock=lambda: NOON + self.now)

    def hear(self, payload, *, retained=False):
        self.sensors.receive("t", payload, retained)
        return self.value()

    def value(self):
        facts, cells, stale = self.sensors.read()
        value = (facts | cells)[self.name]
        is_missing = value is None or (isinstance(value, float) and math.isnan(value))
        assert stale == ([self.name] if is_missing else [])
        return None if is_missing else value


@pytest.mark.parametrize(
    ("payload", "keys", "truth"),
    [
        *[(payload, {}, 1) for payload in (b"ON", b"on\r\n", b"true", b"True", b"1", b'"ON"', b"yes", b"ON\0")],
        *[(payload, {}, 0) for payload in (b"OFF", b"false", b"0", b"0.0", b"\xef\xbb\xbfOFF")],
        (b"0.25", {}, 0.25),
        (b"Open", {"on": "open", "off": "close"}, 1),
        (b"close", {"on": "open", "off": "close"}, 0),
        (b"255", {"on": "255"}, 1),
        (b"71.5", {"above": 20}, 1),
        (b"20", {"above": 20}, 0),
        (b'{"battery":97,"contact":false,"linkquality":120}', {"key": "contact", "invert": True}, 1),
        (b'{"Time":"2026-01-01T00:00:00","Switch1":{"Action":"ON"}}', {"key": "Switch1.Action"}, 1),
        (b'{"HX711":{"Weight":"64.2"}}', {"key": "HX711.Weight", "above": 20}, 1),
        (b'{"a.b":1}', {"key": "a.b"}, 1),
        (b'{"LD2410":{"Distance":[120,0,80]}}', {"key": "LD2410.Distance.0", "above": 50}, 1),
        (b'[{"input":0},{"input":1}]', {"key": "1.input"}, 1),
        (b"motion", {"on": ["presence", "motion"], "off": "none"}, 1),
        (b"None", {"on": ["presence", "motion"], "off": "none"}, 0),
        (b"0", {"on": [2, 3]}, 0),
        (b"1", {"on": [2, 3]}, None),
        (b"UNAVAILABLE", {"on": "false"}, None),
    ],
)
def test_a_payload_gives_a_fact(payload, keys, truth):
    assert Sensor("rail", **keys).hear(payload) == truth


@pytest.mark.parametrize(
    ("name", "payload", "cell"), [("Pulse", b" 72 ", 72), ("Pulse", b"-1e2", -100), ("Zone", b"hall", "hall")]
)
def test_a_payload_gives_a_cell(name, payload, cell):
    assert Sensor(name).hear(payload) == cell


@pytest.mark.parametrize("code", ["042", "42", "250.00", "1E5"])
def test_a_code_stays_as_it_was_sent(code):
    assert Sensor("Code").hear(code.encode()) == code
    assert Sensor("Code", key="dx").hear(b'{"dx": "%b"}' % code.encode()) == code


def test_a_duration_needs_its_unit(caplog):
    assert Sensor("Stay").hear(b"250 min") == "250 min"
    assert Sensor("Stay").hear(b"250") is None
    assert "it is not a duration with its unit" in caplog.text


@pytest.mark.parametrize("name", ["rail", "Pulse"])
@pytest.mark.parametrize(
    "payload",
    [b"s3cret", b"\xff\xfe", b'{"s3cret":1}', b"[1]", b"1e999", b"9" * 5000, b"[" * 50000, b"1" * 70000, b'"\\ud800"'],
    ids=lambda payload: repr(payload[:9]),
)
def test_an_unreadable_payload_ends_the_reading_and_is_reported_once_without_being_shown(name, payload, caplog):
    sensor = Sensor(name)
    assert sensor.hear(b"1") == 1
    assert sensor.hear(payload) is None and sensor.hear(payload) is None
    assert caplog.text.count("has no reading") == 1 and "s3cret" not in caplog.text


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"null",
        b"nan",
        b"NaN",
        b"unavailable",
        b"unknown",
        b"None",
        b"UNAVAILABLE",
        b"Unknown",
        b"NULL",
        b"Offline",
    ],
)
def test_a_device_may_say_that_it_has_no_reading(payload, caplog):
    sensor = Sensor("Zone")
    assert sensor.hear(b"hall") == "hall" and sensor.hear(payload) is None and not caplog.text


def test_a_reading_goes_stale_and_a_message_without_its_key_does_not_renew_it():
    sensor = Sensor("rail", key="contact")
    assert sensor.value() is None and sensor.hear(b'{"contact":true}') == 1
    sensor.now = 30
    assert sensor.hear(b'{"battery":97}') == 1
    sensor.now = 30.1
    assert sensor.value() is None


@pytest.mark.parametrize("keys", [{"on": word} for word in ("false", "0", "OFF", "no", False, 0)] + [{"off": "ON"}])
def test_one_reversed_word_reverses_them_all(keys):
    sensor = Sensor("rail", **keys)
    assert [sensor.hear(payload) for payload in (b"false", b"0", b"OFF")] == [1, 1, 1]
    assert [sensor.hear(payload) for payload in (b"true", b"1", b"ON")] == [0, 0, 0]


def test_a_retained_message_counts_only_if_allowed_and_never_renews_itself():
    assert Sensor("rail").hear(b"ON", retained=True) is None
    sensor = Sensor("rail", retained=True)
    assert sensor.hear(b"ON", retained=True) == 1
    sensor.now = 20
    sensor.sensors.disconnect()
    assert sensor.hear(b"ON", retained=True) == 1
    sensor.now = 31
    assert sensor.value() is None


@pytest.mark.parametrize(("retained", "after"), [(True, 1), (False, None)])
def test_no_reading_holds_across_a_break_in_the_connection(retained, after):
    sensor = Sensor("rail", retained=retained)
    assert sensor.hear(b"OFF") == 0
    sensor.sensors.disconnect()
    assert sensor.value() is None
    assert sensor.hear(b"ON", retained=True) == after


@pytest.mark.parametrize(
    ("offline", "online"),
    [
        (b"offline", b"online"),
        (b"Offline", b"Online"),
        (b"false", b"true"),
        (b'{"state":"offline"}', b'{"state":"online"}'),
    ],
)
def test_a_device_that_is_offline_has_no_reading_and_needs_a_new_one(offline, online):
    sensor = Sensor("rail", availability=["device", "bridge"], retained=True)
    assert sensor.sensors.topics == ("device", "bridge", "t") and sensor.hear(b"ON") == 1
    sensor.sensors.receive("bridge", offline, True)
    sensor.sensors.receive("device", online, True)
    assert sensor.value() is None and sensor.hear(b"ON", retained=True) is None
    sensor.sensors.receive("bridge", online, False)
    assert sensor.value() is None and sensor.hear(b"OFF") == 0


@pytest.mark.parametrize(
    ("stamp", "truth"),
    [
        ({"last_seen": "2026-10-01T12:00:00.000Z"}, None),
        ({"last_seen": "2026-12-01T12:59:00+01:00"}, None),
        ({"last_seen": 1000 * (NOON - 60)}, None),
        ({"lastSeen": NOON - 60}, None),
        ({"Time": "2026-10-01T12:00:00"}, None),
        ({"params": {"ts": NOON - 200_000}}, None),
        ({"last_seen": "2026-12-01T12:59:50+01:00"}, 1),
        ({"Time": "2026-12-01T03:00:00"}, 1),
        ({"Time": "1970-01-01T00:00:09"}, 1),
        ({"time": 12.5, "last_seen": "soon"}, 1),
    ],
)
def test_a_replayed_message_is_no_reading(stamp, truth):
    payload = json.dumps({"contact": True} | stamp).encode()
    assert Sensor("rail", key="contact", retained=True).hear(payload, retained=True) == truth
    has_bridge_time = "seen" in str(stamp).lower()
    assert Sensor("rail", key="contact").hear(payload) == (truth if has_bridge_time else 1)


def test_a_stamp_beside_a_nested_value_counts():
    payload = json.dumps({"state": {"presence": False, "lastupdated": "2026-10-01T12:00:00Z"}}).encode()
    assert Sensor("rail", key="state.presence").hear(payload) is None


def test_an_older_message_never_overrides_a_newer_one_nor_revives_a_device():
    def stamped(contact, age):
        return json.dumps({"contact": contact, "last_seen": NOON - age}).encode()

    sensor = Sensor("rail", key="contact", availability="device")
    assert [sensor.hear(stamped(*each)) for each in ((True, 1), (False, 9), (False, 1))] == [1, 1, 0]
    sensor.sensors.receive("device", b"offline", False)
    sensor.sensors.receive("device", b"online", False)
    assert [sensor.hear(stamped(*each)) for each in ((False, 1), (True, -9000), (False, 0))] == [None, 1, 0]


def test_a_reading_is_as_old_as_its_message_says():
    sensor = Sensor("rail", key="contact")
    assert sensor.hear(json.dumps({"contact": True, "last_seen": NOON - 20}).encode()) == 1
    sensor.now = 11
    assert sensor.value() is None


def test_a_change_that_is_over_before_the_next_moment_is_still_seen_once():
    sensor = Sensor("rail")
    assert sensor.hear(b"OFF") == 0
    sensor.sensors.receive("t", b"ON", False)
    assert sensor.hear(b"OFF") == 1 and sensor.value() == 0


def test_entries_that_do_not_fit_the_rules_are_all_listed():
    entries = {"rial": {}, "fast": {}, "Pulse": {"above": 1}, "rail": {"above": 1, "on": "up"}}
    sensors = RoomSensors(
        {name: SensorEntry(topic="t", stale_after=1, **keys) for name, keys in entries.items()}, RULES
    )
    problems = sensors.problems()
    assert [problem.split(":")[0] for problem in problems] == [f"sensors.{name}" for name in entries]
    assert "Did you mean 'rail'" in problems[0]
    with pytest.raises(ValidationError, match="one whole topic"):
        SensorEntry(topic="ward/+/rail", stale_after=1)
