"""Generated rule sets and scenes, rich in the cases that break engines."""

from dataclasses import replace

from hypothesis import strategies as st

from logipar import RuleSet
from logipar.ruleset import Fact, Literal, Rule, State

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

# Whole numbers tie exactly; tenths tie but for rounding; the last kind is below any solver's tolerance.
plain_weights = [
    st.integers(-3, 3).map(float),
    st.integers(-4, 4).map(lambda tenths: tenths / 10),
    st.floats(-8, 8),
    st.builds(lambda whole, tiny: whole + tiny * 1e-9, st.integers(-2, 2), st.integers(-1, 1)),
]
huge_weights = st.sampled_from([0.0, 1.0, 800.0, -800.0, 1e6, -1e9, 1e-300])
confidences = st.sampled_from([0.0, 1.0, 0.5, 1e-12, 5e-324, 1 - 1e-12, None]) | st.floats(0, 1)


def bodies(facts, most=4):
    if not facts:
        return st.just([])
    literals = st.builds(Literal, st.sampled_from(facts), st.booleans())
    return st.lists(literals, max_size=most, unique_by=lambda each: each.fact)


@st.composite
def rule_sets(draw, *, most_facts=12, huge=False, columns=True):
    weight = draw(st.sampled_from([*plain_weights, *([huge_weights] if huge else [])]))
    names = draw(st.permutations(NAMES))
    states = [State(name, bias=draw(weight)) for name in names[-draw(st.integers(2, 4)) :]]
    defined = draw(st.lists(st.sampled_from(COLUMN_FACTS), unique=True)) if columns and draw(st.booleans()) else []
    facts = [
        Fact(name, prior=draw(st.sampled_from([0.5, 0.0, 1.0, 0.12])), fixed=draw(st.integers(0, 7)) == 7)
        for name in names[: draw(st.integers(0, most_facts - len(defined)))]
    ]
    if len(facts) > 1 and draw(st.booleans()):
        facts[-1] = Fact(facts[-1].name, **{draw(st.sampled_from(["recently", "held"])): facts[0].name}, seconds=2)
    if facts and draw(st.booleans()):
        facts[0] = replace(facts[0], doubt="drifted")
    every = [fact.name for fact in facts + defined]
    rules = [
        Rule(
            name,
            when=draw(bodies(every)),
            weights={each.name: draw(weight) for each in states if draw(st.integers(0, 3))},
        )
        for name in names[: draw(st.integers(0, 8))]
    ]
    groups = [body for body in draw(st.lists(bodies(every, 3), max_size=4)) if len(body) > 1]
    return RuleSet(
        states=states,
        facts=facts + defined,
        rules=rules,
        at_most_one=[[each.fact for each in group] for group in groups[::2]],
        implies=[group[:2] for group in groups[1::2]],
    )


@st.composite
def scenes(draw, rules):
    value = draw(st.sampled_from([confidences, st.sampled_from([0.0, 1.0, None]), st.sampled_from([0.1, 0.9])]))
    record = {column: draw(st.sampled_from(cells)) for column, cells in CELLS.items()}
    return {fact.name: draw(value) for fact in rules.facts if fact.column is None} | rules.record_facts(record)


@st.composite
def cases(draw, **options):
    rules = draw(rule_sets(**options))
    return rules, draw(scenes(rules))
