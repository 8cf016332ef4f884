"""A room's `alarms`, and the ward's `timezone`."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from logipar import RuleSet
from logipar.monitor.log.replay import replay
from logipar.ruleset import Alarm, Fact, State
from logipar.ward.file import load_ward
from logipar.ward.planning import plan_ward
from tests.monitor.scenes import events, film, restless_model

STARTER_ROOM = """
format = 2
mqtt = "mqtt://127.0.0.1/never-connected"
[rooms.bed7.sensors]
someone = { topic = "a", stale_after = 60 }
body_down = { topic = "b", stale_after = 60 }
on_bed = { topic = "c", stale_after = 60 }
edge_sit = { topic = "d", stale_after = 60 }
someone_near = { topic = "f", stale_after = 60 }
[rooms.bed7.alarms]
"""


def planned(tmp_path, policy):
    (tmp_path / "ward.toml").write_text(STARTER_ROOM + policy)
    return plan_ward(load_ward(tmp_path / "ward.toml"))


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("fall = { enabled = false }", "`enabled` switches off the high alarm fall, and that breaks"),
        ("fall = { delay = 20 }", "`delay` delays the high alarm fall"),
        ("fall = { between = ['22:00', '06:00'] }", "`between` restricts the hours of the high alarm"),
        ("bed_exi = { enabled = true }", "Did you mean 'bed_exit'?"),
        ("bed_exit = { delay = 'soon' }", "bed_exit"),
    ],
)
def test_a_wrong_policy_or_one_that_breaks_a_proof_is_refused(tmp_path, policy, message):
    plan = planned(tmp_path, policy)
    (problem,) = plan.problems
    assert problem.startswith("rooms.bed7: alarms: ") and message in problem and not plan.rooms


def test_an_accepted_policy_says_what_is_proved_now(tmp_path):
    plan = planned(tmp_path, "not_back = { enabled = true, delay = '10 min' }")
    (proof,) = plan.proofs
    assert proof.startswith("rooms.bed7: The alarm not_back is proved to come within 600 s")
    assert plan.rooms[0].policy == {"not_back": {"enabled": True, "delay": 600}}


def test_each_room_follows_its_own_policy_by_the_wards_clock(run):
    zone = "Asia/Tokyo"
    now = datetime.now(UTC).astimezone(ZoneInfo(zone))

    def hours(start, end):
        return [f"{now + timedelta(hours=offset):%H:%M}" for offset in (start, end)]

    rules = RuleSet(
        states=[State("calm"), State("up", bias=1)],
        facts=[Fact("moving")],
        alarms=[Alarm("is_up", state="up", priority="low", enabled=False)],
    )
    restless_model().save("model")
    rules.save("model/rules.toml")
    film("still.mp4", [("still", 1)])
    lines = ["format = 2", "model = 'model'", f"timezone = '{zone}'"]
    for room, between in {"now": hours(-1, 1), "later": hours(1, 23)}.items():
        lines += [f"[rooms.{room}]", "cameras = { door = 'still.mp4' }"]
        lines.append(f"alarms.is_up = {{ enabled = true, priority = 'medium', between = {between} }}")
    Path("ward.toml").write_text("\n".join(lines))
    result = run("ward", "ward.toml")
    assert [(event["room"], event["priority"]) for event in events(result.out, "alarm")] == [("now", "medium")]
    replays = [replay(rules, Path("logs", room)) for room in ("now", "later")]
    assert [(each.problem, each.alarms) for each in replays] == [(None, 1), (None, 0)]
