"""Calls real servers over loopback."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator

import numpy as np

from ..accuracy.service import Service, cpu_seconds, serve
from .lab import BATCH_ROWS, FEATURES, Figure, Lab
from .scoring import MODELS, NANOSECONDS_A_ROW, train_models

SECONDS = 2
IN_FLIGHT = 32
BUSY_ROWS = 300_000
WARM_UP_CPU_SECONDS = 5  # Enough to read the table and grow the tree.


@contextlib.contextmanager
def _on_core(index: int) -> Iterator[None]:
    """Keeps the processes that start meanwhile on one core."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[index]])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@contextlib.contextmanager
def _running(*command: object) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def _import_models(lab: Lab, service: Service) -> int:
    for model in MODELS:
        service.run("import", model, str(lab.scratch / model))
    return int(service.address.rpartition(":")[2])


def _call(
    lab: Lab, port: int, kind: str, model: str, rows: int = 1, in_flight: int = IN_FLIGHT
) -> dict[str, float]:
    return lab.run("speed_calls", "call", port, kind, model, "test", rows, in_flight, SECONDS)


def _cost_of_calls(lab: Lab) -> Iterator[Figure]:
    with contextlib.ExitStack() as stack:
        with _on_core(0):
            service = stack.enter_context(serve(lab.build / "bin"))
            empty = stack.enter_context(_running(lab.build / "tests/speed_calls", "serve"))
        empty_port = int(empty.stdout.readline() if empty.stdout else "")
        port = _import_models(lab, service)
        stack.enter_context(_on_core(1))

        def microseconds(process_id: int, port: int, kind: str, model: str) -> float:
            started = cpu_seconds(process_id)
            calls = _call(lab, port, kind, model)["calls"]
            return 1e6 * (cpu_seconds(process_id) - started) / calls

        for name, kind, model in [
            ("Predict, network", "predict", "network"),
            ("Predict, exact tree", "predict", "exact"),
            ("Predict, network, the row as a Struct", "predict-struct", "network"),
            ("Explain, network", "explain", "network"),
            ("Explain, exact tree", "explain", "exact"),
        ]:
            ours, theirs = [], []
            for _ in lab.rounds:
                ours.append(microseconds(service.process_id, port, kind, model))
                theirs.append(microseconds(empty.pid, empty_port, "empty", ""))
            yield Figure(f"{name} / empty call", "µs of server CPU", ours, theirs)

        local, remote = [], []
        for _ in lab.rounds:
            local.append(lab.predict("network")["seconds"] * NANOSECONDS_A_ROW)
            run = _call(lab, port, "predict", "network", BATCH_ROWS, in_flight=4)
            remote.append(run["seconds"] / run["calls"] * NANOSECONDS_A_ROW)
        yield Figure("Batches in process / over gRPC", "ns a row", local, remote)


def _latency_while_training(lab: Lab) -> Figure:
    """The training uses every core, and is cancelled when its command ends."""
    file = lab.scratch / "busy.csv"
    header = ",".join([*(f"x{i}" for i in range(FEATURES)), "y"])
    np.savetxt(file, lab.training[:BUSY_ROWS], "%.4f", ",", header=header, comments="")
    idle, busy = [], []
    for _ in lab.rounds:
        with serve(lab.build / "bin", threads=len(os.sched_getaffinity(0))) as service:
            port = _import_models(lab, service)
            idle.append(1e6 * _call(lab, port, "predict", "network", in_flight=1)["p99"])
            train = [service.binaries / "nsnt", "--server", service.address, "train", "busy", file]
            under_way = cpu_seconds(service.process_id) + WARM_UP_CPU_SECONDS
            with _running(*train, "--target=y", "--epochs=10000", "--time-budget=60") as training:
                while training.poll() is None and cpu_seconds(service.process_id) < under_way:
                    time.sleep(0.1)
                busy.append(1e6 * _call(lab, port, "predict", "network", in_flight=1)["p99"])
                if training.poll() is not None:
                    raise RuntimeError("the training ended before the calls did")
    return Figure("Predict's p99 while training / idle", "µs", busy, idle)


def measure(lab: Lab) -> Iterator[Figure | str]:
    train_models(lab)
    yield from _cost_of_calls(lab)
    yield _latency_while_training(lab)
