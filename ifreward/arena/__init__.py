"""Rank models from a judge's comparisons, and check the set-up of that comparison."""

from ifreward.arena.commands import anchors, judges, power, rank, scores

__all__ = ["anchors", "judges", "power", "rank", "scores"]
