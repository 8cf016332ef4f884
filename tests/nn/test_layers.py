import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from logipar import InputError
from logipar.nn import JointLoss, Perception, RuleLayer, ViewFusion
from logipar.nn.gated_rule_layer import GatedRuleLayer
from logipar.perception.learned.network import fold_batch_norms


@given(st.integers(0, 10_000), st.integers(1, 4))
def test_eval_mode_equals_the_extracted_rules(seed, count):
    torch.manual_seed(seed)
    layer = RuleLayer(list("abcd")[:count], ["x", "y", "z"], rules=8).double().eval()
    torch.nn.init.normal_(layer.selection)  # so that slots repeat and contradict each other
    facts = torch.rand(5, count, dtype=torch.float64)
    facts[0, 0] = torch.nan
    np.testing.assert_allclose(layer(facts).softmax(-1).detach(), layer.extract().posterior(facts.numpy()), atol=1e-12)


def test_the_layer_learns_a_rule_with_a_negation_by_gradients_alone():
    torch.manual_seed(0)
    facts = (torch.rand(512, 6) < 0.5).float()
    state = (facts[:, 0] * (1 - facts[:, 1]) * facts[:, 2]).long()
    layer = RuleLayer(list("abcdef"), ["no", "yes"], rules=16)
    optimiser = torch.optim.Adam(layer.parameters(), lr=0.1)
    for step in range(300):
        layer.temperature = 0.2 ** (step / 300)
        optimiser.zero_grad()
        JointLoss()(layer(facts), state, sparsity=layer.sparsity()).backward()
        optimiser.step()
    assert torch.equal(layer.eval()(facts).argmax(-1), state)


def published_layer(bodies):
    """Each slot is given as (fact, its share of the choice, the logit of its negation)."""
    layer = GatedRuleLayer(list("abc"), ["x", "y"], rules=len(bodies), slots=3)
    with torch.no_grad():
        for rule, body in enumerate(bodies):
            layer.weight[rule] = torch.tensor([rule, -1.0])
            for slot, (fact, share, negation_logit) in enumerate(body):
                shares = torch.full((3,), (1 - share) / 2)
                shares["abc".index(fact)] = share
                layer.selection[rule, slot] = shares.log()
                layer.negation_logit[rule, slot] = negation_logit
        layer.bias.copy_(torch.tensor([0.25, -0.5]))
    return layer


def test_the_published_layer_extracts_valid_rules():
    layer = published_layer(
        [
            [("a", 0.9, -5), ("b", 0.49, -5), ("c", 0.49, -5)],  # only one confident slot
            [("c", 0.51, 0.01), ("a", 0.51, -0.01), ("b", 0.49, 5)],  # just either side of both thresholds
            [("a", 0.9, -5), ("a", 0.9, 5), ("b", 0.9, -5)],  # a contradiction
            [("b", 0.9, -5), ("b", 0.9, -5), ("c", 0.4, -5)],  # one literal twice
            [("a", 0.9, 5), ("b", 0.9, 0), ("c", 0.9, -5)],  # a gate that has not moved does not negate
        ]
    )
    rules = layer.extract()
    assert [(rule.name, list(rule.when), dict(rule.weights)) for rule in rules.rules] == [
        ("rule_1", [("a", False), ("c", True)], {"x": 1.0, "y": -1.0}),
        ("rule_2", [("a", True), ("b", False), ("c", False)], {"x": 4.0, "y": -1.0}),
    ]
    assert rules.fact_names == ("a", "b", "c")
    assert rules.biases.tolist() == [0.25, -0.5]
    assert layer(torch.rand(4, 3)).shape == (4, 2)


def test_the_published_layer_multiplies_its_gated_literals():
    layer = published_layer([[("a", 1.0, -30), ("b", 1.0, 30), ("c", 1.0, 0)]])
    strength = 0.8 * (1 - 0.25) * 0.5
    assert layer(torch.tensor([[0.8, 0.25, 0.9]])).flatten().tolist() == pytest.approx([0.25, -0.5 - strength])


def test_fusion_weighs_logits_by_reliability_and_ignores_absent_views():
    logit = torch.tensor([[[2.0], [-2.0], [torch.nan]]])
    reliability = torch.tensor([[[3.0], [1.0], [9.0]]]).log()
    fused = ViewFusion()(logit, reliability, torch.tensor([[True, True, False]]))
    assert fused.attribution.flatten().tolist() == pytest.approx([0.75, 0.25, 0.0])
    assert fused.logit.item() == pytest.approx(1.0)


def test_nothing_is_nan_when_every_view_is_absent():
    logit = torch.randn(2, 3, 4, requires_grad=True)
    reliability = torch.randn(2, 3, 4, requires_grad=True)
    fused = ViewFusion()(logit, reliability, torch.zeros(2, 3, dtype=torch.bool))
    fused.confidence.sum().backward()
    assert not fused.seen.any() and (fused.confidence == 0.5).all()
    assert logit.grad.isfinite().all() and reliability.grad.isfinite().all()


def test_unlabelled_cells_add_no_loss():
    loss = JointLoss()(
        torch.zeros(2, 2),
        torch.tensor([0, -1]),
        fact_logit=torch.tensor([[0.0, 9.0]]),
        fact_truth=torch.tensor([[1, torch.nan]]),
    )
    assert loss.item() == pytest.approx(2 * np.log(2))


@pytest.mark.parametrize(
    ("backbone", "size"), [("resnet18", (40, 56)), ("test_vit", (64, 64)), ("swin_tiny_patch4_window7_224", None)]
)
def test_the_state_loss_reaches_the_first_layer_of_any_backbone(backbone, size):
    torch.manual_seed(0)
    perception = Perception(["a", "b"], backbone=backbone, pretrained=False, size=size)
    present = torch.tensor([[True, True], [True, False]])
    fused = ViewFusion()(*perception(torch.rand(2, 2, 3, *perception.size), present), present)
    JointLoss()(RuleLayer(["a", "b"], ["x", "y"])(fused.confidence), torch.tensor([0, 1])).backward()
    assert next(perception.backbone.parameters()).grad.abs().sum() > 0


def test_a_failed_download_is_an_error_and_not_a_random_start(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(InputError, match="--no-pretrained"):
        Perception(["a"], backbone="resnet18.a1_in1k")


@pytest.mark.parametrize("backbone", ["resnet18", "resnet10t", "seresnet18"])
def test_folding_batch_norms_changes_no_answer(backbone):
    perception = Perception(["a", "b"], backbone=backbone, pretrained=False, size=(32, 32))
    images = torch.rand(4, 1, 3, 32, 32)
    for weights in perception.parameters():
        weights.data += 0.01 * torch.randn_like(weights)
    perception(images)
    folded = fold_batch_norms(perception)
    assert len(folded.state_dict()) < len(perception.state_dict())
    torch.testing.assert_close(folded(images), perception.eval()(images), atol=1e-4, rtol=0)


@pytest.mark.slow
def test_a_backbone_may_return_a_list_of_maps():
    network = Perception(["a", "b"], backbone="coat_tiny", pretrained=False, size=(32, 32))
    images = torch.rand(2, 1, 3, 32, 32)
    assert isinstance(network.backbone.forward_features(images[:, 0]), list)
    logit = network(images).logit
    assert logit.shape == (2, 1, 2) and not torch.equal(logit[0], logit[1])
