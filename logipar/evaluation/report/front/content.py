"""Gathers what front.html shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from logipar.evaluation.report.front import provenance, purpose, sources
from logipar.evaluation.report.front.changes import Changes
from logipar.evaluation.report.front.fitting import Excerpt, excerpts, line_count, type_scale
from logipar.evaluation.report.front.outcomes import Outcome, Outcomes
from logipar.evaluation.report.front.points import Point
from logipar.evaluation.report.front.weaknesses import measured_weaknesses, weak_training
from logipar.evaluation.scorecard import Scorecard
from logipar.model import Model

_TABLE_EXTRA_LINES = 4  # its header, and cells that wrap
_CAMERAS_UNTESTED = Point("The cameras were not tested: the table gave the facts.", is_warning=True)


@dataclass(frozen=True, kw_only=True)
class FrontPage:
    use: str | None
    does: Point
    alarms: Excerpt
    not_for: str
    data: list[Point]
    outcomes: list[Outcome]
    previous_outcomes: list[Outcome] | None
    outcome_note: str
    proofs: list[Point]
    claims: Excerpt
    weaknesses: Excerpt
    all_weaknesses: list[Point]
    source_failures: list[Point]
    changes: list[Point]
    fingerprints: Mapping[str, str]
    type_scale: float  # in print


def front_page(
    model: Model,
    scorecard: Scorecard,
    results: Mapping[str, Any],
    *,
    use: str | None,
    proofs: list[Point],
    claims: Sequence[Point],
    changes: Changes,
    fingerprints: Mapping[str, str],
) -> FrontPage:
    """`results` is what `Scorecard.results` gives."""
    labelled = scorecard.moments.take(scorecard.label >= 0)
    outcomes = Outcomes(scorecard)
    rows = outcomes.rows(outcomes.own)
    does = purpose.what_it_does(model)
    alarms = purpose.declared_alarms(model.rules)
    data = [provenance.tested_on(labelled, outcomes.counts.seconds), *provenance.held_out(model, labelled)]
    if model.sources and not scorecard.source_facts:
        data.append(_CAMERAS_UNTESTED)
    source_failures = sources.known_failures(model)
    weaknesses = [*measured_weaknesses(scorecard, results, outcomes), *weak_training(model)]
    weaknesses.sort(key=lambda point: not point.is_warning)

    whole_points = [does, *alarms.points, *data, *proofs, *source_failures, *changes.points]
    whole_texts = [use or "none", purpose.NOT_FOR, outcomes.note(), *(point.text for point in whole_points)]
    lines_taken = line_count(whole_texts) + len(rows) + _TABLE_EXTRA_LINES + len(fingerprints) + bool(alarms.left_out)
    shown_weaknesses, shown_claims = excerpts([weaknesses, claims], lines_taken=lines_taken)
    return FrontPage(
        use=use,
        does=does,
        alarms=alarms,
        not_for=purpose.NOT_FOR,
        data=data,
        outcomes=rows,
        previous_outcomes=outcomes.rows(changes.answers) if changes.answers else None,
        outcome_note=outcomes.note(),
        proofs=proofs,
        claims=shown_claims,
        weaknesses=shown_weaknesses,
        all_weaknesses=weaknesses,
        source_failures=source_failures,
        changes=changes.points,
        fingerprints=fingerprints,
        type_scale=type_scale([shown_weaknesses, shown_claims], lines_taken=lines_taken),
    )
