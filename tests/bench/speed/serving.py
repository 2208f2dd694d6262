"""What a call of one row costs the server, beside an empty call and with the decision log on."""

import contextlib
import subprocess
from collections.abc import Iterator

from ..accuracy.service import serve
from ..accuracy.tables import Table
from .calling import microseconds, on_core, running
from .cases import cases
from .lab import Figure, Lab, with_means

PAIRS = [
    ("scorecard", "empty call"),
    ("scorecard with reasons", "empty call"),
    ("network", "empty call"),
    ("parsing alone", "empty call"),
    ("scorecard, logged", "scorecard"),
]


def _figures(lab: Lab) -> Iterator[tuple[Table, Figure]]:
    nothing = lab.scratch / "nothing"
    nothing.touch()
    with contextlib.ExitStack() as stack:
        with on_core(0):
            plain, logging = (
                stack.enter_context(serve(lab.build / "bin", flags=flags))
                for flags in ([], [f"--decisions={lab.scratch / 'calls'}"])
            )
            program = lab.build / "tests/speed_calls"
            empty = stack.enter_context(running(program, "serve", output=subprocess.PIPE))
        empty_address = empty.stdout.readline().strip() if empty.stdout else ""
        stack.enter_context(on_core(1))
        for case in cases(lab).values():
            case.load(plain)
            case.load(logging)
            card = case.row_requests("PredictRequest", model="scorecard")
            reasons = case.row_requests("PredictRequest", model="scorecard", reasons=4)
            network = case.row_requests("PredictRequest", model="network")
            calls = {
                "scorecard with reasons": (plain.process_id, plain.address, reasons),
                "empty call": (empty.pid, empty_address, [nothing]),
                "parsing alone": (empty.pid, empty_address, card),
                "scorecard": (plain.process_id, plain.address, card),
                "scorecard, logged": (logging.process_id, logging.address, card),
                "network": (plain.process_id, plain.address, network),
            }
            rounds = [
                {key: microseconds(lab, *each) for key, each in calls.items()} for _ in lab.rounds
            ]
            for pair in PAIRS:
                first, second = ([one[key] for one in rounds] for key in pair)
                yield case.split.table, Figure(" / ".join(pair), "µs of server CPU", first, second)


def measure(lab: Lab) -> Iterator[Figure | str]:
    yield from with_means(_figures(lab))
