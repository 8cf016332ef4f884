"""The panel beside the views: the time, the state, the facts and the rule that fired. All lengths are in pixels."""

import math

import numpy as np
from PIL import Image

from logipar.evaluation.overlay import colours
from logipar.evaluation.overlay.layer import Pen
from logipar.evaluation.overlay.lettering import font, shortened, wrapped
from logipar.evaluation.status import Status
from logipar.reasons import Reason
from logipar.ruleset import Literal, RuleSet, State
from logipar.ruleset.parts import TRUE_ABOVE
from logipar.ruleset.words import describe_literal
from logipar.text import counted

WIDTH = 448

_MOST_HEIGHT = 724  # unless the views are taller
_MARGIN = 22
_LEFT = _MARGIN
_RIGHT = WIDTH - _MARGIN
_PADDING = 16  # inside a card
_RADIUS = 8

_SMALL_TEXT = 14
_BODY_TEXT = 18
_STATE_TEXT = 30
_LINE_HEIGHT = 23
_HEADING_HEIGHT = 26

_STATE_HEIGHT = 90
_NOTE_HEIGHT = 38
_FACTS_TOP = _MARGIN + _STATE_HEIGHT + _NOTE_HEIGHT + _HEADING_HEIGHT
_FACT_GAP = 7
_MOST_LINES_OF_A_FACT = 2
_BAR_WIDTH = 72
_BAR_HEIGHT = 10
_BAR_RADIUS = 3
_FACT_WIDTH = _RIGHT - _LEFT - _BAR_WIDTH - 12

_KEYWORD_WIDTH = 44  # for "if" and "and"
_CONDITION_WIDTH = _RIGHT - _LEFT - _KEYWORD_WIDTH
_MOST_LINES_OF_A_RULE = 8
_LEAST_LINES_OF_A_RULE = 2


class Panel:
    """Its parts keep their places from one moment to the next, so that a video of it is calm."""

    def __init__(self, rules: RuleSet, least_height: int) -> None:
        self._rules = rules
        self._fact_lines: dict[str, list[str]] = {}
        rule_height = _HEADING_HEIGHT + _LINE_HEIGHT * (1 + self._longest_rule())
        rest_height = _FACTS_TOP + _PADDING + rule_height + _MARGIN
        most_height = max(least_height, _MOST_HEIGHT)
        facts_height = self._height_of(self._fitting(list(rules.fact_names), most_height))
        self.height = max(least_height, min(most_height, rest_height + facts_height))
        self._room_for_facts = min(facts_height, self.height - rest_height)
        self._rule_top = _FACTS_TOP + self._room_for_facts + _PADDING

    def draw(self, status: Status) -> Image.Image:
        pen = Pen((WIDTH, self.height), colours.GROUND)
        _draw_state(pen, status)
        _draw_note(pen, status)
        self._draw_facts(pen, status)
        self._draw_rule(pen, status)
        return pen.finished()

    def _draw_facts(self, pen: Pen, status: Status) -> None:
        _draw_heading(pen, "FACTS", _FACTS_TOP - _HEADING_HEIGHT)
        shown = self._facts_to_show(status.reason)
        top = _FACTS_TOP
        for name in shown:
            _draw_fact(pen, self._lines_of(name), float(status.values[self._rules.fact_index[name]]), top)
            top += self._height_of([name])
        left_out = len(self._rules.facts) - len(shown)
        if left_out:
            pen.text((_LEFT, top), f"and {counted(left_out, 'more fact')}", colours.QUIET_TEXT, font(_SMALL_TEXT))

    def _facts_to_show(self, reason: Reason | None) -> list[str]:
        """Where not all fit, the fired rule's and their inputs come first, then the alarms' and other rules'."""
        names = list(self._rules.fact_names)
        if self._fitting(names, self._room_for_facts) == names:
            return names
        in_reason = reason.facts if reason else ()
        groups = [
            in_reason,
            self._rules.with_inputs(in_reason, through_windows=False),
            {literal.fact for alarm in self._rules.enabled_alarms for literal in alarm.when},
            self._rules.used_facts,
            self._rules.input_facts,
        ]
        by_need = sorted(names, key=lambda name: [name not in group for group in groups])
        chosen = self._fitting(by_need, self._room_for_facts - _LINE_HEIGHT)
        return sorted(chosen, key=names.index)

    def _draw_rule(self, pen: Pen, status: Status) -> None:
        _draw_heading(pen, "WHY IT MAY ALARM" if status.is_waiting else "WHY", self._rule_top)
        reason = status.reason
        top = self._rule_top + _HEADING_HEIGHT
        body = font(_BODY_TEXT)
        if reason is None:
            pen.text((_LEFT, top), "No rule outweighs its starting score.", colours.QUIET_TEXT, body)
            return
        bold = font(_BODY_TEXT, bold=True)
        pen.text((_LEFT, top), shortened(f"Rule {reason.rule}", bold, _RIGHT - _LEFT), colours.TEXT, bold)
        lines = _rule_lines(reason.conditions)
        room = (self.height - _MARGIN - top) // _LINE_HEIGHT - 1
        if len(lines) > room:
            lines[room - 1 :] = [("", "…")]
        for keyword, words in lines:
            top += _LINE_HEIGHT
            pen.text((_LEFT, top), keyword, colours.QUIET_TEXT, body)
            pen.text((_LEFT + _KEYWORD_WIDTH, top), words, colours.TEXT, body)

    def _longest_rule(self) -> int:
        """The number of lines to keep for a rule's conditions."""
        longest = _LEAST_LINES_OF_A_RULE
        for rule in self._rules.rules:
            conditions = tuple(describe_literal(self._rules, literal) for literal in rule.when)
            longest = max(longest, len(_rule_lines(conditions)))
            if longest >= _MOST_LINES_OF_A_RULE:
                return _MOST_LINES_OF_A_RULE
        return longest

    def _fitting(self, names: list[str], height: int) -> list[str]:
        """As many of the first facts as fit into the height."""
        for count, name in enumerate(names):
            height -= self._height_of([name])
            if height < 0:
                return names[:count]
        return names

    def _height_of(self, names: list[str]) -> int:
        return sum(_LINE_HEIGHT * len(self._lines_of(name)) + _FACT_GAP for name in names)

    def _lines_of(self, name: str) -> list[str]:
        if name not in self._fact_lines:
            words = describe_literal(self._rules, Literal(name))
            self._fact_lines[name] = wrapped(words, font(_BODY_TEXT), _FACT_WIDTH, _MOST_LINES_OF_A_FACT)
        return self._fact_lines[name]


def _draw_state(pen: Pen, status: Status) -> None:
    ground = colours.ALARM if status.alarm else colours.CARD
    pen.plate((_LEFT, _MARGIN, _RIGHT, _MARGIN + _STATE_HEIGHT), ground, _RADIUS)
    left = _LEFT + _PADDING
    right = _RIGHT - _PADDING
    first_line = _MARGIN + _PADDING + _SMALL_TEXT
    ink = colours.TEXT if status.alarm else colours.QUIET_TEXT
    if status.alarm:
        pen.text((left, first_line), "ALARM", ink, font(_BODY_TEXT, bold=True), anchor="ls")
    else:
        pen.text((left, first_line), "STATE", ink, font(_SMALL_TEXT, bold=True), anchor="ls")
    if not math.isnan(status.time):
        pen.text((right, first_line), _clock(status.time), ink, font(_BODY_TEXT), anchor="rs")
    words = _state_words(status.shown)
    face = font(_STATE_TEXT, bold=True)
    if shortened(words, face, right - left) != words:
        face = font(_BODY_TEXT, bold=True)
    label = shortened(words, face, right - left)
    pen.text((left, _MARGIN + _STATE_HEIGHT - _PADDING - 2), label, colours.TEXT, face, anchor="ls")


def _state_words(state: State) -> str:
    """Its label if the rules give one, or else its name with spaces."""
    return state.name.replace("_", " ") if state.label == state.name else state.label


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(abs(seconds) * 10), 600)
    sign = "-" if seconds < 0 else ""
    if minutes < 60:
        return f"{sign}{minutes}:{tenths / 10:04.1f}"
    return f"{sign}{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def _draw_note(pen: Pen, status: Status) -> None:
    """Says so when the facts of this moment do not bear out the state that is shown."""
    if status.is_waiting:
        note = f"Waiting out the delay: {_state_words(status.predicted)}"
        ink = colours.WAITING
    elif 2 * np.isnan(status.values).sum() > len(status.values):
        note = "Most facts are unknown, so the state is a guess."
        ink = colours.WAITING
    elif status.predicted.name != status.shown.name:
        note = f"This moment alone: {_state_words(status.predicted)}"
        ink = colours.QUIET_TEXT
    else:
        return
    face = font(_SMALL_TEXT)
    middle = _MARGIN + _STATE_HEIGHT + _PADDING
    pen.text((_LEFT, middle), shortened(note, face, _RIGHT - _LEFT), ink, face, anchor="lm")


def _draw_heading(pen: Pen, words: str, top: int) -> None:
    face = font(_SMALL_TEXT, bold=True)
    middle = top + _SMALL_TEXT // 2
    pen.text((_LEFT, middle), words, colours.QUIET_TEXT, face, anchor="lm")
    pen.plate((_LEFT + face.getlength(words) + _FACT_GAP, middle, _RIGHT, middle + 0.5), colours.EMPTY_BAR)


def _draw_fact(pen: Pen, lines: list[str], value: float, top: int) -> None:
    is_true = value > TRUE_ABOVE
    for number, line in enumerate(lines):
        ink = colours.TEXT if is_true else colours.QUIET_TEXT
        pen.text((_LEFT, top + number * _LINE_HEIGHT), line, ink, font(_BODY_TEXT))
    left = _RIGHT - _BAR_WIDTH
    middle = top + _LINE_HEIGHT // 2
    if math.isnan(value):
        pen.text((left, middle), "unknown", colours.WAITING, font(_SMALL_TEXT), anchor="lm")
        return
    bar_top = middle - _BAR_HEIGHT // 2
    bar_bottom = bar_top + _BAR_HEIGHT
    pen.plate((left, bar_top, _RIGHT, bar_bottom), colours.EMPTY_BAR, _BAR_RADIUS)
    length = round(value * _BAR_WIDTH)
    if length > 0:
        colour = colours.SUBJECT if is_true else colours.QUIET_TEXT
        pen.plate((left, bar_top, left + length, bar_bottom), colour, _BAR_RADIUS)


def _rule_lines(conditions: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each line's keyword, if it starts a condition, and its words."""
    lines: list[tuple[str, str]] = []
    for condition in conditions:
        first, *rest = wrapped(condition, font(_BODY_TEXT), _CONDITION_WIDTH, _MOST_LINES_OF_A_FACT)
        lines.append(("and" if lines else "if", first))
        lines += [("", line) for line in rest]
    return lines
