"""Exact checks: constraints that code can decide."""

from ifreward.checks.rules import is_prohibition, passes

__all__ = ["is_prohibition", "passes"]
