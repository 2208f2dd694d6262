"""Trains the default kind on one thread and on two."""

from collections.abc import Iterator

from ..accuracy.tables import Table, read_cells
from .lab import Figure, Lab, with_means
from .training import fitted_rows, train

LONG_TABLE_ROWS = 30_000


def _figure(lab: Lab, table: Table) -> Figure:
    fitted = fitted_rows(lab, table)
    seconds: dict[int, list[float]] = {1: [], 2: []}
    for _ in lab.rounds:
        for threads, side in seconds.items():
            side.append(train(lab.build, fitted, threads).wall_seconds)
    return Figure("Training, one thread / two", "s", seconds[1], seconds[2])


def measure(lab: Lab) -> Iterator[Figure | str]:
    long = [table for table in lab.tables if len(read_cells(table)) > LONG_TABLE_ROWS]
    yield from with_means((table, _figure(lab, table)) for table in long)
