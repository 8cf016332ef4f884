"""From videos to a folder with pictures, clips and the rows of a table."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from logipar.data.tables.segments import TIME_DECIMALS
from logipar.errors import InputError
from logipar.model import Model
from logipar.model.observation import watching_fps
from logipar.perception.source import Room
from logipar.progress import log, track
from logipar.suggestion.candidates import Candidate, Shortlist, pick
from logipar.suggestion.excerpts import clip_frame_rate, frames_before, lead_in_seconds, write_clip, write_picture
from logipar.suggestion.recordings import Recording
from logipar.suggestion.rounds import PICTURE, EarlierRound, Origin, Row, write_origins
from logipar.suggestion.scanning import scan
from logipar.suggestion.uncertainty import Edges
from logipar.text import counted, number_text

_PICTURES = "pictures"
_CLIPS = "clips"


@dataclass(frozen=True, kw_only=True)
class Round:
    """All that a user asks of one run."""

    model: Model
    recordings: Sequence[Recording]
    room: Room
    zones_file: Path | None
    count: int
    facts: Mapping[str, str]  # those to label: each one's spelling, by its name in the rules
    cells: Mapping[str, str]  # the patient's columns
    earlier: EarlierRound

    @property
    def edges(self) -> Edges:
        return Edges(self.model.rules, list(self.facts))


def pick_moments(round_: Round) -> list[Candidate]:
    candidates = scan(round_.model, round_.recordings, round_.room, round_.edges, round_.cells)
    shortlist, labelled = _without_labelled(candidates, round_)
    picked = pick(shortlist, labelled, round_.count)
    if not picked:
        raise InputError("Every moment is labelled already, or too dark or damaged to read. Give other videos.")
    if len(picked) < round_.count:
        log.warning("The videos have only %s to label that differ.", counted(len(picked), "moment"))
    return picked


def _without_labelled(candidates: Iterable[Candidate], round_: Round) -> tuple[list[Candidate], list[Candidate]]:
    """The shortlist, and the labelled moments. An earlier model may have had another rate, so the nearest counts."""
    fps = watching_fps(round_.model)
    labelled_steps = {(origin.digest, round(origin.seconds * fps)) for origin in round_.earlier.labelled}
    shortlist = Shortlist()
    labelled = []
    for candidate in candidates:
        if (round_.recordings[candidate.recording].digest, round(candidate.time * fps)) in labelled_steps:
            labelled.append(candidate)
        else:
            shortlist.add(candidate)
    return shortlist.candidates, labelled


def write_moments(folder: Path, round_: Round, picked: Sequence[Candidate]) -> list[Row]:
    """Write all but the table, and return its new rows."""
    earlier = round_.earlier
    (folder / _PICTURES).mkdir()
    (folder / _CLIPS).mkdir()
    first_number = len(earlier.origins) + 1
    shared_cells = dict(round_.cells)
    if round_.zones_file:
        shared_cells["zones"] = f"zones-{first_number:04}.toml"  # each round may be of another room
        shutil.copyfile(round_.zones_file, folder / shared_cells["zones"])

    rows = []
    origins = list(earlier.origins)
    for number, moment in enumerate(track(picked, "Writing pictures", len(picked)), first_number):
        recording = round_.recordings[moment.recording]
        row = _write_moment(folder, f"{number:04}", round_, moment) | shared_cells
        rows.append(row)
        origins.append(Origin(picture=row[PICTURE], video=recording.name, digest=recording.digest, seconds=moment.time))
    earlier.copy_files(folder)
    write_origins(folder, origins)
    return rows


def _write_moment(folder: Path, stem: str, round_: Round, moment: Candidate) -> Row:
    recording = round_.recordings[moment.recording]
    lead_in = lead_in_seconds(round_.model)
    rate = clip_frame_rate(round_.model)
    earlier_frames = frames_before(moment.time, lead_in=lead_in, rate=rate)
    row = {PICTURE: f"{_PICTURES}/{stem}.jpg", "label": ""}
    row |= {f"fact:{spelling}": "" for spelling in round_.facts.values()}
    row["why"] = round_.edges.in_words(moment.values)
    row["from"] = f"{recording.name} at {timedelta(seconds=int(moment.time))}"
    # So that no video lies on both sides of a split, whatever it was called in an earlier round.
    row["subject"] = round_.earlier.subjects.get(recording.digest) or recording.name
    row["sequence"] = f"moment {stem}"
    pictures = []
    for place, (view, footage) in enumerate(zip(round_.room.views, recording.views, strict=True), 1):
        clip = ""
        if footage and moment.time < footage.seconds:
            clip = f"{_CLIPS}/{stem}.mp4" if len(recording.views) == 1 else f"{_CLIPS}/{stem}-{place}.mp4"
            pictures.append(write_clip(folder / clip, footage, moment.time, earlier_frames=earlier_frames, rate=rate))
        row[f"view:{view}"] = clip
    write_picture(folder / row[PICTURE], pictures)
    seconds = number_text(round(earlier_frames / rate, TIME_DECIMALS))
    return row | {"time": seconds, "lead_in": seconds}
