"""A room whose log the real Recorder writes, from a script and under a clock that the test sets."""

import json
import math
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

from logipar import RuleSet
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.chain import chained_line
from logipar.monitor.log.folder import day_files
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from logipar.ruleset import Fact, Rule, State, Tracking
from logipar.scene import Scene

MIDNIGHT = datetime(2026, 12, 2, tzinfo=UTC)
_VALUES = {".": 0.0, "D": 1.0, "d": 0.7, "?": math.nan}


def fall_rules(*, held=1, delay=1, weight=3, release=1):
    """With these numbers, the third D in a row raises an alarm."""
    return RuleSet(
        states=[State("fine", bias=1), State("fallen", label="Fallen", alarm=True)],
        facts=[Fact("down"), Fact("stays_down", held="down", seconds=held), Fact("dark", column="Lux", above=0)],
        rules=[
            Rule("lies", when=["stays_down"], weights={"fallen": weight}),
            Rule("is_unlit", when=["not dark"], weights={"fine": 0.1}),
        ],
        tracking=Tracking(delay=delay + 1, release=release),
    )


RULES = fall_rules()


class Room:
    def __init__(self, folder):
        self.folder = folder
        self.now = MIDNIGHT - timedelta(hours=1)
        self.events = []

    @contextmanager
    def running(self, rules=RULES, *, keep_days=None, killed=False, audit_log=None, **options):
        audit_log = audit_log or AuditLog.in_folder(self.folder, rules, keep_days=keep_days)
        with closing(audit_log):
            self.audit_log = audit_log
            self.seconds = 0.0
            run = Run(rules=rules, **{"room": "bed7", "columns": {"Lux": "5"}} | options)
            self.recorder = Recorder(run, audit_log, self.events.append, now=lambda: self.now)
            self.recorder.start()
            yield self.recorder
            if not killed:
                self.recorder.stop()

    def play(self, script, **more):
        """One moment a second. A `|` sets the clock to the next midnight."""
        for sign in script:
            if sign == "|":
                self.now = (self.now + timedelta(days=1)).replace(hour=0, minute=0, second=0)
                continue
            self.see(Scene({"down": _VALUES[sign]}), **more)

    def see(self, scene, seconds=1, *, faults=None, **more):
        for _ in range(seconds):
            self.recorder.moment(self.seconds, LiveFacts(scene, faults or {}), **more)
            self.seconds += 1
            self.now += timedelta(seconds=1)

    def heard(self, kind, *keys):
        """These values of each event of that kind."""
        return [tuple(event[key] for key in keys) for event in self.events if event["event"] == kind]

    def run(self, script, rules=RULES, **options):
        with self.running(rules, **options):
            self.play(script)

    @property
    def alarms(self):
        return [event["id"] for event in self.events if event["event"] == "alarm"]

    @property
    def files(self):
        return [file.path for file in day_files(self.folder)]


def stored_records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def reseal(path, records):
    """Write these records with right hashes."""
    last = str(records[0].get("previous", ""))
    texts = []
    for number, record in enumerate(records, 1):
        line = chained_line(last, number, {key: value for key, value in record.items() if key not in ("line", "hash")})
        last = line.hash
        texts.append(line.text + b"\n")
    path.write_bytes(b"".join(texts))
