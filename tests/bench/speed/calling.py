"""What the parts that call real servers over loopback share."""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..accuracy.service import Service, cpu_seconds
from .lab import FEATURES, Lab
from .scoring import MODELS

SECONDS = 2
IN_FLIGHT = 32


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


def import_models(lab: Lab, service: Service) -> int:
    for model in MODELS:
        service.run("import", model, str(lab.scratch / model))
    return int(service.address.rpartition(":")[2])


def call(
    lab: Lab, port: int, kind: str, model: str, rows: int = 1, in_flight: int = IN_FLIGHT
) -> dict[str, float]:
    return lab.run("speed_calls", "call", port, kind, model, "test", rows, in_flight, SECONDS)


def microseconds(lab: Lab, process_id: int, port: int, kind: str, model: str) -> float:
    """The server's CPU time for each call of one row."""
    started = cpu_seconds(process_id)
    calls = call(lab, port, kind, model)["calls"]
    return 1e6 * (cpu_seconds(process_id) - started) / calls


def write_csv(lab: Lab, rows: int) -> Path:
    file = lab.scratch / f"{rows}.csv"
    header = ",".join([*(f"x{i}" for i in range(FEATURES)), "y"])
    np.savetxt(file, lab.training[:rows], "%.4f", ",", header=header, comments="")
    return file
