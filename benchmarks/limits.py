"""Time and memory at the usual size and at ten times it, on simulated input. Run: python -m benchmarks.limits"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.common import machine, print_header, print_row
from logipar.ruleset import Fact, Rule, RuleSet, State


def measured(folder: Path, command: str) -> str:
    started = time.perf_counter()
    arguments = [sys.executable, "-m", "logipar", *command.split()]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    remark = f" (status {code})" if (code := os.waitstatus_to_exitcode(status)) else ""
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB{remark}"


def write_inputs(folder: Path, scale: int) -> None:
    from benchmarks.filming import untrained_model

    random = np.random.default_rng(0)
    facts, states = [f"f{index}" for index in range(20 * scale)], [f"s{index}" for index in range(4 * scale)]
    rules = [
        Rule(
            f"r{index}", when=random.choice(facts, 3, replace=False).tolist(), weights={states[index % len(states)]: 4}
        )
        for index in range(16 * scale)
    ]
    RuleSet(states=list(map(State, states)), facts=list(map(Fact, facts)), rules=rules).save(folder / "rules.toml")
    table = pd.DataFrame(random.random((10_000, len(facts))).round(2), columns=[f"fact:{name}" for name in facts])
    table.to_csv(folder / "facts.csv", index=False)
    table = pd.DataFrame(random.normal(size=(20_000 * scale, 20)).round(2))
    table.assign(label=table[0] + table[1] > random.normal(size=len(table))).to_csv(folder / "table.csv", index=False)
    untrained_model("resnet18", views=3 * scale).save(folder / "views")
    untrained_model("resnet18", views=1).save(folder / "one")
    for name, pixels in (("small.jpg", 0.1e6), ("large.jpg", 2e6 * scale)):
        Image.effect_noise((round(pixels**0.5),) * 2, 30).convert("RGB").save(folder / name)
    for name, views in (("small", 3 * scale), ("large", 1)):
        paths = {f"view:{view}": [f"{name}-{view}-{row}.jpg" for row in range(20)] for view in range(views)}
        for path in np.ravel(list(paths.values())):
            (folder / path).hardlink_to(folder / f"{name}.jpg")
        pd.DataFrame(paths).to_csv(folder / f"{name}.csv")


def main() -> None:
    commands = {
        "`export-rules`: 20 facts, 16 rules, 4 states": "export-rules rules.toml",
        "`predict` with those, 10,000 rows": "predict rules.toml facts.csv",
        "`explain` one of them": "explain rules.toml facts.csv --row 1",
        "`verify` them": "verify rules.toml",
        "`train`: 20,000 rows of 20 columns": "train table.csv",
        "`predict`: 20 moments of 3 views": "predict views small.csv",
        "`predict`: 20 pictures of 2 million pixels": "predict one large.csv",
    }
    print(machine())
    print_header("Command, at the usual size", "Usual", "Ten times")
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as larger:
        for folder, scale in ((usual, 1), (larger, 10)):
            # In a process of its own: a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                pool.submit(write_inputs, Path(folder), scale).result()
        for title, command in commands.items():
            print_row(title, *(measured(Path(folder), command) for folder in (usual, larger)))


if __name__ == "__main__":
    main()
