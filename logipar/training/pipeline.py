"""From a moments table to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from logipar.data.column_facts import candidate_facts, column_values, require_numbers
from logipar.data.fact_values import fact_values
from logipar.data.frames import footage_problems
from logipar.data.labels import find_state
from logipar.data.moments import Moments, raise_problems
from logipar.data.splits import Groups, group_names, groups_of, held_out
from logipar.errors import InputError, suggest
from logipar.manifest import Manifest
from logipar.model import Model
from logipar.progress import log
from logipar.ruleset import Fact, Rule, RuleSet
from logipar.symbolic.properties import Property
from logipar.training import curriculum
from logipar.training.declarations import finished, states_for, trimmed, unlike
from logipar.training.enforce import enforced, require_consistent
from logipar.training.learner import learn_rules
from logipar.training.paper import learn_as_published
from logipar.training.problem import Examples, weighted_counts
from logipar.training.settings import CameraSettings, ClassWeight, RuleSettings

_NAMELESS_FACTS = 8


@dataclass(frozen=True, kw_only=True)
class Request:
    rules: RuleSettings = field(default_factory=RuleSettings)
    cameras: CameraSettings = field(default_factory=CameraSettings)
    given: RuleSet | None = None
    alarms: Sequence[str] = ()
    class_weight: ClassWeight = None
    holdout: float = 0.25
    properties: Sequence[Property] = ()


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    groups: Groups
    held_out: np.ndarray  # (moment,)
    start: RuleSet  # with every candidate fact
    examples: Examples  # the labelled training moments, over `start`'s facts
    unconstrained: RuleSet  # the rules before any property was enforced
    supplied: Mapping[str, np.ndarray]  # each supplied fact at each training moment

    def examples_for(self, rules: RuleSet) -> Examples:
        return _narrowed(self.examples, self.start, rules)


def train(moments: Moments, request: Request) -> Trained:
    groups = groups_of(moments)
    declared = _declared(moments, request)
    held = held_out(moments, groups, request.holdout, request.rules.seed)
    course = _Course(moments.take(~held), groups.number[~held] if groups.unit != "row" else None, declared, request)
    start, perception, cameras = course.start, None, None
    _check_columns(moments.take(held), start)
    require_consistent(start, request.properties)
    if moments.views:
        raise_problems(footage_problems(moments.take(held)))
        cameras = curriculum.resolved(request.cameras, request.rules, len(course.moments))
        truth = course.values(course.labelled_facts).astype(np.float32)
        perception, rules, supplied = curriculum.train_with_cameras(
            start, course.moments, course.state, truth, course.learn, request.rules, cameras
        )
    else:
        supplied = course.moments.facts
        rules = course.learn(supplied)
    keep = {*declared.fact_names, *(fact for claim in request.properties for fact, _ in claim.premises)}
    examples, unconstrained = course.examples(supplied), trimmed(rules, keep)
    rules = enforced(unconstrained, _narrowed(examples, start, unconstrained), request.rules, request.properties)
    rules = finished(rules, start, keep)
    manifest = Manifest(
        views=list(moments.views),
        perception={"backbone": cameras.backbone, "facts": list(perception.facts)} if cameras and perception else {},
        preprocessing={"size": list(perception.size)} if perception else {},
        reading={"label": moments.label_column, "features": moments.features, "fps": moments.fps},
        split={
            "unit": groups.unit,
            "trained": group_names(course.moments, groups.unit),
            "held_out": group_names(moments.take(held), groups.unit),
        },
        settings={
            "rules": asdict(request.rules),
            "cameras": cameras and asdict(cameras),
            "class_weight": request.class_weight,
            "holdout": request.holdout,
        },
        seed=request.rules.seed,
    )
    return Trained(Model(rules, manifest, perception), groups, held, start, examples, unconstrained, supplied)


def _narrowed(examples: Examples, start: RuleSet, rules: RuleSet) -> Examples:
    return replace(examples, confidence=examples.confidence[:, [start.fact_index[name] for name in rules.fact_names]])


class _Course:
    """The training moments, with all the facts that rules may use."""

    def __init__(self, moments: Moments, groups: np.ndarray | None, declared: RuleSet, request: Request) -> None:
        self.moments, self._groups, self._settings = moments, groups, request.rules
        self.state = moments.state_indices(declared.states)
        if len(set(self.state.tolist()) - {-1}) < 2:
            raise InputError(f"{moments.table.name}: the training rows have fewer than two labels. Check `split`.")
        counts = np.eye(len(declared.states))[self.state] * (self.state >= 0)[:, None]
        labels = [state.label for state in declared.states]
        self._counts = weighted_counts(counts, labels, request.class_weight)
        columns = {name: moments.column(name) for name in moments.features}
        with moments.placing_errors():
            for column in columns.values():
                require_numbers(column)
            found = candidate_facts(list(columns.values()), self._counts, declared.fact_names)
            candidates = unlike(found, declared.facts)
            self._column_truth = column_values(candidates, columns, len(moments))
        given = request.given.fact_names if request.given else ()
        facts = [fact if fact.name in given else _with_prior(fact, moments.facts) for fact in declared.facts]
        self._declared = replace(declared, facts=facts)
        self.start = replace(declared, facts=[*facts, *candidates])

    @property
    def labelled_facts(self) -> dict[str, np.ndarray]:
        return dict.fromkeys(self._declared.fact_names, np.full(len(self.moments), np.nan)) | self.moments.facts

    def values(self, supplied: Mapping[str, np.ndarray], *, fill: bool = False) -> np.ndarray:
        """(moment, fact). Column facts alone stay one byte each: a large table has very many."""
        if not self._declared.facts:
            return self._column_truth
        values = fact_values(self._declared, self.moments, supplied)
        values = np.where(np.isnan(values), self._declared.priors, values) if fill else values
        return np.hstack([values.astype(bool if np.isin(values, (0, 1)).all() else np.float32), self._column_truth])

    def examples(self, supplied: Mapping[str, np.ndarray]) -> Examples:
        return Examples(self.values(supplied, fill=True), self._counts, self._groups).rows(self.state >= 0)

    def learn(self, supplied: Mapping[str, np.ndarray], hints: Sequence[Rule] = ()) -> RuleSet:
        log.info("Searching for rules")
        if self._settings.preset == "paper":
            return learn_as_published(self.start, self.examples(supplied), self._settings)
        return learn_rules(self.start, self.examples(supplied), self._settings, hints)


def _declared(moments: Moments, request: Request) -> RuleSet:
    """The given rules, with the table's further states and supplied facts."""
    given, labels = request.given, sorted(set(moments.label) - {""})
    if moments.label_column is None:
        raise InputError(f"{moments.table.name} has no column called label. Name the one to learn with --label.")
    if len(labels) < 2:
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        raise InputError(f"{moments.table.name} has {found}. Rules need at least two to tell apart.")
    if len(labels) > max(20, (moments.label != "").sum() / 4):
        raise InputError(
            f"{moments.table.name}: column {moments.label_column!r} has {len(labels)} labels, most of them rare. "
            "Name a column of states with --label."
        )
    states = states_for(labels, given.states if given else ())
    for alarm in request.alarms:
        if (index := find_state(states, alarm)) is None:
            raise InputError(f"--alarm {alarm!r} is not a label. {suggest(alarm, labels)}")
        states[index] = replace(states[index], alarm=True)
    facts = list(given.facts if given else ())
    known = {fact.name for fact in facts}
    facts += [
        Fact(name, says=None if spelling.casefold() == name else spelling)
        for name, spelling in moments.spellings.items()
        if name not in known
    ]
    if moments.views and not any(fact.supplied for fact in facts):
        log.warning(
            "The table has no fact: columns, so the cameras' facts are nameless and mean nothing by themselves."
        )
        facts += [Fact(f"learned_{number + 1}") for number in range(_NAMELESS_FACTS)]
    elif moments.views:
        for fact in facts:
            if fact.supplied and np.isnan(moments.facts.get(fact.name, np.nan)).all():
                log.warning("No row labels the fact %s, so what the cameras learn need not match its name.", fact.name)
    return replace(given, states=states, facts=facts) if given else RuleSet(states=states, facts=facts)


def _with_prior(fact: Fact, labelled: Mapping[str, np.ndarray]) -> Fact:
    values = labelled.get(fact.name, np.array([np.nan]))
    return fact if np.isnan(values).all() else replace(fact, prior=round(float(np.nanmean(values)), 3))


def _check_columns(moments: Moments, start: RuleSet) -> None:
    """A bad cell among the held-out rows should stop the run before training, not after."""
    with moments.placing_errors():
        for name, facts in start.columns.items():
            if thresholds := [fact for fact in facts if fact.above is not None]:
                moments.column(name).truth(thresholds[0])
