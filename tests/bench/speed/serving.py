"""What a call costs the server."""

import contextlib
import subprocess
from collections.abc import Iterator

from ..accuracy.service import serve
from .calling import call, import_models, microseconds, on_core, running
from .lab import BATCH_ROWS, Figure, Lab
from .scoring import NANOSECONDS_A_ROW, train_models


def measure(lab: Lab) -> Iterator[Figure | str]:
    train_models(lab)
    with contextlib.ExitStack() as stack:
        with on_core(0):
            service = stack.enter_context(serve(lab.build / "bin"))
            program = lab.build / "tests/speed_calls"
            empty = stack.enter_context(running(program, "serve", output=subprocess.PIPE))
        empty_port = int(empty.stdout.readline() if empty.stdout else "")
        port = import_models(lab, service)
        stack.enter_context(on_core(1))

        for name, kind, model in [
            ("Predict, network", "predict", "network"),
            ("Predict, exact tree", "predict", "exact"),
            ("Predict, network, the row as a Struct", "predict-struct", "network"),
            ("Explain, network", "explain", "network"),
            ("Explain, exact tree", "explain", "exact"),
        ]:
            ours, theirs = [], []
            for _ in lab.rounds:
                ours.append(microseconds(lab, service.process_id, port, kind, model))
                theirs.append(microseconds(lab, empty.pid, empty_port, "empty", ""))
            yield Figure(f"{name} / empty call", "µs of server CPU", ours, theirs)

        local, remote = [], []
        for _ in lab.rounds:
            local.append(lab.predict("network")["seconds"] * NANOSECONDS_A_ROW)
            run = call(lab, port, "predict", "network", BATCH_ROWS, in_flight=4)
            remote.append(run["seconds"] / run["calls"] * NANOSECONDS_A_ROW)
        yield Figure("Batches in process / over gRPC", "ns a row", local, remote)
