"""Convert polars and Arrow columns to pandas. narwhals is imported on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from catlib.errors import InputError
from catlib.frame.factors import PREFIX_ROW_COUNT
from catlib.validation import make_table_type_error

if TYPE_CHECKING:
    import narwhals as nw

# The name of a categorical's `categories` when it only encodes text, and must be read as text.
ENCODED_TEXT = "encoded text"

# By lazy engine, the method that loads the rows.
_COLLECT_METHODS = {
    "duckdb": "df",
    "polars": "collect",
    "pyspark": "toPandas",
    "pyspark[connect]": "toPandas",
}

type NativeTable = Any  # pandas, polars, Arrow, DuckDB or PySpark, of which only pandas is required
type ColumnSource = pd.DataFrame | ConvertedTable


class ConvertedTable:
    """The part of a DataFrame's interface that reads columns. Each is converted on first use."""

    def __init__(self, table: nw.DataFrame) -> None:
        self.columns, self.index = pd.Index(table.columns), pd.RangeIndex(len(table))
        self._table = table
        self._converted: dict[str, pd.Series] = {}

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, name: str) -> pd.Series:
        if name not in self._converted:
            values = self._table.get_column(name).to_native()
            is_declared = self._is_pandas_categorical(name)
            self._converted[name] = values.to_pandas() if is_declared else convert_column(values)
        return self._converted[name]

    def to_pandas(self) -> pd.DataFrame:
        return pd.DataFrame({name: self[name] for name in self.columns}, self.index)

    def _is_pandas_categorical(self, name: str) -> bool:
        """Return whether Arrow took the column, and so the order of its levels, from pandas."""
        if not self._table.implementation.is_pyarrow():
            return False
        metadata = self._table.to_native().schema.pandas_metadata or {"columns": []}
        return any(
            (column["name"], column["pandas_type"]) == (name, "categorical")
            for column in metadata["columns"]
        )


def read_table(data: NativeTable, name: str = "data") -> ColumnSource:
    """Return the columns of a table that is in memory. `name` is the argument's."""
    if isinstance(data, pd.DataFrame | ConvertedTable):
        return data
    if (table := wrap_table(data, name)) is None:
        raise make_table_type_error(data, name)
    if (collect_call := find_collect_call(table, name)) is not None:
        raise InputError(
            f"This needs the individual rows, and {name} is a lazy table. Pass {collect_call}."
        )
    return ConvertedTable(table)


def convert_table(data: NativeTable, name: str) -> NativeTable:
    """Convert every column if `data` is another library's table; otherwise return `data`."""
    if wrap_table(data, name) is None:
        return data
    table = read_table(data, name)
    return table.to_pandas() if isinstance(table, ConvertedTable) else table


def wrap_table(data: NativeTable, name: str = "data") -> NativeTable:
    """Return a narwhals frame, or None if `data` is from pandas or is no supported table."""
    if isinstance(data, pd.DataFrame | np.ndarray | list):
        return None
    import narwhals as nw

    if (pyarrow := nw.dependencies.get_pyarrow()) and isinstance(data, pyarrow.RecordBatch):
        data = pyarrow.Table.from_batches([data])
    try:
        table = nw.from_native(data, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise InputError(f"{name} has columns with the same name. Rename or drop one.") from None
    is_lazy = isinstance(table, nw.LazyFrame) and table.implementation.value in _COLLECT_METHODS
    return table if is_lazy or isinstance(table, nw.DataFrame) else None


def find_collect_call(table: NativeTable, name: str = "data") -> str | None:
    """Return the code that loads the rows of a narwhals frame, or None if it is not lazy."""
    import narwhals as nw

    if not isinstance(table, nw.LazyFrame):
        return None
    return f"{name}.{_COLLECT_METHODS[table.implementation.value]}()"


def convert_column(values: NativeTable) -> pd.Series:
    """Convert a polars or Arrow column. The engine encodes text, so no row becomes a `str`."""
    import narwhals as nw

    if nw.dependencies.is_polars_series(values):
        return pd.Series(_convert_polars_column(values), name=values.name, copy=False)
    if not hasattr(values, "dictionary_encode"):
        return values if isinstance(values, pd.Series) else values.to_pandas()
    if str(values.type) in ("string", "large_string", "string_view"):
        values = values.dictionary_encode()
    series = values.to_pandas()
    if not isinstance(series.dtype, pd.CategoricalDtype) or series.dtype.ordered:
        return series
    # An unordered dictionary lists its values by first appearance, which is not a level order.
    if pd.api.types.infer_dtype(categories := series.dtype.categories) != "string":
        return series.astype(object)
    return pd.Series(_encode_text(series.array.codes, categories), name=series.name)


def is_encoded_text(values: pd.Series) -> bool:
    dtype = values.dtype
    return isinstance(dtype, pd.CategoricalDtype) and dtype.categories.name == ENCODED_TEXT


def _convert_polars_column(values: NativeTable) -> object:
    """Convert through NumPy, because polars' `to_pandas` requires pyarrow."""
    import polars as pl

    def get_codes(column: pl.Series) -> np.ndarray:
        return column.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()

    dtype = values.dtype
    if dtype == pl.Enum:
        return pd.Categorical.from_codes(get_codes(values), dtype.categories.to_list(), True)
    if dtype in (pl.String, pl.Categorical):
        # The first rows usually have every label, which saves a pass over the others.
        for rows in (values.head(PREFIX_ROW_COUNT), values):
            labels = rows.unique().drop_nulls().cast(pl.String).sort()
            encoded = values.cast(pl.Enum(labels), strict=False)
            if encoded.null_count() == values.null_count():
                break
        return _encode_text(get_codes(encoded), labels.to_list())
    if dtype.is_decimal() or dtype == pl.Int128:
        return values.cast(pl.Float64).to_numpy()
    if dtype == pl.Boolean and values.has_nulls():
        return pd.arrays.BooleanArray(
            values.fill_null(False).to_numpy(), values.is_null().to_numpy()
        )
    if dtype.is_nested() or getattr(dtype, "time_zone", None):
        return values.to_list()
    return values.to_numpy()


def _encode_text(codes: np.ndarray, labels: list[str] | pd.Index) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(labels, name=ENCODED_TEXT))
