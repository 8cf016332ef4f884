"""`replay` passes what the monitor wrote, however it was cut short, and nothing else."""

import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.chain import chained_line
from logipar.monitor.log.replay import replay
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from logipar.scene import Scene
from tests.monitor.log.rooms import stored_records
from tests.monitor.scenes import RULES

MOVEMENT = [0, 0, 1, 1, 1, 1, np.nan, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1]


def record(path, movement=MOVEMENT, rules=RULES):
    with closing(AuditLog(path)) as audit:
        recorder = Recorder(Run(rules=rules, fps=5, cameras={"bed": "file"}, columns={"Age": "83"}), audit, repr)
        recorder.start()
        for step, moving in enumerate(movement):
            recorder.moment(step / 5, LiveFacts(Scene({"in_bed": 0.5, "moving": moving}), {}))
        recorder.stop()
    return path.read_bytes()


def resealed(path, lines):
    last = ""
    with path.open("wb") as file:
        for place, line in enumerate(lines, 1):
            link = chained_line(last, place, {key: value for key, value in line.items() if key not in ("line", "hash")})
            last = link.hash
            file.write(link.text + b"\n")


@given(st.lists(st.lists(st.sampled_from([0.0, 0.5, 0.9, 1.0, np.nan]), max_size=30), min_size=1, max_size=3))
def test_prolog_derives_whatever_the_monitor_decided(tmp_path_factory, runs):
    path = tmp_path_factory.mktemp("log") / "audit.jsonl"
    for movement in runs:
        record(path, movement)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("logipar.monitor.log.derivation._MOMENTS_PER_BATCH", 4)
        found = replay(RULES, path)
    assert found.problem is None and found.moments == sum(map(len, runs))


@pytest.mark.slow
@given(st.lists(st.floats(0, 1) | st.integers(0, 3), min_size=1, max_size=3))
def test_a_log_that_is_cut_anywhere_is_carried_on_and_passes(tmp_path_factory, cuts):
    path, kept = tmp_path_factory.mktemp("log") / "audit.jsonl", b""
    for cut in cuts:
        whole = record(path)
        assert whole.startswith(kept)
        added = len(whole) - len(kept)
        length = [2, 9, added - 1, added - 2][cut] if isinstance(cut, int) else max(2, round(cut * added))
        path.write_bytes(kept := whole[: len(kept) + length])
        assert replay(RULES, path).problem is None
    record(path)
    found = replay(RULES, path)
    assert found.problem is None
    assert any("torn" in note for note in found.notes) == any(
        not line.endswith(b'"}') or b'"hash"' not in line for line in kept.splitlines()
    )


@pytest.mark.slow
@settings(max_examples=150)
@given(st.integers(0, 10**4), st.integers(-80, 10**4), st.sampled_from(b'01 a"}\xff'))
def test_any_changed_byte_is_found_at_its_line(tmp_path_factory, place, at, byte):
    path = tmp_path_factory.mktemp("log") / "audit.jsonl"
    lines = record(path, MOVEMENT[:7]).splitlines()
    place %= len(lines)  # ids and hashes differ from run to run, so no draw may depend on them
    line = bytearray(lines[place])
    at %= len(line)
    line[at] = byte if line[at] != byte else ord("x")
    path.write_bytes(b"\n".join([*lines[:place], line, *lines[place + 1 :], b""]))
    assert replay(RULES, path).problem_line == place + 1


@pytest.mark.parametrize(
    ("order", "place"),
    [([1, 2, 3], 1), ([0, 1, 3, 4], 3), ([0, 2, 1, 3], 2), ([0, 1, 1, 2], 3)],
    ids=["the first removed", "removed", "reordered", "repeated"],
)
def test_lines_out_of_place_fail_with_the_place(run, order, place):
    lines = record(Path("audit.jsonl")).splitlines(keepends=True)
    Path("audit.jsonl").write_bytes(b"".join(lines[index] for index in order))
    RULES.save("rules.toml")
    status, out, _ = run("replay", "rules.toml", "audit.jsonl")
    assert status == 1 and f"audit.jsonl, line {place}: it was written as line" in out


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"state": "calm"}, "its state is calm, and SWI-Prolog derives restless"),
        ({"alarm": False, "tracked_state": "calm", "events": []}, "SWI-Prolog derives restless"),
        ({"events": []}, "call for these events: alarm for restless"),
        ({"facts": {"in_bed": 0.5, "moving": 1, "just_moved": 1, "old": 0}}, "do not follow from"),
        ({"time": "soon"}, "cannot have written"),
    ],
)
def test_a_forged_line_fails_although_its_hashes_are_right(run, change, message):
    record(path := Path("audit.jsonl"))
    lines = stored_records(path)
    place = next(index for index, line in enumerate(lines) if line.get("alarm"))
    resealed(path, [*lines[:place], lines[place] | change, *lines[place + 1 :]])
    found = replay(RULES, path)
    assert found.problem_line == place + 1 and message in found.problem


def test_other_rules_fail_and_a_cut_tail_fails_only_against_a_kept_hash(run):
    lines = record(path := Path("audit.jsonl")).splitlines(keepends=True)
    RULES.save("rules.toml")
    replace(RULES, rules=RULES.rules[:1]).save("other.toml")
    status, out, _ = run("replay", "other.toml", path)
    assert status == 1 and "line 1: it was written under other rules" in out
    kept = json.loads(lines[-1])["hash"]
    assert run("replay", "rules.toml", path, "--hash", kept).status == 0
    path.write_bytes(b"".join(lines[:4]).replace(b"\n", b"\r\n"))
    status, out, _ = run("replay", "rules.toml", path)
    assert status == 0 and "no stop record" in out
    assert run("replay", "rules.toml", path, "--hash", kept).status == 1


def test_a_newer_or_an_empty_log_is_bad_input(run):
    record(path := Path("audit.jsonl"))
    RULES.save("rules.toml")
    resealed(path, [stored_records(path)[0] | {"format": 4}])
    status, _, complaint = run("replay", "rules.toml", path)
    assert status == 2 and "Upgrade Logi-PAR" in complaint
    path.write_text("")
    assert run("replay", "rules.toml", path).status == 2
