"""The changes between two rule sets that can change an alarm.

Everything that an alarm depends on is compared here, so an empty list shows that the alarms are the same for every
input. The reverse does not hold: a listed change may happen to leave every alarm as it was.

An alarm does not depend on `label`, `says`, `says_not`, `fixed`, `doubt` or `locked`, or on facts that neither a rule
nor an alarm reads. A disabled alarm counts too, because a room may enable it.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import combinations, permutations
from typing import NamedTuple

from logipar.ruleset import Alarm, Literal, Rule, RuleSet
from logipar.ruleset.constraints import linked_facts
from logipar.ruleset.timeline import state_while_waiting
from logipar.ruleset.words import describe_literal
from logipar.symbolic.queries.alignment import (
    definitions,
    nonzero_weights,
    over_shared_facts,
    renamed_states,
    with_old_state_names,
)
from logipar.symbolic.queries.equivalence import differing_scene, differing_soft_scene
from logipar.symbolic.solver.deadline import Deadline
from logipar.text import number_text

_OTHER_WINNER = "so another state can win"


class _Term(NamedTuple):
    """What a rule adds to the scores, without the names of the rule or of its facts."""

    literals: tuple[Hashable, ...]
    weights: frozenset[tuple[str, float]]

    def unordered(self) -> Hashable:
        # Counted, because two facts with one definition multiply a soft value in twice.
        return frozenset(Counter(self.literals).items()), self.weights


def has_alarm(rules: RuleSet) -> bool:
    """Whether it declares any, enabled or not."""
    return bool(rules.all_alarms)


def alarm_changes(old: RuleSet, new: RuleSet, deadline: Deadline) -> list[str]:
    """A sentence for each change that can change an alarm, which says how."""
    if not has_alarm(old) and not has_alarm(new):
        return []
    aligned = with_old_state_names(old, new)
    changes = [
        *_renamed_alarms(old, new),
        *_state_changes(old, aligned),
        *_declared_alarm_changes(old, aligned),
        *_tracking_changes(old, aligned),
        *_memory_changes(old, aligned),
        *_score_changes(old, aligned),
        *_constraint_changes(old, aligned),
    ]
    if not changes and is_reordered(old, new) and _rounding_decides(old, aligned, deadline):
        changes.append("the rules or their literals are in another order, and in some scene rounding decides a tie")
    return changes


def is_reordered(old: RuleSet, new: RuleSet) -> bool:
    """Whether rule sets with the same terms add or multiply them in another order, and so may round differently."""
    aligned = with_old_state_names(old, new)
    return list(_terms(old).values()) != list(_terms(aligned).values())


def _rounding_decides(old: RuleSet, new: RuleSet, deadline: Deadline) -> bool:
    # The constraints are dropped, because a scene that breaks one still raises alarms.
    before, after = over_shared_facts(replace(old, at_most_one=(), implies=()), new)
    return differing_scene(before, after, deadline) is not None or differing_soft_scene(before, after) is not None


def _renamed_alarms(old: RuleSet, new: RuleSet) -> Iterator[str]:
    for new_name, old_name in renamed_states(old, new).items():
        if old.states[old.state_index(old_name)].alarm:
            yield f"the alarm of state {old_name} now goes out under the name {new_name}"


def _state_changes(old: RuleSet, new: RuleSet) -> Iterator[str]:
    before = {state.name: state for state in old.states}
    after = {state.name: state for state in new.states}
    for name in before | after:
        if name not in after:
            effect = "and its alarm with it" if old.is_alarm_state[old.state_index(name)] else _OTHER_WINNER
            yield f"state {name} is removed, {effect}"
        elif name not in before:
            is_alarm_state = new.is_alarm_state[new.state_index(name)]
            effect = "raises an alarm" if is_alarm_state else "can win in place of an alarm state"
            yield f"state {name} is added, and {effect}"
        else:
            if before[name].alarm != after[name].alarm:
                has_declared = any(name in alarm.state for alarm in [*old.alarms, *new.alarms] if alarm.enabled)
                whose = " by `alarm = true`" if has_declared else ""
                yield f"state {name} {'now' if after[name].alarm else 'no longer'} raises an alarm{whose}"
            if before[name].bias != after[name].bias:
                change = _goes_from(before[name].bias, after[name].bias)
                yield f"the bias of state {name} {change}, {_OTHER_WINNER}"
    old_order = [name for name in before if name in after]
    new_order = [name for name in after if name in before]
    if old_order != new_order:
        yield "the states are in another order, and a tie goes to the one listed first"


def _declared_alarm_changes(old: RuleSet, new: RuleSet) -> Iterator[str]:
    before = {alarm.name: alarm for alarm in old.alarms}
    after = {alarm.name: alarm for alarm in new.alarms}
    for name in before | after:
        if name not in after:
            changes = [f"alarm {name} is removed"]
        elif name not in before:
            changes = [f"alarm {name} is added"]
        else:
            changes = [*_setting_changes(before[name], after[name]), *_when_changes(old, new, name)]
        is_enabled = any(alarms[name].enabled for alarms in (before, after) if name in alarms)
        yield from changes if is_enabled else [f"{change} (where a room enables it)" for change in changes]


def _setting_changes(old: Alarm, new: Alarm) -> Iterator[str]:
    alarm = f"alarm {new.name}"
    if old.enabled != new.enabled:
        yield f"{alarm} is {'now' if new.enabled else 'no longer'} enabled"
    if (set(old.state), set(old.nobody)) != (set(new.state), set(new.nobody)):
        yield f"{alarm} is now about {_describe_subject(new)}, and was about {_describe_subject(old)}"
    if old.priority != new.priority:
        yield f"the priority of {alarm} goes from {old.priority} to {new.priority}"
    if old.delay != new.delay:
        when = "sooner" if new.delay < old.delay else "later"
        yield f"the delay of {alarm} {_goes_from(old.delay, new.delay, ' s')}, so it starts {when}"
    if old.release != new.release:
        when = "sooner" if new.release < old.release else "later"
        yield f"the release of {alarm} {_goes_from(old.release, new.release, ' s')}, so it ends {when}"
    if old.minutes != new.minutes:
        yield f"{alarm} now applies {_describe_hours(new)}, and applied {_describe_hours(old)}"


def _describe_subject(alarm: Alarm) -> str:
    return f"{'someone' if alarm.state else 'nobody'} in {' or '.join(alarm.state or alarm.nobody)}"


def _describe_hours(alarm: Alarm) -> str:
    return f"from {alarm.between[0]} to {alarm.between[1]}" if alarm.between else "at all hours"


def _when_changes(old: RuleSet, new: RuleSet, name: str) -> Iterator[str]:
    """Priors do not count here, because an unknown literal is met."""
    before = old.alarm(name).when
    after = new.alarm(name).when
    old_definitions = definitions(old)
    new_definitions = definitions(new)
    old_literals = {(old_definitions[fact], negated) for fact, negated in before}
    if old_literals == {(new_definitions[fact], negated) for fact, negated in after}:
        return
    effect = f"so alarm {name} can hold at other moments"
    if set(before) == set(after):
        for fact, _ in before:
            yield from _definition_changes(old, fact, new, fact, effect)
    else:
        yield f"`when` goes from {list(map(str, before))} to {list(map(str, after))}, {effect}"


def _memory_changes(old: RuleSet, new: RuleSet) -> Iterator[str]:
    for key, who in [("remember", "someone out of sight"), ("remember_in_alarm", "someone in alarm and out of sight")]:
        before = getattr(old.tracking, key)
        after = getattr(new.tracking, key)
        if before != after:
            when = "sooner" if after < before else "later"
            yield f"{key} {_goes_from(before, after, ' s')}, so {who} is forgotten {when}"


def _tracking_changes(old: RuleSet, new: RuleSet) -> Iterator[str]:
    """The tracker times only the states with `alarm = true`."""
    if not any(state.alarm for state in [*old.states, *new.states]):
        return
    before = old.tracking
    after = new.tracking
    if before.delay != after.delay:
        when = "sooner" if after.delay < before.delay else "later"
        yield f"delay {_goes_from(before.delay, after.delay, ' s')}, so an alarm can start and end {when}"

    # `unlikely` and `unlikely_delay` count only where they make a change of state wait longer than `delay`.
    transitions: dict[tuple[float, float], list[str]] = {}
    shared_states = [name for name in old.state_names if name in new.state_names]
    for source, target in permutations(shared_states, 2):
        old_wait = before.wait(source, target)
        new_wait = after.wait(source, target)
        is_unlikely = old_wait > before.delay or new_wait > after.delay
        if is_unlikely and old_wait != new_wait:
            transitions.setdefault((old_wait, new_wait), []).append(f"{source} to {target}")
    for (old_wait, new_wait), names in transitions.items():
        yield (
            f"the wait set by unlikely and unlikely_delay {_goes_from(old_wait, new_wait, ' s')} "
            f"for {', '.join(names)}, so an alarm can start or end at another time"
        )

    if before.release != after.release:
        when = "sooner" if after.release < before.release else "later"
        yield f"release {_goes_from(before.release, after.release, ' s')}, so an alarm ends {when}"

    # `wait_at_start` counts only where there is a delay to wait for.
    if before.wait_at_start != after.wait_at_start:
        if state_while_waiting(new) is not None:
            yield "wait_at_start is turned on, so an alarm at the start of a sequence waits out the delay"
        elif state_while_waiting(old) is not None:
            yield "wait_at_start is turned off, so an alarm can start at the first sample of a sequence"


def _score_changes(old: RuleSet, new: RuleSet) -> Iterator[str]:
    """The rules whose terms the other rule set lacks, or the changed facts that are the cause."""
    removed = _unmatched_rules(old, new)
    added = _unmatched_rules(new, old)
    for name in removed | added:
        if name not in added:
            yield f"rule {name} is removed, {_OTHER_WINNER}"
        elif name not in removed:
            yield f"rule {name} is added, {_OTHER_WINNER}"
        elif not _is_written_alike(removed[name], added[name]):
            yield f"rule {name} is changed, {_OTHER_WINNER}"

    old_facts = dict.fromkeys(literal.fact for rule in removed.values() for literal in rule.when)
    new_facts = dict.fromkeys(literal.fact for rule in added.values() for literal in rule.when)
    old_definitions = definitions(old)
    new_definitions = definitions(new)
    new_by_definition = {new_definitions[name]: name for name in new_facts}
    changes: list[str] = []
    for old_name in old_facts:
        new_name = old_name if old_name in new_facts else new_by_definition.get(old_definitions[old_name])
        if new_name is not None:
            changes += _definition_changes(old, old_name, new, new_name, _OTHER_WINNER)
            changes += _prior_changes(old, old_name, new, new_name)
    yield from dict.fromkeys(changes)


def _definition_changes(old: RuleSet, old_name: str, new: RuleSet, new_name: str, effect: str) -> Iterator[str]:
    """The change to a fact's definition or, if that reads as before, the changes to the facts beneath it."""
    old_definitions = definitions(old)
    new_definitions = definitions(new)
    pairs = [(old_name, new_name)]
    for before, after in pairs:  # the list grows as it is read
        if old_definitions[before] == new_definitions[after]:
            continue
        was = _describe_definition(old, before)
        now = _describe_definition(new, after)
        inputs = zip(old.fact(before).inputs, new.fact(after).inputs, strict=False)
        beneath = [(one.fact, other.fact) for one, other in inputs]
        changed = [(one, other) for one, other in beneath if old_definitions[one] != new_definitions[other]]
        if was == now and changed:
            pairs += [pair for pair in changed if pair not in pairs]
        else:
            yield f'fact {after} goes from "{was}" to "{now}", {effect}'


def _prior_changes(old: RuleSet, old_name: str, new: RuleSet, new_name: str) -> Iterator[str]:
    old_prior = _prior(old, old_name)
    new_prior = _prior(new, new_name)
    if old_prior is not None and new_prior is not None and old_prior != new_prior:
        yield f"the prior of fact {new_name} {_goes_from(old_prior, new_prior)}, {_OTHER_WINNER} while it is unknown"


def _unmatched_rules(rules: RuleSet, other: RuleSet) -> dict[str, Rule]:
    """By name, the rules for whose term `other` has no equal left."""
    available = Counter(term.unordered() for term in _terms(other).values())
    terms = _terms(rules)
    unmatched = {}
    for rule in rules.rules:
        if rule.name in terms:
            key = terms[rule.name].unordered()
            available[key] -= 1
            if available[key] < 0:
                unmatched[rule.name] = rule
    return unmatched


def _terms(rules: RuleSet) -> dict[str, _Term]:
    """The term of each rule that has a weight, in the file's order."""
    terms = {}
    definition = definitions(rules)
    for rule in rules.rules:
        weights = nonzero_weights(rule)
        if weights:
            literals = tuple((definition[fact], _prior(rules, fact), negated) for fact, negated in rule.when)
            terms[rule.name] = _Term(literals, frozenset(weights.items()))
    return terms


def _prior(rules: RuleSet, name: str) -> float | None:
    """A fact's prior, or None for a column fact, which is never unknown."""
    fact = rules.fact(name)
    return fact.prior if fact.column is None else None


def _is_written_alike(old: Rule, new: Rule) -> bool:
    return set(old.when) == set(new.when) and nonzero_weights(old) == nonzero_weights(new)


def _describe_definition(rules: RuleSet, name: str) -> str:
    # `says` would hide the definition.
    facts = [replace(fact, says=None, says_not=None, doubt=None) for fact in rules.facts]
    plain = replace(rules, facts=facts)
    fact = plain.fact(name)
    if not fact.is_combined:
        return describe_literal(plain, Literal(name))
    joiner = " or " if fact.takes_maximum else " and "
    return joiner.join(describe_literal(plain, literal) for literal in fact.inputs)


def _constraint_changes(old: RuleSet, new: RuleSet) -> Iterator[str]:
    """Constraints decide the possible states. While an alarm's state is possible, its counter stands still."""
    effect = "which can change when an alarm starts or ends while facts are unknown"
    before = _stated_exclusions(old)
    after = _stated_exclusions(new)
    for key, (one, other) in (before | after).items():
        if key not in after:
            yield f"{one} and {other} may now hold together, {effect}"
        elif key not in before:
            yield f"{one} and {other} may no longer hold together, {effect}"


def _stated_exclusions(rules: RuleSet) -> dict[Hashable, tuple[Literal, Literal]]:
    """The pairs of literals that [constraints] forbids and that bear on a rule, by their facts' definitions."""
    pairs: list[tuple[Literal, Literal]] = []
    for group in rules.at_most_one:
        pairs += combinations(map(Literal, group), 2)
    pairs += [(premise, consequence.opposite()) for premise, consequence in rules.implies]

    relevant = linked_facts(rules, rules.used_facts, rules.exclusions)
    definition = definitions(rules)
    exclusions: dict[Hashable, tuple[Literal, Literal]] = {}
    for pair in pairs:
        if pair[0].fact in relevant:
            key = frozenset((definition[fact], negated) for fact, negated in pair)
            exclusions[key] = pair
    return exclusions


def _goes_from(old: float, new: float, unit: str = "") -> str:
    return f"goes from {number_text(old)}{unit} to {number_text(new)}{unit}"
