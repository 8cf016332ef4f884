"""Choosing the revision that mends most, loses no event and keeps the properties; or naming the one in its way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logipar.errors import InputError
from logipar.progress import log
from logipar.ruleset import RuleSet
from logipar.symbolic.queries.proofs.states import breaking_scene
from logipar.symbolic.queries.properties import Property
from logipar.symbolic.solver.deadline import TIME_LIMIT, Deadline
from logipar.text import counted, printable
from logipar.training.revision import rehearsal, safeguards
from logipar.training.revision.corrections import old_rules, with_old_locks
from logipar.training.revision.delays import longer_delays
from logipar.training.revision.lost_inputs import silencing_inputs, with_lost_inputs_mended
from logipar.training.revision.mistakes import Mistakes, mistakes_of
from logipar.training.rules.cutting_planes import RequiredStates, counterexamples, worst_breaches
from logipar.training.rules.declarations import without_unused_facts
from logipar.training.rules.enforce import refit_to_meet, with_rules_for_premises
from logipar.training.rules.timed_properties import is_proved
from logipar.training.training_set import LearnedRules, Supplied, TrainingSet

_LEAST_SHARE_MENDED = 0.1  # of the wrong moments; corrections that mend fewer are not worth a new signature
_LEAST_ALARMS_FOR_DELAY = 3  # every alarm comes later, so a false alarm must recur before the delay is raised
_LEAST_SHARE_OF_GAIN = 0.5  # of what the labels could have mended; with less, the properties stand in the way


class Revision(NamedTuple):
    rules: RuleSet
    unconstrained: RuleSet | None  # what it would have been, if the properties changed it
    old: RuleSet  # with any new states and facts, so that it can be scored on the same table


class _Candidate(NamedTuple):
    rules: RuleSet
    mistakes: Mistakes


def revise(
    training_set: TrainingSet, supplied: Supplied, learned: LearnedRules, given: RuleSet, properties: Sequence[Property]
) -> Revision:
    """`learned` is from `learn_corrections`."""
    reviser = _Reviser(training_set, supplied, learned, given)
    free = reviser.best([])
    if free is None:
        raise InputError(
            "No rules were found that tell the new states from the old ones and lose no labelled event, so nothing "
            "was saved. Check the labels and --max-rules, or add a fact that tells them apart."
        )
    kept = reviser.best(properties) if properties else free
    if kept is None or reviser.falls_short(kept, free):
        obstacles = reviser.obstacles(properties, free)
        if kept is None or reviser.mends_little(kept, free):
            raise _refusal(obstacles, reviser.old.mistakes, free.mistakes)
        log.warning("%s. The properties are kept.", _what_stands_in_the_way(obstacles, kept.mistakes, free.mistakes))
    _require_alarms_to_remain(reviser.old.rules, kept.rules)
    if kept.mistakes.false_alarms < reviser.old.mistakes.false_alarms and not kept.mistakes.events:
        log.warning("No real event is labelled, so nothing shows that the new rules still catch one.")
    for name in silencing_inputs(reviser.old.rules, kept.rules, reviser.all_scenes):
        log.warning("While %s is unknown or empty, the new rules MISS alarms that the old ones raise.", printable(name))
    return Revision(kept.rules, None if kept.rules == free.rules else free.rules, reviser.old.rules)


class _Reviser:
    def __init__(self, training_set: TrainingSet, supplied: Supplied, learned: LearnedRules, given: RuleSet) -> None:
        self._training_set = training_set
        self._supplied = supplied
        self._given = given
        self._has_new_states = len(learned.start.states) > len(given.states)

        # The provers and the refits get only the facts that can matter, and not every candidate of every column.
        self._corrected = without_unused_facts(learned.rules, keep=training_set.declared.fact_names)
        self._examples = learned.examples_for(self._corrected)
        old = replace(old_rules(training_set.start, given), facts=self._corrected.facts)
        self.old = self._scored(old)
        columns = [learned.start.fact_index[name] for name in old.fact_names]
        values = training_set.values(supplied)[:, columns].astype(float)
        self._scenes = rehearsal.true_false_scenes(old, values, training_set.settings.seed)
        self.all_scenes = np.vstack([values, self._scenes])
        self._in_events = safeguards.in_events(old, training_set.moments, values)

    def best(self, properties: Sequence[Property]) -> _Candidate | None:
        """None if none was found that meets the properties, gives the new states and loses no event."""
        corrected = self._corrected_to_meet(properties)
        if corrected is not None and not corrected.mistakes.catches_all_of(self.old.mistakes):
            corrected = None
        if corrected is not None and self._is_worth_it(corrected):
            return self._with_best_delay(corrected, properties)
        if self._has_new_states:
            return None
        if _are_proved(self.old.rules, properties):
            return self._with_best_delay(self.old, properties)
        return corrected and self._with_best_delay(corrected, properties)

    def obstacles(self, properties: Sequence[Property], free: _Candidate) -> list[Property]:
        """Those that cost something each by itself; or else all that the free revision breaks."""
        alone = [(claim, self.best([claim])) for claim in properties]
        costly = [claim for claim, kept in alone if kept is None or self.falls_short(kept, free)]
        return costly or [claim for claim in properties if not is_proved(free.rules, claim)] or list(properties)

    def falls_short(self, kept: _Candidate, free: _Candidate) -> bool:
        if kept.mistakes.false_alarms > free.mistakes.false_alarms:
            return True
        has_ended_alarms = kept.mistakes.false_alarms < self.old.mistakes.false_alarms
        return not has_ended_alarms and self._mended(kept) < _LEAST_SHARE_OF_GAIN * self._mended(free)

    def mends_little(self, kept: _Candidate, free: _Candidate) -> bool:
        if kept.mistakes.false_alarms < self.old.mistakes.false_alarms:
            return False
        return self._mended(kept) <= _LEAST_SHARE_OF_GAIN * self._mended(free)

    def _mended(self, candidate: _Candidate) -> int:
        return max(self.old.mistakes.wrong_moments - candidate.mistakes.wrong_moments, 0)

    def _is_worth_it(self, corrected: _Candidate) -> bool:
        return self._mended(corrected) > _LEAST_SHARE_MENDED * self.old.mistakes.wrong_moments

    def _corrected_to_meet(self, properties: Sequence[Property]) -> _Candidate | None:
        old = self.old.rules
        # With windows, a timed property can hold although single moments work against it.
        by_moment = [claim for claim in properties if not self._holds_only_over_time(claim)]
        required = [*self._in_events, *(safeguards.near_premises(old, claim, self._scenes) for claim in by_moment)]
        most_rules = self._training_set.settings.max_rules
        # The states of two alarms can take turns, so that neither comes. A second try allows only the old state.
        for claims in (by_moment, [_with_old_state(old, claim) for claim in by_moment]):
            rules = with_old_locks(self._refit(claims, required), self._given)
            rules = with_lost_inputs_mended(old, rules, self.all_scenes, self._training_set.settings.max_literals)
            is_small_enough = most_rules is None or len(rules.rules) <= most_rules
            if is_small_enough and _are_proved(rules, properties):
                return self._scored(rules)
        return None

    def _refit(self, claims: Sequence[Property], required: Sequence[RequiredStates]) -> RuleSet:
        """Smaller corrections can always meet what the old rules met, so only other claims need rules of their own."""
        if not counterexamples(self._corrected, claims) and not worst_breaches(self._corrected, required):
            return self._corrected
        # A change of weight is a rule of its own until it is merged, so the caller counts the rules.
        settings = replace(self._training_set.settings, max_rules=None)
        unmet = [claim for claim in claims if counterexamples(self.old.rules, [claim])]
        start = with_rules_for_premises(self._corrected, unmet, settings.max_literals)
        return refit_to_meet(start, self._examples, settings, claims, required)

    def _holds_only_over_time(self, claim: Property) -> bool:
        old = self.old.rules
        return claim.seconds is not None and bool(counterexamples(old, [claim])) and is_proved(old, claim)

    def _with_best_delay(self, candidate: _Candidate, properties: Sequence[Property]) -> _Candidate:
        best = candidate
        for rules in longer_delays(candidate.rules, properties):
            if best.mistakes.false_alarms == 0:
                break
            slower = self._scored(rules)
            # An alarm that only moves past its last label would no longer count as false.
            ended = min(
                candidate.mistakes.false_alarms - slower.mistakes.false_alarms,
                candidate.mistakes.alarms - slower.mistakes.alarms,
            )
            helps = ended >= _LEAST_ALARMS_FOR_DELAY and slower.mistakes.false_alarms < best.mistakes.false_alarms
            is_safe = slower.mistakes.catches_all_of(candidate.mistakes)
            if helps and is_safe and _are_proved(slower.rules, properties):
                best = slower
        return best

    def _scored(self, rules: RuleSet) -> _Candidate:
        return _Candidate(rules, mistakes_of(rules, self._training_set.moments, self._supplied))


def _are_proved(rules: RuleSet, properties: Sequence[Property]) -> bool:
    return all(is_proved(rules, claim) for claim in properties)


def _with_old_state(old: RuleSet, claim: Property) -> Property:
    """For a timed property, that its premises always give one state, if under the old rules they do."""
    if claim.seconds is None:
        return claim
    for state in claim.allowed_states(old):
        narrower = Property(claim.name, claim.premises, always=old.state_names[state], unknown=claim.unknown)
        if not counterexamples(old, [narrower]):
            return narrower
    return claim


def _require_alarms_to_remain(old: RuleSet, new: RuleSet) -> None:
    of_alarms = {name for alarm in new.all_alarms for name in alarm.state}  # a room may enable any of them
    for state in new.states:
        never = Property("never", never=state.name)
        if state.name in of_alarms and _can_break(old, never) and not _can_break(new, never):
            raise InputError(
                f"These labels would end every alarm of {state.name}, so nothing was saved. "
                "Add some real ones to the table, or a fact that tells the false ones from them."
            )


def _can_break(rules: RuleSet, claim: Property) -> bool:
    return breaking_scene(rules, claim, Deadline(TIME_LIMIT)) is not None


def _what_stands_in_the_way(obstacles: Sequence[Property], kept: Mistakes, free: Mistakes) -> str:
    names = ", ".join(claim.name for claim in obstacles)
    subject = f"The property {names} stands" if len(obstacles) == 1 else f"The properties {names} stand"
    if free.false_alarms < kept.false_alarms:
        return f"{subject} in the way of ending {counted(kept.false_alarms - free.false_alarms, 'false alarm')}"
    if free.wrong_moments < kept.wrong_moments:
        return f"{subject} in the way of correcting {counted(kept.wrong_moments - free.wrong_moments, 'moment')}"
    return f"{subject} in the way: no rules with this tracking were proved to meet that"


def _refusal(obstacles: Sequence[Property], old: Mistakes, free: Mistakes) -> InputError:
    return InputError(
        f"{_what_stands_in_the_way(obstacles, old, free)}, so nothing was saved. Check the labels. If they are right, "
        "narrow or remove what stands in the way in a copy of the properties, and give that as --properties."
    )
