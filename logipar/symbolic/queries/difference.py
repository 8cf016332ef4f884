"""What an edit changed: in the file, in the states that win, and in the alarms."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field

from logipar.errors import UndecidedError
from logipar.ruleset import Alarm, Fact, Rule, RuleSet, State, Tracking
from logipar.ruleset.document import unparse
from logipar.ruleset.ruleset import Facts
from logipar.ruleset.words import describe_body, describe_weights
from logipar.symbolic.queries.alarm_changes import alarm_changes, has_alarm, is_reordered
from logipar.symbolic.queries.alignment import match_rules, nonzero_weights, over_shared_facts
from logipar.symbolic.queries.crisp_scenes import crisp_values
from logipar.symbolic.queries.equivalence import differing_scene, differing_soft_scene
from logipar.symbolic.queries.sentences import Answer, describe_scene, label
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline
from logipar.text import number_text, printable

_OTHER_FACTS = "perception differs, so the same footage can give other facts, and another state can win"


@dataclass(frozen=True, kw_only=True)
class Difference(Answer):
    """What differs between two rule sets. Rules are matched by body.

    `alike` is a proof that the same state wins in every true/false scene; otherwise `scene` is one that differs.
    Rules that are alike can still differ on soft or unknown facts: `soft_scene` is such a scene, if sampling met one.

    `alarms_alike` is true only if nothing that an alarm depends on has changed, so it covers soft and unknown facts
    and every timeline. If it is false, the text says which changes can change an alarm.

    `undecided` has the reason for each of those two that was not found in time, and is None. `diff` raises instead.
    """

    added: list[str]
    removed: list[str]
    reweighted: list[str]
    other: list[str]
    alike: bool | None
    alarms_alike: bool | None
    scene: dict[str, float | None] | None
    soft_scene: dict[str, float | None] | None
    undecided: dict[str, str] = field(default_factory=dict)


def diff(old: RuleSet, new: RuleSet, *, time_limit: float = TIME_LIMIT) -> Difference:
    """Compare two rule sets: their states over the scenes that obey the constraints they share, and their alarms."""
    difference = diff_with_perception(old, new, [], time_limit=time_limit)
    if difference.undecided:
        raise UndecidedError(next(iter(difference.undecided.values())))
    return difference


def diff_with_perception(
    old: RuleSet, new: RuleSet, perception_changes: Sequence[str], *, time_limit: float
) -> Difference:
    """Like `diff`, for rules whose supplied facts come from different perception. Each change is a phrase to list.

    Past the time limit it still gives the changes to the file.
    """
    before, after = over_shared_facts(old, new)
    removed, added, pairs = match_rules(before, after)
    reweighted = [(was, now) for was, now in pairs if nonzero_weights(was) != nonzero_weights(now)]
    other = [*_name_and_lock_changes(pairs), *_declaration_changes(old, new)]

    deadline = Deadline(time_limit)
    undecided = {}
    differing = None
    try:
        differing = differing_scene(before, after, deadline)
    except UndecidedError as error:
        undecided["alike"] = str(error)
    scene = None if differing is None else crisp_values(before, differing)
    soft_scene = differing_soft_scene(before, after) if scene is None else None
    changes_to_alarms = []
    try:
        changes_to_alarms = alarm_changes(old, new, deadline)
    except UndecidedError as error:
        undecided["alarms_alike"] = str(error)
    can_alarm = has_alarm(old) or has_alarm(new)
    if perception_changes and can_alarm:
        changes_to_alarms = [*changes_to_alarms, f"the {_OTHER_FACTS}"]

    lines = [f"~ {change}" for change in perception_changes]
    lines += [f"- {_describe_rule(before, rule)}" for rule in removed]
    lines += [f"+ {_describe_rule(after, rule)}" for rule in added]
    lines += [f"~ {_describe_rule(after, now)} (was {describe_weights(before, was)})" for was, now in reweighted]
    lines += [f"~ {change}" for change in other]
    if "alike" in undecided:
        lines.append(f"Do they give the same state in every true/false scene? {undecided['alike']}")
    elif scene is not None:
        lines.append(f"They differ {_describe_disagreement(before, after, scene)}")
    elif changes_to_alarms or perception_changes or undecided:
        lines.append("Proved: the two give the same state in every true/false scene.")
    else:
        lines.append("Proved: the two decide alike in every true/false scene.")
    if soft_scene is not None:
        lines.append(f"With soft facts they can differ, as {_describe_disagreement(before, after, soft_scene)}")
    if "alarms_alike" in undecided:
        lines.append(f"Does the new order of the rules change an alarm, by rounding? {undecided['alarms_alike']}")
    if changes_to_alarms or "alarms_alike" not in undecided:
        lines.append(_describe_alarms(old, new, changes_to_alarms))
    if perception_changes and not can_alarm:
        lines.append(f"The {_OTHER_FACTS}.")

    return Difference(
        added=[rule.name for rule in added],
        removed=[rule.name for rule in removed],
        reweighted=[now.name for _, now in reweighted],
        other=[*perception_changes, *other],
        alike=None if "alike" in undecided else scene is None,
        alarms_alike=None if "alarms_alike" in undecided else not changes_to_alarms,
        scene=scene,
        soft_scene=soft_scene,
        undecided=undecided,
        text="\n".join(lines),
    )


def _describe_rule(rules: RuleSet, rule: Rule) -> str:
    return f"{rule.name}: if {describe_body(rules, rule.when)}, then {describe_weights(rules, rule)}"


def _describe_disagreement(before: RuleSet, after: RuleSet, facts: Facts) -> str:
    was = label(before, before.classify(facts))
    now = label(after, after.classify(facts))
    return f"here, where {was} becomes {now}: {describe_scene(before, facts)}."


def _describe_alarms(old: RuleSet, new: RuleSet, changes: list[str]) -> str:
    if changes:
        return "\n  ".join(["The alarms can differ:", *changes])
    if not has_alarm(old):
        return "The alarms are the same: neither has a state that raises one."
    text = "The alarms are the same on every timeline, with soft and unknown facts too."
    if is_reordered(old, new):
        text += " The new order changes only how the scores are rounded in their last digit."
    return text


def _name_and_lock_changes(pairs: list[tuple[Rule, Rule]]) -> Iterator[str]:
    for was, now in pairs:
        if was.name != now.name:
            yield f"rule {was.name} is now called {now.name}"
    for was, now in pairs:
        if was.locked != now.locked:
            yield f"rule {now.name} is {'now' if now.locked else 'no longer'} locked"


def _declaration_changes(old: RuleSet, new: RuleSet) -> Iterator[str]:
    """Every change outside the rules, whether or not it matters."""
    yield from _entry_changes("state", old.states, new.states)
    yield from _entry_changes("fact", old.facts, new.facts)
    yield from _entry_changes("alarm", old.alarms, new.alarms)
    if old.state_names != new.state_names and set(old.state_names) == set(new.state_names):
        yield "the states are in another order, which decides ties"
    old_constraints = unparse(old)["constraints"]
    new_constraints = unparse(new)["constraints"]
    if old_constraints != new_constraints:
        yield f"[constraints] goes from {old_constraints or 'nothing'} to {new_constraints or 'nothing'}"
    old_tracking = _describe_tracking(old.tracking)
    new_tracking = _describe_tracking(new.tracking)
    for key in old_tracking:
        if old_tracking[key] != new_tracking[key]:
            yield f"[tracking] {key} goes from {old_tracking[key]} to {new_tracking[key]}"


def _entry_changes(
    kind: str, old: Sequence[State | Fact | Alarm], new: Sequence[State | Fact | Alarm]
) -> Iterator[str]:
    before = {entry.name: asdict(entry) for entry in old}
    after = {entry.name: asdict(entry) for entry in new}
    for name in before | after:
        if name not in before:
            yield f"{kind} {name} is added"
        elif name not in after:
            yield f"{kind} {name} is removed"
        else:
            for key, was in before[name].items():
                now = after[name][key]
                if was != now:
                    yield f"{kind} {name}: {key} goes from {_describe_value(was)} to {_describe_value(now)}"


def _describe_value(value: object) -> str:
    if value is None:
        return "nothing"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return str(list(map(str, value)))
    return printable(str(value))


def _describe_tracking(tracking: Tracking) -> dict[str, str]:
    unlikely = [list(pair) for pair in tracking.unlikely]
    return {
        "delay": f"{number_text(tracking.delay)} s",
        "unlikely": str(unlikely or "nothing"),
        "unlikely_delay": f"{number_text(tracking.unlikely_delay)} s",
        "release": f"{number_text(tracking.release)} s",
        "wait_at_start": _describe_value(tracking.wait_at_start),
        "remember": f"{number_text(tracking.remember)} s",
        "remember_in_alarm": f"{number_text(tracking.remember_in_alarm)} s",
    }
