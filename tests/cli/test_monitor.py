"""`monitor` samples at the rate that the model was trained at."""

from pathlib import Path

import pandas as pd
import pytest

from tests.conftest import SMALL
from tests.monitor.scenes import records

SECONDS = 12  # of each room's footage


@pytest.fixture
def logged_times(run, footage):
    """Monitor the first room through one of its cameras, and give the time of each logged moment."""
    views = pd.read_csv(footage).filter(like="view:")
    camera = f"{views.columns[0].removeprefix('view:')}={footage.parent / views.iloc[0, 0]}"

    def monitor(model, *flags):
        log = Path("audit.jsonl")
        log.unlink(missing_ok=True)
        assert run("monitor", model, "--camera", camera, "--log", log, *flags).status == 0
        return [moment["time"] for moment in records("moment", log)]

    return monitor


def times_at(fps):
    return [step / fps for step in range(round(SECONDS * fps))]


def test_a_model_trained_on_rows_is_monitored_at_their_rate(logged_times, camera_model):
    assert logged_times(camera_model) == times_at(1)


def test_fps_overrides_the_models_rate(logged_times, camera_model):
    assert logged_times(camera_model, "--fps", 0.5) == times_at(0.5)


@pytest.mark.slow
def test_a_model_trained_on_segments_is_monitored_at_the_rate_they_were_sampled_at(run, footage, logged_times):
    rows = pd.read_csv(footage)
    view = rows.filter(like="view:").columns[0]
    videos = [footage.parent / path for path in rows[view]]
    segments = pd.DataFrame({view: videos, "start": rows.time, "end": rows.time + 1, "label": rows.label})
    segments[: 2 * SECONDS].to_csv("segments.csv", index=False)
    assert run("train", "segments.csv", *SMALL, "--fps", 2, "--holdout", 0, "--max-rules", 1, "--out", "m").status == 0
    assert logged_times("m") == times_at(2)
