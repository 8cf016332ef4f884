"""Hypothesis strategies for rule sets and scenes, rich in the cases that break engines."""

from dataclasses import replace

from hypothesis import strategies as st

from logipar import RuleSet
from logipar.ruleset import Fact, Literal, Rule, State, Tracking
from logipar.ruleset.parts import Alarm

# Most of these mean something to Prolog, ProbLog, SymPy or the exported knowledge base.
NAMES = [
    "table",
    "is",
    "mod",
    "true",
    "not",
    "fail",
    "dynamic",
    "e",
    "state",
    "unknown",
    "lambda",
    "query",
    "xor",
    "a1",
]
CELLS = {"Age (years)": [None, 60.0, 70.0, 75.0, 80.0, 90.0], "it's é": [None, "a", 'b"\\', "c"]}
COLUMN_FACTS = [
    Fact("over_70", column="Age (years)", above=70),
    Fact("over_80", column="Age (years)", above=80),
    Fact("no_age", column="Age (years)", missing=True),
    Fact("kind_a", column="it's é", equals="a"),
    Fact("kind_b", column="it's é", equals='b"\\'),
]

# Whole numbers tie exactly, tenths tie but for rounding, and the last kind differs by less than a solver's tolerance.
plain_weights = [
    st.integers(-3, 3).map(float),
    st.integers(-4, 4).map(lambda tenths: tenths / 10),
    st.floats(-8, 8),
    st.builds(lambda whole, tiny: whole + tiny * 1e-9, st.integers(-2, 2), st.integers(-1, 1)),
]
huge_weights = st.sampled_from([0.0, 1.0, 800.0, -800.0, 1e6, -1e9, 1e-300])
confidences = st.sampled_from([0.0, 1.0, 0.5, 1e-12, 5e-324, 1 - 1e-12, None]) | st.floats(0, 1)


def bodies(facts, most=4):
    """Lists of at most `most` literals, each over a different fact."""
    if not facts:
        return st.just([])
    literals = st.builds(Literal, st.sampled_from(facts), st.booleans())
    return st.lists(literals, max_size=most, unique_by=lambda literal: literal.fact)


@st.composite
def rule_sets(draw, *, most_facts=12, huge=False, columns=True, second_level=False):
    weights = draw(st.sampled_from([*plain_weights, huge_weights] if huge else plain_weights))
    names = draw(st.permutations(NAMES))
    state_count = draw(st.integers(2, 4))
    states = [State(name, bias=draw(weights)) for name in names[-state_count:]]

    column_facts = []
    if columns and draw(st.booleans()):
        column_facts = draw(st.lists(st.sampled_from(COLUMN_FACTS), unique=True))
    fact_count = draw(st.integers(0, most_facts - len(column_facts)))
    facts = _draw_facts(draw, names[:fact_count]) + column_facts
    if second_level and draw(st.booleans()):
        facts = _with_second_level(draw, facts)
    fact_names = [fact.name for fact in facts]

    rule_count = draw(st.integers(0, 8))
    rules = [_draw_rule(draw, name, fact_names, states, weights) for name in names[:rule_count]]
    at_most_one, implies = _draw_constraints(draw, fact_names)
    return RuleSet(states=states, facts=facts, rules=rules, at_most_one=at_most_one, implies=implies)


def _draw_facts(draw, names):
    """Supplied facts. Sometimes the last is a window over the first, and sometimes the first is doubted."""
    facts = []
    for name in names:
        prior = draw(st.sampled_from([0.5, 0.0, 1.0, 0.12]))
        is_fixed = draw(st.integers(0, 7)) == 7
        facts.append(Fact(name, prior=prior, fixed=is_fixed))
    if len(facts) > 1 and draw(st.booleans()):
        kind = draw(st.sampled_from(["recently", "held"]))
        facts[-1] = Fact(names[-1], **{kind: names[0]}, seconds=2)
    if facts and draw(st.booleans()):
        facts[0] = replace(facts[0], doubt="drifted")
    return facts


def _with_second_level(draw, facts):
    """Turn some supplied facts into combined facts and windows, over any literals that make no circle."""
    watched = {fact.watches for fact in facts}
    can_change = [fact for fact in facts[1:] if fact.supplied and fact.name not in watched]
    chosen = draw(st.permutations(can_change))[: draw(st.integers(1, 4))]
    available = [fact.name for fact in facts if fact not in chosen]
    changed = {}
    for fact in chosen:
        literals = [str(literal) for literal in draw(bodies(available[::-1], 3).filter(bool))]
        kind = draw(st.sampled_from(["any", "all", "any", "all", "recently", "held"]))
        if kind in ("any", "all"):
            changed[fact.name] = replace(fact, **{kind: literals})
        else:
            changed[fact.name] = replace(fact, **{kind: literals[0]}, seconds=draw(st.sampled_from([0.5, 1, 2])))
        available.append(fact.name)
    return [changed.get(fact.name, fact) for fact in facts]


def _draw_rule(draw, name, fact_names, states, weights):
    body = draw(bodies(fact_names))
    weight_by_state = {}
    for state in states:
        has_weight = draw(st.integers(0, 3)) > 0
        if has_weight:
            weight_by_state[state.name] = draw(weights)
    return Rule(name, when=body, weights=weight_by_state)


def _draw_constraints(draw, fact_names):
    drawn = draw(st.lists(bodies(fact_names, 3), max_size=4))
    groups = [group for group in drawn if len(group) > 1]
    at_most_one = [[literal.fact for literal in group] for group in groups[::2]]
    implies = [group[:2] for group in groups[1::2]]
    return at_most_one, implies


@st.composite
def with_alarms(draw, rules):
    """The same rules, with other alarm states, declared alarms and tracking."""
    seconds = st.sampled_from([1.0, 0.0, 0.3, 2.0, 10.0])
    state_names = st.sampled_from(rules.state_names)
    states = [replace(state, alarm=draw(st.booleans())) for state in rules.states]
    free_names = ["dynamic_", "fall", *(state.name for state in states if not state.alarm)]
    alarms = [
        Alarm(
            name,
            **{draw(st.sampled_from(["state", "nobody"])): draw(st.lists(state_names, min_size=1, max_size=2))},
            when=draw(bodies(list(rules.fact_names), 2)),
            delay=draw(seconds),
            release=draw(seconds),
            between=draw(st.sampled_from([None, None, ("22:00", "06:00"), ("08:09", "24:00")])),
            enabled=draw(st.integers(0, 5)) < 5,
        )
        for name in draw(st.lists(st.sampled_from(free_names), max_size=3, unique=True))
    ]
    tracking = Tracking(
        delay=draw(seconds),
        unlikely=draw(st.lists(st.tuples(state_names, state_names), max_size=3)),
        unlikely_delay=draw(seconds),
        release=draw(seconds),
        wait_at_start=draw(st.booleans()),
        remember=draw(st.sampled_from([60.0, 0.0, 2.0])),
        remember_in_alarm=draw(st.sampled_from([5.0, 0.0, 100.0])),
    )
    return replace(rules, states=states, alarms=alarms, tracking=tracking)


@st.composite
def scenes(draw, rules):
    """A value for every fact of `rules` but the combined ones, by name."""
    values = draw(st.sampled_from([confidences, st.sampled_from([0.0, 1.0, None]), st.sampled_from([0.1, 0.9])]))
    record = {column: draw(st.sampled_from(cells)) for column, cells in CELLS.items()}
    facts = {fact.name: draw(values) for fact in rules.facts if fact.column is None and not fact.is_combined}
    return facts | rules.record_facts(record)


@st.composite
def cases(draw, **options):
    """A rule set, and one scene for it."""
    rules = draw(rule_sets(**options))
    return rules, draw(scenes(rules))
