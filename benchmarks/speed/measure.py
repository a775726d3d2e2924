"""Timing whole processes, and printing ratios beside their targets."""

import os
import platform
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

IFREWARD = (sys.executable, "-m", "ifreward")
_WATCH = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.mebibytes:6.0f} MiB"


def run(*command: str | Path) -> Cost:
    """Wall time and peak resident memory of a command, start-up included."""
    # A child's peak begins at its parent's size, so a small process stands in between.
    seconds, peak = map(float, subprocess.check_output([sys.executable, "-c", _WATCH, *command]).split())
    return Cost(seconds, peak / (1024**2 if sys.platform == "darwin" else 1024))


def medians(jobs: Mapping[str, Callable[[int], Cost]], rounds: int) -> dict[str, Cost]:
    """The jobs take turns, so that a busy moment on the machine hits them all."""
    costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    for number in range(rounds):
        for name, job in jobs.items():
            costs[name].append(job(number))
    middle = {name: sorted(each)[len(each) // 2] for name, each in costs.items()}
    for name, cost in middle.items():
        print(f"{name:28}{cost}")
    return middle


def conclude(targets: Sequence[tuple[str, float, str, float]]) -> None:
    """Each target is (what, measured, "<=" or ">=", bound). Exit 1 if one is missed."""
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    met = [value <= bound if sign == "<=" else value >= bound for _, value, sign, bound in targets]
    for (name, value, sign, bound), good in zip(targets, met, strict=True):
        print(f"{name:52}{value:7.2f}  (target {sign} {bound:g}: {'met' if good else 'MISSED'})")
    raise SystemExit(not all(met))
