"""What each labelled posture means: its state, and the facts that are true in it."""

import math
from typing import NamedTuple

from logipar.perception.people.vocabulary import POSTURE_FACTS


class Meaning(NamedTuple):
    state: str
    true_facts: tuple[str, ...] = ()
    unknown_facts: tuple[str, ...] = ()


MEANINGS = {
    "on_feet": Meaning("up"),
    "on_chair": Meaning("up", ("on_chair",)),
    "on_bed_edge": Meaning("leaving_bed", ("on_bed", "edge_sit")),
    "sitting_in_bed": Meaning("in_bed", ("body_down", "on_bed")),
    "lying_in_bed": Meaning("in_bed", ("body_down", "on_bed", "lying_flat")),
    "kneeling_on_bed": Meaning("in_bed", ("body_down", "on_bed")),
    "lying_on_floor": Meaning("on_floor", ("body_down", "lying_flat")),
    "sitting_on_floor": Meaning("on_floor", ("body_down",)),
    "kneeling_on_floor": Meaning("on_floor", ("body_down",)),
    "on_floor": Meaning("on_floor", ("body_down",), ("lying_flat",)),
}


def fact_truth(posture: str | None) -> list[float]:
    """In the order of POSTURE_FACTS. NaN is unknown."""
    if posture is None:
        return [math.nan] * len(POSTURE_FACTS)
    meaning = MEANINGS[posture]
    truth = {fact: float(fact in meaning.true_facts) for fact in POSTURE_FACTS}
    truth |= dict.fromkeys(meaning.unknown_facts, math.nan)
    return list(truth.values())
