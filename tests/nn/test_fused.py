"""The Triton kernels against the plain layer: natively on a GPU, and else in Triton's interpreter."""

import os
import subprocess
import sys

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from logipar.nn import RuleLayer
from logipar.nn.fused import fused_scores
from tests.conftest import ROOT

pytest.importorskip("triton", reason="Triton is built for Linux only")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def new_layer(facts, rules, slots, states):
    torch.manual_seed(0)
    names = [f"f{index}" for index in range(facts)], [f"s{index}" for index in range(states)]
    layer = RuleLayer(*names, rules=rules, slots=slots).to(DEVICE)
    with torch.no_grad():
        layer.selection.mul_(2).add_(3 * torch.randn_like(layer.selection))
    return layer


def answers(layer, facts, *, fused, run=None):
    """The scores, and their gradients for the facts and each parameter."""
    layer.fused, facts = fused, facts.clone().requires_grad_()
    torch.manual_seed(1)
    scores = (layer if run is None else run)(facts).float()
    push = torch.linspace(-1, 2, scores.numel(), device=DEVICE).sin().view_as(scores)
    return [scores, *torch.autograd.grad(scores, [facts, *layer.parameters()], push, materialize_grads=True)]


def assert_alike(found, wanted, tolerance):
    for one, other in zip(found, wanted, strict=True):
        torch.testing.assert_close(one, other, rtol=0, atol=tolerance * max(1.0, other.abs().max().item()))


@settings(max_examples=10)
@given(
    st.integers(1, 140), st.integers(1, 70), st.integers(1, 40), st.integers(1, 6), st.integers(2, 20), st.booleans()
)
@example(1, 1, 1, 1, 2, True)
@example(130, 65, 33, 2, 130, True)
@example(33, 130, 17, 4, 3, True)
def test_scores_and_gradients_are_the_plain_layers(rows, facts, rules, slots, states, training):
    layer = new_layer(facts, rules, slots, states).train(training)
    values = (1.6 * torch.rand(rows, facts, device=DEVICE) - 0.3).clamp(0, 1)
    values[::7, 0] = torch.nan
    assert_alike(answers(layer, values, fused=True), answers(layer, values, fused=False), 2e-5)


def test_long_axes_are_looped_over(monkeypatch):
    monkeypatch.setattr("logipar.nn.fused._PROGRAMS", 2)
    layer, values = new_layer(5, 70, 3, 3), torch.rand(2, 50, 5, device=DEVICE)
    assert_alike(answers(layer, values, fused=True), answers(layer, values, fused=False), 2e-5)


def test_a_literal_at_zero_is_exact_and_still_has_its_gradient():
    facts = torch.tensor([[0.5, 1.0], [0.0, 1.0]], device=DEVICE, requires_grad=True)
    slope, intercept = torch.tensor([[[1.0, 0.0]], [[0.0, -1.0]]]), torch.tensor([[0.0], [1.0]])  # a, not b
    scores = fused_scores(facts, slope.to(DEVICE), intercept.to(DEVICE), torch.tensor([[4.0]], device=DEVICE))
    assert scores.tolist() == [[0.0], [0.0]]
    assert torch.autograd.grad(scores.sum(), facts)[0].tolist() == [[0.0, -2.0], [0.0, 0.0]]


def test_autocast_changes_the_precision_and_little_else():
    layer, values = new_layer(9, 20, 4, 3), torch.rand(40, 9, device=DEVICE)
    exact = answers(layer, values, fused=True)
    with torch.autocast(DEVICE, torch.bfloat16 if DEVICE == "cuda" else torch.float16):  # NumPy has no bfloat16
        rounded = answers(layer, values, fused=True)
    assert_alike(rounded, exact, 3e-2)
    assert not torch.equal(rounded[0], exact[0])


@pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::FutureWarning", "ignore:TensorFloat32", "ignore:The .grad"
)
def test_it_compiles_as_one_graph():
    layer, values = new_layer(9, 20, 4, 3).eval(), torch.rand(40, 9, device=DEVICE)
    compiled = torch.compile(layer, fullgraph=True, backend="inductor" if DEVICE == "cuda" else "aot_eager")
    assert_alike(answers(layer, values, fused=True, run=compiled), answers(layer, values, fused=False), 2e-5)
    inputs = [torch.rand(shape, device=DEVICE, requires_grad=True) for shape in ((5, 3), (2, 4, 3), (2, 4), (4, 2))]
    torch.library.opcheck(torch.ops.logipar.rule_scores, inputs)


def test_the_kernel_is_used_only_on_request(monkeypatch):
    monkeypatch.setattr("logipar.nn.rule_layer.fused_scores", None)
    monkeypatch.delenv("LOGIPAR_FUSED", raising=False)
    assert new_layer(3, 4, 2, 2)(torch.rand(5, 3, device=DEVICE)).shape == (5, 2)


@pytest.mark.slow
def test_the_kernels_compile_for_an_h100_and_use_its_tensor_cores():
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    command = [sys.executable, "-m", "benchmarks.kernel_build"]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
