import gc

import pandas as pd
import pytest

from logipar import Model
from logipar.data.video.frame import Frame
from logipar.decide import Decider
from logipar.evaluation.watching import watch_videos
from tests.evaluation.watching import scenes
from tests.monitor.scenes import film, restless_model


@pytest.mark.parametrize("fps", [3, 5])
def test_watch_and_predict_agree_at_every_moment(tmp_path, monkeypatch, fps):
    door = film(tmp_path / "door.mp4", [("still", 1), ("moving", 1), ("still", 3), ("moving", 1)])
    bed = film(tmp_path / "bed.mp4", [("still", 1), ("dim", 1), ("still", 1)])
    model = restless_model()
    rows = [("room", str(door), str(bed), 0, 3, 83), ("room", str(door), None, 3, 6, 83)]
    table = pd.DataFrame(rows, columns=["sequence", "view:door", "view:bed", "start", "end", "Age"])
    predicted = model.predict(table, fps=fps)
    decisions = {}
    decide = Decider.decide

    def noted_decide(self, time, scene):
        decisions[time] = decide(self, time, scene)
        return decisions[time]

    monkeypatch.setattr(Decider, "decide", noted_decide)
    outcome = watch_videos(model, {"bed": bed, "door": door}, fps=fps, columns={"Age": "83"})

    assert list(decisions) == predicted.time.tolist()
    labels = {state.name: state.label for state in model.rules.states}
    assert [labels[decision.lead.tracked_state] for decision in decisions.values()] == predicted.tracked_state.tolist()
    for decision, values in zip(decisions.values(), predicted.filter(like="fact:").to_numpy(), strict=True):
        assert decision.lead.values == pytest.approx(values, abs=1e-5, nan_ok=True)
    changes = predicted.time[predicted.alarm != predicted.alarm.shift(fill_value=False)].round(3).tolist()
    assert len(outcome.alarms) == 2
    assert [time for alarm in outcome.alarms for time in (alarm.start, alarm.end)] == [*changes, None]


def test_frames_are_let_go_as_the_video_goes_on(tmp_path, monkeypatch):
    blob = scenes.save_model(monkeypatch, tmp_path / "model")
    monkeypatch.setattr(blob.BlobSource, "look_backs", (0.5,))
    scenes.film(tmp_path / "long.mp4", [("upright", 60)])
    read = blob.BlobReader.read
    counts = []

    def counting_read(self, moments):
        if moments[0].time in (1, 59):
            counts.append(sum(type(thing) is Frame for thing in gc.get_objects()))
        return read(self, moments)

    monkeypatch.setattr(blob.BlobReader, "read", counting_read)
    watch_videos(Model.load(tmp_path / "model"), {"room": tmp_path / "long.mp4"})
    early, late = counts
    assert late <= early
