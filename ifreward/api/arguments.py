"""Checks on arguments that click makes for the command line, for callers in Python."""

from typing import Any, get_args

from ifreward.errors import InputError, suggest


def check_choice(name: str, value: str | None, choices: Any) -> None:
    if value is not None and value not in get_args(choices):
        raise InputError(f"There is no {name} {value!r}. {suggest(str(value), get_args(choices))}")


def check_at_least(name: str, value: float | None, least: float) -> None:
    if value is not None and not value >= least:
        raise InputError(f"{name} must be at least {least:g}, not {value!r}.")
