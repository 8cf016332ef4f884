"""What `diff` says about alarms, against the alarms that the tracker gives."""

import random
import tomllib
from dataclasses import fields, replace

import numpy as np
import pytest

from logipar import RuleSet, symbolic
from logipar.ruleset import Alarm, Fact, Rule, State, Tracking
from logipar.ruleset.posterior import winners
from logipar.ruleset.timeline import tracked_states, window_values

RULES = """
format = 3
[states.resting]
bias = 1.03
[states.walking]
[states.fall]
label = "Fall"
alarm = true

[facts.down]
says = "the patient is down"
prior = 0.2
[facts.upright]
[facts.steps]
prior = 0.3
[facts.spare]
prior = 0.9
[facts.spare_too]
[facts.spare_3]
[facts.elderly]
column = "Age"
above = 80
prior = 0.6
[facts.very_old]
column = "Age"
above = 90
[facts.sedated]
column = "Drug"
equals = "sedative"
[facts.unmeasured]
column = "Pulse"
missing = true
[facts.walked]
recently = "steps"
seconds = 2
prior = 0.4
[facts.idle_window]
held = "spare"
seconds = 7
[facts.frail_or_drowsy]
any = ["sedated", "very_old"]
[facts.at_risk]
all = ["frail_or_drowsy", "steps"]

[rules.fallen]
when = ["down", "walked"]
weights = { fall = 3.17 }
[rules.frail]
when = ["elderly", "not very_old", "sedated"]
weights = { fall = 0.71 }
[rules.no_pulse]
when = ["unmeasured"]
weights = { fall = 0.59 }
[rules.risky]
when = ["at_risk"]
weights = { fall = 0.43 }
[rules.up]
when = ["upright"]
weights = { walking = 2.29 }

[facts.company]
[facts.in_company]
held = "company"
seconds = 4
[alarms.wander]
state = "walking"
when = ["not in_company"]
priority = "medium"
delay = 6
says = "is wandering"
[alarms.restless]
nobody = "resting"
enabled = false

[tracking]
delay = 1
unlikely = [["resting", "fall"]]
unlikely_delay = 3
release = 2

[constraints]
at_most_one = [["down", "upright"]]
"""
FIRST_RULE = '[rules.fallen]\nwhen = ["down", "walked"]\nweights = { fall = 3.17 }\n'

# Each edit is a list of replacements in the file.
HARMLESS = {
    "nothing": [],
    "comment": [("[tracking]", "# Agreed with the night shift.\n[tracking]")],
    "says": [("the patient is down", "on the floor")],
    "says_not": [("prior = 0.2", 'prior = 0.2\nsays_not = "the patient is up"')],
    "words of an alarm": [("is wandering", "walks about")],
    "spelling of a delay": [("delay = 6", 'delay = "0.1 min"')],
    "name of an alarm's window": [("in_company", "attended")],
    "prior of an alarm's fact": [("seconds = 4", "seconds = 4\nprior = 0.9")],
    "label": [('"Fall"', '"A fall"')],
    "fixed": [("[facts.upright]", "[facts.upright]\nfixed = true")],
    "doubt": [("[facts.upright]", '[facts.upright]\ndoubt = "drifted"')],
    "locked": [("[rules.up]", "[rules.up]\nlocked = true")],
    "rule name": [("rules.no_pulse", "rules.pulse_missing")],
    "rule order": [(FIRST_RULE, ""), ("[tracking]", f"{FIRST_RULE}[tracking]")],
    "literal order": [('"not very_old", "sedated"', '"sedated", "not very_old"')],
    "fact order": [("[facts.spare_too]\n", ""), ("[facts.down]", "[facts.spare_too]\n[facts.down]")],
    "weight of zero": [("walking = 2.29", "walking = 2.29, resting = 0")],
    "rule without weight": [("[tracking]", '[rules.note]\nwhen = ["spare"]\nweights = {}\n[tracking]')],
    "prior of an unused fact": [("prior = 0.9", "prior = 0.1")],
    "prior of a fact that is only watched": [("prior = 0.3", "prior = 0.8")],
    "prior of a column fact": [("prior = 0.6", "prior = 0.7")],
    "unused window": [("seconds = 7", "seconds = 9")],
    "name of a column fact": [("elderly", "over_80")],
    "name of a combined fact": [("frail_or_drowsy", "weak")],
    "order within a combined fact": [('["sedated", "very_old"]', '["very_old", "sedated"]')],
    "prior of an inner combined fact": [("[facts.frail_or_drowsy]", "[facts.frail_or_drowsy]\nprior = 0.1")],
    "name of a window": [("walked", "has_walked")],
    "name of a state without an alarm": [("resting", "calm")],
    "spelling of a category": [('"sedative"', '"SEDATIVE"')],
    "order within a constraint": [('["down", "upright"]', '["upright", "down"]')],
    "constraint on unused facts": [("at_most_one = [", 'at_most_one = [["spare_too", "spare_3"], ')],
}
HARMFUL = {
    "alarm deleted": ([("alarm = true", "")], "state fall no longer raises an alarm"),
    "alarm added": ([("[states.walking]", "[states.walking]\nalarm = true")], "state walking now raises an alarm"),
    "alarm renamed": ([("states.fall", "states.fell"), ("fall =", "fell ="), ('"fall"]', '"fell"]')], "name fell"),
    "alarm in a quiet state's place": (
        [("[states.walking]", "[states.slumped]\nalarm = true"), ("walking", "slumped")],
        "state slumped is added, and raises an alarm",
    ),
    "state added": ([("[facts.down]", "[states.away]\nbias = 1.2\n[facts.down]")], "state away is added"),
    "state order": ([("[states.walking]\n", ""), ("[facts.down]", "[states.walking]\n[facts.down]")], "a tie goes"),
    "declared alarm renamed": ([("alarms.wander", "alarms.roam")], "alarm wander is removed\n  alarm roam is added"),
    "alarm's state": ([('state = "walking"', 'state = "fall"')], "is now about someone in fall, and was about"),
    "nobody": ([('nobody = "resting"', 'nobody = "fall"')], "was about nobody in resting (where a room enables it)"),
    "when": ([('["not in_company"]', "[]")], "so alarm wander can hold at other moments"),
    "alarm's window": ([("seconds = 4", "seconds = 8")], 'the last 8 s", so alarm wander can hold'),
    "priority": ([('"medium"', '"low"')], "the priority of alarm wander goes from medium to low"),
    "alarm's delay": ([("delay = 6", "delay = 7")], "the delay of alarm wander goes from 6 s to 7 s"),
    "alarm's release": ([("delay = 6", "delay = 6\nrelease = 1")], "the release of alarm wander goes from 3 s to 1 s"),
    "between": ([("delay = 6", 'delay = 6\nbetween = ["22:00", "06:00"]')], "now applies from 22:00 to 06:00"),
    "enabled": ([("enabled = false", "")], "alarm restless is now enabled"),
    "remember": ([("release = 2", "release = 2\nremember = 5")], "remember goes from 43200 s to 5 s"),
    "remember_in_alarm": ([("release = 2", "release = 2\nremember_in_alarm = 5")], "goes from 600 s to 5 s"),
    "bias": ([("bias = 1.03", "")], "the bias of state resting goes from 1.03 to 0"),
    "delay": ([("delay = 1", "delay = 600")], "delay goes from 1 s to 600 s"),
    "delay deleted": ([("delay = 1\n", "")], "delay goes from 1 s to 0 s"),
    "release": ([("release = 2", "")], "release goes from 2 s to 0 s"),
    "unlikely_delay": ([("unlikely_delay = 3", "unlikely_delay = 9")], "goes from 3 s to 9 s for resting to fall"),
    "wait_at_start": ([("release = 2", "release = 2\nwait_at_start = true")], "wait_at_start is turned on"),
    "unlikely": ([('[["resting",', '[["walking",')], "goes from 1 s to 3 s for walking to fall"),
    "prior": ([("prior = 0.2", "")], "the prior of fact down goes from 0.2 to 0.5"),
    "prior of a window": ([("prior = 0.4", "prior = 1")], "the prior of fact walked goes from 0.4 to 1"),
    "seconds": ([("seconds = 2", "seconds = 5")], 'to "steps at some time in the last 5 s"'),
    "kind of window": ([("recently =", "held =")], 'to "steps throughout the last 2 s"'),
    "watched fact": ([('recently = "steps"', 'recently = "upright"')], 'to "upright at some time'),
    "negation in a window": ([('recently = "steps"', 'recently = "not steps"')], 'to "not steps at some time'),
    "any to all": ([("any =", "all =")], 'fact frail_or_drowsy goes from "Drug is sedative or Age above 90" to'),
    "negation in all": ([('drowsy", "steps"', 'drowsy", "not steps"')], 'to "frail_or_drowsy and not steps"'),
    "prior of a combined fact": ([("[facts.at_risk]", "[facts.at_risk]\nprior = 1")], "prior of fact at_risk"),
    "threshold": ([("above = 80", "above = 70")], 'fact elderly goes from "Age above 80" to "Age above 70"'),
    "threshold onto another": ([("above = 80", "above = 90")], 'to "Age above 90"'),
    "category": ([('"sedative"', '"diuretic"')], 'from "Drug is sedative" to "Drug is diuretic"'),
    "column": ([('"Pulse"', '"Age"')], 'from "Pulse is empty" to "Age is empty"'),
    "code": ([('equals = "sedative"', 'code = "N05"')], "N05"),
    "unit": ([("missing = true", 'above = 4\nunit = "h"')], 'to "Pulse above 4 h"'),
    "missing": ([("missing = true", "above = 100")], 'from "Pulse is empty" to "Pulse above 100"'),
    "name of a supplied fact": ([("steps", "strides")], 'to "strides at some time'),
    "weight": ([("3.17", "3.18")], "rule fallen is changed"),
    "body": ([('["upright"]', '["not upright"]')], "rule up is changed"),
    "rule removed": ([(FIRST_RULE, "")], "rule fallen is removed"),
    "rule repeated": ([("[tracking]", FIRST_RULE.replace("fallen", "again") + "[tracking]")], "rule again is added"),
    "at_most_one": ([('at_most_one = [["down", "upright"]]', "")], "down and upright may now hold together"),
    "implies": (
        [("[constraints]", '[constraints]\nimplies = [["down", "spare"]]')],
        "down and not spare may no longer hold together",
    ),
}
CELLS = {
    "Age": [None, 60, "75", 80, 85.5, 95],
    "Drug": ["", "sedative", " Sedative", "diuretic"],
    "Pulse": [None, "?", 70, 120],
}
SUPPLIED = ["down", "upright", "steps", "strides", "spare", "spare_too", "spare_3", "company"]


def edited(replacements, text=RULES):
    for old, new in replacements:
        text = text.replace(old, new)
    return text


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (tmp_path / "rules.toml").write_text(text)
        return RuleSet.load(tmp_path)

    return from_text


def alarms(rules, seed, moments=300):
    """The alarm at each moment of a random timeline: False, True while it outlasts its state, or the state's name."""
    generator = np.random.default_rng(seed)
    times = generator.choice([0.2, 0.5, 1.0], moments).cumsum()
    values = {}
    for name in SUPPLIED:
        levels = generator.choice([0.0, 1.0, np.nan, *generator.random(3)], moments // 5)
        values[name] = levels.repeat(5)
    for _ in range(moments // 20):
        record = {column: cells[generator.integers(len(cells))] for column, cells in CELLS.items()}
        if any(fact.unit for fact in rules.facts) and isinstance(record["Pulse"], int):
            record["Pulse"] = f"{record['Pulse']} h"  # a rule with a unit refuses a bare number
        for name, truth in rules.record_facts(record).items():
            values.setdefault(name, []).extend([truth] * 20)
    for fact in rules.facts:
        if fact.watches:
            watched = np.array(values[fact.watches])
            values[fact.name] = window_values(fact, times, 1 - watched if fact.inputs[0].negated else watched)
    rows = np.column_stack([values.get(name, np.full(moments, np.nan)) for name in rules.fact_names])
    tracked, is_on = tracked_states(rules, times, winners(rules, rows))
    states = [rules.states[index] for index in tracked]
    return [state.name if state.alarm else on for state, on in zip(states, is_on.tolist(), strict=True)]


@pytest.mark.parametrize("name", HARMLESS)
def test_an_edit_that_cannot_matter_leaves_the_alarms_alike(load, name):
    assert all(old in RULES for old, _ in HARMLESS[name])
    found = symbolic.diff(load(RULES), load(edited(HARMLESS[name])))
    assert found.alarms_alike is True
    assert "The alarms are the same" in str(found)


def test_a_state_with_another_name_and_bias_is_not_taken_for_the_old_one(load):
    said = str(symbolic.diff(load(RULES), load(edited([("resting", "asleep"), ("bias = 1.03", "bias = 2")]))))
    assert "state asleep is added, and can win" in said and "the bias of state resting" not in said


@pytest.mark.parametrize("name", HARMFUL)
def test_an_edit_that_can_change_an_alarm_is_named(load, name):
    replacements, words = HARMFUL[name]
    old = load(RULES)
    new = load(edited(replacements))
    found = symbolic.diff(old, new)
    assert found.alarms_alike is False
    assert words in str(found).partition("The alarms can differ")[2]
    assert "decide alike" not in str(found)
    assert symbolic.diff(new, old).alarms_alike is False


def test_the_edits_cover_every_key_of_the_format():
    """A key that is added to the format needs a decision in alarm_changes.py, and an edit here."""

    def entries(text):
        tables = tomllib.loads(text)
        parts = {"tracking": tables["tracking"], "constraints": tables["constraints"]}
        for section in ("states", "facts", "rules", "alarms"):
            parts |= {(section, name): entry for name, entry in tables[section].items()}
        return {(place, key, str(value)) for place, entry in parts.items() for key, value in entry.items()}

    edits = [*HARMLESS.values(), *(replacements for replacements, _ in HARMFUL.values())]
    changed = {key for edit in edits for _, key, _ in entries(RULES) ^ entries(edited(edit))}
    keys = {field.name for part in (State, Fact, Rule, Alarm, Tracking) for field in fields(part)}
    assert changed == (keys | {"at_most_one", "implies"}) - {"name"}


@pytest.mark.slow
def test_alike_alarms_are_equal_on_random_timelines(load):
    generator = random.Random(0)
    old = load(RULES)
    expected = [alarms(old, seed) for seed in range(4)]
    assert {False, True, "fall"} == {alarm for timeline in expected for alarm in timeline}
    harmful = [[], *(replacements for replacements, _ in HARMFUL.values())]
    alike = 0
    differing = 0
    for harm in harmful * 3 + [[]] * 30:
        text = edited(harm)
        for replacements in HARMLESS.values():
            if generator.random() < 0.25 and all(old_text in text for old_text, _ in replacements):
                text = edited(replacements, text)
        new = load(text)
        is_equal = [alarms(new, seed) for seed in range(4)] == expected
        is_alike = symbolic.diff(old, new).alarms_alike
        assert is_equal or not is_alike, text
        alike += is_alike
        differing += not is_equal
    assert alike == 33
    assert differing > 60  # the timelines can tell edits apart


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (Tracking(delay=1), Tracking(delay=1, unlikely_delay=9)),
        (Tracking(delay=2), Tracking(delay=2, unlikely=[("resting", "unattended_exit")], unlikely_delay=1)),
    ],
)
def test_an_unlikely_delay_that_no_change_waits_for_cannot_matter(bed_exit, old, new):
    found = symbolic.diff(replace(bed_exit, tracking=old), replace(bed_exit, tracking=new))
    assert found.alarms_alike
    assert "[tracking] unlikely_delay goes from 0 s" in str(found)


def test_waiting_at_the_start_cannot_matter_without_a_delay(bed_exit):
    found = symbolic.diff(bed_exit, replace(bed_exit, tracking=Tracking(wait_at_start=True)))
    assert found.alarms_alike
    assert "[tracking] wait_at_start goes from false to true" in str(found)


def test_the_same_states_are_not_taken_for_the_same_alarms(bed_exit):
    slow = replace(bed_exit, tracking=Tracking(delay=600))
    found = symbolic.diff(slow, replace(bed_exit, tracking=Tracking(delay=1)))
    assert (found.alike, found.alarms_alike) == (True, False)
    assert str(found) == (
        "~ [tracking] delay goes from 600 s to 1 s\n"
        "Proved: the two give the same state in every true/false scene.\n"
        "The alarms can differ:\n"
        "  delay goes from 600 s to 1 s, so an alarm can start and end sooner"
    )


def test_a_default_is_written_out(load):
    found = symbolic.diff(load(RULES), load(edited([("alarm = true", ""), ("prior = 0.2", "")])))
    assert found.other == ["state fall: alarm goes from true to false", "fact down: prior goes from 0.2 to 0.5"]


def test_rules_without_an_alarm_state_have_the_same_alarms(load):
    declared = RULES[RULES.index("[alarms.wander]") : RULES.index("[tracking]")]
    quiet = edited([("alarm = true", ""), (declared, "")])
    found = symbolic.diff(load(quiet), load(edited([(FIRST_RULE, "")], quiet)))
    assert (found.alike, found.alarms_alike) == (False, True)
    assert str(found).endswith("The alarms are the same: neither has a state that raises one.")


def test_a_change_to_a_declared_alarm_is_listed(load):
    found = symbolic.diff(load(RULES), load(edited([("not in_company", "in_company")])))
    assert found.other == ["alarm wander: when goes from ['not in_company'] to ['in_company']"]


def test_the_trackers_times_cannot_matter_to_declared_alarms(load):
    declared = edited([("alarm = true", "")])
    assert symbolic.diff(load(declared), load(edited([("delay = 1", "delay = 9")], declared))).alarms_alike
    assert not symbolic.diff(load(declared), load(edited([(FIRST_RULE, "")], declared))).alarms_alike


def test_the_order_of_the_wards_rules_does_not_matter(ward):
    assert symbolic.diff(ward, replace(ward, rules=ward.rules[::-1])).alarms_alike


@pytest.mark.parametrize("at_most_one", [[], [["a", "b"]]])
def test_an_order_whose_rounding_decides_a_tie_matters(at_most_one):
    old = RuleSet(
        states=[State("calm", bias=0.6), State("fall", alarm=True)],
        facts=[Fact(name) for name in "abc"],
        rules=[Rule(name, when=[name], weights={"fall": tenths / 10}) for tenths, name in enumerate("abc", 1)],
        at_most_one=at_most_one,
    )
    new = replace(old, rules=old.rules[::-1])
    scene = dict.fromkeys("abc", 1)
    assert (old.classify(scene), new.classify(scene)) == ("fall", "calm")
    found = symbolic.diff(old, new)
    assert not found.alarms_alike
    assert "rounding decides a tie" in str(found)
