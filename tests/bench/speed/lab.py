"""What the parts of the benchmark share: the tables, our programs and the form of a result."""

import json
import statistics
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..accuracy.tables import MANY_CLASSES, Table


@dataclass(frozen=True)
class Figure:
    """Two measurements in the same unit, taken in turns, with an entry for each round."""

    name: str
    unit: str
    first: Sequence[float]
    second: Sequence[float]

    def row(self) -> str:
        ratios = [a / b for a, b in zip(self.first, self.second, strict=True)]
        medians = [_short(statistics.median(side)) for side in (self.first, self.second, ratios)]
        spread = f"{_short(min(ratios))} to {_short(max(ratios))}"
        return "| " + " | ".join([self.name, self.unit, *medians, spread]) + " |"


def _short(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}"


def with_means(by_table: Iterable[tuple[Table, Figure]]) -> Iterator[Figure]:
    """Each table's figures, and then their geometric means, with many classes apart."""
    alike: dict[str, list[Figure]] = {}
    for table, figure in by_table:
        apart = ", many classes" if table.family == MANY_CLASSES else ""
        alike.setdefault(figure.name + apart, []).append(figure)
        yield Figure(f"{figure.name}: {table.name}", figure.unit, figure.first, figure.second)
    for name, figures in alike.items():
        first, second = (
            [statistics.geometric_mean(one_round) for one_round in zip(*side, strict=True)]
            for side in ([each.first for each in figures], [each.second for each in figures])
        )
        yield Figure(f"{name}: mean of {len(figures)} tables", figures[0].unit, first, second)


@dataclass(frozen=True)
class Lab:
    build: Path
    scratch: Path
    models: Path
    tables: tuple[Table, ...]
    rounds: range

    def run(self, program: str, *arguments: object) -> dict[str, float]:
        command = [str(self.build / "tests" / program), *map(str, arguments)]
        done = subprocess.run(command, cwd=self.scratch, stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)
