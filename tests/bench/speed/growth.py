"""What training costs as a synthetic table gets more rows, columns or categories."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..accuracy.tables import Table
from .lab import Figure, Lab
from .training import SEED, train, two_workers

GROWTH = 10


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


def measure(lab: Lab) -> Iterator[Figure]:
    base = Shape()
    shapes = {name: replace(base, **{name: GROWTH * size}) for name, size in vars(base).items()}
    tables = {
        name: _write_synthetic(shape, lab.scratch / f"growth-{name}.csv")
        for name, shape in (shapes | {"base": base}).items()
    }
    with two_workers() as pool:
        runs = [
            {name: pool.submit(train, lab.build, table, 1) for name, table in tables.items()}
            for _ in lab.rounds
        ]
    costs = {name: [run[name].result() for run in runs] for name in tables}
    for name, size in vars(base).items():
        title = f"Training, {GROWTH * size:,} {name} / {size:,}"
        sides = (costs[name], costs["base"])
        yield Figure(title, "CPU s", *([cost.cpu_seconds for cost in side] for side in sides))
        yield Figure(title, "MB", *([cost.megabytes for cost in side] for side in sides))
