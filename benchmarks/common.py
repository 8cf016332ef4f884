"""What the benchmarks share: the data folder, the machine's name and a table printer."""

import os
import platform
import sys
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
