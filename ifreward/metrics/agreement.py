"""How well raters agree. Each figure is NaN where it is undefined.

`confusion` has shape (..., k, k): how often one rater (rows) and the other (columns) gave each pair of labels.
"""

import numpy as np
from numpy.typing import ArrayLike

from ifreward.metrics.arrays import Floats, ratio


def cohen_kappa(confusion: ArrayLike) -> Floats:
    """Agreement beyond chance (Cohen 1960); undefined where both raters give one and the same label throughout."""
    counts = np.asarray(confusion, dtype=float)
    return _kappa(counts, 1 - np.eye(counts.shape[-1]))


def weighted_kappa(confusion: ArrayLike, points: ArrayLike | None = None, power: int = 2) -> Floats:
    """Kappa in which a miss costs its distance to this power (Cohen 1968): 2 is quadratic, 1 linear.

    `points` are the labels' places on the scale, evenly spaced unless given.
    """
    counts = np.asarray(confusion, dtype=float)
    places = np.arange(counts.shape[-1]) if points is None else np.asarray(points, dtype=float)
    return _kappa(counts, np.abs(places[:, None] - places).astype(float) ** power)


def _kappa(counts: Floats, costs: Floats) -> Floats:
    rows, columns = counts.sum(axis=-1), counts.sum(axis=-2)
    by_chance = (rows @ costs * columns).sum(axis=-1)
    return np.asarray(1 - ratio((counts * costs).sum(axis=(-2, -1)) * rows.sum(axis=-1), by_chance))


def krippendorff_alpha(counts: ArrayLike) -> float:
    """Krippendorff's alpha for nominal labels, from (units, categories): how many annotators chose each.

    A unit with fewer than two labels holds no pair, and is left out.
    """
    chosen = np.asarray(counts, dtype=float)
    chosen = chosen[chosen.sum(axis=1) >= 2]
    labels, totals = chosen.sum(axis=1), chosen.sum(axis=0)
    unlike_pairs = ((labels**2 - (chosen**2).sum(axis=1)) / (labels - 1)).sum()
    return float(1 - ratio((totals.sum() - 1) * unlike_pairs, totals.sum() ** 2 - (totals**2).sum()))
