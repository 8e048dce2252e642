"""Timing whole calls, and whole commands."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")

# A process starts with its parent's peak memory, so the parent must be a small one.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


@dataclass
class Race:
    """One job done by us and by a peer, in seconds unless the job says otherwise."""

    job: str
    peer: str
    ours: float
    theirs: float


def check_agreement(job: str, ours: np.ndarray, theirs: np.ndarray, most: float = 1e-6) -> None:
    if not (gap := abs(ours - theirs).max()) <= most:
        raise RuntimeError(f"{job}: the probabilities differ by {gap:.2g}")


def once(call: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def best(call: Callable[[], Result], budget: float = 1.0) -> tuple[float, Result]:
    """The least time of as many calls as fit in the budget, and at least two; and the result."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget:
        result = None  # so that freeing the last one is not timed
        took, result = once(call)
        times.append(took)
    return min(times), result


def command(arguments: Sequence[object], runs: int) -> tuple[float, float]:
    """The least wall time of a command, and its peak memory in MB."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, arguments)]
    took, peak = min(
        tuple(map(float, subprocess.check_output(launch).split())) for _ in range(runs)
    )
    return took, peak
