"""Measures speed, on two idle cores. From the checkout: python -m tests.bench.speed"""

import argparse
import os
import tempfile
from pathlib import Path

import catboost
import lightgbm

from ..accuracy.tables import REAL_SIZE_FOLDERS, find_tables
from . import CHECKOUT, decisions, growth, latency, refitting, scoring, serving, threads, training
from .lab import Figure, Lab

PARTS = {
    part.__name__.rpartition(".")[2]: part.measure
    for part in (scoring, serving, latency, decisions, training, threads, growth, refitting)
}


def main() -> None:
    data = Path(os.environ.get("NSNT_DATA", CHECKOUT.parent / "shared/data")) / "real-size"
    parser = argparse.ArgumentParser(prog="python -m tests.bench.speed", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--rounds", type=int, default=3, help="default: 3")
    add("--build", type=Path, default=CHECKOUT / "build", help="with the tests")
    add("--data", type=Path, default=data, help="holds manifest.csv; default: $NSNT_DATA/real-size")
    add("--models", type=Path, help="a folder that keeps the models to score from run to run")
    arguments = parser.parse_args()
    if not (arguments.data / "manifest.csv").exists():
        parser.error(f"{arguments.data} has no manifest.csv; name the tables' folder with --data")

    tables = tuple(find_tables(arguments.data, REAL_SIZE_FOLDERS))
    notes = [f"{peer.__name__} {peer.__version__}" for peer in (catboost, lightgbm)]
    print("| Ratio of | Unit | Numerator | Denominator | Median ratio | Range of the ratio |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        models = Path(arguments.models or scratch).resolve()
        models.mkdir(exist_ok=True)
        lab = Lab(arguments.build.resolve(), Path(scratch), models, tables, range(arguments.rounds))
        for part in arguments.parts:
            for result in PARTS[part](lab):
                if isinstance(result, Figure):
                    print(result.row(), flush=True)
                else:
                    notes.append(result)
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
