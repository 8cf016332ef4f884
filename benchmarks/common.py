"""What the benchmarks share: the data folder, the machine's name, a stopwatch and a table printer."""

import argparse
import os
import platform
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path


def data_folder() -> Path:
    if "LOGIPAR_DATA" not in os.environ:
        sys.exit("Set LOGIPAR_DATA to the data folder that docs/benchmarks.md describes.")
    return Path(os.environ["LOGIPAR_DATA"])


def machine() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def parts_parser(description: str, parts: Iterable[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; default: all")
    return parser


def once(function: Callable, *arguments: object, **options: object) -> float:
    """The seconds that one call takes."""
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def seconds(function: Callable, *arguments: object, repeats: int = 9) -> float:
    """The median, after a call to warm up."""
    return statistics.median([once(function, *arguments) for _ in range(repeats + 1)][1:])


def memory_gb(key: str = "VmHWM") -> float:
    """This process's peak, or with VmRSS its present use. Linux only."""
    return int(Path("/proc/self/status").read_text().split(f"{key}:")[1].split()[0]) / 2**20
