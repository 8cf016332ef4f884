from PIL import Image

from logipar.data.video.frame import Frame
from logipar.model.manifest import Reading
from logipar.model.observation import watching_fps
from logipar.monitor.cameras.camera import Shot
from logipar.monitor.identities import Identities
from logipar.monitor.live_facts import LiveReader
from logipar.perception.motion import LOOK_BACK_SECONDS
from logipar.perception.source import Room
from tests.monitor.scenes import restless_model
from tests.perception.test_motion import frame_at


def moving(door, bed, *, arrival):
    model = restless_model()
    shots = {
        view: Shot(frame=now, earlier={LOOK_BACK_SECONDS: before}, arrival=arrival)
        for view, (now, before) in {"door": door, "bed": bed}.items()
    }
    return LiveReader(model, Room(model.views), 5, Identities()).read(1, shots).scene.facts["moving"]


def test_a_live_camera_that_has_stalled_does_not_make_the_room_look_still():
    before, now, stuck = (Frame(Image.fromarray(frame_at(time, False))) for time in (0.4, 0.8, 2))
    assert moving((now, before), (stuck, stuck), arrival=1.0) == moving((now, before), (now, before), arrival=1.0) > 0.8
    assert moving((stuck, stuck), (stuck, stuck), arrival=1.0) < 0.01
    assert (
        moving((now, before), (stuck, stuck), arrival=None) < 0.5
    )  # a slow video file counts, as it does in `predict`


def test_a_model_of_sparse_footage_still_watches_every_second():
    model = restless_model()
    model.manifest = model.manifest.model_copy(update={"reading": Reading(label=None, features=[], fps=0.1)})
    assert watching_fps(model) == 1
