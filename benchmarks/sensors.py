"""How a live room's steady rate changes a worn sensor's alarms. Run: python -m benchmarks.sensors"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import data_folder, print_header, print_row
from benchmarks.rfid import bed_exits
from logipar import Model

RULES = Path(__file__).parent.parent / "tests/ward/worn_sensor.toml"
_RATES = (5, 20, 40)
_SAME_START_SECONDS = 0.5


def unseen_trials(data: Path) -> dict[str, pd.DataFrame]:
    """The trials of the rules' own room that they were not learned from."""
    table = bed_exits(data).drop(columns="label")
    return {name: trial for name, trial in table.groupby("sequence") if "d1p41" < name < "d2"}


def alarm_starts(model: Model, table: pd.DataFrame) -> np.ndarray:
    """Of every kind of alarm, in order."""
    predicted = model.predict(table)
    is_on = predicted.filter(like="alarm:").astype(bool)
    rows, _ = np.nonzero((is_on & ~is_on.shift(fill_value=False)).to_numpy())
    return predicted["time"].to_numpy()[rows]


def as_seen_live(trial: pd.DataFrame, fps: float) -> pd.DataFrame:
    """Each moment has the latest reading."""
    moments = pd.DataFrame({"time": np.arange(0, trial["time"].max(), 1 / fps).round(9)})
    return pd.merge_asof(moments, trial, on="time")


def main() -> None:
    model = Model.load(RULES)
    trials = unseen_trials(data_folder()).values()
    expected = [alarm_starts(model, trial) for trial in trials]
    print_header("fps", "Alarms of predict", "Of them, raised live within 0.5 s", "Other live alarms")
    for fps in _RATES:
        same = 0
        live_count = 0
        for trial, starts in zip(trials, expected, strict=True):
            live = alarm_starts(model, as_seen_live(trial, fps))
            same += int((np.abs(starts[:, None] - live) <= _SAME_START_SECONDS).any(axis=1).sum())
            live_count += len(live)
        print_row(str(fps), str(sum(map(len, expected))), str(same), str(live_count - same))


if __name__ == "__main__":
    main()
