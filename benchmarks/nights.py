"""Simulated nights of a room's engine, judged by an oracle. Run: python -m benchmarks.nights --nights 10000"""

import argparse
import logging
import sys
import time
from collections import Counter

from benchmarks.common import machine, print_header, print_row
from tests.monitor.nights.simulation import simulate

SECONDS_PER_HOUR = 3600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, metavar="SEED", help="each further night has the next seed")
    arguments = parser.parse_args()
    if arguments.nights < 1:
        parser.error("--nights must be at least 1")
    logging.getLogger("logipar").setLevel(logging.CRITICAL)  # it would report each full disk

    began = time.perf_counter()
    events: Counter[str] = Counter()
    happenings: Counter[str] = Counter()
    seconds = 0.0
    moments = 0
    violations = 0
    for seed in range(arguments.first, arguments.first + arguments.nights):
        outcome = simulate(seed)
        events += outcome.events
        happenings += outcome.happenings
        seconds += outcome.seconds
        moments += outcome.moments
        violations += len(outcome.violations)
        for violation in outcome.violations:
            print(f"Seed {seed}: {violation}", flush=True)
    seconds_per_night = (time.perf_counter() - began) / arguments.nights

    for heading, counts in (("What happened", happenings), ("Event", events)):
        print_header(heading, "Times")
        for name, count in sorted(counts.items()):
            print_row(name, f"{count:,}")
    print_header("Nights", "Simulated hours", "Moments", "Violations", f"Seconds a night ({machine()})")
    hours = seconds / SECONDS_PER_HOUR
    print_row(f"{arguments.nights:,}", f"{hours:,.0f}", f"{moments:,}", f"{violations:,}", f"{seconds_per_night:.2f}")
    sys.exit(1 if violations else 0)


if __name__ == "__main__":
    main()
