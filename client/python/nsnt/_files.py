"""Parquet files and workbooks, which pandas reads because the server reads only text."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ._arrow import exact_dtype
from ._errors import InputError


def _parquet(path: Path) -> pd.DataFrame:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise ImportError("Parquet files need pyarrow: pip install pyarrow") from error
    frame = parquet.read_table(path).to_pandas(types_mapper=exact_dtype)
    # Every named column stays a column, even if it was once a pandas index.
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(named).reset_index(drop=True)


def _workbook(path: Path) -> pd.DataFrame:
    # Left to itself, pandas would turn the text "007" into the number 7, and "None" into a gap.
    return pd.read_excel(path, dtype=object, keep_default_na=False, na_values=[""]).infer_objects()


# By suffix, the first bytes and the reader. Both must fit: many an ".xls" export is plain text.
_FORMATS: dict[str, tuple[bytes, Callable[[Path], pd.DataFrame]]] = {
    ".parquet": (b"PAR1", _parquet),
    ".pq": (b"PAR1", _parquet),
    ".xlsx": (b"PK\x03\x04", _workbook),
    ".xlsm": (b"PK\x03\x04", _workbook),
    ".xls": (b"\xd0\xcf\x11\xe0", _workbook),
}


def read_binary(path: Path) -> pd.DataFrame | None:
    """The table in `path`, or None if that is text. A file that cannot be opened raises OSError."""
    with path.open("rb") as file:
        start, read = _FORMATS.get(path.suffix.lower(), (b"", None))
        if read is None or file.read(len(start)) != start:
            return None
    try:
        return read(path)
    except (ImportError, MemoryError):  # The message names the package to install.
        raise
    except Exception as error:  # Each engine has its own kinds.
        raise InputError(f"{path} cannot be read: {error}") from error
