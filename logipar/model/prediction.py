"""The table that `predict` gives."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from logipar.data.decisions import Decided, decide_table
from logipar.data.inspection import warn_of_unordered_times
from logipar.data.tables.moments import Moments
from logipar.model.observation import observe
from logipar.model.parts import ModelParts
from logipar.progress import log
from logipar.ruleset import RuleSet
from logipar.ruleset.constraints import violations
from logipar.ruleset.posterior import scores, softmax
from logipar.symbolic.queries.possible_states import PossibleStates, possible_states_by_row
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline, check_time_limit
from logipar.text import counted

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, Any]


def prediction_table(
    model: ModelParts, moments: Moments, time_limit: float = TIME_LIMIT, *, people: bool = False
) -> "pd.DataFrame":
    """A row for each moment, about its lead. With `people`, a row for each person at each moment."""
    import pandas as pd

    check_time_limit(time_limit)  # before the footage is read
    rules = model.rules
    # In a plain table `time` may be a length of stay, which does no harm unless the rules look back in time.
    if moments.views or rules.has_windows or rules.has_stated_tracking or rules.alarms:
        warn_of_unordered_times(moments, "Add a `sequence` column.")
    observation = observe(model, moments)
    _warn_of_broken_constraints(rules, observation.values, moments)
    possible = possible_states_by_row(rules, observation.values, Deadline(time_limit), show_progress=True)
    decided = decide_table(rules, moments, observation.supplied, observation.scenes, possible=possible)
    of_rows = np.arange(len(moments))
    person_columns: Columns = {"person": np.full(len(moments), None)} if people else {}
    if people and decided.decisions:
        of_rows, person_columns, decided, possible = _by_person(rules, decided, observation.views)

    labels = np.array([each.label for each in rules.states], dtype=object)
    time = moments.time if moments.clock is None else moments.clock
    columns = {"row": moments.rows[of_rows] + 1, "sequence": moments.sequence[of_rows], "time": time[of_rows]}
    columns |= person_columns
    columns["state"] = labels[decided.state]
    for label, probability in zip(labels, softmax(scores(rules, decided.values)).T, strict=True):
        columns[f"p:{label}"] = probability
    for name, value in zip(rules.fact_names, decided.values.T, strict=True):
        columns[f"fact:{name}"] = value
    columns |= _possible_columns(possible, time_limit)
    if not np.isnan(moments.time).all():
        columns["tracked_state"] = labels[decided.tracked]
        columns |= {f"alarm:{alarm.name}": decided.is_on(alarm.name) for alarm in rules.enabled_alarms}
        columns["alarm"] = decided.alarm
    if rules.doubts:
        doubts = " ".join(f"{name}:{doubt}" for name, doubt in rules.doubts.items())
        columns["doubts"] = np.full(len(of_rows), doubts)
    return pd.DataFrame(columns)[~moments.is_lead_in[of_rows]].reset_index(drop=True)


def _by_person(
    rules: RuleSet, decided: Decided, views: Sequence[str]
) -> tuple[np.ndarray, Columns, Decided, PossibleStates]:
    """The moment of each row, who it is about, and the answers. A row has its own person's alarms and the room's."""
    import pandas as pd

    of_rows = [moment for moment, decision in enumerate(decided.decisions) for _ in decision.subjects]
    subjects = [each for decision in decided.decisions for each in sorted(decision.subjects, key=lambda s: s.id or 0)]
    columns: Columns = {"person": pd.array([subject.id for subject in subjects], dtype="Int64")}
    for view in views:
        boxes = [subject.person.boxes.get(view, ()) if subject.person else () for subject in subjects]
        columns[f"box:{view}"] = [" ".join(f"{share:.3f}" for share in box) for box in boxes]
    of_people = Decided(
        values=np.array([subject.values for subject in subjects]),
        state=np.array([rules.state_index(subject.state) for subject in subjects]),
        tracked=np.array([rules.state_index(subject.tracked_state) for subject in subjects]),
        conditions=[
            [condition for condition in decided.conditions[moment] if condition.person in (None, subject.id)]
            for moment, subject in zip(of_rows, subjects, strict=True)
        ],
    )
    possible = PossibleStates([subject.possible for subject in subjects], np.zeros(len(subjects), dtype=bool))
    return np.array(of_rows), columns, of_people, possible


def _possible_columns(found: PossibleStates, time_limit: float) -> Columns:
    columns = {"possible": np.array([" ".join(states) for states in found.names], dtype=object)}
    if found.is_undecided.any():
        columns["undecided"] = found.is_undecided
        log.warning(
            "The possible states of %s were not decided in %g s. The column `undecided` marks where, "
            "and `possible` lists every state there.",
            counted(found.is_undecided.sum(), "moment"),
            time_limit,
        )
    return columns


def _warn_of_broken_constraints(rules: RuleSet, values: np.ndarray, moments: Moments) -> None:
    is_broken = violations(rules, values, rules.stated_exclusions)
    if is_broken.any():
        moment, exclusion = np.argwhere(is_broken)[0]
        one, other = rules.stated_exclusions[exclusion]
        count = counted(is_broken.any(axis=1).sum(), "moment")
        log.warning("A constraint is broken in %s. %s has both %s and %s.", count, moments.place(moment), one, other)
