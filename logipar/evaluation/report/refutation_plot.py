"""A picture of the timeline that refutes a property."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from logipar.data.features.fact_values import fact_values
from logipar.data.tables.moments import read_moments
from logipar.evaluation.report.plots import data_url, plot_text
from logipar.ruleset import RuleSet
from logipar.symbolic.queries.proofs import Proof
from logipar.symbolic.queries.proofs.alarm_scope import AlarmScope
from logipar.symbolic.queries.proofs.refutations import Replay
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.queries.sentences import label

_WIDTH_INCHES = 9
_ROW_INCHES = 0.3
_BAND_HEIGHT = 0.8
_PLAIN = "#eef1f6"
_ALARM_STATE = "#f5b7b1"
_COLOUR_BY_TEXT = {"true": "#a9c7ee", "met": "#b5dfbd", "unknown": "#f7e3a1", "ON": "#e9786c", "...": "white"}
_LETTERS_ACROSS = 130  # at the size of the font
_STATE_BANDS = ("state", "tracked")


def refutation_plots(rules: RuleSet, claims: Sequence[Property], proofs: Mapping[str, Proof]) -> dict[str, str]:
    """A picture for each property that is refuted over time. It is drawn from the table that `predict` would read."""
    pictures = {}
    for claim in claims:
        proof = proofs.get(claim.name)
        if proof is not None and proof.timeline is not None and (claim.seconds is not None or len(proof.timeline) > 1):
            moments = read_moments(pd.DataFrame(proof.timeline), usual_features=list(rules.columns))
            values = fact_values(rules, moments, moments.facts)
            scope = AlarmScope.of(rules, claim)
            pictures[claim.name] = _plot(
                Replay(scope.rules, claim.premises_in(rules), moments.time, values, scope=scope)
            )
    return pictures


def _plot(replay: Replay) -> str:
    """Stretches are equally wide, since one may last a hundredth of a second and the next ten minutes."""
    (_, *bands), *stretches = replay.stretches()
    rules = replay.rules
    alarm_labels = {label(rules, index) for index, is_alarm in enumerate(rules.is_alarm_state) if is_alarm}
    letters = _LETTERS_ACROSS // len(stretches)
    figure = Figure(figsize=(_WIDTH_INCHES, 0.7 + _ROW_INCHES * len(bands)), layout="constrained")
    axes = figure.subplots()
    for column, (_, *texts) in enumerate(stretches):
        for row, (band, text) in enumerate(zip(bands, texts, strict=True)):
            is_alarm_state = band in _STATE_BANDS and text in alarm_labels
            colour = _ALARM_STATE if is_alarm_state else _COLOUR_BY_TEXT.get(text, _PLAIN)
            corner = (column - 0.5, row - _BAND_HEIGHT / 2)
            axes.add_patch(Rectangle(corner, 1, _BAND_HEIGHT, facecolor=colour, edgecolor="white"))
            axes.text(column, row, plot_text(text[:letters]), ha="center", va="center", fontsize=8)
    failure = (len(stretches) - 1.5, len(bands) - 1 - _BAND_HEIGHT / 2)
    axes.add_patch(Rectangle(failure, 1, _BAND_HEIGHT, fill=False, edgecolor="black", linewidth=1.5, clip_on=False))
    axes.set_xticks(range(len(stretches)), [stretch[0] for stretch in stretches], fontsize=8)
    axes.set_yticks(range(len(bands)), [plot_text(band) for band in bands])
    axes.set(xlim=(-0.5, len(stretches) - 0.5), ylim=(len(bands) - 0.5, -0.5), xlabel="Seconds, not to scale")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return data_url(figure)
