"""Reading a week of one room's log. Run: python -m benchmarks.audit_log [--days DAYS]"""

import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.common import machine, print_header, print_row
from logipar import RuleSet
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.changed_alarms import changed_alarms
from logipar.monitor.log.folder import day_files
from logipar.monitor.log.history import alarm_history
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from logipar.scene import Scene

FPS = 5
DAYS = 7
SECONDS_PER_DAY = 24 * 3600
SECONDS_PER_SCENE = 300
FACT_NOISE = 0.1


def write_log(rules: RuleSet, folder: Path, start: datetime, days: float) -> None:
    """One run with random scenes, whose facts are noisy at every moment. Each alarm is acknowledged."""
    random = np.random.default_rng(0)
    names = [fact.name for fact in rules.facts if fact.supplied]
    step = 0
    with closing(AuditLog.in_folder(folder, rules)) as audit_log:
        run = Run(rules=rules, room="bed7", fps=FPS, cameras={"bed": "file"})
        recorder = Recorder(run, audit_log, lambda _: None, now=lambda: start + timedelta(seconds=step / FPS))
        recorder.start()
        for step in range(round(days * SECONDS_PER_DAY * FPS)):
            if step % (SECONDS_PER_SCENE * FPS) == 0:
                scene = random.integers(0, 2, len(names))
                recorder.acknowledge("all", by="board", outcome="real")
            values = np.abs(scene - FACT_NOISE * random.random(len(names)))
            recorder.moment(step / FPS, LiveFacts(Scene(dict(zip(names, values.tolist(), strict=True))), {}))
        recorder.acknowledge("all", by="board", outcome="real")
        recorder.stop()


def measure(name: str, work: Callable[[], str]) -> None:
    started = time.process_time()
    result = work()
    print_row(name, f"{time.process_time() - started:.2f}", result)


def restart(rules: RuleSet, folder: Path) -> str:
    with closing(AuditLog.in_folder(folder, rules)) as audit_log:
        audit_log.recovered.decider(rules)
        return f"{audit_log.last_line.number:,} lines"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=float, default=DAYS)
    days = parser.parse_args().days
    rules = RuleSet.load("starter")
    edited = replace(rules, tracking=replace(rules.tracking, delay=rules.tracking.delay + 2))
    start = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "bed7"
        write_log(rules, folder, start, days)
        last_day = day_files(folder)[-1].path
        print(f"{machine()}. A day's file has {last_day.stat().st_size / 1e6:.0f} MB.")
        print_header("Step", "CPU seconds", "Result")
        measure("A restart at the end of a day", lambda: restart(rules, folder))
        measure("The history of all days", lambda: f"{len(alarm_history(folder, start)):,} alarms")
        measure("The same again", lambda: f"{len(alarm_history(folder, start)):,} alarms")
        measure("`diff` of a day", lambda: f"{len(changed_alarms(rules, edited, last_day).changes):,} changes")


if __name__ == "__main__":
    main()
