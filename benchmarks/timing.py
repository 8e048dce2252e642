"""Timing whole calls, and whole commands."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")


@dataclass
class Race:
    """One job done by us and by a peer, in seconds unless the job says otherwise."""

    job: str
    peer: str
    ours: float
    theirs: float


def best(call: Callable[[], Result], budget: float = 1.0) -> tuple[float, Result]:
    """The least time of as many calls as fit in the budget, and at least two; and the result."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget:
        result = None  # so that freeing the last one is not timed
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def command(arguments: Sequence[object], runs: int) -> tuple[float, float]:
    """The least wall time of a command, and its peak memory in MB."""
    results = []
    for _ in range(runs):
        start = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([str(argument) for argument in arguments], **quiet) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{arguments} failed")
        results.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(results)
