"""Each view's share in a fact (Eq. 4), without torch. `logipar.nn.ViewFusion` is the same, to train."""

import numpy as np
from scipy.special import softmax


def view_shares(reliability: np.ndarray, present: np.ndarray) -> np.ndarray:
    """All are (..., view, fact). An absent view's share is 0."""
    lowest = np.finfo(reliability.dtype).min  # -inf would give NaN where every view is absent
    return softmax(np.where(present, reliability, lowest), axis=-2) * present
