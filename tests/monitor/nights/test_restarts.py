"""Short scripts for what random nights seldom reach."""

from dataclasses import replace

from tests.monitor.nights.room import Room
from tests.monitor.nights.script import DISK_FULL, ON_FLOOR, Cut, Outage, Stretch, World, night_of
from tests.monitor.nights.simulation import outcome_of

FRAMES = [0.5] * 4
MINUTE = [*FRAMES, 8.0, 10.0, 20.0, 20.0]


def night(*stretches):
    return night_of(0)._replace(stretches=[Stretch(World(), MINUTE), *stretches])


def test_someone_hidden_in_bed_is_still_in_bed_after_a_restart_in_the_dark():
    hidden = World(hidden=frozenset({0}))
    dark = replace(hidden, is_dark=True)
    outcome = outcome_of(
        night(
            Stretch(hidden, MINUTE),
            Stretch(dark, FRAMES),
            Stretch(dark, FRAMES, outage=Outage(5)),
            Stretch(hidden, MINUTE),
        )
    )
    assert outcome.violations == []
    assert outcome.events["alarm not_watched"] == 0


def test_a_restart_that_wrote_only_the_newline_after_a_torn_line_is_no_damage():
    outage = Outage(5, cut=Cut(0, 0.5), restart_cut=Cut(0, 0.0006))
    outcome = outcome_of(night(Stretch(World(postures=(ON_FLOOR,)), MINUTE, outage=outage)))
    assert outcome.happenings["kill during a restart"] == 1
    assert outcome.events["log_damaged"] == 0
    assert outcome.violations == []


def test_a_damaged_first_line_of_a_day_loses_no_open_alarm():
    fallen = World(postures=(ON_FLOOR,))
    outcome = outcome_of(
        night(
            Stretch(fallen, FRAMES),
            Stretch(fallen, FRAMES, clock_step=86400),
            Stretch(World(), MINUTE * 3, outage=Outage(5, damage_at=0.05)),
        )
    )
    assert outcome.violations == []
    assert outcome.events["escalated"] == 1


def test_a_damaged_reserve_is_passed_over(tmp_path):
    full = World(postures=(ON_FLOOR,), disk=DISK_FULL)
    Room(night(Stretch(full, MINUTE)), tmp_path).play()
    reserve = tmp_path / ".reserve"
    content = reserve.read_bytes()
    assert b'"priority"' in content
    reserve.write_bytes(content.replace(b'"priority"', b'"pqiority"', 1))

    room = Room(night(), tmp_path)
    room.play()
    assert room.steps[0].events[0]["event"] == "started"
