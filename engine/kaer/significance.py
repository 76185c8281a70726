"""Whether one matcher is right more often than another by more than chance (the paper's appendix C)."""

import numpy as np

from engine.data.arrays import Bools, Floats


def paired_t_test(right: Bools | Floats, other_right: Bools | Floats) -> float:
    """The two-sided p-value, given for each pair whether each matcher got it right."""
    from scipy.stats import ttest_rel

    if len(right) < 2 or np.array_equal(right, other_right):
        return 1.0
    return float(ttest_rel(right.astype(np.float64), other_right.astype(np.float64)).pvalue)
