"""Each of a person's facts by itself, on frames that nothing was fitted on. Their postures are model-labelled."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.common import data_folder, print_header, print_row
from benchmarks.starter_parts.clips import TEST_GROUPS, urfall_clips
from benchmarks.starter_parts.scoring import decisions, share
from logipar import Model
from logipar.data.video.decoding import read_video
from logipar.perception.people.vocabulary import FACT_NAMES, POSTURE_FACTS
from scripts.starter.labels import generated_clips, posture_segments
from scripts.starter.postures import MEANINGS, fact_truth

_REAL_POSTURES = Path(__file__).with_name("urfall_postures.csv")


def facts(model: Model, *, development: bool) -> None:
    for name, labelled in [("Generated", _generated())] + ([] if development else [("UR Fall", _real())]):
        readings = defaultdict(list)
        for path, time, posture in labelled:
            (frame,) = read_video(path, [time])
            (decision,) = decisions(model, [frame.image])
            for fact, truth in zip(POSTURE_FACTS, fact_truth(posture), strict=True):
                if decision.lead.person and fact in FACT_NAMES and not np.isnan(truth):
                    readings[fact].append((decision.lead.person.facts[fact], truth))
        print_header(f"{name}, model-labelled", "AUC", "True, and read so", "False, and read as true")
        for fact, pairs in readings.items():
            confidence, truth = np.transpose(pairs)
            auc = f"{roc_auc_score(truth, confidence):.2f}" if truth.any() else ""
            print_row(f"`{fact}`", auc, share(confidence[truth == 1] > 0.5), share(confidence[truth == 0] > 0.5))


def _real() -> Iterator[tuple[Path, float, str]]:
    clips = {clip.name: clip.path for clip in urfall_clips(TEST_GROUPS)}
    for sequence, time, posture in pd.read_csv(_REAL_POSTURES).itertuples(index=False):
        yield clips[sequence], time, posture


def _generated() -> Iterator[tuple[Path, float, str]]:
    left_out = generated_clips(data_folder(), left_out=True)
    for segment in posture_segments():
        if segment["path"] in left_out and segment["posture"] in MEANINGS:
            yield data_folder() / segment["path"], float(segment["start"]), segment["posture"]
