"""One pass over the recordings, through the readers that `watch` uses."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from logipar.data.video.decoding import warn_of_damage
from logipar.decide import Decider
from logipar.evaluation.watching.footage import moments_of, sample_count
from logipar.model import Model
from logipar.model.observation import watching_fps
from logipar.perception.readers import JointReader, look_backs_of
from logipar.perception.source import Room
from logipar.progress import track
from logipar.suggestion.candidates import Candidate, movement_between, thumbnails_of
from logipar.suggestion.recordings import Recording
from logipar.suggestion.uncertainty import Edges


def scan(
    model: Model, recordings: Sequence[Recording], room: Room, edges: Edges, cells: Mapping[str, str]
) -> Iterator[Candidate]:
    """Each moment at which some view can be read. `cells` are the patient's columns."""
    fps = watching_fps(model)
    column_facts = model.rules.record_facts(cells)

    def read(number: int) -> Iterator[Candidate | None]:
        recording = recordings[number]
        reader = JointReader(model.sources, room)
        decider = Decider(model.rules)
        earlier_thumbnails = None
        for frames in moments_of(recording.views, recording.seconds, fps, look_backs_of(model.sources)):
            seen = reader.see(frames)
            values = decider.decide(frames.time, seen.scene.with_facts(column_facts)).lead.values
            if any(seen.legible) and any(frames.views):
                uncertainty = float(edges.uncertainty(values[None])[0])
                thumbnails = thumbnails_of(frames)
                movement = movement_between(earlier_thumbnails, thumbnails)
                earlier_thumbnails = thumbnails
                yield Candidate(number, frames.time, uncertainty, values, thumbnails, movement)
            else:
                yield None
        for footage in filter(None, recording.views):
            warn_of_damage(footage.path, footage.damaged_moments)

    moment_count = sum(sample_count(recording.seconds, fps) for recording in recordings)
    moments = chain.from_iterable(map(read, range(len(recordings))))
    return filter(None, track(moments, "Watching", moment_count))
