"""Proofs that the alarm is on, or off, once the premises have held for some time.

A proof is a bound on that time. A refutation is a timeline that fails in the real alarms. With neither, the property
is undecided.
"""

import math
from contextlib import suppress
from typing import NamedTuple

from logipar.errors import UndecidedError
from logipar.ruleset import RuleSet
from logipar.ruleset.exclusions import occurrence
from logipar.ruleset.timeline import EDGE_SECONDS
from logipar.symbolic.queries.crisp_scenes import crisp_values
from logipar.symbolic.queries.proofs import proof
from logipar.symbolic.queries.proofs.alarm_scope import AlarmScope, describe_memory, describe_scope
from logipar.symbolic.queries.proofs.alarm_times import time_to_alarm, time_to_quiet
from logipar.symbolic.queries.proofs.proof import Proof, describe_claim, vacuous
from logipar.symbolic.queries.proofs.refutations import Replay
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.deadline import Deadline
from logipar.symbolic.solver.premises import Premises
from logipar.symbolic.solver.smt import microseconds
from logipar.text import number_text

_TIGHTNESS_SECONDS = 1.0  # for the search that shows that no shorter time holds
_TIGHTNESS_STEPS_PER_UNIT = 10


class _Bounds(NamedTuple):
    """In microseconds of the premises' run. Each may be infinite."""

    longest_run: float  # the premises cannot hold for so long
    to_goal: float


def proved_time(rules: RuleSet, claim: Property, deadline: Deadline) -> float | None:
    """The shortest time for which a timed property is proved, if there is one. It looks for no refutation."""
    assert claim.seconds is not None
    longest_run, bound = _bounds(AlarmScope.of(rules, claim), claim, deadline)
    is_vacuous = longest_run <= max(bound, microseconds.wait(claim.seconds))
    return None if is_vacuous else microseconds.to_seconds(bound)


def prove_timed(rules: RuleSet, claim: Property, gap: float, deadline: Deadline) -> Proof:
    assert claim.seconds is not None
    premises = claim.premises_in(rules)
    scope = AlarmScope.of(rules, claim)
    longest_run, bound = _bounds(scope, claim, deadline)
    if longest_run == 0:
        return vacuous()
    if longest_run <= microseconds.wait(claim.seconds):
        return vacuous(f"the premises cannot hold for {_seconds_text(longest_run)} or longer")

    is_alarm_wanted = claim.alarm_within is not None
    tightest = None if math.isinf(bound) else microseconds.to_seconds(bound)
    statement = describe_claim(rules, claim)
    if bound <= microseconds.wait(claim.seconds):
        tightest = min(microseconds.to_seconds(bound), claim.seconds)  # the bound is rounded up to a microsecond
        if _is_tight(scope, premises, is_alarm_wanted, int(bound), gap, deadline):
            time = f"The tightest time is {number_text(tightest)} s."
        elif tightest < claim.seconds:
            time = f"It is proved for {number_text(tightest)} s too, and may hold for less."
        else:
            time = "It may hold for less."
        lines = [f"Proved: {statement}. {time}", _describe_assumptions(claim, gap)]
        lines.append(" ".join([*describe_scope(rules, claim), *describe_memory(rules, claim)]))
        text = "\n  ".join(filter(None, lines))
        return Proof(holds=True, tightest=tightest, rests_on=proof.Z3, text=text)

    longer = "" if tightest is None else f" It is proved for {_seconds_text(bound)}."
    try:
        replay = _refutation(scope, premises, is_alarm_wanted, claim.seconds, gap, deadline)
    except UndecidedError as error:
        raise UndecidedError(f"{error}{longer}{_advice(rules, premises)}") from None
    if replay is None:
        reason = "Undecided: neither a proof nor a timeline that breaks it was found."
        raise UndecidedError(f"{reason}{longer}{_advice(rules, premises)}")
    failure = [*describe_scope(rules, claim), *_describe_hours(scope), _describe_failure(replay, is_alarm_wanted)]
    text = f"FAILS: {statement}.{longer}\n  {' '.join(failure)}\n{replay.table()}"
    counterexample = crisp_values(rules, replay.values[-1])
    return Proof(holds=False, counterexample=counterexample, timeline=replay.rows(), tightest=tightest, text=text)


def _bounds(scope: AlarmScope, claim: Property, deadline: Deadline) -> _Bounds:
    from logipar.symbolic.solver.smt.moments import PossibleMoments

    rules = scope.rules
    moments = PossibleMoments(rules, claim.premises_in(rules), deadline)
    until = [moments.possible_until(state) for state in range(len(rules.states))]
    time_to_goal = time_to_quiet if claim.alarm_within is None else time_to_alarm
    return _Bounds(max(until), time_to_goal(rules, scope.alarms, moments, until))


def _refutation(
    scope: AlarmScope, premises: Premises, is_alarm_wanted: bool, seconds: float, gap: float, deadline: Deadline
) -> Replay | None:
    from logipar.symbolic.solver.smt.timelines import timelines_to_alarm

    for times, values in timelines_to_alarm(
        scope.rules, premises, scope.alarms, deadline, is_on=not is_alarm_wanted, seconds=seconds, gap=gap
    ):
        replay = Replay(scope.rules, premises, times, values, scope)
        _, is_alarm_on = replay.tracked_and_alarm
        has_failed = replay.is_valid and is_alarm_on[-1] != is_alarm_wanted
        if has_failed and times[-1] - replay.run_start >= seconds - EDGE_SECONDS:
            return replay
    return None


def _is_tight(
    scope: AlarmScope, premises: Premises, is_alarm_wanted: bool, bound: int, gap: float, deadline: Deadline
) -> bool:
    """Whether a time just below the bound is sure to fail."""
    rules = scope.rules
    if bound == 0 or _is_exact(scope, is_alarm_wanted):
        return True
    unit = microseconds.decimal_unit([*microseconds.window_spans(rules), *microseconds.waits(rules)])
    shorter = microseconds.to_seconds(bound - max(1, unit // _TIGHTNESS_STEPS_PER_UNIT))
    with suppress(UndecidedError):
        search_deadline = deadline.at_most(_TIGHTNESS_SECONDS)
        return _refutation(scope, premises, is_alarm_wanted, shorter, gap, search_deadline) is not None
    return False


def _is_exact(scope: AlarmScope, is_alarm_wanted: bool) -> bool:
    """With no windows, any scene can follow any other. But two counters together may be quicker than either is."""
    has_one_counter = len(scope.watched) == 1 or not any(alarm.name in scope.watched for alarm in scope.rules.alarms)
    return not scope.rules.has_windows and (has_one_counter or not is_alarm_wanted)


def _advice(rules: RuleSet, premises: Premises) -> str:
    """The bound does not count the time for which a window among the premises says that its literal has held."""
    for premise in premises.true:
        fact = rules.fact(premise.fact)
        if fact.is_window:
            occurred, literal, seconds = occurrence(fact)
            if premise != occurred:
                return (
                    f' In place of the premise "{premise}", try "{literal.opposite()}" '
                    f"with {number_text(seconds)} s more."
                )
    return ""


def _describe_assumptions(claim: Property, gap: float) -> str:
    others = "other " if claim.unknown else ""
    return (
        f"It assumes that every {others}fact is true or false, that the constraints hold, and that samples are at most "
        f"{number_text(gap)} s apart. Anything may have come before."
    )


def _describe_hours(scope: AlarmScope) -> list[str]:
    names = [name for name in scope.watched if not scope.rules.alarm(name).is_within_hours(scope.minute)]
    return [f"This is outside the hours of {', '.join(names)}."] if names else []


def _describe_failure(replay: Replay, is_alarm_wanted: bool) -> str:
    start = number_text(replay.run_start)
    end = number_text(replay.times[-1])
    return f"The premises hold from {start} s, and at {end} s the alarm is {'off' if is_alarm_wanted else 'on'}:"


def _seconds_text(time: float) -> str:
    return f"{number_text(microseconds.to_seconds(time))} s"
