"""The declared alarms that rules can keep when they are learned anew, with other states or fewer facts."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from logipar.progress import log
from logipar.ruleset import Alarm


def alarms_that_remain(alarms: Sequence[Alarm], states: Collection[str], facts: Collection[str]) -> list[Alarm]:
    """An alarm goes if it loses all its states, or a fact of its `when`. A warning names each loss."""
    remaining = []
    for alarm in alarms:
        named = alarm.state or alarm.nobody
        kept_states = [name for name in named if name in states]
        lost_states = " or ".join(name for name in named if name not in states)
        lost_facts = ", ".join(literal.fact for literal in alarm.when if literal.fact not in facts)
        if lost_facts or not kept_states:
            cause = f"the new rules lack {lost_facts}" if lost_facts else f"no row is labelled {lost_states}"
            log.warning("The alarm %s is NOT kept, as %s. Declare it again in rules.toml.", alarm.name, cause)
            continue
        if lost_states:
            log.warning(
                "The alarm %s is now only about %s, as no row is labelled %s.",
                alarm.name,
                " or ".join(kept_states),
                lost_states,
            )
        remaining.append(replace(alarm, state=kept_states) if alarm.state else replace(alarm, nobody=kept_states))
    return remaining
