"""How well scores order the edges of a preference graph (arXiv 2603.04738).

`outcomes` has shape (..., 3): the edges that the scores order rightly, order wrongly, and tie.
"""

import numpy as np

from ifreward.metrics.arrays import Floats, ratio

RIGHT, WRONG, TIED = range(3)


def edge_tau(outcomes: Floats) -> Floats:
    """Kendall's tau-b over edges: 0 where the judge orders none, undefined where there is none.

    The labels never tie on an edge, so only the judge's ties enter the denominator.
    """
    right, wrong, total = outcomes[..., RIGHT], outcomes[..., WRONG], outcomes.sum(axis=-1)
    return np.where(total > 0, ratio(right - wrong, np.sqrt((right + wrong) * total), undefined=0), np.nan)


def pair_accuracy(outcomes: Floats) -> Floats:
    """The share of edges ordered rightly; a tie earns nothing."""
    return ratio(outcomes[..., RIGHT], outcomes.sum(axis=-1))


def kendall_tau(one: Floats, other: Floats) -> Floats:
    """Kendall's tau-b along the last axis, over the places where neither is NaN."""
    first, second = np.triu_indices(one.shape[-1], 1)
    x, y = (np.sign(np.round(each[..., first] - each[..., second], 7)) for each in (one, other))
    x, y = x + 0 * y, y + 0 * x  # Each takes the other's gaps.
    return ratio(np.nansum(x * y, axis=-1), np.sqrt(np.nansum(x * x, axis=-1) * np.nansum(y * y, axis=-1)))
