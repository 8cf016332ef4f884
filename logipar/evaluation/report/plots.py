"""The report's plots, each as the data URL of an SVG image."""

import base64
import io
import warnings
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from logipar.data.alarm_events import runs
from logipar.data.features.fact_quality import calibration_bins
from logipar.evaluation.report.names import shortened
from logipar.evaluation.scorecard import Scorecard

_SQUARE_INCHES = 4.2
_DARK_CELL_SHARE = 0.55  # above this a cell of the confusion matrix needs white text
_TIMELINES_SHOWN = 4
_INCHES_A_BAND = 0.22
_BAND_HEIGHT = 0.8
_MOST_LEGEND_COLUMNS = 5
_MOST_LETTERS = 30
_LEGEND_LETTERS = 75  # that fit across the timeline


def confusion(matrix: Mapping[str, Mapping[str, int]]) -> str:
    """Plot {label: {answer: moments}}, with each cell shaded by its share of its row."""
    labels = [plot_text(label) for label in matrix]
    counts = np.array([list(row.values()) for row in matrix.values()])
    share = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    inches = max(_SQUARE_INCHES, 1.5 + 0.45 * len(labels))
    figure = Figure(figsize=(inches, inches), layout="constrained")
    axes = figure.subplots()
    ticks = np.arange(len(labels))
    axes.pcolormesh(ticks, ticks, share, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if share[row, column] > _DARK_CELL_SHARE else "black"
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    axes.set_xticks(ticks, labels, rotation=35, ha="right")
    axes.set_yticks(ticks, labels)
    axes.set(xlabel="The rules' answer", ylabel="Label", ylim=(len(labels) - 0.5, -0.5))
    return data_url(figure)


def calibration(scorecard: Scorecard) -> str:
    """The reliability diagram of the states, and of the sources' facts if any has labels."""
    figure = Figure(figsize=(_SQUARE_INCHES, _SQUARE_INCHES), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")

    is_labelled = scorecard.label >= 0
    one_hot_label = np.eye(len(scorecard.rules.states))[scorecard.label[is_labelled]]
    _draw_calibration(axes, "states", scorecard.probability[is_labelled].ravel(), one_hot_label.ravel())

    facts = list(scorecard.fact_numbers())
    if facts:
        confidence = scorecard.values[:, [scorecard.rules.fact_index[name] for name in facts]]
        truth = np.column_stack([scorecard.moments.facts[name] for name in facts])
        is_known = ~np.isnan(confidence) & ~np.isnan(truth)
        _draw_calibration(axes, "facts", confidence[is_known], truth[is_known])

    axes.set(xlabel="Stated probability", ylabel="How often it was so")
    axes.legend(loc="upper left")
    return data_url(figure)


def _draw_calibration(axes: Axes, name: str, confidence: np.ndarray, truth: np.ndarray) -> None:
    count, mean_confidence, mean_truth = calibration_bins(confidence, truth)
    share = count / max(count.sum(), 1)
    axes.plot(mean_confidence, mean_truth, label=name)
    axes.scatter(mean_confidence, mean_truth, s=10 + 120 * np.sqrt(share))


def timeline(scorecard: Scorecard) -> str | None:
    """The sequences with the most changes of label. None if no sequence spans any time."""
    candidates = [moments for moments in scorecard.timelines if np.ptp(scorecard.moments.time[moments]) > 0]
    candidates.sort(key=lambda moments: -np.count_nonzero(np.diff(scorecard.label[moments])))
    shown = candidates[:_TIMELINES_SHOWN]
    if not shown:
        return None
    labels = [plot_text(state.label) for state in scorecard.rules.states]
    colours = _state_colours(len(labels))
    panel_inches = 1.35 + _INCHES_A_BAND * (len(_alarm_bands(scorecard)) - 1)
    figure = Figure(figsize=(9, 0.7 + panel_inches * len(shown)), layout="constrained")
    panels = figure.subplots(len(shown), squeeze=False)[:, 0]
    for axes, moments in zip(panels, shown, strict=True):
        _draw_timeline(axes, scorecard, moments, colours)
    panels[-1].set_xlabel("Seconds")
    patches = [Patch(color=colour) for colour in colours]
    columns = min(_MOST_LEGEND_COLUMNS, len(labels), _LEGEND_LETTERS // max(map(len, labels)))
    figure.legend(patches, labels, loc="outside upper right", ncols=columns, frameon=False)
    return data_url(figure)


def _state_colours(count: int) -> np.ndarray:
    palette = matplotlib.colormaps["tab10" if count <= 10 else "tab20"]
    return palette(np.arange(count) % palette.N)


def _draw_timeline(axes: Axes, scorecard: Scorecard, moments: np.ndarray, colours: np.ndarray) -> None:
    times = scorecard.moments.time[moments]
    edges = np.append(times, times[-1] + np.median(np.diff(times)))
    states_by_band = {"label": scorecard.label, "state": scorecard.answer, "tracked": scorecard.tracked}
    for band, states in enumerate(states_by_band.values()):
        for state, colour in enumerate(colours):
            _draw_runs(axes, band, edges, states[moments] == state, colour)
    alarm_bands = _alarm_bands(scorecard)
    for band, is_on in enumerate(alarm_bands.values(), len(states_by_band)):
        _draw_runs(axes, band, edges, is_on[moments], "black")
    names = [*states_by_band, *map(plot_text, alarm_bands)]
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlim=(edges[0], edges[-1]))
    axes.set_title(plot_text(scorecard.moments.sequence[moments[0]]), loc="left", fontsize=10)


def _alarm_bands(scorecard: Scorecard) -> dict[str, np.ndarray]:
    if len(scorecard.alarms_on) > 1:
        return {f"alarm:{name}": is_on for name, is_on in scorecard.alarms_on.items()}
    return {"alarm": next(iter(scorecard.alarms_on.values()), np.zeros(len(scorecard.moments), dtype=bool))}


def _draw_runs(axes: Axes, band: int, edges: np.ndarray, is_on: np.ndarray, colour: Any) -> None:
    spans = [(edges[start], edges[end] - edges[start]) for start, end in runs(is_on)]
    bottom = band - _BAND_HEIGHT / 2
    axes.broken_barh(spans, (bottom, _BAND_HEIGHT), facecolor=colour)


def plot_text(text: str) -> str:
    """A user's text, shortened and escaped. Between dollar signs, Matplotlib would read it as mathematics."""
    return shortened(text, _MOST_LETTERS).replace("$", r"\$")


def data_url(figure: Figure) -> str:
    file = io.BytesIO()
    # A fixed salt and no date make the same plot give the same bytes.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "logipar"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the text
        figure.savefig(file, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
