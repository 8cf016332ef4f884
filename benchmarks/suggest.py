"""How many labels `suggest` saves, against picking at random or evenly in time. The data's own labels are the answers.

    python -m benchmarks.suggest [states] [facts] [heads] [rare] [shares]

Footage is read once, at 3 frames a second. Models are then trained as `train --from starter` trains them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.common import data_folder, hide_warnings, parts_parser, print_header, print_row
from benchmarks.folds import CACHE
from benchmarks.teaching_parts.cached_backbone import cached_backbone
from benchmarks.teaching_parts.models import footage_of, moments_read_in_training, taught_model, values_of
from benchmarks.teaching_parts.tables import gmdcsa24_table, urfall_table
from logipar import Model
from logipar.data.tables.moments import Moments, read_moments
from logipar.data.tables.numbering import first_occurrences, number_distinct
from logipar.data.video.frames import frame_batches
from logipar.perception.taught.regions import PERSON, REGIONS
from logipar.ruleset.posterior import winners
from logipar.suggestion.candidates import Candidate, movement_between, pick, thumbnails_of
from logipar.suggestion.uncertainty import Edges
from logipar.training.teaching.first_fit import fit_line
from logipar.training.teaching.footage import ReadFootage
from logipar.training.teaching.plan import LEAST_LABELS

FPS = 3.0
SPLITS = 5
COUNTS = (25, 50)
SPLITS_FOR_HEADS = 20
COUNTS_FOR_HEADS = (12, 25, 50)
MORE_AT_RANDOM = (100, 200)
FACTS = ("wide_outline", "head_low", "head_near_floor", "floor_contact")
TUNED_ON = ("group1", "group2")  # of UR Fall. These are never test recordings
EVENTFUL_RECORDINGS = 4
CHANCE_AUC = 0.5
AT_RANDOM = "At random"
SUGGEST = "`suggest`"

Trial = tuple[str, int]  # how moments were picked, and how many


@dataclass
class Pool:
    """Every moment of a data set, as the starter saw it."""

    starter: Model
    moments: Moments
    footage: ReadFootage
    candidates: list[Candidate]  # a candidate's `recording` is its moment's position

    def values(self, model: Model) -> np.ndarray:
        return values_of(model, self.moments, self.footage)


class Split(NamedTuple):
    among: np.ndarray  # the moments to pick from
    test: np.ndarray
    random: np.random.Generator


class Task(NamedTuple):
    facts: Sequence[str]  # with none, it is the states
    score: Callable[[Pool, Model, np.ndarray], float]


def read_pool(moments: Moments) -> Pool:
    starter = Model.load("starter", device="cpu")
    moments = moments_read_in_training(starter, moments)
    with cached_backbone(CACHE / "backbone"):
        footage = footage_of(starter, moments)
    # Training also reads the first frame of each label, which `suggest` cannot know of.
    step = number_distinct(moments.sequence, np.floor(moments.time * FPS + 0.01))
    is_on_step = first_occurrences(step) == np.arange(len(step))
    moments = moments.take(is_on_step)
    candidates = sorted(candidates_of(moments), key=lambda candidate: candidate.recording)
    return Pool(starter, moments, footage.take(is_on_step), candidates)


def candidates_of(moments: Moments) -> Iterator[Candidate]:
    """Without what depends on the model."""
    latest: dict[int, np.ndarray] = {}
    for batch in frame_batches(moments, list(moments.views), show_progress=False):
        for moment, frames in zip(batch.moments, batch.frames, strict=True):
            thumbnails = thumbnails_of(frames)
            movement = movement_between(latest.get(batch.recording), thumbnails)
            latest[batch.recording] = thumbnails
            yield Candidate(moment, frames.time, 0.0, np.empty(0), thumbnails, movement)


def suggested(pool: Pool, model: Model, task: Task, among: np.ndarray, labelled: list[int], count: int) -> list[int]:
    values = pool.values(model)
    uncertainty = Edges(model.rules, task.facts).uncertainty(values)

    def as_seen(moments: Sequence[int]) -> list[Candidate]:
        return [pool.candidates[each]._replace(values=values[each], uncertainty=uncertainty[each]) for each in moments]

    picked = pick(as_seen(np.setdiff1d(among, labelled).tolist()), as_seen(labelled), count - len(labelled))
    return labelled + [candidate.recording for candidate in picked]


def trained_on(pool: Pool, task: Task, labelled: Sequence[int]) -> Model:
    """A fact with too few labels of either kind is left out, as `train` would ask."""
    chosen = np.sort(labelled)
    moments = pool.moments.take(chosen)
    # As in the table that `suggest` writes.
    moments = replace(moments, subject=moments.sequence, sequence=chosen.astype(str).astype(object))
    facts = {name: truth for name, truth in moments.facts.items() if name in task.facts and is_learnable(truth)}
    moments = replace(moments, facts=facts, spellings={name: name for name in facts})
    if task.facts:
        moments = replace(moments, label=np.full(len(moments), "", dtype=object))
    if not facts and len(set(moments.label)) < 2:
        return pool.starter

    def read_evidence(source: object, read: Moments, *_: object) -> ReadFootage:
        return pool.footage.take(read.sequence.astype(int))

    with mock.patch("logipar.training.fitting.read_evidence", read_evidence):
        return taught_model(pool.starter, moments)


def is_learnable(truth: np.ndarray) -> bool:
    return bool(min((truth > 0.5).sum(), (truth <= 0.5).sum()) >= LEAST_LABELS)


def macro_f1(pool: Pool, model: Model, test: np.ndarray) -> float:
    answers = [model.rules.states[state].label for state in winners(model.rules, pool.values(model)[test])]
    return f1_of(pool.moments.label[test].tolist(), answers)


def f1_of(truth: list[str], answers: list[str]) -> float:
    return float(f1_score(truth, answers, labels=sorted(set(truth)), average="macro"))


def mean_auc(pool: Pool, model: Model, test: np.ndarray) -> float:
    """A fact that could not be learned scores as chance does."""
    values = pool.values(model)
    values = np.where(np.isnan(values), model.rules.priors, values)
    aucs = []
    for name in FACTS:
        truth = pool.moments.facts[name]
        scored = test[~np.isnan(truth[test])]
        column = model.rules.fact_index.get(name)
        aucs.append(CHANCE_AUC if column is None else roc_auc_score(truth[scored], values[scored, column]))
    return float(np.mean(aucs))


def splits(pool: Pool, count: int) -> Iterator[Split]:
    """Half of the recordings that were not used for tuning are tested on, and all the others are picked from."""
    may_test = ~np.isin(pool.moments.subject, TUNED_ON)
    is_legible = pool.footage.evidence.is_legible.any(axis=1)
    for seed in range(count):
        random = np.random.default_rng(seed)
        recordings = random.permutation(np.unique(pool.moments.sequence[may_test]))
        is_test = np.isin(pool.moments.sequence, recordings[: len(recordings) // 2])
        yield Split(np.flatnonzero(~is_test & is_legible), np.flatnonzero(is_test), random)


def picks_of(pool: Pool, task: Task, split: Split, counts: Sequence[int]) -> dict[Trial, list[int]]:
    """Random picks go on to larger counts, to show how many of them match the others."""
    among = split.among
    shuffled = split.random.permutation(among).tolist()
    picks = {(AT_RANDOM, count): shuffled[:count] for count in (*counts, *MORE_AT_RANDOM) if count <= len(among)}
    for count in counts:
        places = (np.arange(count) + split.random.random()) * len(among) / count
        picks["Evenly in time", count] = among[places.astype(int)].tolist()
    in_order = suggested(pool, pool.starter, task, among, [], max(counts))
    return picks | {(SUGGEST, count): in_order[:count] for count in counts}


def scores_of_training(pool: Pool, task: Task, split: Split) -> dict[Trial, float]:
    first_count, last_count = COUNTS
    picks = picks_of(pool, task, split, COUNTS)
    models = {trial: trained_on(pool, task, labelled) for trial, labelled in picks.items()}
    first_round = (SUGGEST, first_count)
    both_rounds = suggested(pool, models[first_round], task, split.among, picks[first_round], last_count)
    models[f"{SUGGEST}, in two rounds", last_count] = trained_on(pool, task, both_rounds)
    return {trial: task.score(pool, model, split.test) for trial, model in models.items()}


def scores_of_heads(pool: Pool, split: Split) -> dict[Trial, float]:
    """The state is the one whose head answers highest. With no rules to search for, it takes milliseconds."""
    evidence = pool.footage.evidence
    features = evidence.features[split.test, 0, REGIONS.index(PERSON)]
    labels = pool.moments.label
    scores = {}
    for trial, labelled in picks_of(pool, STATES, split, COUNTS_FOR_HEADS).items():
        shown = evidence.take(np.array(labelled))
        names, counts = np.unique(labels[labelled], return_counts=True)
        lines = [fit_line(shown, (labels[labelled] == name).astype(float), PERSON) for name in names]
        highest = np.argmax([features @ line.weight + line.bias for line in lines], axis=0)
        answers = names[np.where(evidence.shows_person[split.test, 0], highest, counts.argmax())]
        scores[trial] = f1_of(labels[split.test].tolist(), answers.tolist())
    return scores


def print_scores(title: str, by_split: Sequence[dict[Trial, float]]) -> None:
    """Each cell has the mean and the standard deviation over the splits, and in how many it beat random picks."""
    trials = [trial for trial in by_split[0] if all(trial in of_split for of_split in by_split)]
    scores = {trial: np.array([of_split[trial] for of_split in by_split]) for trial in trials}
    counts = [count for method, count in trials if method == AT_RANDOM]

    def cell(method: str, count: int) -> str:
        if (method, count) not in scores:
            return ""
        own = scores[method, count]
        wins = "" if method == AT_RANDOM else f" ({(own > scores[AT_RANDOM, count]).sum()})"
        return f"{own.mean():.3f} ± {own.std(ddof=1):.3f}{wins}"

    print_header(f"{title}, {len(by_split)} splits", *(f"{count} labels" for count in counts))
    for method in dict.fromkeys(method for method, _ in trials):
        print_row(method, *(cell(method, count) for count in counts))


@cache
def urfall() -> Pool:
    published = pd.read_csv(data_folder() / "urfall/moments.csv")
    return read_pool(read_moments(urfall_table().join(published[[f"fact:{name}" for name in FACTS]])))


def train_on_urfall(title: str, task: Task) -> None:
    print_scores(title, [scores_of_training(urfall(), task, split) for split in splits(urfall(), SPLITS)])


def states() -> None:
    train_on_urfall("UR Fall's states: macro-F1", STATES)


def facts() -> None:
    train_on_urfall("Four new facts on UR Fall: mean AUC", Task(FACTS, mean_auc))


def heads() -> None:
    for name, pool in (("UR Fall", urfall()), ("GMDCSA24", read_pool(read_moments(gmdcsa24_table(), fps=FPS)))):
        by_split = [scores_of_heads(pool, split) for split in splits(pool, SPLITS_FOR_HEADS)]
        print_scores(f"{name}'s states by heads alone: macro-F1", by_split)


def rare() -> None:
    """UR Fall's clips are all cut around an event. Here only a few recordings keep their moments of other states."""
    pool = urfall()
    by_split = []
    for split in splits(pool, SPLITS_FOR_HEADS):
        recording = pool.moments.sequence[split.among]
        is_usual = pool.moments.label[split.among] == "not_lying"
        eventful = split.random.choice(np.unique(recording[~is_usual]), EVENTFUL_RECORDINGS, replace=False)
        among = split.among[is_usual | np.isin(recording, eventful)]
        by_split.append(scores_of_heads(pool, split._replace(among=among)))
    print_scores("UR Fall with rare events, by heads alone: macro-F1", by_split)


def shares() -> None:
    labels = urfall().moments.label
    every_picks = [picks_of(urfall(), STATES, split, COUNTS) for split in splits(urfall(), SPLITS_FOR_HEADS)]
    for label in sorted(set(labels)):
        by_split = [{trial: np.mean(labels[each] == label) for trial, each in picks.items()} for picks in every_picks]
        print_scores(f"The share of {label} among UR Fall's picks", by_split)


STATES = Task((), macro_f1)
PARTS = {"states": states, "facts": facts, "heads": heads, "rare": rare, "shares": shares}

if __name__ == "__main__":
    hide_warnings()
    for part in parts_parser(__doc__, PARTS).parse_args().parts or PARTS:
        PARTS[part]()
