"""Keeps one small file for each method, table and split, so that a run can resume."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .tables import Table


@dataclass(frozen=True)
class Results:
    folder: Path

    def has(self, method: str, table: Table, seed: int) -> bool:
        return self._path(method, table, seed).exists()

    def save(self, method: str, table: Table, seed: int, figures: dict[str, float]) -> None:
        path = self._path(method, table, seed)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(figures))
        partial.replace(path)

    def drop(self, method: str) -> None:
        shutil.rmtree(self.folder / method, ignore_errors=True)

    def load(self, methods: list[str], tables: list[Table], seeds: range) -> pd.DataFrame:
        """A row for each finished run."""
        return pd.DataFrame(
            {"method": method, "table": table.name, "task": table.family, "seed": seed}
            | {"matches_paper": table.matches_paper}
            | json.loads(self._path(method, table, seed).read_text())
            for method in methods
            for table in tables
            for seed in seeds
            if self.has(method, table, seed)
        )

    def _path(self, method: str, table: Table, seed: int) -> Path:
        return self.folder / method / f"{table.name}.{seed}.json"
