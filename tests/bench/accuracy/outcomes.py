"""Runs the studies of losses and of intervals, whose figures differ from those of the others."""

import itertools
import sys
from pathlib import Path

import pandas as pd

from .intervals import measure_intervals
from .losses import LOSSES, measure_loss
from .results import Results
from .tables import Table, find_tables, make_split

# How each study measures one run, and the figure that it also gives as a share of LightGBM's.
STUDIES = {
    "losses": (measure_loss, "deviance explained"),
    "intervals": (measure_intervals, "width"),
}


def study_tables(study: str, real_size: Path, names: list[str] | None) -> list[Table]:
    if study == "intervals":
        tables = find_tables(real_size, ["regression"])
    else:
        tables = [one for one in find_tables(real_size / "special", ["."]) if one.name in LOSSES]
    if unknown := set(names or []) - {table.name for table in tables}:
        sys.exit(f"not in this study: {', '.join(sorted(unknown))}")
    return [table for table in tables if not names or table.name in names]


def run_study(
    study: str,
    methods: list[str],
    tables: list[Table],
    seeds: range,
    results: Results,
    binaries: Path,
) -> pd.DataFrame:
    """The mean of each figure over the splits, for each table and method."""
    measure, compared = STUDIES[study]
    for seed, table, method in itertools.product(seeds, tables, methods):
        if not results.has(method, table, seed):
            print(f"split {seed}: {table.name}, {method}", file=sys.stderr)
            results.save(method, table, seed, measure(method, make_split(table, seed), binaries))
    runs = results.load(methods, tables, seeds).drop(columns=["task", "seed", "matches_paper"])
    means = runs.groupby(["table", "method"]).mean()
    if "lightgbm" in methods:
        peer = means[compared].xs("lightgbm", level="method")
        means[f"{compared} / LightGBM's"] = means[compared].div(peer, level="table")
    return means.set_axis(pd.Index(map(", ".join, means.index), name="table, method"))
