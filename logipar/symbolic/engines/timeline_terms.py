"""Scenes and a `Decider`'s memory, as the terms that prolog/people.pl and prolog/bridge.pl take."""

import math
from collections.abc import Mapping

from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.alarms import Memory
from logipar.scene import Person, Scene
from logipar.symbolic.engines.terms import atom, confidence, listed, number


def moment_term(rules: RuleSet, time: float, scene: Scene) -> str:
    room = _scene_term(rules, scene.facts)
    people = listed(_present_term(rules, scene, person) for person in scene.people)
    minute = "unknown" if scene.minute is None else int(scene.minute)
    stale = listed(name for name in scene.stale if name in rules.fact_index)
    fault = "true" if scene.has_fault else "false"
    return f"moment({number(time)}, {room}, {people}, {minute}, {stale}, {fault})"


def memory_term(memory: Memory | None) -> str:
    if memory is None or memory["time"] is None:
        return "nothing"
    people = listed(map(_followed_term, memory["people"]))
    forgotten = listed(map(_who, memory["forgotten"]))
    return f"stored({number(memory['time'])}, {people}, {forgotten}, {_alarms_term(memory['room'])})"


def person_of(who: str | tuple[str, int]) -> int | None:
    """Read `room` or person(Id) from an answer."""
    return None if isinstance(who, str) else who[1]


def _who(person: int | None) -> str:
    return "room" if person is None else f"person({int(person)})"


def _scene_term(rules: RuleSet, facts: Mapping[str, float]) -> str:
    """The derived facts are left unbound, for Prolog to compute."""
    values = ["_" if fact.inputs else confidence(facts.get(fact.name, math.nan)) for fact in rules.facts]
    return f"scene({', '.join(values)})"


def _present_term(rules: RuleSet, scene: Scene, person: Person) -> str:
    own = listed(name for name in person.facts if name in rules.fact_index and not rules.fact(name).inputs)
    return f"present({_who(person.id)}, {_scene_term(rules, scene.facts_of(person))}, {own}, {number(person.unseen)})"


def _followed_term(stored: Memory) -> str:
    parts = [
        _who(stored["person"]),
        number(stored["last_present"]),
        "unseen" if stored["is_unseen"] else "seen",
        listed(_window_term(name, window) for name, window in stored["windows"].items()),
        _tracker_term(stored["tracker"]),
        _alarms_term(stored),
    ]
    return f"followed({', '.join(parts)})"


def _window_term(name: str, stored: Memory) -> str:
    kind, watched, span = stored["of"]
    fact, is_negated = Literal.parse(watched)
    literal = f"not({atom(fact)})" if is_negated else atom(fact)
    samples = listed(f"sample({number(time)}, {number(truth)}, _)" for time, truth in stored["samples"])
    gaps = f"gaps({_time(stored['unknown_since'])}, {_time(stored['last_long_unknown'])})"
    return f"window({atom(name)}, {atom(kind)}, {literal}, {number(span)}, {_time(stored['first'])}, {samples}, {gaps})"


def _tracker_term(stored: Memory) -> str:
    credits = listed(_named("seconds", state, credit) for state, credit in stored["credits"].items())
    untracked = listed(_named("seconds", state, seconds) for state, seconds in stored["untracked"].items())
    return f"tracker({atom(stored['tracked'])}, {credits}, {untracked})"


def _alarms_term(stored: Memory) -> str:
    counters = listed(_named("counter", alarm, *seconds) for alarm, seconds in stored["counters"].items())
    on = listed(_named("on", alarm, *seconds) for alarm, seconds in stored["on"].items())
    return f"alarms({counters}, {on})"


def _named(functor: str, name: str, *seconds: float) -> str:
    return f"{functor}({atom(name)}, {', '.join(map(number, seconds))})"


def _time(time: float | None) -> str:
    return "never" if time is None else number(time)
