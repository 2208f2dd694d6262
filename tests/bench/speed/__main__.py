"""Measures speed, on two idle cores. From the checkout: python -m tests.bench.speed"""

import argparse
import tempfile
from pathlib import Path

import onnxruntime
import sklearn
import xgboost

from . import decisions, latency, scoring, serving, training
from .lab import Figure, Lab

CHECKOUT = Path(__file__).resolve().parents[3]
PARTS = {
    "scoring": scoring.measure,
    "serving": serving.measure,
    "latency": latency.measure,
    "decisions": decisions.measure,
    "training": training.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.bench.speed", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parser.add_argument("--rounds", type=int, default=5, help="default: 5")
    parser.add_argument("--build", type=Path, default=CHECKOUT / "build", help="with the tests")
    arguments = parser.parse_args()

    notes = [f"{peer.__name__} {peer.__version__}" for peer in (xgboost, sklearn, onnxruntime)]
    print("| Ratio of | Unit | Numerator | Denominator | Median ratio | Range of the ratio |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(arguments.build.resolve(), Path(scratch), arguments.rounds)
        for part in arguments.parts:
            for result in PARTS[part](lab):
                if isinstance(result, Figure):
                    print(result.row(), flush=True)
                else:
                    notes.append(result)
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
