"""A room's log of a rendered clip. The facts are the model's own, and the staff's answers are simulated."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import pandas as pd

from logipar import Model
from logipar.monitor.live_facts import LiveFacts
from logipar.monitor.log.writer import AuditLog
from logipar.monitor.recorder import Recorder, Run
from logipar.scene import Scene
from scripts.tutorial.clips import FRAMES_A_SECOND, SECONDS


def write_log(folder: Path, model: Model, video: Path, is_fall: Sequence[bool]) -> None:
    """Each episode's alarm is answered at its end."""
    rules = model.rules
    whole_video = pd.DataFrame({"view:bed": [str(video)], "start": [0], "end": [SECONDS * len(is_fall)]})
    predicted = model.predict(whole_video, fps=FRAMES_A_SECOND)
    with closing(AuditLog.in_folder(folder, rules)) as log:
        recorder = Recorder(
            Run(rules=rules, room=folder.name, fps=FRAMES_A_SECOND, cameras={"bed": video.name}),
            log,
            lambda event: None,
        )
        recorder.start()
        for falls, (_, episode) in zip(is_fall, predicted.groupby(predicted["time"] // SECONDS), strict=True):
            for moment in episode.to_dict("records"):
                facts = {name: moment[f"fact:{name}"] for name in rules.fact_names}
                recorder.moment(moment["time"], LiveFacts(Scene(facts), {}))
            recorder.acknowledge("all", by="board", who="simulated", outcome="real" if falls else "false")
        recorder.stop()
    (folder / ".reserve").unlink()  # space that a live room keeps against a full disk
