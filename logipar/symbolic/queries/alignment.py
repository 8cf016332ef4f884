"""Finding what corresponds in two rule sets: facts by definition, rules by body, renamed states by position."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from logipar.ruleset import Fact, Literal, Rule, RuleSet
from logipar.ruleset.columns import cell_kind, column_test
from logipar.text import identifier


class MatchedRules(NamedTuple):
    removed: list[Rule]
    added: list[Rule]
    pairs: list[tuple[Rule, Rule]]  # (old, new), with the same body


def definitions(rules: RuleSet) -> dict[str, Hashable]:
    """What gives each fact its value. Facts with equal definitions have equal values, whatever they are called."""
    by_name: dict[str, Hashable] = {}
    for fact in rules.facts:
        if fact.column is not None:
            by_name[fact.name] = ("column", *column_test(fact))
        elif fact.supplied:
            by_name[fact.name] = ("supplied", fact.name)
    for fact in rules.derived_facts:
        inputs = sorted({repr((by_name[name], negated)) for name, negated in fact.inputs})
        # A digest, because a definition that is spelled out can double in length at each level.
        digest = hashlib.sha256(repr(inputs).encode()).hexdigest()
        by_name[fact.name] = ("derived", fact.takes_maximum, fact.seconds, digest)
    return by_name


def nonzero_weights(rule: Rule) -> dict[str, float]:
    return {state: weight for state, weight in rule.weights.items() if weight}


def over_shared_facts(old: RuleSet, new: RuleSet) -> tuple[RuleSet, RuleSet]:
    """Both rule sets over one list of facts, with only the constraints that they share."""
    kinds = _column_kinds([*old.facts, *new.facts])
    old = _with_kinds_apart(old, kinds)
    new = _with_kinds_apart(new, kinds)
    facts, shared_names = _merge_facts(old, new)

    def rename(literals: Iterable[Literal]) -> list[Literal]:
        return [Literal(shared_names[fact], negated) for fact, negated in literals]

    new_exclusions = {frozenset(rename(pair)) for pair in new.exclusions}
    implies = [(one, other.opposite()) for one, other in old.exclusions if frozenset((one, other)) in new_exclusions]

    new_rules = []
    for rule in new.rules:
        body = tuple(dict.fromkeys(rename(rule.when)))
        # An edit can give two facts one definition. A rule that wants one and not the other can no longer fire.
        if not any(literal.opposite() in body for literal in body):
            new_rules.append(replace(rule, when=body))
    new_priors = {shared_names[fact.name]: fact.prior for fact in new.facts}
    new_facts = [replace(fact, prior=new_priors.get(fact.name, fact.prior)) for fact in facts]
    return (
        RuleSet(states=old.states, facts=facts, rules=old.rules, implies=implies),
        RuleSet(states=new.states, facts=new_facts, rules=new_rules, implies=implies),
    )


def _column_kinds(facts: Iterable[Fact]) -> dict[str | None, set[str | None]]:
    """For each column, what its facts take the cells for."""
    kinds = defaultdict(set)
    for fact in facts:
        if not fact.missing:
            kinds[fact.column].add(cell_kind(fact))
    return kinds


def _with_kinds_apart(rules: RuleSet, kinds: Mapping[str | None, set[str | None]]) -> RuleSet:
    """Move some facts to columns of their own where the two sets disagree, because no column can hold two kinds."""
    facts = []
    for fact in rules.facts:
        kind = cell_kind(fact)
        in_column = kinds.get(fact.column, set())
        if kind == "categories" and "numbers" in in_column:
            fact = replace(fact, column=f"{fact.column} (as text)")
        elif kind in ("codes", "durations") and len(in_column) > 1:
            fact = replace(fact, column=f"{fact.column} (as {kind})")
        facts.append(fact)
    return replace(rules, facts=facts)


def _merge_facts(old: RuleSet, new: RuleSet) -> tuple[list[Fact], dict[str, str]]:
    """The old facts followed by those that only `new` defines, and the name that each new fact has in that list."""
    old_names: dict[Hashable, list[str]] = {}
    old_definitions = definitions(old)
    for name in old.fact_names:
        old_names.setdefault(old_definitions[name], []).append(name)

    facts = list(old.facts)
    shared_names: dict[str, str] = {}
    new_definitions = definitions(new)
    inputs_first = [*(fact for fact in new.facts if not fact.inputs), *new.derived_facts]
    for fact in inputs_first:
        candidates = old_names.get(new_definitions[fact.name])
        if candidates:
            shared_names[fact.name] = fact.name if fact.name in candidates else candidates[0]
        else:
            facts += _as_shared_facts(fact, shared_names, facts, new.fact_names)
            shared_names[fact.name] = facts[-1].name
    return facts, shared_names


def _as_shared_facts(
    fact: Fact, shared_names: dict[str, str], shared: list[Fact], reserved: Iterable[str]
) -> list[Fact]:
    """A new fact under a free name, over the shared names of its inputs. Any fact that it needs comes before it."""
    taken = {each.name for each in shared} | (set(reserved) - {fact.name})
    name = identifier(fact.name, taken)
    copies = []
    literals: dict[str, Literal] = {}
    for literal in fact.inputs:
        input_name = shared_names[literal.fact]
        if input_name in literals:
            # An edit can give two inputs one definition, but no list may name a fact twice.
            copy_name = identifier(input_name, {*taken, name, *literals})
            copies.append(Fact(copy_name, any=[input_name]))
            input_name = copy_name
        literals[input_name] = Literal(input_name, literal.negated)

    inputs = [str(literal) for literal in literals.values()]
    if fact.is_window:
        fact = replace(fact, recently=inputs[0]) if fact.takes_maximum else replace(fact, held=inputs[0])
    elif fact.is_combined:
        fact = replace(fact, any=inputs) if fact.takes_maximum else replace(fact, all=inputs)
        if name != fact.name:
            says_not = fact.says_not and f"{fact.says_not} (as now defined)"
            fact = replace(fact, says=f"{fact.says or fact.name} (as now defined)", says_not=says_not)
    return [*copies, replace(fact, name=name)]


def match_rules(old: RuleSet, new: RuleSet) -> MatchedRules:
    """Pair the rules that have the same body, first those that also have the same name."""
    removed = list(old.rules)
    added = list(new.rules)
    pairs = []
    for same_name in (True, False):
        for old_rule in list(removed):
            for new_rule in added:
                if (new_rule.name == old_rule.name) == same_name and set(new_rule.when) == set(old_rule.when):
                    removed.remove(old_rule)
                    added.remove(new_rule)
                    pairs.append((old_rule, new_rule))
                    break
    return MatchedRules(removed, added, pairs)


def renamed_states(old: RuleSet, new: RuleSet) -> dict[str, str]:
    """{new name: old name} for each added state that stands where a removed one stood, with the same alarm and bias."""
    return {
        after.name: before.name
        for before, after in zip(old.states, new.states, strict=False)
        if before.name not in new.state_names
        and after.name not in old.state_names
        and (before.alarm, before.bias) == (after.alarm, after.bias)
        and not (before.alarm and any(alarm.name == before.name for alarm in new.alarms))
    }


def with_old_state_names(old: RuleSet, new: RuleSet) -> RuleSet:
    """`new`, with each renamed state called what it is called in `old`."""
    names = {name: name for name in new.state_names} | renamed_states(old, new)
    states = [replace(state, name=names[state.name]) for state in new.states]
    rules = []
    for rule in new.rules:
        weights = {names[state]: weight for state, weight in rule.weights.items()}
        rules.append(replace(rule, weights=weights))
    unlikely = [(names[source], names[target]) for source, target in new.tracking.unlikely]
    alarms = [
        replace(alarm, state=[names[name] for name in alarm.state], nobody=[names[name] for name in alarm.nobody])
        for alarm in new.alarms
    ]
    return replace(new, states=states, rules=rules, alarms=alarms, tracking=replace(new.tracking, unlikely=unlikely))
