"""How long a call of one row waits while long work takes every core."""

import contextlib
import os
import socket
import time
from collections.abc import Iterator, Sequence

import numpy as np

from ..accuracy.service import Service, cpu_seconds, serve
from .calling import call, running
from .cases import Case, cases
from .lab import Figure, Lab

TABLE = "king-county-houses"
BUSY_ROWS = 100_000
SECONDS = 2
WARM_UP_CPU_SECONDS = 2  # Enough to read the table.


def _http_p99(case: Case, service: Service) -> float:
    """Uses a bare socket, so that little of the time is the client's."""
    body = f'{{"rows": {case.rows(1).to_json(orient="records")}}}'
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


def _p99s(case: Case, service: Service) -> dict[str, float]:
    figures = {"HTTP predict": _http_p99(case, service)}
    for method in ["Predict", "Explain"]:
        requests = case.row_requests(f"{method}Request", model="network")
        run = call(case.lab, service.address, method, requests, 1, SECONDS)
        figures[f"gRPC {method}"] = run["p99"]
    return figures


def _beside(case: Case, load: str, commands: Sequence[Sequence[object]]) -> Iterator[Figure]:
    """The work of each command is cancelled when the command ends."""
    idle, busy = [], []
    for _ in case.lab.rounds:
        with contextlib.ExitStack() as stack:
            service = stack.enter_context(serve(case.lab.build / "bin", _cores(), flags=[]))
            case.load(service)
            idle.append(_p99s(case, service))
            under_way = cpu_seconds(service.process_id) + WARM_UP_CPU_SECONDS
            nsnt = [service.binaries / "nsnt", "--server", service.address]
            work = [stack.enter_context(running(*nsnt, *command)) for command in commands]
            while work[0].poll() is None and cpu_seconds(service.process_id) < under_way:
                time.sleep(0.1)
            busy.append(_p99s(case, service))
            if any(each.poll() is not None for each in work):
                raise RuntimeError(f"{load} ended before the calls did")
    for name in idle[0]:
        first, second = ([1e6 * each[name] for each in side] for side in (busy, idle))
        yield Figure(f"{name}'s p99 beside {load} / idle", "µs", first, second)


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def measure(lab: Lab) -> Iterator[Figure | str]:
    case = cases(lab)[TABLE]
    file, table = case.csv_file(BUSY_ROWS), case.split.table
    # Searches for a counterfactual that does not exist, from more callers than there are workers.
    explain = ["explain", "network", file, "--at-least=1e12", "--parts=rule"]
    yield from _beside(case, "long Explains", [explain] * 3 * _cores())
    train = [
        "train",
        "busy",
        table.path,
        f"--target={table.target}",
        "--epochs=10000",
        "--time-budget=60",
    ]
    yield from _beside(case, "training", [train])
