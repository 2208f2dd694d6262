"""Scores each kind of model on held-out rows of real tables.

Run this file to replace the expected scores in quality.csv with those of the current build.
"""

import csv
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import Server, shared_table

EXPECTED = Path(__file__).with_name("quality.csv")

# The flags of each kind that is scored on every table without a treatment.
KINDS = {
    "default": [],
    "scorecard": ["--kind", "scorecard"],
    "exact": ["--exact"],
    "cart": ["--kind", "cart"],
    "oblique": ["--kind", "oblique"],
}
CAUSAL_KINDS = {"causal": ["--kind", "causal"]}


@dataclass(frozen=True)
class Table:
    """A shared table, whose last column is its target."""

    name: str
    measure: str  # A key of the scores that `nsnt evaluate` prints.
    margin: float  # How far a score may lie from the expected one, on either side.
    flags: tuple[str, ...] = ()
    most_training_rows: int = 2000  # Keeps the test quick. Every other row is held out.

    @property
    def kinds(self) -> dict[str, list[str]]:
        return CAUSAL_KINDS if "--treatment" in self.flags else KINDS


REGRESSION = ("--task", "regression")
CLASSES = ("--task", "classification")
MAIL = ("--treatment", "segment", "--control-arm", "No E-Mail", "--treated-arm", "Womens E-Mail")
TABLES = [
    Table("regression/autompg", "r2", 0.02, (*REGRESSION, "--categorical", "origin")),
    Table("regression/concrete-data", "r2", 0.02, REGRESSION),
    Table("regression/abalone", "r2", 0.02, REGRESSION, most_training_rows=600),
    Table("classification/credit-a", "roc_auc", 0.02, CLASSES),
    Table("classification/german", "roc_auc", 0.02, CLASSES),
    Table("classification/mammographic", "roc_auc", 0.02, CLASSES),
    Table("classification/wine", "roc_auc", 0.02, CLASSES),
    Table("oblique/thyroid-ann", "roc_auc", 0.02, CLASSES, most_training_rows=600),
    Table("real-size/classification/hmeq", "roc_auc", 0.01, CLASSES),
    Table("real-size/classification/heloc", "roc_auc", 0.01, CLASSES),
    Table("causal/hillstrom", "qini", 0.001, MAIL, most_training_rows=40_000),
]
CASES = [(table, kind) for table in TABLES for kind in table.kinds]


def train(server: Server, table: Table, kind: str) -> tuple[str, str]:
    """Trains on at most two thirds of the rows. Gives the model's name and the other rows."""
    path = shared_table(table.name)
    header, *rows = path.read_text().splitlines(keepends=True)
    random.Random(0).shuffle(rows)
    cut = min(2 * len(rows) // 3, table.most_training_rows)
    model = f"{path.stem}-{kind}"
    flags = ["--target", header.strip().split(",")[-1], "--holdout", "0", *table.flags]
    server.nsnt("train", model, "-", *flags, *table.kinds[kind], stdin=header + "".join(rows[:cut]))
    return model, header + "".join(rows[cut:])


def score(server: Server, table: Table, model: str, rows: str) -> float:
    reply = server.nsnt("evaluate", model, "-", "--format", "json", stdin=rows).json()
    return reply["scores"][table.measure]


def expected_scores() -> dict[tuple[str, str], float]:
    """By table name and kind."""
    with EXPECTED.open(newline="") as file:
        return {(row["table"], row["kind"]): float(row["score"]) for row in csv.DictReader(file)}


def refresh() -> None:
    lines = ["table,kind,measure,score"]
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        try:
            server.wait_until_serving()
            for table, kind in CASES:
                figure = score(server, table, *train(server, table, kind))
                lines.append(f"{table.name},{kind},{table.measure},{figure:.4f}")
                print(lines[-1], flush=True)
        finally:
            server.close()
    EXPECTED.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    refresh()
