"""Prints oblique trees' test accuracy beside CART's and the published figures.

From the checkout: python -m tests.bench.trees.oblique DATA
"""

import argparse
import json
from pathlib import Path

import pandas as pd

from ..accuracy.service import Service, serve
from ..accuracy.tables import Split, find_tables, make_split, read_cells

# Each table's published depth and accuracy.
PUBLISHED = {
    "bank-marketing": (3, 89.6),
    "framingham": (2, 83.3),
    "image-segmentation": (4, 86.0),
    "letter-recognition": (6, 72.0),
    "magic-gamma-telescope": (5, 88.6),
    "skin-segmentation": (4, 99.9),
    "thyroid-ann": (3, 99.9),
}
METHODS = {
    "Optimised": ["--kind=oblique"],
    "Data-driven": ["--kind=oblique", "--directions=data-driven"],
    "Random": ["--kind=oblique", "--directions=random"],
    "CART": ["--kind=cart"],
}


def accuracies(service: Service, split: Split, depth: int) -> dict[str, float]:
    """Each method's accuracy on the test rows, in percent."""
    table, cells = split.table, read_cells(split.table)
    fitted, test = service.scratch / "fitted.csv", service.scratch / "test.csv"
    cells.iloc[split.fitted].to_csv(fitted, index=False)
    cells.iloc[split.test].to_csv(test, index=False)
    flags = [f"--target={table.target}", "--task=classification", f"--max-depth={depth}"]
    flags += [f"--seed={split.seed}", "--holdout=0"]
    found = {}
    for method, method_flags in METHODS.items():
        service.run("train", "tree", str(fitted), *flags, *method_flags)
        scores = json.loads(service.run("evaluate", "tree", str(test), "--format=json"))["scores"]
        found[method] = 100 * scores["accuracy"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with manifest.csv and oblique/")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the built programs")
    parser.add_argument("--splits", type=int, default=5, help="random 75/25 splits of each table")
    arguments = parser.parse_args()

    rows = {}
    with serve(arguments.bin) as service:
        for table in find_tables(arguments.data, ["oblique"]):
            depth, published = PUBLISHED[table.name]
            splits = (make_split(table, seed) for seed in range(arguments.splits))
            means = pd.DataFrame(accuracies(service, split, depth) for split in splits).mean()
            rows[f"{table.name} ({depth})"] = {"Published": published, **means}
    results = pd.DataFrame(rows).T
    results.loc["Mean"] = results.mean()
    print(results.round(1).to_string())


if __name__ == "__main__":
    main()
