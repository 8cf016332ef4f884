"""Clock times give the seconds that really passed, or a refusal."""

from datetime import datetime, time

import pandas as pd
import pytest

from logipar import Model, RuleSet
from logipar.data.tables.moments import read_moments
from logipar.errors import InputError
from logipar.ruleset import Fact, Rule, State

BERLIN = "Europe/Berlin"
AUTUMN = ["2024-10-27 01:30", "2024-10-27 02:30", "2024-10-27 02:00", "2024-10-27 02:30", "2024-10-27 03:00"]
SPRING = ["2024-03-31 01:59:00", "2024-03-31 03:00:00"]


def seconds(cells, **options):
    return read_moments(pd.DataFrame({"time": cells}), **options).time.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31T23:59:30", "2024-02-01 00:00:30.000"],
        ["2024-03-31T01:59:30+01:00", "2024-03-31T03:00:30+02:00"],
        ["2024-10-27 02:59:30 +0200", "2024-10-27 02:00:30+01"],
        ["2024-10-27T00:59:30Z", "2024-10-27 01:00:30 UTC"],
        ["20240131T235930", "2024/2/1 0:00:30"],
        ["31/01/2024 23:59:30", "01/02/2024 00:00:30"],
        ["1/31/24 11:59:30\u202fPM", "2/1/24 12:00:30 am"],
        ["01.02.2024 23:59", "02.02.2024 00:00"],
        ["01/02/2024 10:00", "01/02/2024 10:01"],
        ["31 Jan 2024 23:59", "1-Feb-24 0:00"],
        ["January 31, 2024 11:59 PM", "01FEB2024:00:00:00"],
        ["31.01.2024 10.59", "31.01.2024 11.00.00"],
        ["12/31/99 23:59", "1/1/00 0:00"],
        ["20240131 23:59:00", "2024-02-01 0000"],
        ["0 days 00:00:00", "0 days 00:01:00"],
        pd.date_range("2024-03-31 01:59:30", periods=2, freq="min", tz=BERLIN),
    ],
)
def test_a_minute_is_sixty_seconds_in_any_spelling(cells):
    assert seconds(cells) == [0, 60]


def test_a_time_of_day_goes_on_past_midnight():
    assert seconds(["23:59:30", "12:00:30 AM"]) == [86370, 86430]
    assert seconds(["00:02", "00:01", "00:00", "23:59", "23:58"]) == [86520, 86460, 86400, 86340, 86280]
    assert seconds(["23:59", "24:00", "00:01"]) == [86340, 86400, 86460]
    assert seconds(["20:00", "08:00", "20:00"]) == [72000, 115200, 158400]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["24-03-31 23:59", "24-04-01 00:01"], "the day from the year"),
        (["24.03.30 23:59", "24.03.31 00:01"], "the day from the year"),
        (["2024-03-30 12:00:00", "2024-03-30 12:00:01:500"], "Write a date and a time"),
        (["2024-03-30 12:00:00", "20240330T12.5"], "Write a date and a time"),
        (["23:59", "24:01"], "hours or minutes"),
    ],
)
def test_a_time_that_could_be_misread_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        seconds(cells)


@pytest.mark.parametrize(("number", "is_noted"), [(1711846740, False), (1711846740000, True), (20240331015959, True)])
def test_a_number_too_large_for_seconds_is_noted(caplog, number, is_noted):
    assert seconds([number]) == [number]
    assert ("look like milliseconds" in caplog.text) == is_noted


def test_a_workbooks_own_times_are_read(tmp_path):
    for cells, expected in (([datetime(2024, 1, 1, 8), datetime(2024, 1, 2)], [0, 57600]), ([time(0, 1)], [60])):
        pd.DataFrame({"time": cells, "a": 1}).to_excel(tmp_path / "t.xlsx", index=False)
        assert read_moments(tmp_path / "t.xlsx").time.tolist() == expected


def test_a_time_zone_carries_local_times_across_summer_time():
    assert seconds(SPRING, timezone=BERLIN) == [0, 60]
    assert seconds(AUTUMN, timezone=BERLIN) == [0, 3600, 5400, 7200, 9000]
    assert seconds(AUTUMN[::-1], timezone=BERLIN) == [9000, 7200, 5400, 3600, 0]
    two_beds = pd.DataFrame({"time": sorted(AUTUMN[:2] * 2) + AUTUMN[2:3] * 2, "sequence": ["a", "b"] * 3})
    assert read_moments(two_beds, timezone=BERLIN).time.tolist() == [0, 0, 3600, 3600, 5400, 5400]


@pytest.mark.parametrize(
    ("clock", "expected"),
    [
        (["01:50", "02:10", "02:20"], [0, 1200, 1800]),
        (["02:30", "02:30"], [0, 3600]),
        (["02:00", "02:00", "02:30", "02:30", "02:00", "02:00"], [0, 0, 1800, 1800, 3600, 3600]),
    ],
)
def test_the_order_of_the_rows_settles_the_hour_that_comes_twice(clock, expected):
    assert seconds([f"2024-10-27 {time}" for time in clock], timezone=BERLIN) == expected


def test_times_with_an_offset_keep_it_under_a_time_zone():
    assert seconds(["2024-10-27 00:00Z", "2024-10-27 03:00"], timezone=BERLIN) == [0, 7200]
    assert seconds(["2024-10-27 00:00Z", "2024-10-27 03:00Z"], timezone=BERLIN) == [0, 10800]


def test_a_spreadsheets_day_numbers_are_noted(caplog):
    seconds([45364.1, 45364.3])
    assert not caplog.text
    seconds([45364.3333333333, 45365.3958333333])
    assert "look like a spreadsheet's numbers for dates" in caplog.text


def test_without_a_time_zone_a_spring_night_is_noted(caplog):
    assert seconds(SPRING) == [0, 3660]
    assert "row 2: if the clocks changed that night" in caplog.text


@pytest.mark.parametrize(
    ("cells", "timezone", "complaint"),
    [
        (AUTUMN, None, "row 3.*end of summer time.*--timezone"),
        (["2024-03-31 02:30"], BERLIN, "skipped that time"),
        (SPRING, "Berlin", "not a time zone"),
        (["01/02/2024 10:00", "02/02/2024 10:00"], None, "the day from the month"),
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], None, "row 2.*has no offset"),
        (["2024-01-01 10:00", "2024-01-01 11:00", "12"], None, "row 3.*Write a date and a time"),
        (["1", "2", "0:03"], None, "row 3.*Write seconds"),
    ],
)
def test_what_could_be_misread_is_refused(cells, timezone, complaint):
    with pytest.raises(InputError, match=complaint):
        seconds(cells, timezone=timezone)


def test_a_video_needs_the_time_from_its_start():
    assert read_moments(pd.DataFrame({"time": ["0:01:30"], "view:a": "a.mp4"})).time.tolist() == [90]
    for cell, complaint in (("2024-01-01 10:00", "when its video starts"), ("1:30", "hours or minutes")):
        with pytest.raises(InputError, match=complaint):
            read_moments(pd.DataFrame({"time": [cell], "view:a": "a.mp4"}))


def test_predict_gives_the_clock_back(run):
    facts = [Fact("up"), Fact("was_up", recently="up", seconds=90)]
    rules = [Rule("r", when=["was_up"], weights={"busy": 1})]
    RuleSet(states=[State("calm"), State("busy")], facts=facts, rules=rules).save("r.toml")
    pd.DataFrame({"time": SPRING, "fact:up": [1, 0]}).to_csv("t.csv", index=False)
    lines = run("predict", "r.toml", "t.csv", "--timezone", BERLIN).out.splitlines()
    assert [line.split(",")[2:4] for line in lines[1:]] == [[SPRING[0], "busy"], [SPRING[1], "busy"]]

    segment = pd.DataFrame({"start": ["2024-03-31T01:59:59"], "end": ["2024-03-31T03:00:01"], "fact:up": 1})
    found = Model.load("r.toml").predict(segment, fps=1, timezone=BERLIN)
    assert found.time.tolist() == ["2024-03-31T01:59:59+01:00", "2024-03-31T02:00:00+01:00"]
