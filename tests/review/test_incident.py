from datetime import timedelta

import pytest

from logipar.errors import InputError
from logipar.monitor.log.history import alarm_history
from logipar.review.figures import read_figures
from logipar.review.incident import read_incident
from logipar.review.pages import incident_html
from tests.conftest import ROOT
from tests.monitor.log.rooms import MIDNIGHT, reseal, stored_records
from tests.review.nights import STARTER, Night


@pytest.fixture
def night(tmp_path):
    return Night(tmp_path / "bed7")


def incident_of(night, number=0):
    return read_incident("bed7", night.folder, night.alarms[number])


@pytest.mark.parametrize("minutes_to_midnight", [60, 11.9])
def test_a_long_fall_shows_the_minute_before_its_length_and_its_reasons(night, minutes_to_midnight):
    night.now = MIDNIGHT - timedelta(minutes=minutes_to_midnight)
    with night.watched():
        night.show(("bed", 700), ("edge", 10), ("up", 10), ("floor", 360), ("up", 100))
    incident = incident_of(night)
    assert (incident.seconds_in_state, incident.may_be_longer) == (360, False)
    assert [span.value for span in incident.states] == ["In bed", "Leaving bed", "Up", "On floor", "Up"]
    assert [span.value for span in incident.facts["On a bed"]] == ["yes", "no"]
    assert (incident.end - incident.start).total_seconds() == pytest.approx(60 + 360, abs=3)
    assert (incident.fingerprint, incident.is_derived) == (STARTER.fingerprint, True)
    assert "the person is lying down" in incident.reasons and incident.counterfactual.startswith("If ")
    labels = [figures[0]["label"] for _, figures in incident.replay.moments]
    assert labels.index("floor") == 59 and labels.count("floor") < 320 and incident.replay.beds[0]["view"] == "door"
    assert "On floor for 6 min" in incident_html(incident, None)


def test_figures_are_kept_around_alarms_only(night):
    with night.watched():
        night.show(("bed", 100), ("dark", 60), ("up", 100))
    assert night.alarms and not list(night.folder.glob("figures*"))
    assert "No figures were kept" in incident_html(incident_of(night), None)


def test_an_alarm_that_goes_on_through_a_kill_is_one_incident(night):
    with night.watched(killed=True):
        night.show(("up", 20), ("floor", 20))
    (figures,) = night.folder.glob("figures*")
    figures.write_bytes(figures.read_bytes()[:-20])
    night.now += timedelta(seconds=20)
    with night.watched():
        night.show(("floor", 20))
    incident = incident_of(night)
    assert [span.value for span in incident.states] == ["Up", "On floor", "unknown", "On floor"]
    assert len(incident.replay.moments) == 59
    assert "On floor for at least 59 s" in incident_html(incident, None)


def test_an_alarm_that_the_facts_do_not_bear_out_is_said_not_to_be_derived(night):
    with night.watched():
        night.show(("up", 20), ("floor", 20))
    records = stored_records(night.files[0])
    for record in records:
        if record["type"] == "moment" and record["state"] == "on_floor":
            record["scene"]["people"]["1"]["facts"]["on_bed"] = record["facts"]["on_bed"] = 1.0
    reseal(night.files[0], records)
    incident = incident_of(night)
    assert not incident.is_derived and "does NOT derive" in incident.derivation


def test_every_alarm_of_a_stored_log_has_a_page():
    for folder in (ROOT / "tests/fixtures/log-2/bed7", ROOT / "tests/fixtures/log-3/bed7"):
        alarms = alarm_history(folder, MIDNIGHT - timedelta(days=400))
        incidents = [read_incident("bed7", folder, alarm.id) for alarm in alarms]
        assert any(incident.is_derived for incident in incidents)
        assert all(alarm.id in incident_html(each, None) for alarm, each in zip(alarms, incidents, strict=True))
        assert not any("NOT derive" in incident.derivation for incident in incidents)
        with pytest.raises(InputError, match="no such alarm"):
            read_incident("bed7", folder, "../other")


def test_stored_figures_open():
    replay = read_figures(ROOT / "tests/fixtures/board-1", "2026-12-01T23:00:04+00:00", "a1-2")
    assert len(replay.beds) == 1 and [figures[0]["label"] for _, figures in replay.moments][::4] == ["up", "floor"]


def test_a_fall_whose_beginning_was_not_seen_lasted_at_least_so_long(night):
    with night.watched():
        night.show(("dark", 10), ("floor", 20), ("up", 20))
    assert "On floor for at least 20 s" in incident_html(incident_of(night), None)
