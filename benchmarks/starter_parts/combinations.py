"""Compositional generalization (CGS): the starter's recipe, on renders in which nobody ever falls in company."""

import numpy as np

from benchmarks.common import print_header, print_row
from benchmarks.starter_parts.scoring import share
from logipar import Model, RuleSet
from scripts.starter.__main__ import (
    CACHE,
    NETWORK_EPISODES,
    RULE_EPISODES,
    STARTER,
    trained_finder,
    trained_person_head,
)
from scripts.starter.cache import made
from scripts.starter.end_to_end import RULE_FACTS, found_people, fused_facts
from scripts.starter.examples import Example
from scripts.starter.network import PeopleNetwork
from scripts.starter.postures import MEANINGS
from scripts.starter.rendered import rendered_examples
from scripts.starter.rules import learn_starter_rules

_TEST_EPISODES = range(3000, 3150)
_FINDER_EPOCHS = 2  # both are fewer than the starter's
_PERSON_HEAD_EPOCHS = 8


def combinations(model: Model, *, development: bool) -> None:
    """It trains a model of its own. Each person is scored from all the views in which they are found."""
    training = made(rendered_examples, NETWORK_EPISODES, CACHE)
    left_out = made(rendered_examples, RULE_EPISODES, CACHE)
    unseen = {example.moment for example in [*training, *left_out] if _is_fall_with_others(example)}
    kept = [example for example in training if example.moment not in unseen]
    network = PeopleNetwork(trained_finder(kept, _FINDER_EPOCHS), trained_person_head(kept, _PERSON_HEAD_EPOCHS))
    usual = found_people(network, [example for example in left_out if example.moment not in unseen])
    rules = learn_starter_rules(network.person_head.facts, usual, STARTER / "properties.toml")

    tested = [example for example in made(rendered_examples, _TEST_EPISODES, CACHE) if _is_fall_with_others(example)]
    found = found_people(network, tested)
    answers = [_state(rules, facts) for facts in fused_facts(network.person_head.facts, found).tolist()]
    is_right = np.equal(answers, found.states)
    is_on_floor = np.equal(found.states, "on_floor")
    everyone = {(each.moment, one.number): one.posture for each in tested for one in each.subjects if one.posture}
    missed_on_floor = sum(map(_is_down, everyone.values())) - is_on_floor.sum()
    print_header("A fall with others in view, kept out of training", "The right state")
    print_row(
        "Everyone in the picture, however little shows (CGS)",
        share([*is_right, *[False] * (len(everyone) - len(is_right))]),
    )
    print_row("Everyone who is found", share(is_right))
    print_row("Those on the floor", share([*is_right[is_on_floor], *[False] * missed_on_floor]))
    print_row("Those on the floor who are found", share(is_right[is_on_floor]))


def _is_fall_with_others(example: Example) -> bool:
    return len(example.subjects) > 1 and any(_is_down(subject.posture) for subject in example.subjects)


def _is_down(posture: str | None) -> bool:
    return posture is not None and MEANINGS[posture].state == "on_floor"


def _state(rules: RuleSet, posture_facts: list[float]) -> str:
    facts = dict(zip(RULE_FACTS, [1.0, *posture_facts], strict=True))
    return rules.classify({name: value for name, value in facts.items() if name in rules.fact_names})
