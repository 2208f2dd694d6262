"""How long a call of one row waits while long work takes every core."""

import contextlib
import json
import os
import socket
import time
from collections.abc import Iterator, Sequence

import numpy as np

from ..accuracy.service import Service, cpu_seconds, serve
from .calling import SECONDS, call, import_models, running, write_csv
from .lab import Figure, Lab
from .scoring import train_models

BUSY_ROWS = 300_000
WARM_UP_CPU_SECONDS = 5  # Enough to read the table.


def _http_p99(lab: Lab, service: Service) -> float:
    """Uses a bare socket, so that little of the time is the client's."""
    row = {f"x{i}": cell for i, cell in enumerate(lab.test[0, :-1].tolist())}
    body = json.dumps({"rows": [row]})
    request = f"POST /v1/models/network/predict HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n"
    host, port = service.http_address.split(":")
    times: list[float] = []
    with socket.create_connection((host, int(port))) as connection:
        end = time.perf_counter() + SECONDS
        while (started := time.perf_counter()) < end:
            connection.sendall((request + body).encode())
            reply = connection.recv(4096)
            if not reply.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(f"the call failed: {reply!r}")
            while not reply.endswith(b"}"):
                reply += connection.recv(4096)
            times.append(time.perf_counter() - started)
    return float(np.quantile(times, 0.99))


def _p99s(lab: Lab, service: Service, port: int) -> dict[str, float]:
    return {
        "gRPC Predict": call(lab, port, "predict", "network", in_flight=1)["p99"],
        "gRPC Explain": call(lab, port, "explain-all", "network", in_flight=1)["p99"],
        "HTTP predict": _http_p99(lab, service),
    }


def _beside(lab: Lab, load: str, commands: Sequence[Sequence[object]]) -> Iterator[Figure]:
    """The work of each command is cancelled when the command ends."""
    idle, busy = [], []
    for _ in lab.rounds:
        with contextlib.ExitStack() as stack:
            service = stack.enter_context(serve(lab.build / "bin", _cores(), flags=[]))
            port = import_models(lab, service)
            idle.append(_p99s(lab, service, port))
            under_way = cpu_seconds(service.process_id) + WARM_UP_CPU_SECONDS
            nsnt = [service.binaries / "nsnt", "--server", service.address]
            work = [stack.enter_context(running(*nsnt, *command)) for command in commands]
            while work[0].poll() is None and cpu_seconds(service.process_id) < under_way:
                time.sleep(0.1)
            busy.append(_p99s(lab, service, port))
            if any(each.poll() is not None for each in work):
                raise RuntimeError(f"{load} ended before the calls did")
    for name in idle[0]:
        first, second = ([1e6 * each[name] for each in side] for side in (busy, idle))
        yield Figure(f"{name}'s p99 beside {load} / idle", "µs", first, second)


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def measure(lab: Lab) -> Iterator[Figure | str]:
    train_models(lab)
    file = write_csv(lab, BUSY_ROWS)
    # Searches for a counterfactual that does not exist, from more callers than there are workers.
    explain = ["explain", "network", file, "--at-least=1e6", "--parts=rule"]
    yield from _beside(lab, "long Explains", [explain] * 3 * _cores())
    train = ["train", "busy", file, "--target=y", "--epochs=10000", "--time-budget=60"]
    yield from _beside(lab, "training", [train])
