"""What written knowledge buys on UR Fall: a head learns who is lying in each frame, from one label for each clip."""

import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from torch import Tensor, nn

from benchmarks.common import data_folder, print_header, print_row
from logipar.data.video.decoding import read_video
from logipar.nn import ProbLogLayer
from logipar.perception.people.backbone import Backbone, network_input

_MOMENTS = 12  # spread evenly over a clip
_PATCHES = 192
_POSTURES = ("not_lying", "transition", "lying")  # the publisher's labels
_LYING = _POSTURES.index("lying")
_CLIP_COUNTS = (2, 4, 8, 16, 32)
_DRAWS = 3
_STEPS = 150
_LEARNING_RATE = 0.003
_WEIGHT_DECAY = 0.01

_KNOWLEDGE = f"""
% From the moment T to the end, the postures are just these, in this order.
from(T, [P]) :- T =:= {_MOMENTS - 1}, posture(T, P).
from(T, [P|Later]) :- T < {_MOMENTS - 1}, posture(T, P), Next is T + 1, (from(Next, [P|Later]) ; from(Next, Later)).

clip(never_lies) :- from(0, [not_lying]).
clip(never_lies) :- from(0, [not_lying, transition, not_lying]).
clip(ends_lying) :- from(0, [not_lying, transition, lying]).
clip(gets_up) :- from(0, [not_lying, transition, lying, transition]).
clip(gets_up) :- from(0, [not_lying, transition, lying, transition, not_lying]).
clip(lies) :- clip(ends_lying) ; clip(gets_up).
"""

Loss = Callable[[Tensor, Tensor], Tensor]  # of (clip, moment, posture) logits and (clip, moment) true postures


class Clips(NamedTuple):
    features: Tensor  # (clip, moment, feature)
    postures: Tensor  # (clip, moment)
    groups: Tensor


def _read_clips() -> Clips:
    folder = data_folder() / "urfall"
    backbone = Backbone.pretrained("cpu")
    features, postures, groups = [], [], []
    for _, rows in pd.read_csv(folder / "moments.csv").dropna(subset="label").groupby("sequence"):
        chosen = rows.iloc[np.linspace(0, len(rows) - 1, _MOMENTS).round().astype(int)]
        frames = read_video(folder / chosen["view:colour"].iloc[0], chosen.time.tolist())
        patches = np.stack([backbone.encode(network_input(frame.image, _PATCHES)).features for frame in frames])
        features.append(patches.max(axis=(1, 2)))
        postures.append([_POSTURES.index(label) for label in chosen.label])
        groups.append(int(chosen.subject.iloc[0].removeprefix("group")))
    return Clips(torch.from_numpy(np.stack(features)), torch.tensor(postures), torch.tensor(groups))


def _labels(postures: Tensor) -> list[str]:
    """One for each clip. Only `_with_frame_labels` is told more."""
    return [
        "ends_lying" if clip[-1] == _LYING else "gets_up" if _LYING in clip else "never_lies"
        for clip in postures.tolist()
    ]


def _someone_lies(postures: Tensor) -> Tensor:
    return (postures == _LYING).any(dim=1)


def _on_every_frame(logits: Tensor, postures: Tensor) -> Tensor:
    lying = logits.softmax(-1)[..., _LYING]
    return nn.functional.binary_cross_entropy(lying, _someone_lies(postures)[:, None].expand_as(lying).float())


def _on_the_likeliest_frame(logits: Tensor, postures: Tensor) -> Tensor:
    lying = logits.softmax(-1)[..., _LYING]
    return nn.functional.binary_cross_entropy(lying.amax(dim=1), _someone_lies(postures).float())


def _on_the_first_and_last_frames(logits: Tensor, postures: Tensor) -> Tensor:
    """Cruder knowledge, with no logic: nobody lies at the start, and the label says whether at the end."""
    at_the_start = logits[:, 0].softmax(-1)[:, _LYING]
    start_loss = nn.functional.binary_cross_entropy(at_the_start, torch.zeros_like(at_the_start))
    return start_loss + _on_every_frame(logits[:, -1:], postures[:, -1:])


def _through_knowledge(*, knows_the_end: bool) -> Loss:
    inputs = {f"posture({moment})": _POSTURES for moment in range(_MOMENTS)}
    layer = ProbLogLayer(_KNOWLEDGE, inputs=inputs, query="clip(Label)")

    def loss(logits: Tensor, postures: Tensor) -> Tensor:
        logs = layer.log_probabilities(dict(zip(inputs, logits.softmax(-1).unbind(1), strict=True)))
        labels = [label if knows_the_end or label == "never_lies" else "lies" for label in _labels(postures)]
        answers = torch.tensor([layer.answers.index(f"clip({label})") for label in labels])
        return nn.functional.nll_loss(logs, answers) / _MOMENTS

    return loss


def _with_frame_labels(logits: Tensor, postures: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits.flatten(0, 1), postures.flatten())


def _drawn(clips: Clips, group: int, count: int, seed: int) -> Tensor:
    """Clips of the other groups, as nearly as can be half with someone lying."""
    order = torch.randperm(len(clips.groups), generator=torch.Generator().manual_seed(seed))
    order = order[clips.groups[order] != group]
    lies = _someone_lies(clips.postures[order])
    without = order[~lies][: count // 2]
    return torch.cat([without, order[lies][: count - len(without)]])


def _scores(clips: Clips, loss: Loss, group: int, chosen: Tensor) -> tuple[float, float]:
    """Balanced accuracy and AUC, of lying against not lying in the frames of the group."""
    seen = clips.features[chosen].flatten(0, 1)
    features = (clips.features - seen.mean(0)) / seen.std(0)
    head = nn.Linear(features.shape[-1], len(_POSTURES))
    nn.init.zeros_(head.weight)
    nn.init.zeros_(head.bias)
    optimiser = torch.optim.Adam(head.parameters(), lr=_LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        loss(head(features[chosen]), clips.postures[chosen]).backward()
        optimiser.step()
    is_scored = (clips.groups == group)[:, None] & (clips.postures != _POSTURES.index("transition"))
    lying = head(features[is_scored]).softmax(-1)[:, _LYING].detach()
    truth = clips.postures[is_scored] == _LYING
    return balanced_accuracy_score(truth, lying > 0.5), roc_auc_score(truth, lying)


def _means(scores: Sequence[tuple[float, float]]) -> str:
    accuracy, auc = map(statistics.mean, zip(*scores, strict=True))
    return f"{accuracy:.2f} ({auc:.2f})"


def clip_labels() -> None:
    clips = _read_clips()
    losses = {
        "Whether someone lies: on every frame": _on_every_frame,
        "Whether someone lies: on the likeliest frame": _on_the_likeliest_frame,
        "Whether someone lies: through `ProbLogLayer`": _through_knowledge(knows_the_end=False),
        "How the clip ends, too: on the first and the last frame": _on_the_first_and_last_frames,
        "How the clip ends, too: through `ProbLogLayer`": _through_knowledge(knows_the_end=True),
        f"A label for each of its {_MOMENTS} frames": _with_frame_labels,
    }
    print_header("Balanced accuracy (AUC), trained with", *(f"{count} clips" for count in _CLIP_COUNTS))
    folds = [(group, seed) for group in clips.groups.unique().tolist() for seed in range(_DRAWS)]
    for name, loss in losses.items():
        by_count = [
            [_scores(clips, loss, group, _drawn(clips, group, count, seed)) for group, seed in folds]
            for count in _CLIP_COUNTS
        ]
        print_row(name, *map(_means, by_count))
