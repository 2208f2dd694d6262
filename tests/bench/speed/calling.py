"""What the parts that call real servers over loopback share."""

import contextlib
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..accuracy.service import cpu_seconds
from .lab import Lab

IN_FLIGHT = 32
COST_SECONDS = 0.6


@contextlib.contextmanager
def on_core(index: int) -> Iterator[None]:
    """Keeps the processes that start meanwhile on one core."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[index]])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@contextlib.contextmanager
def running(*command: object, output: int = subprocess.DEVNULL) -> Iterator[subprocess.Popen[str]]:
    words = list(map(str, command))
    with subprocess.Popen(words, stdout=output, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def call(
    lab: Lab, address: str, method: str, requests: Sequence[Path], in_flight: int, seconds: float
) -> dict[str, float]:
    port = address.rpartition(":")[2]
    return lab.run("speed_calls", "call", port, method, in_flight, seconds, *requests)


def microseconds(lab: Lab, process_id: int, address: str, requests: Sequence[Path]) -> float:
    """The server's CPU time for each Predict."""
    started = cpu_seconds(process_id)
    calls = call(lab, address, "Predict", requests, IN_FLIGHT, COST_SECONDS)["calls"]
    return 1e6 * (cpu_seconds(process_id) - started) / calls
