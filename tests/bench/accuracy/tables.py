"""Benchmark tables and their seeded 50/25/25 splits."""

import csv
import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

MANY_CLASSES = "many-classes"
REAL_SIZE_FOLDERS = ["classification", "regression", MANY_CLASSES]


@dataclass(frozen=True)
class Table:
    """A CSV file and what its folder's manifest says about it."""

    path: Path
    target: str
    task: str
    categorical: tuple[str, ...] = ()
    matches_paper: bool = False

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def has_classes(self) -> bool:
        return self.task == "classification"

    @property
    def family(self) -> str:
        """The tables that it is averaged with."""
        return MANY_CLASSES if self.path.parent.name == MANY_CLASSES else self.task


@dataclass(frozen=True)
class Split:
    """Row numbers of a table's three parts."""

    table: Table
    seed: int
    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    @property
    def fitted(self) -> np.ndarray:
        """The rows that every method's final model is fitted on."""
        return np.concatenate([self.training, self.validation])


def find_tables(data: Path, folders: list[str]) -> list[Table]:
    """The tables in `folders` of `data`. A folder's own manifest.csv comes before `data`'s."""
    tables = []
    for folder in folders:
        own = data / folder / "manifest.csv"
        with (own if own.exists() else data / "manifest.csv").open(encoding="utf-8") as file:
            manifest = {row["name"]: row for row in csv.DictReader(file)}
        paths = sorted(set((data / folder).glob("*.csv")) - {own})
        tables += [_describe(path, manifest[path.stem]) for path in paths]
    return tables


def _describe(path: Path, entry: dict[str, str]) -> Table:
    task = "regression" if entry["task"] == "regression" else "classification"
    return Table(
        path=path,
        target=entry["target"],
        task=task,
        categorical=tuple(filter(None, entry["categorical_columns"].split("|"))),
        # Tables of other kinds, such as the oblique ones, are matched to other papers.
        matches_paper=entry.get("matches_paper") == "yes" and entry["task"] == task,
    )


@functools.lru_cache(maxsize=1)
def read_cells(table: Table) -> pd.DataFrame:
    """The table as text, so that the server gets each cell as it was written."""
    return pd.read_csv(table.path, dtype=str, keep_default_na=False)


def class_names(table: Table) -> list[str]:
    return sorted(read_cells(table)[table.target].unique())


def targets(table: Table) -> np.ndarray:
    """The target's values, or each row's index into `class_names`."""
    cells = read_cells(table)[table.target]
    if table.has_classes:
        return pd.Categorical(cells, class_names(table)).codes.astype(int)
    return cells.astype(float).to_numpy()


def one_hot_features(table: Table) -> np.ndarray:
    """The features as numbers: an indicator for each level, and NaN for a missing number."""
    cells = read_cells(table).drop(columns=table.target)
    encoded = pd.get_dummies(cells, columns=list(table.categorical))
    return encoded.replace("", np.nan).astype(float).to_numpy()


def labelled_features(table: Table) -> pd.DataFrame:
    """The features as numbers and categories; a missing label is a category of its own."""
    cells = read_cells(table).drop(columns=table.target)
    return pd.DataFrame(
        {
            name: column.astype("category")
            if name in table.categorical
            else column.replace("", np.nan).astype(float)
            for name, column in cells.items()
        }
    )


def make_split(table: Table, seed: int) -> Split:
    """Half of the rows to train, a quarter to validate, a quarter to test; stratified by class."""
    target = targets(table)

    def cut(rows: np.ndarray, share: float) -> list[np.ndarray]:
        strata = target[rows] if table.has_classes else None
        return train_test_split(rows, test_size=share, random_state=seed, stratify=strata)

    fitted, test = cut(np.arange(len(target)), 1 / 4)
    training, validation = cut(fitted, 1 / 3)
    return Split(table, seed, training, validation, test)
