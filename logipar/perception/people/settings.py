"""What decides the people's facts beside the weights. A model stores these, and its log has their hash."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from logipar.schema import Schema

NETWORK_FORMAT = 1  # of these settings and of the network's weights

_Share = Annotated[float, Field(gt=0, le=1)]
_PatchCount = Annotated[int, Field(ge=100, le=2500)]


class NetworkSettings(Schema):
    """A patch's score is the chance that it shows someone, times the quality of its box."""

    format: PositiveInt = NETWORK_FORMAT
    least_patches: _PatchCount = 400  # between these two, a frame keeps its own size
    most_patches: _PatchCount = 640
    least_score: _Share = 0.3  # of a person's best patch
    # A figure that falls short of either of these counts only if it moves, or where someone just was.
    clear_score: _Share = 0.6
    clear_peak: PositiveFloat = 2.0  # the linear head's logit
    least_bed_peak: float = 0.8  # the logit of a bed around someone who sits on one
    least_overlap: _Share = 0.35  # of two boxes of one person
    least_moved_share: _Share = 0.3  # of a faint figure's patches
    most_changed_share: _Share = 0.25  # of the frame. With more, the light has changed


class TrackingSettings(Schema):
    """A body that is down does not walk away, so its track stays where it was lost. The rules say for how long."""

    least_seconds_seen: NonNegativeFloat = 0.9  # for a track to stay. A glimpse does not
    least_frames_down: PositiveInt = 2  # nor does one frame's mistake
    least_logit_down: float = 0.5
    # A figure that lies in a bed is kept once it fades only if it has been so clear, or clear for so long.
    sure_clarity: NonNegativeFloat = 1.15
    sure_seconds: NonNegativeFloat = 2.0
    seconds_missing: NonNegativeFloat = 2.0  # any other track keeps its id for so long
    seconds_to_tell_apart: NonNegativeFloat = 2.0  # two views that disagree for so long show two people
    near_heights: NonNegativeFloat = 0.5  # the widest gap to someone who is near, in that one's own heights
