"""The data that sliders.js runs on: the rules as numbers, and some moments to start from."""

from typing import Any

import numpy as np

from logipar.evaluation.report.column_controls import Control, column_control
from logipar.evaluation.report.example_moments import describe_moment
from logipar.evaluation.scorecard import Scorecard
from logipar.ruleset import Fact, Literal, RuleSet
from logipar.ruleset.inputs import as_facts
from logipar.ruleset.words import describe_literal


def slider_data(scorecard: Scorecard, error_moments: list[int]) -> dict[str, Any]:
    rules = scorecard.rules
    starting_moments = [*_surest_right_moments(scorecard), *error_moments]
    read = rules.with_inputs(rules.used_facts, through_windows=False)
    stated = set(rules.stated_exclusions)
    controls = _column_controls(scorecard, starting_moments)
    return {
        "states": [{"label": state.label, "bias": state.bias} for state in rules.states],
        "facts": [_slider(rules, fact) for fact in rules.facts if fact.name in rules.input_facts],
        "columns": [control.settings for control in controls],
        "combined": [_combined(rules, fact) for fact in rules.combined_facts if fact.name in read],
        "rules": [
            {"name": rule.name, "when": rule.when, "weights": weights}
            for rule, weights in zip(rules.rules, rules.weights.tolist(), strict=True)
        ],
        "exclusions": [{"pair": pair, "stated": pair in stated} for pair in rules.exclusions],
        "scenes": [
            _scene(scorecard, moment, [control.values[index] for control in controls])
            for index, moment in enumerate(starting_moments)
        ],
    }


def _column_controls(scorecard: Scorecard, starting_moments: list[int]) -> list[Control]:
    """One for each column that decides a moment's state."""
    rules = scorecard.rules
    moments = scorecard.moments.take(np.array(starting_moments, dtype=int))
    names = [name for name, facts in rules.columns.items() if any(fact.name in rules.input_facts for fact in facts)]
    return [column_control(rules, moments.column(name)) for name in names]


def _surest_right_moments(scorecard: Scorecard) -> list[int]:
    """For each state that is ever answered rightly, the moment of the right answers at which it is likeliest."""
    is_right = scorecard.answer == scorecard.label
    states = np.unique(scorecard.label[is_right])
    return [int(np.where(is_right, scorecard.probability[:, state], 0.0).argmax()) for state in states]


def _slider(rules: RuleSet, fact: Fact) -> dict[str, Any]:
    return {
        "name": fact.name,
        "words": describe_literal(rules, Literal(fact.name)),
        "prior": fact.prior,
        "of_column": fact.column is not None,
    }


def _combined(rules: RuleSet, fact: Fact) -> dict[str, Any]:
    return {
        "name": fact.name,
        "words": describe_literal(rules, Literal(fact.name)),
        "prior": fact.prior,
        "any": fact.takes_maximum,
        "inputs": fact.inputs,
    }


def _scene(scorecard: Scorecard, moment: int, cells: list[str]) -> dict[str, Any]:
    label = scorecard.rules.states[scorecard.label[moment]].label
    return {
        "title": f"{describe_moment(scorecard.moments, moment)}, labelled {label}",
        "facts": as_facts(scorecard.rules, scorecard.values[moment]),
        "cells": cells,
    }
