"""The public face of a model."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from logipar.files import model_path, new_folder
from logipar.model.observation import read_data
from logipar.model.parts import ModelParts
from logipar.model.prediction import prediction_table
from logipar.model.storage import read_model, write_model
from logipar.ruleset.policy import with_enabled
from logipar.symbolic.solver.deadline import TIME_LIMIT

if TYPE_CHECKING:
    import pandas as pd


class Model(ModelParts):
    """A trained model. Public are `load`, `save`, `predict`, `views` and `rules`, the RuleSet that runs."""

    @classmethod
    def load(cls, path: str | PathLike[str], *, device: str = "auto") -> "Model":
        """Read a model's folder, a bare rules file, or "starter". Its network is loaded on first use."""
        parts = read_model(model_path(path), device)
        return cls(parts.rules, parts.manifest, parts.sources)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a new folder. One that holds anything already is refused."""
        with new_folder(Path(path)) as draft:
            write_model(self, draft)

    def enabling(self, alarms: Iterable[str]) -> "Model":
        """The same model, with these alarms switched on."""
        return Model(with_enabled(self.rules, alarms), self.manifest, self.sources)

    def predict(
        self,
        data: "str | PathLike[str] | pd.DataFrame",
        *,
        fps: float | None = None,
        zones: str | PathLike[str] | None = None,
        time_limit: float = TIME_LIMIT,
        timezone: str | None = None,
        rotate: Mapping[str, int] | None = None,
        people: bool = False,
        enable: Iterable[str] = (),
    ) -> "pd.DataFrame":
        """A row for each moment of a moments table, with the columns that `logipar predict` writes.

        `zones` is a zones file, for the rows that name none in a `zones` column. `time_limit` is for the possible
        states of all moments together. A moment past it gets every state, and is marked in an `undecided` column.
        `timezone`, such as "Europe/Berlin", is for clock times with no offset; the default is that of training.
        `rotate` turns the pictures of the views that it names, by 90, 180 or 270 degrees clockwise.
        `people` gives a row for each person, and `enable` names alarms to switch on.
        """
        zones_file = None if zones is None else Path(zones)
        model = self.enabling(enable)
        moments = read_data(model, data, fps=fps, zones=zones_file, rotate=rotate, timezone=timezone)
        return prediction_table(model, moments, time_limit, people=people)
