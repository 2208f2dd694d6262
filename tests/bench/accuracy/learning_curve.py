"""Tables of growing size with one smooth target, to show how test error falls with the rows."""

from pathlib import Path

import numpy as np
import pandas as pd

from .measures import measure
from .results import Results
from .service import serve
from .tables import Split, Table

TRAINING_ROWS = (1_000, 3_000, 10_000, 30_000, 100_000)
TEST_ROWS = 20_000
FEATURES = 10


def run_learning_curve(
    methods: list[str], seeds: range, results: Results, binaries: Path
) -> pd.DataFrame:
    """Each method's mean 1 - R² against the noiseless target, by the number of training rows."""
    with serve(binaries) as service:
        tables = {
            rows: Table(service.scratch / f"smooth-{rows}.csv", "y", "regression")
            for rows in TRAINING_ROWS
        }
        for seed in seeds:
            for rows, table in tables.items():
                for method in methods:
                    if not results.has(method, table, seed):
                        split = _draw(service.scratch / f"{seed}", table, rows, seed)
                        results.save(
                            method, table, seed, measure(split, service.fit(method, split))
                        )
    runs = results.load(methods, list(tables.values()), seeds)
    runs["training rows"] = runs["table"].map({table.name: rows for rows, table in tables.items()})
    return 1 - runs.pivot_table("score", "training rows", "method", sort=False)


def _draw(folder: Path, table: Table, rows: int, seed: int) -> Split:
    """Friedman's first function of five of the features. Only training rows get unit noise."""
    random = np.random.default_rng(seed)
    x = random.random((TEST_ROWS + rows, FEATURES)).round(5)
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + x[:, 3:5] @ [10, 5]
    y[TEST_ROWS:] += random.standard_normal(rows)
    folder.mkdir(exist_ok=True)
    drawn = Table(folder / table.path.name, table.target, table.task)
    pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(drawn.path, index=False)
    test, training = np.split(np.arange(len(y)), [TEST_ROWS])
    return Split(drawn, seed, training, validation=training[:0], test=test)
