"""Trains the default kind from CSV files: beside CatBoost, on two threads, and as a table grows."""

import multiprocessing
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..accuracy.category_peers import fit_catboost
from ..accuracy.service import cpu_seconds, serve
from ..accuracy.tables import Table, make_split, read_cells
from .lab import Figure, Lab, with_means

SEED = 0
# Two threads are measured on tables of more rows than this.
LONG_TABLE_ROWS = 30_000
GROWTH = 10


@dataclass(frozen=True)
class Cost:
    """Of one training, on a server of its own."""

    cpu_seconds: float
    wall_seconds: float
    megabytes: float  # The server's peak, above that before the training.


@dataclass(frozen=True)
class Shape:
    """Of the synthetic table. Every fifth column holds categories."""

    rows: int = 30_000
    columns: int = 10
    categories: int = 500


def _write_synthetic(shape: Shape, path: Path) -> Table:
    """Every column has an effect, and neighbouring columns interact."""
    random = np.random.default_rng(SEED)
    cells: dict[str, np.ndarray] = {}
    effects = []
    for column in range(shape.columns):
        if column % 5 == 4:
            codes = random.integers(shape.categories, size=shape.rows)
            cells[f"label{column}"] = np.char.add("c", codes.astype(str))
            effects.append(random.normal(size=shape.categories)[codes])
        else:
            numbers = cells[f"number{column}"] = random.normal(size=shape.rows)
            effects.append(np.sin(2 * numbers))
    by_column = np.array(effects)
    signal = by_column.sum(axis=0) + (by_column[1:] * by_column[:-1]).sum(axis=0)
    cells["y"] = signal / signal.std() + random.normal(scale=0.3, size=shape.rows)
    pd.DataFrame(cells).round(4).to_csv(path, index=False)
    return Table(path, "y", "regression", tuple(name for name in cells if "label" in name))


def _write_fitted_rows(table: Table, folder: Path) -> Table:
    """The rows that CatBoost is given too."""
    path = folder / table.path.name
    read_cells(table).iloc[make_split(table, SEED).fitted].to_csv(path, index=False)
    return replace(table, path=path)


def _train(build: Path, table: Table, threads: int) -> Cost:
    flags = [f"--target={table.target}", f"--task={table.task}", f"--seed={SEED}", "--holdout=0"]
    flags += [f"--categorical={column}" for column in table.categorical]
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


def _two_workers() -> ProcessPoolExecutor:
    """For runs on one thread whose CPU time is wanted, which keep both cores busy."""
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


def _beside_catboost(lab: Lab, fitted: Mapping[Table, Table]) -> Iterator[tuple[str, Figure]]:
    # The largest go first, so that neither core is left waiting at the end.
    tables = sorted(fitted, key=lambda table: table.path.stat().st_size, reverse=True)
    with _two_workers() as pool:
        runs = {
            table: [
                (
                    pool.submit(_train, lab.build, fitted[table], 1),
                    pool.submit(_catboost_seconds, table),
                )
                for _ in lab.rounds
            ]
            for table in tables
        }
    for table in fitted:
        ours = [run.result().cpu_seconds for run, _ in runs[table]]
        theirs = [run.result() for _, run in runs[table]]
        yield table.name, Figure("Training, nsnt / CatBoost", "CPU s", ours, theirs)


def _on_two_threads(lab: Lab, tables: Sequence[Table]) -> Iterator[tuple[str, Figure]]:
    for table in tables:
        seconds: dict[int, list[float]] = {1: [], 2: []}
        for _ in lab.rounds:
            for threads, side in seconds.items():
                side.append(_train(lab.build, table, threads).wall_seconds)
        yield table.name, Figure("Training, one thread / two", "s", seconds[1], seconds[2])


def _as_the_table_grows(lab: Lab) -> Iterator[Figure]:
    base = Shape()
    shapes = {name: replace(base, **{name: GROWTH * size}) for name, size in vars(base).items()}
    tables = {
        name: _write_synthetic(shape, lab.scratch / f"growth-{name}.csv")
        for name, shape in (shapes | {"base": base}).items()
    }
    with _two_workers() as pool:
        runs = [
            {name: pool.submit(_train, lab.build, table, 1) for name, table in tables.items()}
            for _ in lab.rounds
        ]
    costs = {name: [run[name].result() for run in runs] for name in tables}
    for name, size in vars(base).items():
        title = f"Training, {GROWTH * size:,} {name} / {size:,}"
        sides = (costs[name], costs["base"])
        yield Figure(title, "CPU s", *([cost.cpu_seconds for cost in side] for side in sides))
        yield Figure(title, "MB", *([cost.megabytes for cost in side] for side in sides))


def measure(lab: Lab) -> Iterator[Figure | str]:
    folder = lab.scratch / "fitted-rows"
    folder.mkdir(exist_ok=True)
    fitted = {table: _write_fitted_rows(table, folder) for table in lab.tables}
    yield from with_means(_beside_catboost(lab, fitted))
    long = [part for table, part in fitted.items() if len(read_cells(table)) > LONG_TABLE_ROWS]
    yield from with_means(_on_two_threads(lab, long))
    yield from _as_the_table_grows(lab)
    yield "nsnt's CPU time is the server's, from the file's first byte to the stored model."
    yield "CatBoost's is that of its fit, on a table already in memory."
