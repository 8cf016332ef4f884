"""Rebuild the starter's network and rules: python -m scripts.starter DATA_FOLDER"""

import argparse
import logging
from pathlib import Path

import numpy as np
import platformdirs
import torch

from logipar.model.manifest import Manifest, Reading
from logipar.model.parts import ModelParts
from logipar.model.storage import write_model
from logipar.perception.people import PeopleSource
from logipar.perception.people.settings import TrackingSettings
from scripts.starter.cache import made
from scripts.starter.end_to_end import found_people
from scripts.starter.examples import Example
from scripts.starter.filmed import filmed_examples
from scripts.starter.finding import fit_finder, fit_plain_head
from scripts.starter.network import Finder, PeopleNetwork, PersonHead
from scripts.starter.reading import fit_person_head
from scripts.starter.rendered import rendered_examples
from scripts.starter.rules import learn_starter_rules

STARTER = Path(__file__).parents[2] / "logipar/model/starter"
CACHE = platformdirs.user_cache_path("logipar", appauthor=False) / "rendered"

_FPS = 3.0
NETWORK_EPISODES = range(2000)
RULE_EPISODES = range(2000, 2250)
_TEACHER_EPOCHS = 1
_FINDER_EPOCHS = 6
_PERSON_HEAD_EPOCHS = 20


def with_filmed(rendered: list[Example], data: Path) -> list[Example]:
    random = _seeded()
    teacher = Finder()
    fit_finder(teacher, rendered, _TEACHER_EPOCHS, random)
    return [*rendered, *filmed_examples(data, teacher, random)]


def trained_finder(examples: list[Example], epochs: int = _FINDER_EPOCHS) -> Finder:
    random = _seeded()
    finder = Finder()
    fit_finder(finder, examples, epochs, random)
    fit_plain_head(finder, examples, random)
    return finder


def trained_person_head(examples: list[Example], epochs: int = _PERSON_HEAD_EPOCHS) -> PersonHead:
    random = _seeded()
    head = PersonHead()
    fit_person_head(head, examples, epochs, random)
    return head


def _seeded() -> np.random.Generator:
    """Each step starts from the same seeds, so that a change to one leaves the others as they were."""
    torch.manual_seed(0)
    return np.random.default_rng(0)


def finished(network: PeopleNetwork, left_out: list[Example]) -> ModelParts:
    _seeded()
    rules = learn_starter_rules(network.person_head.facts, found_people(network, left_out), STARTER / "properties.toml")
    manifest = Manifest(views=[], reading=Reading(label=None, features=[], fps=_FPS), split=None, settings={}, seed=0)
    tracking = TrackingSettings(**TrackingSettings().model_dump())  # so that each is stored, and hashed in logs
    return ModelParts(rules, manifest, [PeopleSource(network.detector(), tracking=tracking)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds generated_bedrooms/ and gmdcsa24/")
    parser.add_argument("--out", type=Path, default=STARTER, help="default: the starter itself")
    parser.add_argument("--cache", type=Path, default=CACHE, help="keeps the encoded renders, which take 4 GB")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("logipar").setLevel(logging.INFO)
    torch.set_num_threads(1)  # so that the sums come out alike. A second gains little on so small a network
    examples = with_filmed(made(rendered_examples, NETWORK_EPISODES, arguments.cache), arguments.data)
    network = PeopleNetwork(trained_finder(examples), trained_person_head(examples))
    model = finished(network, made(rendered_examples, RULE_EPISODES, arguments.cache))
    print(model.rules)
    arguments.out.mkdir(parents=True, exist_ok=True)
    write_model(model, arguments.out)


if __name__ == "__main__":
    main()
