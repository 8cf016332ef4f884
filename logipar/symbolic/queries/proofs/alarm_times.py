"""How long it can take to raise an alarm, or to end it, once the premises hold. Each bound may be infinite.

Times are in microseconds from the first sample of the premises' run. `until[state]` is the time from which the rules
can no longer give that state. `tracked` lists the states that any history can leave in the tracker. No bound depends
on the spacing of the samples, because a credit counts all the time since the sample before.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from logipar.ruleset import Alarm, RuleSet
from logipar.ruleset.timeline import state_while_waiting
from logipar.symbolic.solver.smt import microseconds

if TYPE_CHECKING:
    from logipar.symbolic.solver.smt.moments import PossibleMoments


def time_to_alarm(rules: RuleSet, alarms: Sequence[Alarm], moments: "PossibleMoments", until: Sequence[float]) -> float:
    """From this time one of the alarms is on."""
    declared, alarm_states = _split(rules, alarms)
    times = [moments.may_not_hold_until([alarm]) + microseconds.wait(alarm.delay) for alarm in declared]
    if alarm_states:
        times.append(_time_to_track(rules, alarm_states, until, _trackable_states(rules, moments, until)))
    # Alarms that wait for nothing may take turns.
    immediate = [alarm for alarm in alarms if _is_immediate(rules, alarm)]
    if declared and len(immediate) > 1:
        times.append(moments.may_not_hold_until(immediate))
    return min(times, default=float("inf"))


def time_to_quiet(rules: RuleSet, alarms: Sequence[Alarm], moments: "PossibleMoments", until: Sequence[float]) -> float:
    """From this time all of the alarms are off. Doubt keeps an alarm on, so its state must not even be possible."""
    declared, alarm_states = _split(rules, alarms)
    times = [
        moments.may_not_be_clear_until([alarm]) + microseconds.wait(alarm.release)
        for alarm in declared
        if moments.can_ever_hold(alarm)
    ]
    tracked = set(_trackable_states(rules, moments, until)).intersection(alarm_states) if alarm_states else set()
    if tracked:
        clear_from = moments.may_not_be_clear_until([rules.alarm(rules.state_names[state]) for state in tracked])
        replaced_by = max(_time_to_replace(rules, old, alarm_states, until, clear_from) for old in tracked)
        times.append(replaced_by + microseconds.wait(rules.tracking.release))
    return max(times, default=0)


def _time_to_track(
    rules: RuleSet, alarm_states: Sequence[int], until: Sequence[float], tracked: Sequence[int]
) -> float:
    """`alarm_states` is one state with `alarm = true`, or all of them.

    Once only those are given, they all gain credit together. So another state can still be tracked only at a sample
    whose state has not yet waited for long enough.
    """
    others = [state for state in range(len(rules.states)) if state not in alarm_states]
    only_alarms_from = max((until[state] for state in others), default=0)
    latest = only_alarms_from
    for old in set(tracked).intersection(others):
        for new in alarm_states:
            latest = max(latest, min(until[new], only_alarms_from + _wait(rules, old, new)))
    return latest


def _time_to_replace(
    rules: RuleSet, old: int, alarm_states: Sequence[int], until: Sequence[float], clear_from: float
) -> float:
    """When a state outside `alarm_states` has replaced the tracked alarm state `old`.

    The quiet states gain credit together, and each other alarm state gains alone. While two such groups that must
    wait are possible they can take turns, so that neither replaces it.
    """
    waiting = [state for state in range(len(rules.states)) if state not in alarm_states and _wait(rules, old, state)]
    if not waiting:
        return clear_from
    last = max(waiting, key=lambda state: until[state])
    group = [last] if rules.states[last].alarm else [state for state in waiting if not rules.states[state].alarm]
    only_group_from = max([clear_from, *(until[state] for state in waiting if state not in group)])
    return max(only_group_from, *(min(until[new], only_group_from + _wait(rules, old, new)) for new in group))


def _trackable_states(rules: RuleSet, moments: "PossibleMoments", until: Sequence[float]) -> list[int]:
    waiting = state_while_waiting(rules, always_waits=True)  # as it is for someone who comes in
    return [state for state, time in enumerate(until) if time > 0 or state == waiting or moments.can_ever_give(state)]


def _split(rules: RuleSet, alarms: Sequence[Alarm]) -> tuple[list[Alarm], list[int]]:
    """The declared alarms, which have counters of their own, and the states of the others."""
    declared = [alarm for alarm in alarms if alarm in rules.alarms]
    return declared, [rules.state_index(alarm.name) for alarm in alarms if alarm not in declared]


def _is_immediate(rules: RuleSet, alarm: Alarm) -> bool:
    if alarm in rules.alarms:
        return microseconds.wait(alarm.delay) == 0
    return not any(_wait(rules, old, rules.state_index(alarm.name)) for old in range(len(rules.states)))


def _wait(rules: RuleSet, old: int, new: int) -> int:
    return microseconds.wait(rules.tracking.wait(rules.state_names[old], rules.state_names[new]))
