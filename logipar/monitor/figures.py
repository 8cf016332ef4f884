"""The people of one moment as stick figures, which hold no pixel of the room."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from logipar.data.video.frame import Frame
from logipar.perception.source import Mark
from logipar.progress import log

_DECIMALS = 3


class Figure(TypedDict):
    """Places are shares of the frame, from its top left."""

    view: str
    aspect: float  # the frame's width over its height
    label: str  # such as "down, on a bed"
    is_subject: bool  # whether the moment's facts describe this person
    box: list[float]  # left, top, right, bottom
    lines: list[list[float]]  # each is x, y, x, y. There are none if no skeleton was found


class Figures(Sequence[Figure]):
    """A skeleton costs as much as a decision, so it is found only when a figure is read, and only for the subject."""

    def __init__(self, marks: Mapping[str, Sequence[Mark]], frames: Mapping[str, Frame]) -> None:
        """Both mappings are by view."""
        self._marked = [(view, frame, mark) for view, frame in frames.items() for mark in marks[view]]
        self._figures: list[Figure] | None = None

    def __len__(self) -> int:
        return len(self._marked)

    def __getitem__(self, index: Any) -> Any:
        if self._figures is None:  # not a cached_property, whose one lock all rooms would share in Python 3.11
            self._figures = [self._figure(view, frame, mark) for view, frame, mark in self._marked]
        return self._figures[index]

    def _figure(self, view: str, frame: Frame, mark: Mark) -> Figure:
        return Figure(
            view=view,
            aspect=round(frame.image.width / frame.image.height, _DECIMALS),
            label=mark.label,
            is_subject=mark.is_subject,
            box=[round(share, _DECIMALS) for share in mark.box],
            lines=_lines(mark, frame) if mark.is_subject else [],
        )


def _lines(mark: Mark, frame: Frame) -> list[list[float]]:
    try:
        return mark.lines(frame).reshape(-1, 4).clip(0, 1).round(_DECIMALS).tolist()
    except Exception as error:  # an alarm is waiting for this, and must go out without it
        log.warning("No stick figure could be drawn: %s", error)
        return []
