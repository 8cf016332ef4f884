"""What the monitor shows on a terminal."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest

from rich.console import Group
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from logipar import symbolic
from logipar.monitor.log.chain import Record
from logipar.monitor.recorder import Recorder
from logipar.ruleset import RuleSet
from logipar.ruleset.inputs import as_facts
from logipar.ruleset.parts import PRIORITIES
from logipar.symbolic.queries.sentences import label
from logipar.symbolic.queries.trace import Trace
from logipar.text import counted, printable

_EVENTS_SHOWN = 4
_HASH_DIGITS_SHOWN = 12
_BAR_WIDTH = 10
_LEAST_FIRING_STRENGTH = 0.1
_TIME_OF_DAY = slice(11, 19)  # HH:MM:SS in an ISO 8601 timestamp


class LiveView:
    """Redraws the terminal at each moment. Users' words go in as `Text`, which rich never reads as markup."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._event_lines: deque[str] = deque(maxlen=_EVENTS_SHOWN)
        self._counterfactual = ("", "")  # the id of the latest alarm that has one, and its text

    def show_event(self, event: Record) -> None:
        if event["event"] == "status":
            return
        details = [event[key] for key in ("camera", "who", "outcome", "reason") if event.get(key)]
        if "name" in event:
            details.insert(0, _alarm_in_words(event))
        details += event.get("states", [])
        line = f"{event['clock'][_TIME_OF_DAY]}  {event['event']}  {', '.join(details)}"
        self._event_lines.append(printable(line))
        if "counterfactual" in event:  # only an alarm has this key
            counterfactual = event["counterfactual"] or {}
            self._counterfactual = (event["id"], counterfactual.get("text", ""))
        if "message" in event:  # an alarm, or its escalation
            self._live.console.bell()

    def show_moment(self, recorder: Recorder) -> None:
        assert recorder.decision is not None
        lead = recorder.decision.lead
        status = recorder.status()
        facts = as_facts(recorder.rules, lead.values)
        trace = symbolic.why(recorder.rules, facts, cameras=recorder.seen.scene.shares_of(lead.person))
        view = Group(
            self._banner(recorder.rules, status),
            _cameras(tuple(recorder.run.cameras), status),
            _facts_table(facts),
            _leading_rule(trace),
            Text(),
            *map(Text, self._event_lines),
            _footer(status),
        )
        self._live.update(view)

    def _banner(self, rules: RuleSet, status: Record) -> Panel:
        lines = [f"{label(rules, status['tracked_state'])}, at {status['time']:.1f} s"]
        if status["alarm_possible"]:
            lines.append("An alarm cannot be ruled out: some facts are unknown.")
        if status["latched"]:
            lines += self._most_urgent_alarm(status)
        elif status["alarm"]:
            lines.append("The alarm is acknowledged, and still on.")
        if not status["logged"]:
            lines.append("THE LOG IS NOT BEING WRITTEN.")
        return Panel(Text("\n".join(lines), "bold"), border_style=_banner_colour(status))

    def _most_urgent_alarm(self, status: Record) -> list[str]:
        alarm = min(status["latched"], key=lambda each: PRIORITIES.index(each["priority"]))
        count = counted(status["latched_count"], "alarm")
        heading = f"ALARM: {_alarm_in_words(alarm)}, {alarm['clock'][_TIME_OF_DAY]} UTC. {count} not acknowledged."
        explained_id, counterfactual = self._counterfactual
        return [heading, counterfactual] if counterfactual and explained_id == alarm["id"] else [heading]


@contextmanager
def open_live_view() -> Iterator[LiveView]:
    with Live(Text("Starting...")) as live:
        yield LiveView(live)


def _alarm_in_words(alarm: Record) -> str:
    person = f" (person {alarm['person']})" if alarm.get("person") else ""
    return printable(alarm.get("label") or alarm["name"]) + person  # it may come from earlier rules


def _banner_colour(status: Record) -> str:
    if status["latched"] or status["alarm"] or not status["logged"]:
        return "red"
    if status["alarm_possible"]:
        return "yellow"
    return "green"


def _cameras(views: tuple[str, ...], status: Record) -> Text:
    text = Text("Cameras:")
    for view in views:
        fault = status["absent"].get(view)
        style = "bold red" if fault else "green"
        text.append(f"  {printable(view)} {fault or 'ok'}", style)
    return text


def _facts_table(facts: dict[str, float | None]) -> Table:
    """Each fact's name and value, in two columns."""
    entries = [(name, _value_with_bar(value)) for name, value in facts.items()]
    half = (len(entries) + 1) // 2
    table = Table.grid(padding=(0, 2))
    for left, right in zip_longest(entries[:half], entries[half:], fillvalue=("", "")):
        table.add_row(*map(Text, left + right))
    return table


def _value_with_bar(value: float | None) -> str:
    if value is None:
        return "unknown"
    bar = "#" * round(_BAR_WIDTH * value)
    return f"{value:.2f} {bar.ljust(_BAR_WIDTH)}"


def _leading_rule(trace: Trace) -> Text:
    """The rule that does most for the winning state, with its literals."""
    step = max(trace.steps, key=lambda each: each.share, default=None)
    if step is None or step.share <= 0 or step.strength < _LEAST_FIRING_STRENGTH:
        return Text("No rule fires: the starting scores decide.")
    lines = [f"Rule {step.rule}, at strength {step.strength:.2f}"]
    lines += [f"  {literal}" for literal in step.literals]
    return Text("\n".join(lines))


def _footer(status: Record) -> Text:
    short_hash = status["hash"][:_HASH_DIGITS_SHOWN]
    return Text(f"a: acknowledge   q: stop   log line {status['line']}, hash {short_hash}", "dim")
