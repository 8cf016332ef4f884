"""A learning problem: labelled examples and the rules to start from, in the form that the search works on."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from logipar.errors import InputError, suggest
from logipar.nn.device import choose_device
from logipar.ruleset import Rule, RuleSet
from logipar.text import counted
from logipar.training.rules.decoding import decode_rule_set
from logipar.training.rules.literals import Body, Weights, encode_body, excluded_literals
from logipar.training.rules.logistic import Dataset, Fit
from logipar.training.rules.penalties import Penalties
from logipar.training.settings import ClassWeight, RuleSettings

_RIDGE = 0.1
_FINAL_TOLERANCE = 1e-7  # of the last refit, whose weights are the ones written out
_MAX_STARTING_WEIGHT = 8  # beyond this the softmax is flat, and Newton's method starts badly
_TINY = 1e-12  # stands in for the count of a class that has no rows

_MAX_SEARCHED_ROWS = 12_000  # beyond these, more rows only refine the weights


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled rows of facts."""

    confidence: np.ndarray  # (row, fact), bool or float; no NaN
    counts: np.ndarray  # (row, state): the weight of each row's label
    groups: np.ndarray | None = None  # (row,) whole numbers; a group is never split

    def rows(self, chosen: np.ndarray) -> "Examples":
        groups = None if self.groups is None else self.groups[chosen]
        return Examples(self.confidence[chosen], self.counts[chosen], groups)


def weighted_counts(counts: np.ndarray, labels: list[str], class_weight: ClassWeight) -> np.ndarray:
    """(row, state) counts under class weights. Their sum stays the same, so that the penalties keep their scale."""
    if class_weight is None or class_weight == "none" or not counts.any():
        return counts
    totals = counts.sum(axis=0)
    factors = _class_factors(totals, labels, class_weight)
    weighted_total = totals @ factors
    if not weighted_total:
        raise InputError("Every class has the weight zero. Give some class a weight above 0.")
    return counts * factors * (totals.sum() / weighted_total)


def _class_factors(totals: np.ndarray, labels: list[str], class_weight: ClassWeight) -> np.ndarray:
    if class_weight == "balanced":
        return np.maximum(totals, _TINY) ** -1.0
    if class_weight == "sqrt":
        return np.maximum(totals, _TINY) ** -0.5
    if not isinstance(class_weight, Mapping):
        raise InputError(
            f"class_weight is {class_weight!r}. Give 'none', 'sqrt', 'balanced', or a weight for each label."
        )
    for label, weight in class_weight.items():
        if label not in labels:
            raise InputError(f"The class weights name {label!r}, which is no label. {suggest(label, labels)}")
        if not 0 <= weight < math.inf:
            raise InputError(f"The class weight of {label!r} is {weight}. Give a number, 0 or more.")
    return np.array([class_weight.get(label, 1.0) for label in labels])


class Problem:
    """Encodes rules and examples for the search, and decodes the search's result."""

    start: RuleSet
    examples: Examples  # those that have a label
    full_dataset: Dataset  # every distinct row
    dataset: Dataset  # the rows that the search sees: all of those, or a sample
    penalties: Penalties  # the limits and the ridge; the caller chooses the penalty per literal
    given_weights: Weights  # the unlocked rules of `start`

    def __init__(self, start: RuleSet, examples: Examples, settings: RuleSettings) -> None:
        self.start = start
        self._locked = [rule for rule in start.rules if rule.locked]
        _check_limits(start, len(self._locked), settings)

        labelled = examples.rows(examples.counts.sum(axis=1) > 0)
        # What someone did minutes ago tells clips apart, so a fact that was made for an alarm is not on offer.
        labelled.confidence[:, [start.fact_index[name] for name in start.made_for_alarms]] = 0
        self.examples = labelled
        distinct, counts = merge_equal_rows(labelled.confidence, labelled.counts)
        self.full_dataset = replace(self.unlabelled_dataset(labelled.confidence[distinct]), counts=counts)
        searched = rows_to_search(self.full_dataset, settings.seed)
        self.dataset = _for_matrix_products(self.full_dataset.rows(searched), settings.device)

        self.penalties = Penalties(
            per_literal=0.0,
            ridge=_RIDGE,
            max_literals=settings.max_literals,
            max_rules=math.inf if settings.max_rules is None else settings.max_rules - len(self._locked),
            excludes=excluded_literals(start),
            # Over soft facts "against all but one" beats "for that one" by sharpening noise, and reads worse.
            allow_negative=len(start.states) == 2 or self.dataset.is_crisp,
        )

        unlocked = [rule for rule in start.rules if not rule.locked]
        self._given_rules: dict[Body, Rule] = {}
        for rule in unlocked:
            self._given_rules.setdefault(self._body_of(rule), rule)
        self.penalties = replace(self.penalties, given=frozenset(self._given_rules))
        self.given_weights = self._all_weights(unlocked)

    def strongest_weights(self, rules: Iterable[Rule]) -> Weights:
        """Each rule as one term, for the state whose score it moves most."""
        weights: Weights = {}
        for rule in rules:
            weight = self._weight_vector(rule)
            baseline = weight[0] if len(weight) == 2 else np.median(weight)
            weight = weight - baseline
            effect = np.abs(weight) if self.penalties.allow_negative else weight
            weights |= self._starting_weights(rule, weight, [int(effect.argmax())])
        return weights

    def unlabelled_dataset(self, confidence: np.ndarray) -> Dataset:
        """(row, fact) confidences as a dataset with no labels, and with the locked rules' scores as its offset."""
        shape = (len(self.start.states), len(confidence))
        offset = np.zeros(shape)
        dataset = Dataset(facts=np.ascontiguousarray(confidence.T), counts=np.zeros(shape), offset=offset)
        for rule in self._locked:
            offset += self._weight_vector(rule)[:, None] * dataset.strength(encode_body(self.start, rule.when))
        return dataset

    def unmerged_dataset(self, examples: Examples) -> Dataset:
        """A dataset with one row for each of these examples."""
        dataset = self.unlabelled_dataset(examples.confidence.astype(np.float32))
        return replace(dataset, counts=np.ascontiguousarray(examples.counts.T))

    def null_fit(self) -> Fit:
        """The model that has only the biases and the locked rules, on all rows."""
        return Fit(self.full_dataset, {}, self.penalties.ridge).optimise(tolerance=_FINAL_TOLERANCE)

    def refit_on_all_rows(self, fit: Fit) -> Fit:
        return Fit(self.full_dataset, fit.weights, fit.ridge).optimise(tolerance=_FINAL_TOLERANCE)

    def rule_set(self, fit: Fit) -> RuleSet:
        rarest_state = int(self.full_dataset.counts.sum(axis=1).argmin())
        return decode_rule_set(fit.weights, self.start, self._given_rules, rarest_state)

    def _all_weights(self, rules: Iterable[Rule]) -> Weights:
        """Each rule as a term for every state whose score it moves."""
        weights: Weights = {}
        for rule in rules:
            weight = self._weight_vector(rule)
            if len(weight) == 2:
                weight = weight - weight[0]
            weights |= self._starting_weights(rule, weight, np.flatnonzero(weight).tolist())
        return weights

    def _starting_weights(self, rule: Rule, weight: np.ndarray, states: Iterable[int]) -> Weights:
        """The rule's terms for these states. If its weights are all zero, the refit may use any state."""
        body = self._body_of(rule)
        if not body:
            return {}
        if not weight.any():
            states = self.dataset.scored_states
        clipped = np.clip(weight, -_MAX_STARTING_WEIGHT, _MAX_STARTING_WEIGHT)
        return {(body, state): float(clipped[state]) for state in states}

    def _body_of(self, rule: Rule) -> Body:
        return self.penalties.normalised(encode_body(self.start, rule.when))

    def _weight_vector(self, rule: Rule) -> np.ndarray:
        return np.array([rule.weights.get(name, 0.0) for name in self.start.state_names])


def _for_matrix_products(dataset: Dataset, device_name: str) -> Dataset:
    """The dataset with float32 facts, and with a GPU for its large products if there is one."""
    device = choose_device(device_name)
    gpu = None if device.type == "cpu" else str(device)
    return replace(dataset, facts=dataset.facts.astype(np.float32), device=gpu)


def _check_limits(start: RuleSet, locked_rules: int, settings: RuleSettings) -> None:
    if settings.max_rules is not None and locked_rules > settings.max_rules:
        raise InputError(f"There are {counted(locked_rules, 'locked rule')}. Raise --max-rules, or unlock some.")
    for rule in start.rules:
        if len(rule.when) > settings.max_literals:
            raise InputError(f"Rule {rule.name} has {len(rule.when)} literals. Raise --max-literals, or shorten it.")


def merge_equal_rows(confidence: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index of each distinct row of (row, fact) confidences, and the sums of its counts, (state, distinct row).

    The distinct rows come in a fixed order. So the table's order does not matter, and a repeated row equals a weight.
    """
    _, first, distinct_row = np.unique(_row_keys(confidence), return_index=True, return_inverse=True)
    merged_counts = np.array([np.bincount(distinct_row, of_state) for of_state in counts.T])
    return first, merged_counts


def rows_to_search(dataset: Dataset, seed: int) -> np.ndarray:
    """The indices of all rows, or of a sample that thins the common states first. That shifts only the biases."""
    random = np.random.default_rng(seed)
    label = dataset.counts.argmax(axis=0)
    rarest_first = np.argsort(np.bincount(label))
    samples = []
    rows_left = _MAX_SEARCHED_ROWS
    for states_done, state in enumerate(rarest_first):
        quota = rows_left // (len(rarest_first) - states_done)
        sample = random.permutation(np.flatnonzero(label == state))[:quota]
        samples.append(sample)
        rows_left -= len(sample)
    return np.sort(np.concatenate(samples))


def _row_keys(confidence: np.ndarray) -> np.ndarray:
    """Each row's bytes as one value, which sorts much faster than the row itself."""
    if confidence.dtype == bool:
        row_bytes = np.packbits(confidence, axis=1)
    else:
        row_bytes = np.ascontiguousarray(confidence, dtype=np.float32).view(np.uint8)
    # One more byte gives the rows a key even if there are no facts.
    padded = np.ascontiguousarray(np.pad(row_bytes, ((0, 0), (1, 0))))
    return padded.view(f"V{padded.shape[1]}").ravel()
