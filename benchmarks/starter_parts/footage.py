"""The starter on real and generated video."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.common import data_folder, print_header, print_row
from benchmarks.plain_torch import plain_torch
from benchmarks.starter_parts.changes import CHANGES, Change, side_by_side
from benchmarks.starter_parts.clips import (
    DEVELOPMENT_GROUPS,
    FPS,
    TEST_GROUPS,
    Clip,
    filmed,
    held,
    le2i_clips,
    left_out_generated_clips,
    urfall_clips,
    with_last_frame_held,
)
from benchmarks.starter_parts.scoring import SECONDS_TO_ALARM, Outcome, share, watched
from logipar import Model
from logipar.evaluation.watching import watch_videos
from logipar.perception.zones import Zones, load_zones
from scripts.starter.labels import posture_segments

_ZONES = Path(__file__).with_name("zones")
_STILL_SECONDS = 600
_STILL_CLIPS = 3
_LEAST_WALK_SECONDS = 2
_SECONDS_IN_BED = 3  # before a clip that is played backwards
_SECONDS_TO_DEATH = 2  # of the side camera, after the fall

Scored = list[tuple[Clip, Outcome]]


def urfall(model: Model, *, development: bool) -> None:
    clips = _urfall(development)
    results = _scored(model, clips)
    zoned = _scored(model, [clip for clip in clips if _zones_of(clip)], zoned=True)
    print_header("UR Fall, colour only", "Clips with an alarm")
    print_row(f"Someone ends on the floor: within {SECONDS_TO_ALARM} s", _caught(results))
    print_row("Someone lies on the floor, and starts to get up again", _caught(results, "gets up again"))
    print_row("Before a fall, or with none", _false_alarms(results))
    print_row("Someone lies on a bed or sofa, without its zone", _false_alarms(results, "on a bed or sofa"))
    print_row("The same, with its zone", _false_alarms(zoned, "on a bed or sofa"))
    _print_moments([(clip, outcome) for clip, outcome in results if clip.name.startswith("fall")])
    _print_details(results)


def le2i(model: Model, *, development: bool) -> None:
    if development:
        return
    results = _scored(model, le2i_clips())
    print_header("Le2i's coffee room", "Clips with an alarm")
    print_row(f"A fall: within {SECONDS_TO_ALARM} s of its end", _caught(results))
    print_row("Before a fall, or with none", _false_alarms(results))
    _print_moments(results)
    _print_details(results)


def against_torch(model: Model, *, development: bool) -> None:
    """The fast back end beside float32 torch. Both run the starter itself, whatever the model."""
    clips = _urfall(development) + ([] if development else le2i_clips() + left_out_generated_clips())
    fast = _scored(Model.load("starter", device="cpu"), clips)
    with plain_torch():
        reference = _scored(Model.load("starter", device="cpu"), clips)
    pairs = [(clip, one, other) for (clip, one), (_, other) in zip(fast, reference, strict=True)]
    differing = [clip.name for clip, one, other in pairs if _verdicts(clip, one) != _verdicts(clip, other)]
    caught = [one.caught(clip) for clip, one, other in pairs if clip.lying_from is not None and other.caught(clip)]
    onsets = [
        abs(one.alarm.argmax() - other.alarm.argmax())
        for _, one, other in pairs
        if one.alarm.any() and other.alarm.any()
    ]
    print_header("Against float32 torch", "Clips")
    print_row("The same alarms", share([clip.name not in differing for clip in clips]))
    print_row("Of the falls that torch catches, caught", share(caught))
    print_row("`fall` begins at the same moment", share(np.equal(onsets, 0)))
    print("\nOther alarms:", *differing)


def _verdicts(clip: Clip, outcome: Outcome) -> tuple[bool, ...]:
    return outcome.alarm.any(), outcome.is_early(clip), outcome.bed_exit.any()


def generated(model: Model, *, development: bool) -> None:
    results = _scored(model, left_out_generated_clips())
    print_header("Generated bedrooms left out, no zones", "Clips with an alarm")
    print_row("A fall out of bed", _caught(results))
    print_row("Getting into bed, or turning over: `fall`", _false_alarms(results, "on a bed or sofa"))
    in_bed = [outcome for clip, outcome in results if clip.kind == "on a bed or sofa"]
    print_row("The same: `bed_exit`", share([outcome.bed_exit.any() for outcome in in_bed]))

    standing_until = {row["path"]: float(row["end"]) for row in posture_segments() if row["posture"] == "on_feet"}
    leads = []
    for clip in left_out_generated_clips():
        if clip.name.startswith("geton"):
            *images, last = filmed(clip.path)
            outcome = watched(model, [*held(last, _SECONDS_IN_BED), *reversed(images)])
            stands_at = outcome.time[-1] - standing_until[clip.path.relative_to(data_folder()).as_posix()]
            warned_at = outcome.time[outcome.bed_exit].min(initial=np.inf)
            leads.append(stands_at - warned_at if warned_at > _SECONDS_IN_BED else -np.inf)
    print_row("Getting in, played backwards: `bed_exit`", share(np.isfinite(leads)))
    print_row("The same, before they stand", share(np.greater(leads, 0)))
    _print_details(results)


def two_people(model: Model, *, development: bool) -> None:
    """The second person is that of another fall's clip, before they fell."""
    walkers = [clip for clip in _falls(development=True) if clip.upright_until > _LEAST_WALK_SECONDS]
    results = []
    for number, clip in enumerate(_falls(development)):
        walker = walkers[number % len(walkers)]
        upright = filmed(walker.path)[: int(walker.upright_until * FPS)]
        results.append((clip, watched(model, side_by_side(with_last_frame_held(filmed(clip.path)), upright))))
    print_header("UR Fall, two clips side by side", "Caught")
    print_row("A fall beside someone upright", _caught(results))


def still(model: Model, *, development: bool) -> None:
    falls = _falls(development)
    holds = []
    for clip in falls[:: len(falls) // _STILL_CLIPS]:
        *images, last = filmed(clip.path)
        outcome = watched(model, [*images, *held(last, _STILL_SECONDS)])
        holds.append(outcome.alarm[outcome.time >= clip.lying_from + SECONDS_TO_ALARM].all())
    from_the_start = [watched(model, held(filmed(clip.path)[-1], SECONDS_TO_ALARM)).alarm.any() for clip in falls]
    print_header("The last frame of a fall, held with sensor noise", "Clips")
    print_row("The alarm holds for ten minutes", share(holds))
    print_row("It is raised if the camera starts with that frame", share(from_the_start))


def worse_cameras(model: Model, *, development: bool) -> None:
    print_header("The same UR Fall clips", "Ends on the floor: caught", "An alarm before a fall, or with none")
    for name, change in CHANGES.items():
        results = _scored(model, _urfall(development), change)
        print_row(name, _caught(results), _false_alarms(results))


def ceiling(model: Model, *, development: bool) -> None:
    """It filmed the falls only. An alarm before the fall has begun is the one sort of false alarm that it can show."""
    rows: dict[str, Scored] = {"The ceiling camera": [], "Both cameras": [], "Both, until the side one dies": []}
    for clip in _falls(development):
        side = with_last_frame_held(filmed(clip.path))
        above = with_last_frame_held(filmed(clip.path.with_name(clip.path.name.replace("cam0", "cam1"))))
        dying = [image if step / FPS < clip.lying_from + _SECONDS_TO_DEATH else None for step, image in enumerate(side)]
        for results, views in zip(rows.values(), ([above], [side, above], [dying, above]), strict=True):
            results.append((clip, watched(model, *views)))
    print_header("UR Fall's falls", "Caught", "Still on at the end", "On before the fall")
    for name, results in rows.items():
        print_row(name, _caught(results), share([outcome.alarm[-1] for _, outcome in results]), _false_alarms(results))


def speed(model: Model, *, development: bool) -> None:
    def core_share(work: Callable[[], float]) -> str:
        started = time.process_time()
        seconds = work()
        return f"{(time.process_time() - started) / seconds:.0%}"

    falls = _falls(development)
    still_room = list(held(filmed(falls[0].path)[-1], 60))
    watched(model, still_room[:1])
    print_header(f"One camera at {FPS} moments a second", "Of one core")
    in_action = core_share(lambda: sum(watch_videos(model, {"room": clip.path}).seconds for clip in falls))
    print_row("UR Fall's falls, which are all action, with decoding", in_action)
    print_row("Someone lying still, without decoding", core_share(lambda: watched(model, still_room).seconds))


def _urfall(development: bool) -> list[Clip]:
    return urfall_clips(DEVELOPMENT_GROUPS if development else TEST_GROUPS)


def _falls(development: bool) -> list[Clip]:
    return [clip for clip in _urfall(development) if clip.name.startswith("fall")]


def _scored(model: Model, clips: Sequence[Clip], change: Change = list, *, zoned: bool = False) -> Scored:
    results = []
    for clip in clips:
        images = change(with_last_frame_held(filmed(clip.path)))
        results.append((clip, watched(model, images, zones=_zones_of(clip) if zoned else ())))
    return results


def _zones_of(clip: Clip) -> Zones:
    path = _ZONES / f"{clip.room}.toml"
    return load_zones(path) if path.exists() else ()


def _caught(results: Scored, kind: str = "ends on the floor") -> str:
    return share([outcome.caught(clip) for clip, outcome in results if clip.kind == kind])


def _false_alarms(results: Scored, kind: str | None = None) -> str:
    return share([outcome.is_early(clip) for clip, outcome in results if kind in (None, clip.kind)])


def _print_moments(without_a_bed: Scored) -> None:
    on_bed = np.concatenate([outcome.on_bed[outcome.people > 0] for _, outcome in without_a_bed])
    print_row("Moments with no bed in view, and someone read as on one", share(on_bed))


def _print_details(results: Scored) -> None:
    falls = [(clip, outcome) for clip, outcome in results if clip.kind in ("ends on the floor", "gets up again")]
    delays = [outcome.time[outcome.alarm][0] - clip.lying_from for clip, outcome in falls if outcome.caught(clip)]
    print(f"\nFrom lying to the alarm: a median of {np.median(delays):.1f} s.")
    print("Missed:", *(clip.name for clip, outcome in falls if not outcome.caught(clip)))
    print("False:", *(clip.name for clip, outcome in results if outcome.is_early(clip)))
    print("With `bed_exit`:", *(clip.name for clip, outcome in results if outcome.bed_exit.any()))
