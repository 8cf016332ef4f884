"""Trying all that a ward file names, for `ward --check`. It leaves the logs and a ward that is running as they are."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from logipar.errors import InputError
from logipar.monitor.cameras.opening import check_camera
from logipar.monitor.mqtt.connection import Message
from logipar.ruleset.words import cell_text
from logipar.ward.board import check_board
from logipar.ward.broker import LISTEN_SECONDS, check_broker
from logipar.ward.file import BoardSettings, NotifyEntry, WardFile, read_ward
from logipar.ward.notify_targets import DeliveryError, Target
from logipar.ward.open_files import allow_open_files
from logipar.ward.planning import RoomPlan, by_view, plan_ward
from logipar.ward.sensors import Heard, RoomSensors

_CAMERAS_AT_ONCE = 32
_TEST_MESSAGE = "This is a test from `logipar ward --check`. There is no alarm."


@dataclass
class Checked:
    rooms: int
    cameras: int
    sensors: int
    problems: list[str]
    doubts: list[str] = field(default_factory=list)  # what may keep a room from alarming, though nothing need be wrong
    findings: list[str] = field(default_factory=list)  # what each policy leaves proved, and each sensor gave


def check_ward(path: Path, *, address: str | None = None, device: str = "auto") -> Checked:
    file, problems = read_ward(path)
    camera_count = sum(len(room.cameras) for room in file.rooms.values())
    sensor_count = sum(len(room.sensors) for room in file.rooms.values())
    planned = plan_ward(file, device=device)
    checked = Checked(
        len(file.rooms), camera_count, sensor_count, problems + planned.problems, planned.doubts, planned.proofs
    )
    try:
        allow_open_files(file)
    except InputError as error:
        checked.problems.append(str(error))
    checked.problems += _camera_problems(file)
    checked.problems += _log_problems(file)
    if file.mqtt:
        _check_sensors(checked, file.mqtt, list(file.rooms), planned.rooms)
    for number, entry in enumerate(file.notify, 1):
        _check_target(checked, number, entry)
    if address is not None or file.board != BoardSettings():
        checked.problems += check_board(file.board, address)
    return checked


def _check_target(checked: Checked, number: int, entry: NotifyEntry) -> None:
    try:
        target = Target(number, entry)
        target.send("Logi-PAR", _TEST_MESSAGE)
    except InputError as error:
        checked.problems.append(str(error))
    except DeliveryError as error:
        checked.problems.append(f"{target.name}: {error}. Check its `url`.")
    else:
        checked.findings.append(f"{target.name}: {target.service} took a test message. See that it has arrived.")


def _check_sensors(checked: Checked, url: str, rooms: Sequence[str], plans: Sequence[RoomPlan]) -> None:
    messages: list[Message] = []
    topics = [topic for plan in plans for topic in plan.sensors.topics]
    broker_problems = check_broker(url, topics, messages.append, rooms=rooms)
    checked.problems += broker_problems
    if broker_problems and not messages:
        return
    heard_topics = {message.topic for message in messages}
    for plan in plans:
        heard = [each for message in messages for each in plan.sensors.hear(*message)]
        for name, entry in plan.sensors.entries.items():
            place = f"rooms.{plan.name}.sensors.{name}"
            _report_sensor(checked, place, plan.sensors, [each for each in heard if each.sensor == name])
            for topic in [entry.topic, *entry.availability]:
                if topic not in heard_topics:  # a sensor may report seldom
                    checked.doubts.append(
                        f"{place}: nothing came on {topic} in {LISTEN_SECONDS:g} s. Check that its device reports."
                    )


def _report_sensor(checked: Checked, place: str, sensors: RoomSensors, heard: Sequence[Heard]) -> None:
    """Messages that are passed over count only if no other came."""
    taken = [each for each in heard if not each.is_passed_over]
    for each in dict.fromkeys(taken or heard):
        if each.problem:
            checked.problems.append(f"{place}: a message on {each.topic} came, but {_sentence(each.problem)}")
        elif each.value is None:
            checked.doubts.append(f"{place}: a message on {each.topic} says that there is no reading.")
        else:
            checked.findings.append(f"{place}: a message on {each.topic} gave {_value_text(each, sensors)}.")
    if not taken and any(each.value is not None for each in heard):
        checked.doubts.append(f"{place}: only a retained message came, which is no reading without `retained = true`.")


def _sentence(words: str) -> str:
    return words if words.endswith("?") else f"{words}."


def _value_text(heard: Heard, sensors: RoomSensors) -> str:
    if heard.sensor in sensors.facts and heard.value in (0, 1):
        return cell_text(bool(heard.value))
    return cell_text(heard.value)


def _camera_problems(file: WardFile) -> list[str]:
    """A dead camera takes seconds to show itself, so they are tried side by side."""
    with ThreadPoolExecutor(_CAMERAS_AT_ONCE) as pool:
        tries = []
        for name, room in file.rooms.items():
            certificates = by_view(room.certificates)
            for view, source in by_view(room.cameras).items():
                tries.append((name, pool.submit(check_camera, view, source, certificate=certificates.get(view))))
    return [f"rooms.{name}: {tried.result()}" for name, tried in tries if tried.result()]


def _log_problems(file: WardFile) -> list[str]:
    problems = []
    for name in file.rooms:
        folder = (file.logs / name).absolute()
        existing = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
            problems.append(f"logs: {existing} is not a folder that can be written. Choose another place.")
    return list(dict.fromkeys(problems))
