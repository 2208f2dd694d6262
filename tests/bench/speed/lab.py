"""What the parts of the benchmark share: the tables, our programs and the form of a result."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xgboost

FEATURES = 20
BATCH_ROWS = 10_000
TRAINING_ROWS = 1_000_000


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


def smooth_table(rows: int, seed: int) -> np.ndarray:
    """Friedman's first function plus a wave along all the features, with noise of variance 1."""
    random = np.random.default_rng(seed)
    x = random.random((rows, FEATURES))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3]
    y += 5 * x[:, 4] + 3 * np.sin(x @ np.resize([1.0, -1.0], FEATURES))
    return np.column_stack([x, y + random.normal(size=rows)])


def fit_xgboost(table: np.ndarray, threads: int) -> xgboost.Booster:
    data = xgboost.QuantileDMatrix(table[:, :-1], table[:, -1], nthread=threads)
    return xgboost.train({"max_depth": 6, "eta": 0.1, "nthread": threads}, data, 300)


def median_seconds(work: Callable[[], object], budget: float = 0.5) -> float:
    times: list[float] = []
    while sum(times) < budget:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


class Lab:
    def __init__(self, build: Path, scratch: Path, rounds: int) -> None:
        self.build = build
        self.scratch = scratch
        self.rounds = range(rounds)
        self.training = smooth_table(TRAINING_ROWS, seed=1)
        self.training.tofile(scratch / "training")
        self.test = smooth_table(BATCH_ROWS, seed=2)
        self.test.tofile(scratch / "test")

    def run(self, program: str, *arguments: object) -> dict[str, float]:
        command = [str(self.build / "tests" / program), *map(str, arguments)]
        done = subprocess.run(command, cwd=self.scratch, stdout=subprocess.PIPE, check=True)
        return json.loads(done.stdout)

    def train(
        self, model: str, options: str, rows: int, threads: int, table: str = "training"
    ) -> dict[str, float]:
        """No rows are held out, so that every method learns from the same ones."""
        options += ' target: "y" holdout: 0'
        return self.run("speed_local", "train", table, rows, threads, options, model)

    def predict(self, model: str, budget: float = 0.5) -> dict[str, float]:
        """Times the test rows as one batch, and leaves the answers for `predictions`."""
        return self.run("speed_local", "predict", model, "test", BATCH_ROWS, budget, "predictions")

    def predictions(self) -> np.ndarray:
        return np.fromfile(self.scratch / "predictions")

    def test_error(self, predictions: np.ndarray) -> float:
        return float(np.mean((predictions - self.test[:, -1]) ** 2))
