"""What the decision log costs a call, and how fast it is searched. It needs 6 GB of scratch space."""

import contextlib
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from ..accuracy.service import serve
from .calling import import_models, microseconds, on_core, running, write_csv
from .lab import Figure, Lab
from .scoring import train_models

FILE_ROWS = 250_000
RECORDS = 10_000_000


def _cost_of_logging(lab: Lab, log: Path) -> Iterator[Figure]:
    with contextlib.ExitStack() as stack:
        with on_core(0):
            both = [serve(lab.build / "bin", flags=flags) for flags in ([f"--decisions={log}"], [])]
            services = [stack.enter_context(each) for each in both]
        servers = [(each.process_id, import_models(lab, each)) for each in services]
        stack.enter_context(on_core(1))
        for model in ["network", "exact"]:
            costs = [
                [microseconds(lab, *server, "predict", model) for server in servers]
                for _ in lab.rounds
            ]
            logged, plain = zip(*costs, strict=True)
            yield Figure(f"Predict, {model}, logged / not", "µs of server CPU", logged, plain)


def _forget(files: list[Path]) -> None:
    """Drops the files from the page cache."""
    for file in files:
        with file.open("rb") as opened:
            os.fdatasync(opened)
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _search(lab: Lab, log: Path) -> Iterator[Figure | str]:
    file, flags = write_csv(lab, FILE_ROWS), [f"--decisions={log}"]
    with serve(lab.build / "bin", flags=flags) as service:
        import_models(lab, service)
        predict = [service.binaries / "nsnt", "--server", service.address, "predict", "tree", file]
        for _ in range(RECORDS // FILE_ROWS - 1):
            with running(*predict) as command:
                if command.wait() != 0:
                    raise RuntimeError("the log could not be filled")
        wanted = service.run("predict", "tree", str(file)).splitlines()[-1].split(",")[-1]
    files = list(log.iterdir())
    with serve(lab.build / "bin", flags=flags) as service:

        def search() -> str:
            return service.run("decisions", "tree", f"--id={wanted}", "--format=json")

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


def measure(lab: Lab) -> Iterator[Figure | str]:
    train_models(lab)
    log = lab.scratch / "decisions"
    for part in [_cost_of_logging, _search]:
        yield from part(lab, log)
        shutil.rmtree(log)
