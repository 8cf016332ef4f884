"""From states to scenes. These are the answers of scene/1 and sufficient/2, which SWI-Prolog gives."""

from collections.abc import Iterator, Mapping
from typing import Any

from logipar.errors import InputError, UndecidedError
from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.inputs import checked_values
from logipar.symbolic.engines.prolog_engine import PrologEngine
from logipar.symbolic.engines.terms import listed
from logipar.symbolic.solver.deadline import TIME_LIMIT

_GROWTH = 8  # Prolog is asked for one answer, and then for so many times as many
_LONGEST_LIMIT = 1e6  # seconds. Prolog's timer takes no infinity


def scenes(rules: RuleSet, facts: Mapping[str, bool] | None = None) -> Iterator[dict[str, bool]]:
    """Every true/false scene that obeys the constraints and has these facts. They are found as they are asked for."""
    given = checked_values(rules, facts or {})
    for name, value in given.items():
        if value not in (0, 1):
            raise InputError(f"Fact {name!r} is neither true nor false. Give True or False, or leave it out.")
    pairs = listed(f"({name})-{value}" for name, value in given.items())
    goal = f"append({pairs}, Rest, Facts), scene(Facts), findall(Name, member(Name-true, Rest), Answer)"
    free = [fact.name for fact in rules.facts if not fact.is_combined]
    answers = _answers(rules, goal, TIME_LIMIT)
    return ({name: name in true or given.get(name) == 1 for name in free} for true in answers)


def sufficient(rules: RuleSet, state: str, *, time_limit: float = TIME_LIMIT) -> Iterator[tuple[Literal, ...]]:
    """Each minimal set of literals that forces the state, whatever the other facts are. There may be very many.

    They are found as they are asked for, several at a time, and `time_limit` is for each such search.
    """
    goal = f"sufficient(({rules.state_names[rules.state_index(state)]}), Answer)"
    return (tuple(map(_literal, terms)) for terms in _answers(rules, goal, time_limit))


def _literal(term: str | tuple[str, str]) -> Literal:
    return Literal(term) if isinstance(term, str) else Literal(term[1], negated=True)


def _answers(rules: RuleSet, goal: str, time_limit: float) -> Iterator[Any]:
    """The goal's values of Answer."""
    engine = PrologEngine(rules)
    given = 0
    wanted = 1
    while True:
        first_ones = f"findall(Answer, limit({wanted}, ({goal})), Answers)"
        search = f"call_with_time_limit({min(time_limit, _LONGEST_LIMIT):f}, {first_ones})"
        solutions = engine.query(f"catch({search}, time_limit_exceeded, fail)")
        if not solutions:
            raise UndecidedError(f"Undecided: no further answer after {given} was found in {time_limit:g} s.")
        answers = solutions[0]["Answers"]
        yield from answers[given:]
        if len(answers) < wanted:
            return
        given = wanted
        wanted *= _GROWTH
