"""Draws what the fact sources found in a view: each mark's box, label and skeleton."""

from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from logipar.evaluation.overlay import colours
from logipar.evaluation.overlay.colours import Colour
from logipar.evaluation.overlay.layer import Box, Layer, Point
from logipar.perception.source import Mark


class _Style(NamedTuple):
    colour: Colour
    box_thickness: float
    line_thickness: float


_OTHER = _Style(colours.OTHER_MARK, box_thickness=1.5, line_thickness=2)
_SUBJECT = _Style(colours.SUBJECT, box_thickness=2.5, line_thickness=3.5)
_SUBJECT_IN_ALARM = _SUBJECT._replace(colour=colours.SUBJECT_IN_ALARM)


def add_figures(
    layer: Layer, marks: Sequence[Mark], *, alarm: bool = False, in_alarm: Set[int | None] = frozenset()
) -> None:
    """The subject is drawn last, so that nothing covers it. Several people are numbered, as their alarms are."""
    for mark in sorted(marks, key=lambda mark: mark.is_subject):
        lines = np.reshape(mark.lines, (-1, 2, 2))
        style = _SUBJECT_IN_ALARM if mark.person is not None and mark.person in in_alarm else _style(mark, alarm)
        box = np.clip(mark.box, 0, 1).tolist()
        layer.strokes([_outline(box)], style.colour, style.box_thickness)
        layer.strokes(lines.tolist(), style.colour, style.line_thickness)
        layer.dots(lines.reshape(-1, 2).tolist(), colours.TEXT, diameter=style.line_thickness + 2)
        label = mark.label if mark.person is None or len(marks) == 1 else f"{mark.person}: {mark.label}"
        if label:
            layer.tag(label, (box[0], box[1]), style.colour, colours.GROUND, above=True)


def _style(mark: Mark, alarm: bool) -> _Style:
    if not mark.is_subject:
        return _OTHER
    return _SUBJECT_IN_ALARM if alarm else _SUBJECT


def _outline(box: Box) -> list[Point]:
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
