"""Learning digits from the sums of numbers alone: `ProbLogLayer` beside DeepProbLog and KLay."""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from benchmarks.common import once, print_header, print_row
from benchmarks.logic_parts.digits import BATCH_SIZE, LEARNING_RATE, Batch, DigitNetwork, held_out, training_batches
from logipar import InputError
from logipar.nn import ProbLogLayer

Step = Callable[[Tensor, Tensor], None]  # adds the gradients for a batch of pictures and their sums

_NUMBERS = """
number([], N, N).
number([Place|Places], Before, N) :- digit(Place, D), Next is 10 * Before + D, number(Places, Next, N).
add(Left, Right, Sum) :- number(Left, 0, X), number(Right, 0, Y), Sum is X + Y.
"""
# The same, a column at a time. `total(Place, T)` counts from the right, and includes the carry.
_COLUMNS = """
carry(0, 0).
carry(Place, C) :- Place > 0, Right is Place - 1, total(Right, T), C is T // 10.
total(Place, T) :- carry(Place, C), left(Place, X), right(Place, Y), T is C + X + Y.
sum_digit(Place, D) :- left(Place, _), total(Place, T), D is T mod 10.
"""
_STEPS = {1: 400, 2: 300}  # by the length of a number
_STEPS_A_TURN = 10  # the systems take turns, since a virtual machine's speed drifts
_TIME_LIMIT = 60


def _places(length: int) -> tuple[list[int], list[int]]:
    return list(range(length)), list(range(length, 2 * length))


def _sums(values: Tensor) -> Tensor:
    length = values.shape[1] // 2
    return (values.view(-1, 2, length) * 10 ** torch.arange(length).flip(0)).sum((1, 2))


def _layer(length: int) -> ProbLogLayer:
    left, right = _places(length)
    inputs = {f"digit({place})": range(10) for place in left + right}
    return ProbLogLayer(_NUMBERS, inputs=inputs, query=f"add({left}, {right}, Sum)", time_limit=_TIME_LIMIT)


def _inputs(digits: Tensor) -> dict[str, Tensor]:
    return {f"digit({place})": each for place, each in enumerate(digits.unbind(1))}


def _with_logipar(network: DigitNetwork, length: int) -> Step:
    layer = _layer(length)

    def step(pictures: Tensor, sums: Tensor) -> None:
        torch.nn.functional.nll_loss(layer.log_probabilities(_inputs(network(pictures))), sums).backward()

    return step


def _with_klay(network: DigitNetwork, length: int) -> Step:
    """On the sentential decision diagram that ProbLog makes of the same program."""
    import klay
    from problog.program import PrologString
    from problog.sdd_formula import SDD

    left, right = _places(length)
    choices = [";".join(f"0.1::digit({place},{digit})" for digit in range(10)) + "." for place in left + right]
    formula = SDD.create_from(PrologString("\n".join([_NUMBERS, *choices, f"query(add({left}, {right}, _))."])))
    atoms = {formula.atom2var[key]: node for key, node, kind in formula if kind == "atom"}
    never = [variable for variable, node in atoms.items() if node.is_extra]
    circuit = klay.Circuit()
    for _, key in sorted(formula.queries(), key=lambda query: int(query[0].args[2])):
        sdd = formula.get_inode(key) & formula.get_constraint_inode()
        circuit.add_sdd(sdd, true_lits=[-each for each in atoms], false_lits=never)
    module = circuit.to_torch_module(compile=False)
    columns = torch.zeros(max(atoms), dtype=torch.long)
    for variable, node in atoms.items():
        if not node.is_extra:
            place, digit = node.name.args[2].args
            columns[variable - 1] = 10 * int(place) + int(digit)

    def step(pictures: Tensor, sums: Tensor) -> None:
        logs = network(pictures).flatten(1).clamp_min(torch.finfo().tiny).log()[:, columns]
        torch.nn.functional.nll_loss(module(logs, torch.zeros_like(logs)), sums).backward()

    return step


def _with_deepproblog(network: DigitNetwork, length: int) -> Step:
    """Its exact engine, with its cache of circuits filled and the network in batches."""
    from deepproblog.engines import ExactEngine
    from deepproblog.model import Model
    from deepproblog.network import Network
    from deepproblog.query import Query
    from problog.logic import Constant, Term, list2term

    model = Model(
        f"nn(net, [X], Y, {list(range(10))}) :: digit(X, Y).\n{_NUMBERS}",
        [Network(network, "net", batching=True)],
        load=False,
    )
    model.set_engine(ExactEngine(model), cache=True)
    source: dict[tuple[Constant], Tensor] = {}
    model.add_tensor_source("batch", source)
    slots = [Term(f"p{place}") for place in range(2 * length)]

    def step(pictures: Tensor, sums: Tensor) -> None:
        source.update({(Constant(index),): picture for index, picture in enumerate(pictures.flatten(0, 1))})
        queries = []
        for example, total in enumerate(sums.tolist()):
            tensors = [Term("tensor", Term("batch", Constant(example * len(slots) + n))) for n in range(len(slots))]
            goal = Term("add", list2term(slots[:length]), list2term(slots[length:]), Constant(total))
            queries.append(Query(goal, dict(zip(slots, tensors, strict=True))))
        for result, query in zip(model.solve(queries), queries, strict=True):
            model.solver.semiring.cross_entropy(result, 1.0, weight=1 / len(queries), q=query.substitute().query)

    for total in range(2 * 10**length - 1):
        step(torch.zeros(1, 2 * length, 1, 28, 28), torch.tensor([total]))
    return step


_SYSTEMS = {"ProbLogLayer": _with_logipar, "KLay": _with_klay, "DeepProbLog": _with_deepproblog}


class _Training:
    """Each system starts from the same weights."""

    def __init__(self, system: str, length: int) -> None:
        torch.manual_seed(0)
        self._network = DigitNetwork()
        self._optimiser = torch.optim.Adam(self._network.parameters(), lr=LEARNING_RATE, fused=True)
        started = time.perf_counter()
        self._step = _SYSTEMS[system](self._network, length)
        self.compile_seconds = time.perf_counter() - started
        self.step_seconds: list[float] = []

    def take(self, batches: Sequence[Batch]) -> None:
        for pictures, values in batches:
            self._optimiser.zero_grad()
            self.step_seconds.append(once(self._step, pictures, _sums(values)) + once(self._optimiser.step))

    @torch.no_grad()
    def accuracy(self, pictures: Tensor, values: Tensor) -> float:
        return (_sums(self._network(pictures).argmax(-1)) == _sums(values)).float().mean().item()


def addition() -> None:
    print_header("Digits in a number", "System", "Sums right", "Examples a second", "Seconds to compile")
    for length, steps in _STEPS.items():
        trainings = {system: _Training(system, length) for system in _SYSTEMS}
        torch.manual_seed(0)
        for _ in range(steps // _STEPS_A_TURN):
            batches = list(training_batches(2 * length, _STEPS_A_TURN))
            for training in trainings.values():
                training.take(batches)
        for system, training in trainings.items():
            accuracy = training.accuracy(*held_out(2 * length))
            rate = BATCH_SIZE / statistics.median(training.step_seconds)
            print_row(length, system, f"{accuracy:.3f}", f"{rate:,.0f}", f"{training.compile_seconds:.1f}")


def _by_columns(length: int) -> ProbLogLayer:
    inputs = {f"{side}({place})": range(10) for place in range(length) for side in ("left", "right")}
    return ProbLogLayer(_COLUMNS, inputs=inputs, query="sum_digit(Place, D)", time_limit=_TIME_LIMIT)


def size() -> None:
    print_header("Program", "Digits in a number", "Seconds to compile", "Products for an example")
    programs = [("The whole sum", partial(_layer, length), length) for length in (1, 2, 3)]
    programs += [("Each digit of the sum", partial(_by_columns, length), length) for length in (3, 10, 30)]
    for name, build, length in programs:
        started = time.perf_counter()
        try:
            products = f"{build().size:,}"
        except InputError as error:
            products = f"refused: {error}"
        print_row(name, length, f"{time.perf_counter() - started:.1f}", products)
