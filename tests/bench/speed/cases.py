"""Each real table with its models, trained as in the accuracy benchmark, and rows to send them."""

import functools
import pickle
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from nsnt import _tables
from nsnt._messages import new

from ..accuracy.category_peers import fit_catboost, fit_lightgbm
from ..accuracy.measures import Fit
from ..accuracy.service import MODEL, Service, serve
from ..accuracy.tables import Split, labelled_features, make_split
from .lab import Lab

SINGLE_ROWS = 100
METHODS = {"network": "default", "scorecard": "scorecard"}
PEERS: dict[str, Callable[[Split], Fit]] = {"catboost": fit_catboost, "lightgbm": fit_lightgbm}


@dataclass(frozen=True)
class Case:
    """A model is trained when it is first wanted, and then kept in the lab's folder."""

    lab: Lab
    split: Split

    @property
    def name(self) -> str:
        return self.split.table.name

    def rows(self, count: int) -> pd.DataFrame:
        """The test rows, repeated as far as is needed."""
        rows = labelled_features(self.split.table).iloc[np.resize(self.split.test, count)]
        return rows.reset_index(drop=True)

    def model_file(self, kind: str) -> Path:
        file = self.lab.models / f"{self.name}-{kind}.nsnt"
        if not file.exists():
            with serve(self.lab.build / "bin") as service:
                service.train(METHODS[kind], self.split, self.split.seed)
                service.run("export", MODEL, "--format=model", f"--output={file}")
        return file

    def peer(self, name: str) -> Any:
        file = self.lab.models / f"{self.name}-{name}.pickle"
        if not file.exists():
            file.write_bytes(pickle.dumps(PEERS[name](self.split).model))
        return pickle.loads(file.read_bytes())

    def load(self, service: Service) -> None:
        """Makes this table's models the newest versions of "network" and "scorecard"."""
        for kind in METHODS:
            service.run("import", kind, str(self.model_file(kind)))

    def batch_request(self, count: int, **fields: Any) -> Path:
        """A file with a PredictRequest for `count` rows, packed as the Python client packs them."""
        request = new("PredictRequest", read={"missing_values": [""]}, **fields)
        with mock.patch.object(_tables, "PIECE_BYTES", 1 << 30):
            request.data.CopyFrom(next(_tables.pieces(self.rows(count))))
        file = self.lab.scratch / "batch"
        file.write_bytes(request.SerializeToString())
        return file

    def row_requests(self, kind: str, **fields: Any) -> list[Path]:
        """Files with a request of `kind` for each of some rows."""
        folder = Path(tempfile.mkdtemp(dir=self.lab.scratch))
        for number, row in self.rows(SINGLE_ROWS).iterrows():
            request = new(kind, **fields)
            for name, cell in row.items():
                request.data.columns.add(
                    name=name, **{"texts" if isinstance(cell, str) else "numbers": [cell]}
                )
            (folder / str(number)).write_bytes(request.SerializeToString())
        return list(folder.iterdir())

    def csv_file(self, count: int) -> Path:
        file = self.lab.scratch / f"{self.name}-{count}.csv"
        self.rows(count).to_csv(file, index=False)
        return file


@functools.cache
def cases(lab: Lab) -> dict[str, Case]:
    return {table.name: Case(lab, make_split(table, seed=0)) for table in lab.tables}
