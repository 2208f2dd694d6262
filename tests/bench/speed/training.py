"""Trains both kinds from CSV files, beside CatBoost."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from ..accuracy.category_peers import fit_catboost
from ..accuracy.service import cpu_seconds, method_flags, serve
from ..accuracy.tables import Table, make_split, read_cells
from .cases import METHODS
from .lab import Figure, Lab, with_means

SEED = 0


@dataclass(frozen=True)
class Cost:
    """Of one training, on a server of its own."""

    cpu_seconds: float
    wall_seconds: float
    megabytes: float  # The server's peak, above that before the training.


def fitted_rows(lab: Lab, table: Table) -> Table:
    """A file of the rows that CatBoost is given too."""
    path = lab.scratch / f"fitted-{table.path.name}"
    read_cells(table).iloc[make_split(table, SEED).fitted].to_csv(path, index=False)
    return replace(table, path=path)


def train(build: Path, table: Table, threads: int, kind: str = "network") -> Cost:
    flags = [f"--target={table.target}", f"--task={table.task}", f"--seed={SEED}", "--holdout=0"]
    flags += [f"--categorical={column}" for column in table.categorical]
    flags += method_flags(METHODS[kind], table)
    with serve(build / "bin", threads) as service:
        idle_bytes = service.peak_bytes()
        cpu, wall = cpu_seconds(service.process_id), time.perf_counter()
        service.run("train", "timed", str(table.path), *flags)
        return Cost(
            cpu_seconds(service.process_id) - cpu,
            time.perf_counter() - wall,
            (service.peak_bytes() - idle_bytes) / 1e6,
        )


def _catboost_seconds(table: Table) -> float:
    return fit_catboost(make_split(table, SEED)).cpu_seconds


def two_workers() -> ProcessPoolExecutor:
    """For runs on one thread whose CPU time is wanted, which keep both cores busy."""
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


def _figures(lab: Lab) -> Iterator[tuple[Table, Figure]]:
    # The largest go first, so that neither core is left waiting at the end.
    tables = sorted(lab.tables, key=lambda table: table.path.stat().st_size, reverse=True)
    ours, theirs = {}, {}
    with two_workers() as pool:
        for table in tables:
            fitted = fitted_rows(lab, table)
            theirs[table] = [pool.submit(_catboost_seconds, table) for _ in lab.rounds]
            for kind in METHODS:
                ours[table, kind] = [
                    pool.submit(train, lab.build, fitted, 1, kind) for _ in lab.rounds
                ]
    for kind in METHODS:
        for table in lab.tables:
            first = [run.result().cpu_seconds for run in ours[table, kind]]
            second = [run.result() for run in theirs[table]]
            yield table, Figure(f"Training, {kind} / CatBoost", "CPU s", first, second)


def measure(lab: Lab) -> Iterator[Figure | str]:
    yield from with_means(_figures(lab))
    yield "nsnt's CPU time is the server's, from the file's first byte to the stored model."
    yield "CatBoost's is that of its fit, on a table already in memory."
