"""A rule layer with a rule for each combination of facts."""

import pytest
import torch

from logipar import InputError
from logipar.nn import RuleLayer

GROUPS = [["red", "green", "blue"], ["small", "large"]]


def test_training_moves_the_weights_and_never_the_bodies():
    torch.manual_seed(0)
    layer = RuleLayer.from_groups(GROUPS, ["no", "yes"])
    colour, size = torch.randn(50, 3).softmax(-1), torch.randn(50, 2).softmax(-1)
    facts = torch.cat([colour, size], dim=1)
    before = layer.extract()
    optimiser = torch.optim.AdamW(layer.parameters(), lr=0.1, weight_decay=0.1)
    for _ in range(5):
        optimiser.zero_grad()
        (layer(facts)[:, 0].mean() + layer.sparsity()).backward()
        optimiser.step()
    after = layer.extract()
    assert [tuple(map(str, rule.when)) for rule in after.rules] == [(a, b) for a in GROUPS[0] for b in GROUPS[1]]
    assert (after.weights != before.weights).all()
    assert [list(group) for group in after.at_most_one] == GROUPS
    torch.testing.assert_close(layer.strengths(facts), (colour[:, :, None] * size[:, None]).flatten(1))
    assert layer(facts).softmax(-1).detach().numpy() == pytest.approx(after.posterior(facts.numpy()), abs=1e-5)


@pytest.mark.parametrize(
    ("groups", "words"),
    [
        (["red", "green"], "each group as a list"),
        ([["red", "green"], ["red", "blue"]], "red"),
        ([[f"f{group}_{value}" for value in range(10)] for group in range(5)], "100,000 rules"),
    ],
)
def test_wrong_groups_are_refused(groups, words):
    with pytest.raises(InputError, match=words):
        RuleLayer.from_groups(groups, ["no", "yes"])
