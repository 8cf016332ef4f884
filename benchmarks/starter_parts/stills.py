"""Real hospital stills. Three of those labelled `fall` show someone on a bed, and count against the starter."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.common import data_folder, print_header, print_row
from benchmarks.starter_parts.scoring import decisions, share
from logipar import Model
from logipar.decide import Subject
from logipar.perception.people.finder import overlap

DEVELOPMENT_TAKES = range(5, 12)

_LEAST_OVERLAP = 0.2  # of a found box and a labelled one
_CORNERS = ["left", "top", "right", "bottom"]
_ON_A_BED = Path(__file__).with_name("stills_on_a_bed.txt")


def ward_stills(model: Model, *, development: bool) -> None:
    boxes = pd.read_csv(data_folder() / "ward_stills/boxes.csv")
    on_a_bed = _ON_A_BED.read_text(encoding="utf-8").splitlines()
    rows: dict[str, dict[bool, list[bool]]] = defaultdict(lambda: {True: [], False: []})
    for (path, take), labelled in boxes.groupby(["path", "take"]):
        is_development = take in DEVELOPMENT_TAKES
        if development and not is_development:
            continue
        (decision,) = decisions(model, [Image.open(data_folder() / "ward_stills" / path).convert("RGB")])
        people = [subject for subject in decision.subjects if subject.person]
        results = [("The patient is found", bool(_at(box, people))) for box in _boxes(labelled, "patient")]
        is_on_a_bed = Path(path).stem in on_a_bed
        for box in _boxes(labelled, "fall"):
            results.append(("Labelled `fall`: read as on the floor", _is_on_floor(_at(box, people))))
            if len(_boxes(labelled, "person")):
                results.append(("The same, with others in view", _is_on_floor(_at(box, people))))
        for box in _boxes(labelled, "danger", "fall") if is_on_a_bed else ():
            if subject := _at(box, people):
                results.append(("On a bed (model-labelled) and found: read as on the floor", _is_on_floor(subject)))
        for box in _boxes(labelled, "stand"):
            results.append(("Labelled `stand`: read as on the floor", _is_on_floor(_at(box, people))))
        for name, result in results:
            rows[name][is_development].append(result)
    print_header("Ward stills", "Takes 12 to 15", "Takes 5 to 11", "All")
    for name, by_part in sorted(rows.items()):
        print_row(name, share(by_part[False]), share(by_part[True]), share([*by_part[False], *by_part[True]]))


def _boxes(labelled: pd.DataFrame, *labels: str) -> np.ndarray:
    return labelled[labelled.label.isin(labels)][_CORNERS].to_numpy()


def _at(box: np.ndarray, people: Sequence[Subject]) -> Subject | None:
    def overlap_of(subject: Subject) -> float:
        assert subject.person
        (found,) = subject.person.boxes.values()
        return float(overlap(np.reshape(found, (2, 2)), np.reshape(box, (2, 2))))

    best = max(people, key=overlap_of, default=None)
    return best if best and overlap_of(best) >= _LEAST_OVERLAP else None


def _is_on_floor(subject: Subject | None) -> bool:
    return subject is not None and subject.state == "on_floor"
