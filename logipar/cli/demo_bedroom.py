"""The demo's first part: the starter watches two bed exits, and SWI-Prolog decides them again."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from logipar import Model, symbolic
from logipar.data.simulation import bedroom
from logipar.errors import InputError, UndecidedError
from logipar.evaluation.watching import watch_videos
from logipar.evaluation.watching.outcome import describe_outcome
from logipar.files import STARTER_FOLDER, write_text
from logipar.progress import log
from logipar.ruleset import RuleSet
from logipar.ruleset.alarms import Condition
from logipar.scene import Scene
from logipar.symbolic.engines.prolog_engine import PrologTimeline

OVERLAY_VIDEO = "seen.mp4"
_KNOWLEDGE_BASE = "starter.pl"


def watch_bedroom(folder: Path, device: str) -> None:
    starter = Model.load(STARTER_FOLDER, device=device).enabling(["bed_exit"])
    write_text(folder / _KNOWLEDGE_BASE, symbolic.export_rules(starter.rules))
    for original, out in ((bedroom.VIDEO, folder / OVERLAY_VIDEO), (bedroom.VIDEO_WITH_CARER, None)):
        video = Path(shutil.copyfile(original, folder / original.name))
        scenes: dict[float, Scene] = {}
        try:
            outcome = watch_videos(starter, {video.stem: video}, out=out, on_scene=scenes.__setitem__)
        except InputError as error:  # The starter's weights are a download, and the rest of the demo needs no network.
            log.warning("The starter could not watch %s, so the demo goes on with the ward.\n%s", video.name, error)
            return
        print(f"The starter, with bed_exit enabled, watching {video.name}, which is rendered and not filmed:\n")
        print(*describe_outcome(starter.rules, outcome), sep="\n")
        print(_prologs_answer(starter.rules, scenes), end="\n\n", flush=True)


def _prologs_answer(rules: RuleSet, scenes: Mapping[float, Scene]) -> str:
    try:
        derived = PrologTimeline(rules).follow(scenes.keys(), scenes.values())
    except UndecidedError as error:
        return f"SWI-Prolog was not asked. {error}"
    starts: dict[Condition, str] = {}
    for time, moment in zip(scenes, derived, strict=True):
        for condition in moment.conditions:
            starts.setdefault(condition, f"{condition.name} from {time:.1f} s")
    return f"From the same facts, SWI-Prolog derives {' and '.join(starts.values()) or 'no alarm'}."
