"""Which of a model's views each of the user's videos stands for."""

from collections.abc import Collection, Mapping
from pathlib import Path

from logipar.data.video.orientation import rotations_by_view
from logipar.errors import InputError, at, suggest
from logipar.limits import require_within
from logipar.model import Model
from logipar.model.observation import require_source_for_each_fact


def videos_by_view(model: Model, videos: Mapping[str, Path]) -> dict[str, Path | None]:
    """Every view that the model reads, in its order, with its video if one is given."""
    if not model.sources:
        raise InputError("This model reads no footage. Use `starter`, or train one on a table with view: columns.")
    require_source_for_each_fact(model)
    if not videos:
        raise InputError("There is no video to watch. Give at least one.")
    require_within("views", len(videos), "Give fewer videos.")
    if model.takes_any_views:
        return dict(videos)
    if len(model.views) == 1:
        if len(videos) > 1:
            raise InputError(f"This model was trained with one view, and {len(videos)} videos are given. Give one.")
        return dict(zip(model.views, videos.values(), strict=True))
    by_view: dict[str, Path | None] = dict.fromkeys(model.views)
    for name, path in videos.items():
        if name.casefold() not in by_view:
            mend = suggest(name, model.views)
            raise InputError(f"The model has no view called {name!r}. Write the video as NAME={path}. {mend}")
        by_view[name.casefold()] = path
    return by_view


def rotations_of(model: Model, names: Collection[str], given: Mapping[str, int]) -> dict[str, int]:
    """By the model's views. `names` are those that the user's videos have."""
    with at("--rotate"):
        if len(model.views) != 1:
            return rotations_by_view(given, names)
        by_either_name = rotations_by_view(given, [*names, *model.views])
        return dict(zip(model.views, by_either_name.values(), strict=False))
