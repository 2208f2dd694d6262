"""How fast the decision log is searched. This needs 7 GB of scratch space."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from ..accuracy.service import serve
from .calling import running
from .cases import cases
from .lab import Figure, Lab

TABLE = "king-county-houses"
FILE_ROWS = 250_000
RECORDS = 10_000_000


def _forget(files: list[Path]) -> None:
    """Drops the files from the page cache."""
    for file in files:
        with file.open("rb") as opened:
            os.fdatasync(opened)
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(lab: Lab) -> Iterator[Figure | str]:
    case, log = cases(lab)[TABLE], lab.scratch / "decisions"
    file, flags = case.csv_file(FILE_ROWS), [f"--decisions={log}"]
    with serve(lab.build / "bin", flags=flags) as service:
        case.load(service)
        predict = [
            service.binaries / "nsnt",
            "--server",
            service.address,
            "predict",
            "scorecard",
            file,
        ]
        for _ in range(RECORDS // FILE_ROWS - 1):
            with running(*predict) as command:
                if command.wait() != 0:
                    raise RuntimeError("the log could not be filled")
        wanted = service.run("predict", "scorecard", str(file)).splitlines()[-1].split(",")[-1]
    files = list(log.iterdir())
    with serve(lab.build / "bin", flags=flags) as service:

        def search() -> str:
            return service.run("decisions", "scorecard", f"--id={wanted}", "--format=json")

        def grep() -> str:
            return subprocess.check_output(["grep", "-hF", f'"{wanted}"', *files], text=True)

        for cache in ["cold", "warm"]:
            seconds: list[list[float]] = [[], []]
            for _ in lab.rounds:
                for find, times in zip([search, grep], seconds, strict=True):
                    if cache == "cold":
                        _forget(files)
                    started = time.perf_counter()
                    if json.loads(find())["id"] != wanted:
                        raise RuntimeError("the wrong record was found")
                    times.append(time.perf_counter() - started)
            yield Figure(f"Finding one id, {cache} cache / grep", "s", *seconds)
        size, peak = sum(each.stat().st_size for each in files), service.peak_bytes()
        yield f"{RECORDS:,} records take {size / 1e9:.1f} GB, and their search {peak / 1e6:.0f} MB"
    shutil.rmtree(log)
