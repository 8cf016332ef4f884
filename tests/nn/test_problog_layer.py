"""The layer, held to stock ProbLog and to finite differences."""

import pickle
import subprocess
import sys
from importlib.util import find_spec

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from logipar import InputError
from logipar.nn import ProbLogLayer, RuleLayer
from logipar.symbolic.engines import problog_circuit
from logipar.symbolic.engines.problog_engine import run_with_each

needs_problogs_compiler = pytest.mark.skipif(not find_spec("pysdd"), reason="PySDD is not installed")

ADDITION = "sum(S) :- a(X), b(Y), S is X + Y."
INPUTS = {"a": range(3), "b(left)": ["red", "green"], "lit": None}
# Each stratum may negate only those before it, and may recurse.
BASE_GOALS = ["a(X)", "a(0)", "b(left, red)", "b(left, green)", "lit", "coin", "side(X)", "link(X, _)"]
BASE = "0.3::coin. 0.2::side(0); 0.5::side(1). n(0). n(1). n(2).\n0.6::link(X, Y) :- n(X), Y is (X + 1) mod 3.\n"


@st.composite
def programs(draw):
    lines = [BASE]
    goals = list(BASE_GOALS)
    for head in "pqr":
        for _ in range(draw(st.integers(1, 2))):
            body = [
                draw(st.sampled_from(["", "\\+"])) + draw(st.sampled_from(goals))
                for _ in range(draw(st.integers(1, 3)))
            ]
            lines.append(f"{draw(st.sampled_from(['', '0.7::']))}{head}(X) :- n(X), {', '.join(body)}.")
        if draw(st.booleans()):
            lines.append(f"{head}(Y) :- link(X, Y), {head}(X).")
        goals.append(f"{head}(X)")
    if draw(st.booleans()):
        lines.append("seen :- coin. seen :- q(1). evidence(seen).")
    return "\n".join(lines)


def inputs_from(logits):
    return {"a": logits[..., :3].softmax(-1), "b(left)": logits[..., 3:5].softmax(-1), "lit": logits[..., 5].sigmoid()}


def logits_for(seed, *shape):
    return torch.randn(*shape, 6, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


@pytest.fixture(scope="module")
def addition():
    return ProbLogLayer(ADDITION, inputs={"a": range(10), "b": range(10)}, query="sum(S)")


@needs_problogs_compiler
@settings(max_examples=40, deadline=None)
@given(programs(), st.integers(0, 99))
def test_values_are_problogs_and_gradients_are_finite_differences(program, seed):
    layer = ProbLogLayer(program, inputs=INPUTS, query=["r(0)", "r(1)", "q(2)"])
    logits = logits_for(seed, 2)
    found = layer(inputs_from(logits))
    (wanted,) = run_with_each(layer.export(inputs_from(logits[1])), [""])
    assert dict(zip(layer.answers, found[1].tolist(), strict=True)) == pytest.approx(wanted, abs=1e-9)
    torch.testing.assert_close(layer.log_probabilities(inputs_from(logits)).exp(), found)
    for function in (layer, lambda inputs: layer.log_probabilities(inputs).clamp_min(-50)):
        assert torch.autograd.gradcheck(
            lambda each, function=function: function(inputs_from(each)) + 0 * each.sum(), logits.requires_grad_()
        )


def test_answers_are_in_order_and_any_leading_axes_are_kept(addition):
    assert addition.answers[9:11] == ("sum(9)", "sum(10)") and addition.facts[9] == "sum_9"
    digits = torch.eye(10)
    sums = pickle.loads(pickle.dumps(addition))(a=digits.expand(3, 10, 10), b=digits[7])
    assert sums.shape == (3, 10, 19) and sums[0].argmax(-1).tolist() == list(range(7, 17))
    assert addition(a=digits[:0], b=digits[:0]).shape == (0, 19)


def test_answers_follow_the_queries_and_rounding_takes_none_over_one():
    layer = ProbLogLayer("some :- a(_). big(X) :- a(X), X > 7.", inputs={"a": range(10)}, query=["some", "big(X)"])
    assert layer.answers == ("some", "big(8)", "big(9)")
    found = layer(a=torch.randn(1000, 10, generator=torch.Generator().manual_seed(0)).softmax(-1))
    assert found.max() <= 1
    almost = ProbLogLayer("q :- a(X), X > 0.", inputs={"a": range(10)}, query="q")
    assert almost(a=torch.tensor([0, *[0.112] * 9])) == 1


def test_a_gradient_is_exact_where_an_input_is_zero(addition):
    a = torch.eye(10)[3].requires_grad_()
    addition(a=a, b=torch.eye(10)[4])[9].backward()
    assert a.grad.tolist() == torch.eye(10)[5].tolist()


@pytest.mark.parametrize("chance", [0.0, 1.0])
def test_so_it_is_with_evidence_and_in_logarithms(chance):
    inputs = {"one": None, "other": None}
    layer = ProbLogLayer("q :- one; other. 0.5::coin. evidence(coin).", inputs=inputs, query="q")
    for function, slope in ((layer, 0.5), (layer.log_probabilities, 1 / (1 + chance))):
        one = torch.tensor(chance, requires_grad=True)
        function(one=one, other=0.5).sum().backward()
        assert one.grad.item() == pytest.approx(slope)


def test_what_cannot_be_is_not_given_a_number(addition):
    a = torch.eye(10)[3].requires_grad_()
    logs = addition.log_probabilities(a=a, b=torch.eye(10)[4])
    logs[7].backward()
    assert logs[6:8].tolist() == [-torch.inf, 0] and a.grad.isfinite().all()
    layer = ProbLogLayer("q :- a(0). seen :- a(X), X < 2. evidence(seen).", inputs={"a": range(3)}, query="q")
    with pytest.raises(InputError, match="evidence cannot hold"):
        layer(a=torch.eye(3)[2])


def test_a_certain_input_hides_no_tiny_probability():
    program = "all(-1).\nall(T) :- T >= 0, S is T - 1, all(S), on(T).\nq :- way_out; all(59)."
    inputs = {"way_out": None} | {f"on({step})": None for step in range(60)}
    way_out = torch.tensor(0.0, requires_grad=True)
    logs = ProbLogLayer(program, inputs=inputs, query="q").log_probabilities(
        dict.fromkeys(inputs, 0.01), way_out=way_out
    )
    logs.backward()
    assert logs.item() == pytest.approx(60 * -4.60517, rel=1e-4) and 0 < way_out.grad < torch.inf


def test_a_fact_keeps_its_minus_sign_and_exported_rules_read_only_facts(bed_exit):
    layer = ProbLogLayer("q(S) :- a(X), S is X - 1.", inputs={"a": range(3)}, query="q(S)")
    assert layer.facts == ("q_minus_1", "q_0", "q_1")
    with pytest.raises(InputError, match="edge_sit, rail_down, which no query gives"):
        layer.export({"a": torch.eye(3)[0]}, bed_exit)


def test_a_long_chain_does_not_underflow():
    program = "all(-1).\nall(T) :- T >= 0, S is T - 1, all(S), on(T)."
    layer = ProbLogLayer(program, inputs={f"on({step})": None for step in range(200)}, query="all(199)")
    chance = torch.tensor(0.01, requires_grad=True)
    logs = layer.log_probabilities({f"on({step})": chance for step in range(200)})
    logs.backward()
    assert (logs.item(), chance.grad.item()) == pytest.approx((200 * -4.60517, 200 / 0.01), rel=1e-4)


@pytest.mark.parametrize("device", ["meta", *["cuda"] * torch.cuda.is_available()])
def test_it_runs_on_another_device_and_reads_nothing_back(device):
    layer = ProbLogLayer(f"{BASE}q :- coin, a(1).", inputs=INPUTS, query="q").to(device)
    logits = logits_for(0, 4).to(device).requires_grad_()
    (layer(inputs_from(logits)) + layer.log_probabilities(inputs_from(logits))).sum().backward()
    assert logits.grad.device.type == device


@needs_problogs_compiler
def test_knowledge_and_rules_export_as_one_program_for_stock_problog(tmp_path):
    layer = ProbLogLayer(f"{BASE}q(X) :- a(X), side(X).\nq(2) :- lit, \\+b(left, red).", inputs=INPUTS, query="q(X)")
    torch.manual_seed(0)
    on_top = RuleLayer(layer.facts, ["calm", "fall"], rules=6).double().eval()
    on_top.selection.data[..., -1] = 0
    on_top.weight.data *= 30
    inputs = inputs_from(logits_for(0))
    (tmp_path / "whole.pl").write_text(layer.export(inputs, on_top.extract()))
    printed = subprocess.check_output([sys.executable, "-m", "problog", tmp_path / "whole.pl"], text=True)
    found = {name.strip(): float(value) for name, _, value in (line.partition(":") for line in printed.splitlines())}
    wanted = [*layer(inputs).tolist(), *on_top(layer(inputs)).softmax(-1).tolist()]
    assert [found[name] for name in (*layer.answers, "state(calm)", "state(fall)")] == pytest.approx(wanted, abs=1e-6)
    clashing = ProbLogLayer("state(x). q(X) :- a(X).", inputs=INPUTS, query="q(X)")
    with pytest.raises(InputError, match="defines state/1 too"):
        clashing.export(inputs, on_top.extract())


@pytest.mark.parametrize(
    ("program", "options", "words"),
    [
        ("q :- lit.\nr :- ,.", {}, "at 2:"),
        ("q :- lit.\n\nq :- missing.", {}, "missing/0.* at 3:"),
        ("q :- \\+r, lit.\nr :- \\+q.", {}, "(?i)negative cycle"),
        ("1.5::q.", {}, "1.5 is no probability"),
        ("0.7::q; 0.7::r. s :- q; r.", {"query": "s"}, "over 1 in all"),
        ("q :- lit. r :- a(0), a(1). evidence(r).", {}, "can never hold"),
        ("q(X) :- a(X), X > 5.", {"query": "q(X)"}, "has no answer"),
        ("q.", {"query": "q("}, "the query q"),
        ('q :- a(X), X > "one".', {}, "arithmetic fails"),
        ("q.", {"query": "absent"}, r"absent/0'?\.$"),
        ("q.", {"inputs": {"digit(X)": range(2)}}, "has a variable"),
        ("q.", {"inputs": {"Lit": None}}, "the input Lit|has a variable"),
        ("q.", {"inputs": {"a": {"x", "y"}}}, "needs a list"),
        ("q.", {"inputs": ["a"]}, "with its values"),
        ("q.", {"inputs": {"a": [1]}}, "two or more"),
        ("q.", {"inputs": {"a": ["in bed", "up"]}}, "names such as in_bed"),
    ],
)
def test_a_mistake_is_named(program, options, words):
    with pytest.raises(InputError, match=words):
        ProbLogLayer(program, **{"inputs": INPUTS, "query": "q"} | options)


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        (torch.eye(10), "has no name"),
        ({"a": torch.eye(10)}, "Give a, b"),
        ({"a": torch.eye(10), "b": torch.eye(9)}, "last axis of 10"),
        ({"a": torch.eye(10), "b": torch.eye(10)[:3]}, "Give each the same"),
        ({"a": torch.eye(10), "b": torch.ones(10, 10)}, "Give a softmax"),
    ],
)
def test_wrong_inputs_are_refused(addition, inputs, words):
    with pytest.raises(InputError, match=words):
        addition(inputs)


def test_a_program_that_is_too_large_is_refused_with_its_size():
    digits = ", ".join(f"d({place}, X{place})" for place in range(9))
    program = f"sum(S) :- {digits}, S is {'+'.join(f'X{place}' for place in range(9))}."
    with pytest.raises(InputError, match=r"too large: its ground form had [\d,]+ nodes after 0.5 s"):
        ProbLogLayer(program, inputs={f"d({place})": range(10) for place in range(9)}, query="sum(S)", time_limit=0.5)


@pytest.mark.slow
def test_a_program_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(problog_circuit, "_SPARE_SECONDS", 2)
    with pytest.raises(InputError, match=r"not grounded in 0\.5 s"):
        ProbLogLayer("q :- up(0).\nup(N) :- M is N + 1, up(M).", inputs=INPUTS, query="q", time_limit=0.5)
