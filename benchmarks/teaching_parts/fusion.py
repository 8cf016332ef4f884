"""UR Fall's side and ceiling cameras: each alone, averaged and fused, and with one blocked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from PIL import Image

from benchmarks.common import print_header, print_row
from benchmarks.folds import CACHE, leave_out
from benchmarks.scoring import macro_f1, state_names
from benchmarks.teaching_parts.models import answers_from, footage_of, moments_read_in_training, taught_model, values_of
from benchmarks.teaching_parts.tables import CAMERAS, urfall_table
from logipar import Model
from logipar.data.tables.moments import Moments, read_moments
from logipar.perception.taught import TaughtSource
from logipar.ruleset.posterior import scores, softmax
from logipar.training.teaching.footage import ReadFootage

_SCREEN_TOP = 0.6  # of the picture's height
_SCREEN_COLOUR = (150, 160, 170)


def fusion() -> None:
    starter = Model.load("starter")
    moments = read_moments(urfall_table(list(CAMERAS)))
    test = moments_read_in_training(starter, moments)
    conditions = {
        "Both clear": test,
        "Side covered": _covered(test, "side"),
        "Ceiling covered": _covered(test, "ceiling"),
        "A screen before the side": _behind_a_screen(test, "side"),
    }
    models = {group: _models(starter, leave_out(moments, group)[0]) for group in sorted(set(moments.subject))}
    f1 = defaultdict(list)
    for shown in conditions.values():
        for name, answers in _pooled_answers(starter, models, shown).items():
            f1[name].append(macro_f1(test.label, answers))
    print_header(f"Pooled macro-F1 at {len(test)} moments", *conditions)
    for name, by_condition in f1.items():
        print_row(name, *(f"{score:.3f}" for score in by_condition))


def _models(starter: Model, training: Moments) -> dict[str, Model]:
    """One for each camera, and one for both."""
    alone = {view: taught_model(starter, _with_views(training, [view])) for view in CAMERAS}
    return alone | {"both": taught_model(starter, training)}


def _pooled_answers(starter: Model, models: dict[str, dict[str, Model]], test: Moments) -> dict[str, np.ndarray]:
    footage = {view: footage_of(starter, _with_views(test, [view])) for view in CAMERAS}
    footage["both"] = footage_of(starter, test)
    pooled: dict[str, np.ndarray] = defaultdict(lambda: np.empty(len(test), dtype=object))
    for group, its_models in models.items():
        is_own = test.subject == group
        its_footage = {name: each.take(is_own) for name, each in footage.items()}
        for name, answers in _answers(its_models, test.take(is_own), its_footage).items():
            pooled[name][is_own] = answers
    return pooled


def _answers(models: dict[str, Model], test: Moments, footage: dict[str, ReadFootage]) -> dict[str, np.ndarray]:
    probabilities = [
        softmax(scores(models[view].rules, values_of(models[view], test, footage[view])))
        * footage[view].evidence.is_legible  # a covered camera gets no vote
        for view in CAMERAS
    ]
    return {
        "The side camera alone": answers_from(models["side"], test, footage["side"]),
        "The ceiling camera alone": answers_from(models["ceiling"], test, footage["ceiling"]),
        "Those two models, averaged": state_names(models["side"].rules, np.sum(probabilities, axis=0).argmax(axis=1)),
        "Fused, with equal reliabilities": answers_from(
            _with_equal_reliabilities(models["both"]), test, footage["both"]
        ),
        "Fused": answers_from(models["both"], test, footage["both"]),
    }


def _with_equal_reliabilities(model: Model) -> Model:
    """Of the taught facts. The starter's own are fused as always."""
    (source,) = model.sources
    if not isinstance(source, TaughtSource):
        return model
    weights = source.heads.weights
    equal = weights._replace(reliability_weight=0 * weights.reliability_weight, cue_weight=0 * weights.cue_weight)
    return Model(model.rules, model.manifest, [TaughtSource(source.people, source.heads._replace(weights=equal))])


def _with_views(moments: Moments, views: Sequence[str]) -> Moments:
    return replace(moments, views={view: moments.views[view] for view in views})


def _covered(moments: Moments, view: str) -> Moments:
    """A black picture stands for all of that view's footage."""
    path = CACHE.resolve() / "black.png"
    Image.new("RGB", (320, 240)).save(path)
    return replace(moments, views=moments.views | {view: np.full(len(moments), str(path), dtype=object)})


def _behind_a_screen(moments: Moments, view: str) -> Moments:
    """It hides the floor. The camera still shows a room, so nothing tells that it is blocked."""
    folder = CACHE.resolve() / "screened"
    folder.mkdir(exist_ok=True)
    paths = np.array([str(folder / Path(video).name) for video in moments.views[view]], dtype=object)
    for video in set(moments.views[view]):
        _copy_with_screen(Path(video), folder / Path(video).name)
    return replace(moments, views=moments.views | {view: paths})


def _copy_with_screen(video: Path, copy: Path) -> None:
    with av.open(str(video)) as source, av.open(str(copy), "w") as target:
        filmed = source.streams.video[0]
        stream = target.add_stream("libx264", filmed.average_rate, {"crf": "12", "preset": "ultrafast"})
        stream.codec_context.width = filmed.codec_context.width
        stream.codec_context.height = filmed.codec_context.height
        for frame in source.decode(filmed):
            pixels = frame.to_ndarray(format="rgb24")
            pixels[round(_SCREEN_TOP * filmed.codec_context.height) :] = _SCREEN_COLOUR
            target.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        target.mux(stream.encode())
