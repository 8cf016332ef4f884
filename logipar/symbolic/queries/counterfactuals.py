"""What would change the state: the fewest changes (Eq. 10)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logipar.ruleset import Literal, RuleSet
from logipar.ruleset.columns import Cell, column_truths, distinct_values
from logipar.ruleset.constraints import Exclusion, linked_facts, unbroken_exclusions
from logipar.ruleset.inputs import as_scene
from logipar.ruleset.parts import TRUE_ABOVE
from logipar.ruleset.posterior import scores, winners
from logipar.ruleset.ruleset import Facts
from logipar.symbolic.queries.sentences import Answer, describe_outcome
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline
from logipar.symbolic.solver.goals import losing, winning
from logipar.symbolic.solver.search import fewest_changes
from logipar.symbolic.solver.space import Choice, SceneSpace


@dataclass(frozen=True, kw_only=True)
class Counterfactual(Answer):
    """Changes that give `state`.

    `changes` has every fact that changed but the combined ones, and `columns` the new cells that some follow from.
    `size` is the number of changes, in which a column counts once.
    """

    changes: dict[str, int]
    columns: dict[str, Cell]
    state: str
    size: int


class _Input(NamedTuple):
    """A fact or a column that a counterfactual may change. Option 0 of its choice leaves it as it is."""

    choice: Choice
    column: str | None = None
    cells: tuple[Cell, ...] = ()  # the column's cell under options 1, 2 and so on


def counterfactual(
    rules: RuleSet, facts: Facts, *, target: str | None = None, time_limit: float = TIME_LIMIT
) -> Counterfactual | None:
    """Return the fewest changes that alter the state, or that make it `target`. None is a proof that there are none."""
    found = _search(rules, facts, target, Deadline(time_limit), every=False)
    return found[0] if found else None


def counterfactuals(
    rules: RuleSet, facts: Facts, *, target: str | None = None, time_limit: float = TIME_LIMIT
) -> list[Counterfactual]:
    """Return every counterfactual of the smallest size."""
    return _search(rules, facts, target, Deadline(time_limit), every=True)


def _search(
    rules: RuleSet, facts: Facts, target: str | None, deadline: Deadline, *, every: bool
) -> list[Counterfactual]:
    scene = as_scene(rules, facts)
    if target is None:
        goal = losing(rules, int(winners(rules, scene[None])[0]))
    else:
        goal = winning(rules, rules.state_index(target))
    inputs = _changeable_inputs(rules, scene)
    choices = [each.choice for each in inputs]
    exclusions = unbroken_exclusions(rules, scene)
    required = []
    for literal in _fixed_combined_facts(rules):
        if scene[rules.fact_index[literal.fact]] > TRUE_ABOVE:
            required.append(literal)
        else:
            exclusions.append((literal, literal))
    space = SceneSpace(rules, scene, choices, exclusions, required)
    return [_as_counterfactual(space, inputs, picks) for picks in fewest_changes(space, goal, deadline, every=every)]


def _fixed_combined_facts(rules: RuleSet) -> list[Literal]:
    """Their inputs may change, as long as each stays true or stays not true."""
    return [Literal(fact.name) for fact in rules.combined_facts if fact.fixed]


def _changeable_inputs(rules: RuleSet, scene: np.ndarray) -> list[_Input]:
    """The facts, and then the columns, that can matter and are not fixed."""
    # A fixed combined fact ties its inputs together, as a constraint on it would.
    ties: list[Exclusion] = [(literal, literal) for literal in _fixed_combined_facts(rules)]
    relevant = linked_facts(rules, rules.used_facts, [*rules.exclusions, *ties])
    inputs = []
    for index, (fact, value) in enumerate(zip(rules.facts, scene.tolist(), strict=True)):
        if fact.name in relevant and fact.column is None and not fact.is_combined and not fact.fixed:
            new_values = [new_value for new_value in (0.0, 1.0) if new_value != value]
            options = np.array([value, *new_values])[:, None]
            inputs.append(_Input(Choice([index], options)))
    for column, facts in rules.columns.items():
        if any(fact.name in relevant for fact in facts) and not any(fact.fixed for fact in facts):
            inputs.append(_column_input(rules, scene, column))
    return inputs


def _column_input(rules: RuleSet, scene: np.ndarray, column: str) -> _Input:
    facts = rules.columns[column]
    indices = [rules.fact_index[fact.name] for fact in facts]
    cells = distinct_values(facts)
    truth = column_truths(facts, cells)
    facts_changed = (truth != scene[indices]).sum(axis=1)
    # The nearest value comes first. Emptying a cell is a last resort.
    order = sorted(np.flatnonzero(facts_changed), key=lambda index: (cells[index] is None, facts_changed[index]))
    options = np.vstack([scene[indices], truth[order]])
    return _Input(Choice(indices, options), column, tuple(cells[index] for index in order))


def _as_counterfactual(space: SceneSpace, inputs: list[_Input], picks: np.ndarray) -> Counterfactual:
    rules = space.rules
    new_scene = space.scenes(picks[None])[0]
    changed_facts = []
    columns = {}
    for index in np.flatnonzero(picks):
        choice, column, cells = inputs[index]
        changed_facts += [fact for fact in choice.facts if new_scene[fact] != space.scene[fact]]
        if column is not None:
            columns[column] = cells[picks[index] - 1]
    changes = {rules.fact_names[fact]: int(new_scene[fact]) for fact in sorted(changed_facts)}

    # The text names a column's new cell, and not the facts that follow from it.
    direct = {name: value for name, value in changes.items() if rules.fact(name).column is None}
    score = scores(rules, np.array([space.scene, new_scene]))
    return Counterfactual(
        changes=changes,
        columns=columns,
        state=rules.state_names[score[1].argmax()],
        size=int(np.count_nonzero(picks)),
        text=describe_outcome(rules, direct, columns, score),
    )
