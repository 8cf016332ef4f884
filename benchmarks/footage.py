"""Footage that is decoded once, so that a benchmark can run a network over it with cameras covered or left out."""

from collections.abc import Iterator, Sequence

import numpy as np

from logipar.data.tables.moments import Moments
from logipar.data.video.frame import Places, Size
from logipar.data.video.frame_store import CACHE_GB, FrameStore
from logipar.data.video.frames import FrameBatch
from logipar.nn import Perception
from logipar.perception.learned.calibration import NetworkOutput
from logipar.perception.learned.network import run_network
from logipar.perception.motion import LOOK_BACK_SECONDS, MotionSource, changed_shares, usual_shares


class Footage:
    """The pictures of some moments at one size, and how much of each has just changed. Close it after use."""

    def __init__(self, moments: Moments, views: Sequence[str], size: Size, *, cache_gb: float = CACHE_GB) -> None:
        self.size = size
        self.changed = np.full((len(moments), len(views)), np.nan)
        self.frames = FrameStore(
            moments, views, size, cache_gb, look_backs=[LOOK_BACK_SECONDS], on_batch=self._measure_change
        )

    def fit_motion(self) -> MotionSource:
        """The source of the fact `moving` that training on this footage would give."""
        return MotionSource(self.size, usual_shares(self.changed))

    def network_output(
        self, network: Perception, *, covered: int | None = None, only: int | None = None
    ) -> NetworkOutput:
        """The view `covered` sends black pictures. With `only`, every other view is absent."""
        return run_network(network, self._pictures(covered, only), self.changed.shape)

    def close(self) -> None:
        self.frames.close()

    def _measure_change(self, batch: FrameBatch) -> None:
        self.changed[batch.moments] = changed_shares(batch.frames, self.size)

    def _pictures(self, covered: int | None, only: int | None) -> Iterator[tuple[Places, np.ndarray]]:
        for moment, is_present in enumerate(self.frames.present):
            pictures = self.frames.read(np.array([moment]))[0]
            if covered is not None:
                pictures[covered] = 0
            for view in np.flatnonzero(is_present).tolist():
                if only is None or view == only:
                    yield [(moment, view)], pictures[view]
