"""Refits a scorecard on the 50,000 synthetic loans that it was trained on."""

import subprocess
import time
from collections.abc import Iterator

from ..accuracy.service import serve
from . import CHECKOUT
from .lab import Figure, Lab

ROWS = 50_000


def measure(lab: Lab) -> Iterator[Figure | str]:
    table = lab.scratch / "refitted.csv"
    generate = ["awk", f"-vrows={ROWS}", "-vseed=1", "-f", CHECKOUT / "deploy/example-loans.awk"]
    table.write_bytes(subprocess.check_output(list(map(str, generate))))
    train = ["train", "m", str(table), "--target=defaulted", "--kind=scorecard", "--ignore=loan_id"]
    refit = ["revise", "m", f"--refit={table}", "--note=Timed"]
    seconds: list[list[float]] = [[], []]
    with serve(lab.build / "bin", 1) as service:
        for _ in lab.rounds:
            for command, times in zip((train, refit), seconds, strict=True):
                start = time.perf_counter()
                service.run(*command)
                times.append(time.perf_counter() - start)
    yield Figure("Refitting a scorecard to training it", "s", seconds[1], seconds[0])
