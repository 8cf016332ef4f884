import json

import numpy as np
import pytest
from PIL import Image

from tests.data.importers.samples import COLUMNS, NIGHT, sample
from tests.data.video.test_frames import write_video

pytestmark = pytest.mark.slow


def task(number, *annotations, **data):
    return {"id": number, "data": data or {"video": "s3://ward/night%201.mp4?signed=1"}, "annotations": annotations}


def annotation(*values, **fields):
    results = [{"from_name": control, "id": region, "value": value} for control, region, value in values]
    return {"result": results, **fields}


def frames(first, last, label):
    return "states", label, {"ranges": [{"start": first, "end": last}], "timelinelabels": [label]}


@pytest.fixture
def export(imported):
    return lambda tasks, *flags: imported("label-studio", "e.json", json.dumps(tasks), *flags)


def box(rate):
    """On the first frame of a video of 4 s."""
    keyframe = {"frame": 1, "enabled": False, "time": 1 / rate}
    return "box", "b", {"framesCount": 4 * rate, "duration": 4, "sequence": [keyframe], "labels": ["nurse"]}


def fall(rate):
    """Up for a second and on the floor for the next, in frames at this rate."""
    return frames(1, rate, "up"), frames(rate + 1, 2 * rate, "floor")


def floor_times(imported):
    return [(start, end) for start, end, label in imported.segments("label") if label == "floor"]


@pytest.mark.parametrize(("data", "rate", "seconds"), [({"fps": 30}, 24, 120), ({}, 25, 105)])
def test_a_rate_that_the_export_does_not_tell_is_asked_for(export, data, rate, seconds):
    write_video("videos/room.mp4", np.arange(0, seconds + 1, 5))
    marks = annotation(frames(1, 100 * rate, "up"), frames(100 * rate + 1, seconds * rate, "floor"))
    tasks = [task(1, marks, video="room.mp4", **data)]
    complaint = export(tasks).complaint
    assert "e.json, task 1: its marks are frame numbers" in complaint
    assert "frameRate of the <Video> tag as --fps. If the tag has none, pass --fps 24." in complaint
    assert floor_times(export(tasks, "--fps", str(rate))) == [(100, seconds)]


def test_a_rate_in_the_data_counts_only_if_the_marks_end_with_the_video(export):
    assert "--fps" in export([task(1, annotation(*fall(24)), video="night 1.mp4", fps=10)]).complaint
    whole = annotation(frames(1, 30, "up"), frames(31, 120, "floor"))
    assert floor_times(export([task(1, whole, video="night 1.mp4", fps=30)])) == [(1, 4)]


@pytest.mark.parametrize("attribute", ["$speed", "speed"])
def test_the_rate_may_be_a_key_of_the_data_as_label_studio_reads_it(export, film, attribute):
    film("a.mp4", "b.mp4", "c.mp4")
    tasks = [
        task(1, annotation(*fall(30)), video="a.mp4", speed="30"),
        task(2, annotation(*fall(25)), video="b.mp4", speed=0.04),
        task(3, annotation(*fall(24)), video="c.mp4"),
    ]
    assert "Did you mean 'speed'?" in export(tasks, "--fps", "sped").complaint
    assert floor_times(export(tasks, "--fps", attribute)) == [(1, 2)] * 3


def test_a_box_tells_the_rate_of_other_tasks_unless_their_data_may_set_another(export, film):
    film("a.mp4", "b.mp4")
    boxed = annotation(*fall(25), box(25))
    plain = task(2, annotation(*fall(25)), video="b.mp4", fps=30)
    assert "task 2: its marks are frame" in export([task(1, boxed, video="a.mp4", fps=25), plain]).complaint
    assert floor_times(export([task(1, boxed, video="a.mp4", fps=30), plain])) == [(1, 2)] * 2


def test_a_given_rate_is_held_against_the_boxes_and_the_video(export):
    assert "drawn at 25 frames a second" in export([task(1, annotation(box(25)))], "--fps", "24").complaint
    assert "Give a number above 0" in export([task(1, annotation(*fall(25)))], "--fps", "0").complaint
    assert (
        "go on to 5.0 s, and its video ends at 4.0 s"
        in export([task(1, annotation(*fall(25)))], "--fps", "10").result.err
    )


def test_marks_in_seconds_need_no_rate(export):
    marks = annotation(("states", "r", {"start": 1, "end": 2, "labels": ["floor"]}))
    assert floor_times(export([task(1, marks)])) == [(1, 2)]


def test_seconds_a_choice_about_a_region_and_a_box_that_stays(export):
    keyframes = [{"frame": 1, "enabled": False}, {"frame": 61, "enabled": True}]
    values = [
        ("tricks", "r", {"start": 0.5, "end": 1.5, "labels": ["bed"]}),
        ("tricks", "s", {"start": 1.5, "end": 4, "labels": ["up"]}),
        ("rail", "r", {"choices": ["down"]}),
        ("box", "t", {"framesCount": 80, "duration": 4, "sequence": keyframes, "labels": ["nurse"]}),
        ("remark", "u", {"text": ["dark"]}),
    ]
    assert export([task(1, annotation(*values))]).segments("label", "fact:rail down", "fact:nurse") == [
        (0, 0.05, "", 0, 1),
        (0.5, 1.5, "bed", 1, 0),
        (1.5, 3, "up", 0, 0),
        (3, 4, "up", 0, 1),
    ]


def test_the_ground_truth_counts_or_else_the_latest_and_never_a_cancelled_one(export):
    old = annotation(frames(1, 40, "old"), id=1, completed_by={"id": 7, "email": "a@ward"}, updated_at="2025-01")
    new = annotation(frames(1, 40, "new"), id=2, completed_by=8, updated_at="2025-02")
    cancelled = annotation(frames(1, 40, "cancelled"), id=3, was_cancelled=True, updated_at="2025-03")
    imported = export([task(1, new, old, cancelled), task(2, cancelled), task(3)], "--fps", "10")
    assert imported.rows("label") == [("new",)]
    assert "annotation 2 counts, of 2, 1" in imported.result.err and "2 tasks skipped" in imported.result.err
    assert export([task(1, new, {**old, "ground_truth": True})], "--fps", "10").rows("label") == [("old",)]
    assert export([task(1, new, old)], "--annotator", "a@ward", "--fps", "10").rows("label") == [("old",)]


def test_choices_and_boxes_on_pictures(export):
    for name in "ab":
        Image.new("RGB", (8, 8)).save(f"videos/{name}.png")
    full = [
        task(1, annotation(("choice", "c", {"choices": ["bed"]})), image="/data/upload/1/0a1b2c3d-a.png", patient=1),
        task(
            2,
            annotation(("choice", "c", {"choices": ["up"]}), ("label", "d", {"rectanglelabels": ["nurse"]})),
            image="b.png",
            patient=2,
        ),
    ]
    short = [
        {"image": "a.png", "patient": 1, "id": 1, "choice": "bed"},
        {"image": "b.png", "patient": 2, "id": 2, "choice": "up", "label": [{"rectanglelabels": ["nurse"]}]},
    ]
    for tasks in (full, short):
        rows = export(tasks).rows("subject", "label", "fact:nurse", "view:cam1")
        assert rows == [(1, "bed", 0, "videos/a.png"), (2, "up", 1, "videos/b.png")]


def test_the_data_in_json_min_are_no_choices_also_in_a_task_with_no_result(export):
    tasks = json.loads(sample("label-studio-min.json"))
    tasks.append({"video": "night 1.mp4", "room": "8", "id": 2, "annotation_id": 12})
    imported = export(tasks)
    assert imported.segments(*COLUMNS) == NIGHT
    assert "room" not in imported.result.out


def test_a_choice_of_several_is_of_facts_also_where_one_was_chosen(export):
    for name in "ab":
        Image.new("RGB", (8, 8)).save(f"{name}.png")
    tasks = [
        {"image": "a.png", "id": 1, "seen": {"choices": ["rail", "nurse"]}},
        {"image": "b.png", "id": 2, "seen": "rail"},
    ]
    assert export(tasks).rows("fact:rail", "fact:nurse") == [(1, 1), (1, 0)]


@pytest.mark.parametrize(
    ("tasks", "complaint"),
    [
        ([task(4, annotation(frames(1, "x", "bed")))], "e.json, task 4, region bed: ranges.0.end cannot be read"),
        ([task(4, annotation(frames(9, 2, "bed")))], "task 4, region bed: it ends before it starts"),
        ([task(4, annotation(frames(1, 2, "bed")), text="hello")], "task 4: its data name no video"),
        ([task(4)], "no task has an annotation"),
    ],
)
def test_what_cannot_be_read_is_named(export, tasks, complaint):
    assert complaint in export(tasks, "--fps", "10").complaint
