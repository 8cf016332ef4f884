"""All that a user asks of one training run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from logipar.data.tables.moments import Moments
from logipar.model import Model
from logipar.ruleset import RuleSet
from logipar.symbolic.queries.properties import Property
from logipar.training.settings import CameraSettings, ClassWeight, RuleSettings


@dataclass(frozen=True)
class Base:
    """The model that training starts from."""

    model: Model = field(repr=False)
    name: str
    properties: Sequence[Property] = ()  # those in its folder


@dataclass(frozen=True, kw_only=True)
class Request:
    rules: RuleSettings = field(default_factory=RuleSettings)
    cameras: CameraSettings = field(default_factory=CameraSettings)
    given: RuleSet | None = None
    alarms: Sequence[str] = ()
    class_weight: ClassWeight = None
    holdout: float = 0.25
    properties: Sequence[Property] = ()
    use_time: bool = True
    fps: float | None = None  # if the user gave one to read the table at
    windows: Sequence[float] | None = None  # their lengths; None leaves them to the table
    base: Base | None = None
    keeps_rules: bool = False  # whether the given rules are the base's, and only corrections to them are learned
    about: Mapping[str, str] = field(default_factory=dict)  # for new facts, the region, where the user names it
    looks: bool = True  # whether facts may be learned from state labels alone


def run_text(moments: Moments, request: Request) -> str:
    """All that decides a run's result, but for the pictures themselves."""
    cells = {name: column.tolist() for name, column in moments.table.cells.items()}
    without_cache = replace(request, cameras=replace(request.cameras, cache_gb=0))
    return repr((cells, moments.roles, moments.fps, moments.kinds, moments.timezone, moments.rotations, without_cache))
