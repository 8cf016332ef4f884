"""`monitor` and `replay` with facts made from facts."""

from dataclasses import replace

from logipar.ruleset import Fact, Rule
from tests.monitor.scenes import RULES, events, records, restless_model

SECOND_LEVEL = replace(
    RULES,
    facts=[
        *RULES.facts,
        Fact("at_risk", all=["not long_quiet", "old"]),
        Fact("long_quiet", held="quiet", seconds=0.5),
        Fact("quiet", any=["not moving", "not old"]),
    ],
    rules=[Rule("stirs", when=["at_risk"], weights={"restless": 4})],
)


def test_an_alarm_on_derived_facts_has_its_reasons_and_replays(run, cameras):
    restless_model().save("model")
    SECOND_LEVEL.save("model/rules.toml")
    flags = [f"--camera={name}={source}" for name, source in cameras.items()]
    status, out, _ = run("monitor", "model", *flags, "--log", "audit.jsonl", "--set", "Age=83")
    _, first, _ = events(out, "alarm")  # one comes at the start, before the room has been quiet for long
    assert status == 0 and first["cameras"] == ["bed", "door"]
    assert first["why"]["steps"][0]["literals"][0]["decided_by"]["literal"] == "not long_quiet"
    assert first["counterfactual"]["state"] == "calm" and "at_risk" not in first["counterfactual"]["changes"]
    assert set(records("moment")[0]["facts"]) == set(SECOND_LEVEL.fact_names)
    assert run("replay", "model", "audit.jsonl").status == 0
