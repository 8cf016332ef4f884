import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from logipar import Model, RuleSet
from logipar.data.tables.moments import read_moments
from logipar.data.video.frames import frame_batches
from logipar.model.manifest import Manifest
from logipar.perception.motion import LOOK_BACK_SECONDS, MOVING, changed_shares
from logipar.ruleset import State
from logipar.training.vision.measurements import measurements_for


def frame_at(time, dim):
    """A noisy room. A block crosses it in the first second, and then lies still."""
    picture = np.tile(np.linspace(40, 200, 160), (120, 1))
    left = int(100 * min(time, 1))
    picture[40:100, left : left + 30] = 255
    noise = np.random.default_rng(int(10 * time)).normal(0, 5, (120, 160, 3))
    return (picture[..., None] * (0.2 if dim else 1) + noise).clip(0, 255).astype(np.uint8)


def changed_in(table):
    changed = np.full(len(table), -1.0)
    for batch in frame_batches(read_moments(table), ["a"], look_backs=[LOOK_BACK_SECONDS]):
        changed[batch.moments] = changed_shares(batch.frames, (120, 160))[:, 0]
    return changed


@pytest.mark.parametrize("dim", [False, True])
def test_movement_is_told_from_noise_and_does_not_depend_on_the_other_rows(tmp_path, dim):
    with av.open(str(tmp_path / "v.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=10, options={"crf": "12"})
        stream.codec_context.height, stream.codec_context.width = 120, 160
        for tick in range(30):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame_at(tick / 10, dim), format="rgb24")))
        container.mux(stream.encode())
    table = pd.DataFrame({"view:a": str(tmp_path / "v.mp4"), "time": [0, 0.8, 2.5]})
    first, moving, still = changed_in(table)
    assert np.isnan(first) and moving > 0.1 and still < 0.005
    assert changed_in(table[1:2])[0] == moving


def test_still_pictures_are_compared_with_an_earlier_row_of_their_sequence(tmp_path):
    times = [0.8, 0.4, 2.0, 2.5, 30]
    for time in times:
        Image.fromarray(frame_at(time, False)).save(tmp_path / f"{time}.png")
    changed = changed_in(
        pd.DataFrame({"view:a": [str(tmp_path / f"{time}.png") for time in times], "time": times, "sequence": "s"})
    )
    assert np.isnan(changed).tolist() == [False, True, False, False, True]
    assert changed[0] > 0.1 > 0.005 > changed[3]


def test_a_model_trained_on_stills_looks_as_far_back_in_a_video(tmp_path):
    times = np.arange(1, 11) / 10
    with av.open(str(tmp_path / "v.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=10, options={"crf": "12"}, height=120, width=160)
        for time in [0, *times]:
            Image.fromarray(frame_at(time / 4, False)).save(tmp_path / f"{time}.png")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame_at(time / 4, False), format="rgb24")))
        container.mux(stream.encode())
    stills = read_moments(pd.DataFrame({"view:a": [f"{tmp_path}/{time}.png" for time in (0, 1.0)], "time": [0, 1]}))
    (measurement,) = measurements_for(stills)
    for batch in frame_batches(stills, ["a"], look_backs=measurement.look_backs):
        measurement.add(batch, (120, 160))
    model = Model(
        RuleSet(states=[State("a"), State("b")], facts=[MOVING]), Manifest.untrained(["a"]), [measurement.source()]
    )
    model.save(tmp_path / "model")
    video = pd.DataFrame({"view:a": [str(tmp_path / "v.mp4")], "time": [1]})
    assert Model.load(tmp_path / "model").predict(video)["fact:moving"][0] == pytest.approx(0.5, abs=0.08)
