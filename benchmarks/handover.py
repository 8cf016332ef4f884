"""How fast a ward's handover opens. Run: python -m benchmarks.handover"""

import shutil
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.common import machine, once, print_header, print_row, seconds
from logipar import RuleSet
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from logipar.review.handover import hand_over
from logipar.review.pages import handover_html
from logipar.scene import Person, Scene

_ROOMS = 20
_DAYS = 30
_SECONDS_A_MOMENT = 10  # a day's summary does not grow with the rate, and a month at full rate takes hours to write
_MOMENTS_A_SCENE = 30
_FACT_NOISE = 0.1
_SCENES = (("body_down", "on_bed"), ("edge_sit", "on_bed"), (), ("body_down",))
_SCENE_SHARES = (0.5, 0.15, 0.3, 0.05)


def _write_log(folder: Path, start: datetime) -> None:
    """A new scene each five minutes, with noisy facts. Each alarm is answered."""
    rules = RuleSet.load("starter")
    random = np.random.default_rng(0)
    names = [fact.name for fact in rules.facts if fact.supplied]
    elapsed = 0
    with closing(AuditLog.in_folder(folder, rules)) as audit_log:
        run = Run(rules=rules, room=folder.name, fps=1 / _SECONDS_A_MOMENT, cameras={"bed": "file"})
        recorder = Recorder(run, audit_log, lambda _: None, now=lambda: start + timedelta(seconds=elapsed))
        recorder.start()
        for moment in range(int(timedelta(days=_DAYS).total_seconds()) // _SECONDS_A_MOMENT):
            elapsed = moment * _SECONDS_A_MOMENT
            if moment % _MOMENTS_A_SCENE == 0:
                true_facts = ("someone", *_SCENES[random.choice(len(_SCENES), p=_SCENE_SHARES)])
                recorder.acknowledge("all", by="board", outcome="real")
            facts = {name: abs((name in true_facts) - _FACT_NOISE * random.random()) for name in names}
            recorder.moment(elapsed, LiveFacts(Scene(facts, [Person(1, facts)]), {}))
        recorder.stop()


def _open(folders: dict[str, Path], since: datetime, until: datetime) -> None:
    handover_html(hand_over(folders, since, until, keep_summaries=True), UTC, stands_alone=False)


def main() -> None:
    until = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    month = until - timedelta(days=_DAYS)
    with tempfile.TemporaryDirectory() as scratch:
        first = Path(scratch, "bed0")
        _write_log(first, month)
        folders = {f"bed{number}": Path(scratch, f"bed{number}") for number in range(1, _ROOMS + 1)}
        unsummarised = once(_open, {first.name: first}, month, until)
        for folder in folders.values():
            shutil.copytree(first, folder)
        print(f"{machine()}. {hand_over(folders, month, until).alarms.count:,} alarms.")
        print_header("Handover", "Seconds")
        print_row(f"{_ROOMS} rooms, 12 hours", f"{seconds(_open, folders, until - timedelta(hours=12), until):.2f}")
        print_row(f"{_ROOMS} rooms, {_DAYS} days", f"{seconds(_open, folders, month, until):.2f}")
        print_row(f"One room, {_DAYS} days, with no summaries yet", f"{unsummarised:.2f}")


if __name__ == "__main__":
    main()
