"""Polars frames and Arrow tables as pandas frames. Neither library is imported here."""

import re
from typing import Any, Protocol

import pandas as pd


class ArrowTable(Protocol):
    """A Polars DataFrame, or an Arrow Table or RecordBatch."""

    @property
    def columns(self) -> Any: ...

    @property
    def schema(self) -> Any: ...


def to_pandas(data: Any) -> Any:
    """`data` as a pandas frame if it is an ArrowTable, and otherwise as it is."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(data).__mro__}
    if ("polars", "DataFrame") in kinds:
        # Its own to_pandas needs pyarrow.
        return pd.DataFrame({column.name: _from_polars(column) for column in data.get_columns()})
    if kinds & {("pyarrow", "Table"), ("pyarrow", "RecordBatch")}:
        # Every named column stays a column, even if it was once a pandas index.
        frame = data.to_pandas(ignore_metadata=True, types_mapper=exact_dtype)
        return frame.loc[:, [not re.fullmatch(r"__index_level_\d+__", name) for name in frame]]
    return data


def exact_dtype(arrow_type: Any) -> Any:
    """A types_mapper. Arrow would turn integers with a gap into doubles, and merge long codes."""
    return {"int64": pd.Int64Dtype(), "uint64": pd.UInt64Dtype()}.get(str(arrow_type))


def without_arrow(column: pd.Series) -> pd.Series:
    """A column of an ArrowDtype, in the dtype that it would get as part of an Arrow table."""
    return column.array.__arrow_array__().to_pandas(types_mapper=exact_dtype)


def _from_polars(column: Any) -> Any:
    if column.dtype.base_type().__name__ in ("Categorical", "Enum"):
        return pd.Categorical(column.to_list())
    if column.dtype.is_integer() and column.null_count():
        return pd.array(column.to_list())  # Doubles would merge long codes.
    return column.to_numpy()
