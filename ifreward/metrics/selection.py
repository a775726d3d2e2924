"""What a trainer gets when it follows a judge's scores within one group of responses."""

from collections import defaultdict
from collections.abc import Sequence
from math import comb, fsum

_ROUNDING = 1e-9


def best_of_n(scores: Sequence[float], quality: Sequence[float], sizes: Sequence[int]) -> list[float]:
    """For each n, the expected quality of the top-scored of n responses drawn without replacement.

    It is exact, and a tie is split evenly. With fewer than n responses, all are drawn.
    """
    tied: dict[float, list[float]] = defaultdict(list)
    for score, value in zip(scores, quality, strict=True):
        tied[score].append(value)
    expected, below, count = [0.0] * len(sizes), 0, len(scores)
    for _, values in sorted(tied.items()):
        mean = fsum(values) / len(values)
        for at, size in enumerate(sizes):
            n = min(size, count)
            # The draws that hold one of these responses and none that is scored higher.
            expected[at] += mean * (comb(below + len(values), n) - comb(below, n)) / comb(count, n)
        below += len(values)
    return expected


def advantage_signs(values: Sequence[float]) -> list[int]:
    """The sign of each value minus the mean. What rounding could explain counts as 0."""
    mean = fsum(value / len(values) for value in values)
    slack = _ROUNDING * (max(values) - min(values)) + 4e-16 * abs(mean)
    return [(value - mean > slack) - (mean - value > slack) for value in values]
