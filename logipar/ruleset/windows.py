"""The meaning of window facts: `recently` and `held` look back over seconds of one sequence."""

import numpy as np

from logipar.ruleset.parts import Fact

# 0.8 - 0.5 is just above 0.3 in binary; a sample on the window's edge must not fall out for that.
_EDGE_SECONDS = 1e-9


def window_values(fact: Fact, times: np.ndarray, watched: np.ndarray) -> np.ndarray:
    """`fact` at each sample of one sequence, given ascending `times` and the fact that it watches."""
    starts = np.searchsorted(times, times - (fact.seconds or 0.0) - _EDGE_SECONDS)
    values = np.empty(len(times))
    for now, start in enumerate(starts):
        window = watched[start : now + 1]
        value = np.fmax.reduce(window) if fact.recently else np.fmin.reduce(window)
        settled = value > 0.5 if fact.recently else value < 0.5
        values[now] = value if settled or not np.isnan(window).any() else np.nan
    return values
