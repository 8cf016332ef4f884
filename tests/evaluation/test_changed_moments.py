from dataclasses import replace

import pandas as pd
import pytest

from logipar import Model
from logipar.evaluation.changed_moments import changed_alarms, changed_states, compare


@pytest.fixture
def data(tmp_path):
    """One unattended exit, from the second moment to the fourth."""
    facts = {"fact:edge_sit": [0, 1, 1, 1], "fact:rail_down": 1, "fact:caregiver": 0}
    pd.DataFrame(facts | {"time": [0, 1, 2, 3]}).to_csv(tmp_path / "m.csv", index=False)
    return tmp_path / "m.csv"


def test_a_deleted_alarm_changes_alarms_and_no_state(bed_exit, data):
    silent = replace(bed_exit, states=[replace(state, alarm=False) for state in bed_exit.states])
    comparison = compare(Model(bed_exit), Model(silent), data)
    assert changed_states(comparison) == []
    assert changed_alarms(comparison) == [(row, row - 1, "", True, False, ["unattended_exit"], []) for row in (2, 3, 4)]


def test_a_longer_delay_changes_the_alarms_that_it_holds_back(bed_exit, data):
    delayed = replace(bed_exit, tracking=replace(bed_exit.tracking, delay=2.5))
    comparison = compare(Model(bed_exit), Model(delayed), data)
    assert [change.row for change in changed_alarms(comparison)] == [2, 3]
