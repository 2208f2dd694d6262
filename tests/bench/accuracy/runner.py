"""Runs the methods that have no result yet, split by split."""

import contextlib
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from .measures import measure
from .peers import PEERS
from .results import Results
from .service import serve
from .tables import Table, make_split


@dataclass(frozen=True)
class Plan:
    methods: list[str]
    tables: list[Table]
    seeds: range
    results: Results
    binaries: Path


def run(plan: Plan, workers: int) -> None:
    """Every table gets its first split before any gets its second."""
    with ProcessPoolExecutor(workers, initializer=threadpool_limits, initargs=(1,)) as pool:
        tasks = [
            pool.submit(_run_split, plan, table, seed)
            for seed in plan.seeds
            for table in plan.tables
        ]
        try:
            for task in tasks:
                task.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _run_split(plan: Plan, table: Table, seed: int) -> None:
    """Runs the methods one after another, so that their times share the machine's conditions."""
    methods = [method for method in plan.methods if not plan.results.has(method, table, seed)]
    if not methods:
        return
    split = make_split(table, seed)
    with contextlib.ExitStack() as stack:
        if not set(methods) <= set(PEERS):
            service = stack.enter_context(serve(plan.binaries))
        for method in methods:
            print(f"split {seed}: {table.name}, {method}", file=sys.stderr)
            fit = PEERS[method](split) if method in PEERS else service.fit(method, split)
            plan.results.save(method, table, seed, measure(split, fit))
