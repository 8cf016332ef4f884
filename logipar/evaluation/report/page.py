"""Gathers what the report shows, and fills in page.html."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from logipar.data.tables.moments import Moments
from logipar.evaluation import titles
from logipar.evaluation.labelled_moments import LabelledMoments
from logipar.evaluation.leakage import findings
from logipar.evaluation.measures import FIRING_STRENGTH, coverage
from logipar.evaluation.report import plots
from logipar.evaluation.report.errors import worst_errors
from logipar.evaluation.report.example_frames import ExampleFrames
from logipar.evaluation.report.example_moments import describe_moment
from logipar.evaluation.report.front import claims
from logipar.evaluation.report.front.changes import NO_PREVIOUS, Previous, changes_since
from logipar.evaluation.report.front.content import front_page
from logipar.evaluation.report.front.fingerprints import fingerprints
from logipar.evaluation.report.front.points import short
from logipar.evaluation.report.graph import fact_graph
from logipar.evaluation.report.refutation_plot import refutation_plots
from logipar.evaluation.report.sliders import slider_data
from logipar.evaluation.scorecard import Scorecard
from logipar.evaluation.verification import verify
from logipar.model import Model
from logipar.model.observation import observe
from logipar.ruleset import Literal, words
from logipar.ruleset.posterior import strengths
from logipar.symbolic.queries.proofs import DEFAULT_GAP
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.deadline import TIME_LIMIT

_EXAMPLE_COUNT = 3
_MOST_MOMENTS_VERIFIED = 2000


def report(
    model: Model,
    moments: Moments,
    *,
    title: str,
    properties: Sequence[Property],
    images: bool,
    time_limit: float | None,
    gap: float = DEFAULT_GAP,
    intended_use: str | None = None,
    previous: Previous | None = None,
) -> tuple[str, int]:
    """The page, and the status that `verify` would give."""
    rules = model.rules
    observation = observe(model, moments)
    labelled = LabelledMoments(moments, observation.supplied, observation.scenes)
    scorecard = Scorecard(model, labelled)
    results = scorecard.results()
    stride = 1 + len(moments) // _MOST_MOMENTS_VERIFIED
    verification = verify(
        rules, values=observation.values[::stride], properties=properties, gap=gap, time_limit=time_limit
    )
    changes = NO_PREVIOUS
    if previous:
        seconds = TIME_LIMIT if time_limit is None else time_limit
        changes = changes_since(previous, model, labelled, scorecard, properties=properties, time_limit=seconds)
    front = front_page(
        model,
        scorecard,
        results,
        use=intended_use,
        proofs=claims.overview(properties, verification, gap),
        claims=claims.claim_points(rules, properties, verification),
        changes=changes,
        fingerprints=fingerprints(model, moments, observation.rooms),
    )
    errors = worst_errors(scorecard)
    examples = ExampleFrames(model, moments, observation, enabled=images)
    content = {
        "title": title,
        "short_title": short(title),
        "front": front,
        "difference": changes.difference,
        "images": images,
        "rules": rules,
        "rule_rows": _rule_rows(scorecard, examples),
        "notes": [
            *words.describe_combined_facts(rules),
            *words.describe_tracking(rules),
            *words.describe_doubts(rules),
        ],
        "alarms": [words.describe_alarm(rules, alarm) for alarm in rules.alarms],
        "graph": fact_graph(rules, observation.views, observation.shares),
        **_measures(scorecard, results),
        "leakage": _leakage(scorecard),
        "errors": [(each, describe_moment(moments, each.moment), examples.every_view(each.moment)) for each in errors],
        "galleries": _galleries(scorecard, examples) if images else [],
        "verification": verification,
        "refutations": refutation_plots(rules, properties, verification.proofs),
        "sliders": slider_data(scorecard, [error.moment for error in errors]),
    }
    examples.load_images()
    content["has_overlay"] = examples.has_overlay
    content["has_saliency"] = examples.has_saliency
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("page.html").render(content), verification.status


def _measures(scorecard: Scorecard, results: dict[str, Any]) -> dict[str, Any]:
    return {
        "numbers": results,
        "measures": list(zip(titles.measure_rows(results), titles.measure_meanings(results), strict=True)),
        "caveats": titles.caveats(results),
        "alarm_header": titles.ALARM_HEADER,
        "alarm_rows": titles.alarm_rows(results),
        "fact_header": titles.FACT_HEADER,
        "fact_rows": titles.fact_rows(results),
        "plots": {
            "confusion": plots.confusion(results["confusion"]),
            "calibration": plots.calibration(scorecard),
            "timeline": plots.timeline(scorecard),
        },
    }


def _leakage(scorecard: Scorecard) -> dict[str, Any] | None:
    leakage = scorecard.leakage
    if leakage is None:
        return None
    return {
        "header": findings.HEADER,
        "rows": findings.rows(leakage),
        "leaks": findings.widest_leaks(scorecard.rules, leakage, leakage.facts),
        "notes": findings.notes(leakage),
    }


def _rule_rows(scorecard: Scorecard, examples: ExampleFrames) -> list[dict[str, Any]]:
    """Each rule in words, with its coverage and the frames at which it fires most strongly."""
    rules = scorecard.rules
    coverages = coverage(rules, scorecard.values, scorecard.label)
    rows = []
    for rule, strength in zip(rules.rules, strengths(rules, scorecard.values).T, strict=True):
        strength_if_firing = np.where(strength > FIRING_STRENGTH, strength, np.nan)
        strongest = examples.top_moments(strength_if_firing, _EXAMPLE_COUNT)
        rows.append(
            {
                "rule": rule,
                "literals": [words.describe_literal(rules, literal) for literal in rule.when],
                "weights": words.describe_weights(rules, rule),
                "coverage": coverages[rule.name],
                "frames": [examples.best_view(moment) for moment in strongest],
            }
        )
    return rows


def _galleries(scorecard: Scorecard, examples: ExampleFrames) -> list[dict[str, Any]]:
    """For each of the sources' facts, the frames at which it is highest and lowest, each with the fact's value."""
    rules = scorecard.rules
    galleries = []
    for name in scorecard.source_facts:
        value = scorecard.values[:, rules.fact_index[name]]
        strongest = examples.top_moments(value, _EXAMPLE_COUNT)
        weakest = examples.top_moments(-value, _EXAMPLE_COUNT)
        galleries.append(
            {
                "words": words.describe_literal(rules, Literal(name)),
                "strongest": [(examples.best_view(moment, name), value[moment]) for moment in strongest],
                "weakest": [(examples.best_view(moment, name), value[moment]) for moment in weakest],
            }
        )
    return galleries
