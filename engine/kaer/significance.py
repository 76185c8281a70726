"""Whether one matcher is right more often than another by more than chance (the paper's appendix C)."""

import numpy as np

from engine.data.arrays import Bools, Floats


def paired_t_test(right: Bools | Floats, other_right: Bools | Floats) -> float:
    """The two-sided p-value, given for each pair whether each matcher got it right."""
    from scipy.special import stdtr

    gaps = right.astype(np.float64) - other_right
    if len(gaps) < 2 or not gaps.any():
        return 1.0
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    return float(2 * stdtr(len(gaps) - 1, -abs(gaps.mean()) / error)) if error else 0.0
