"""One column of a list, an array or a data frame, in a form that the kernels read."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ..aliases import Array, Ints
from ..errors import DataError
from ..kernels.strings import Strings, as_numbers

# A 1-D array of numbers or booleans, or strings.
Column: TypeAlias = Array | Strings


def library(value: object) -> str:
    """The package that a value's type comes from, which spares importing it to ask."""
    for kind in type(value).__mro__:
        if (package := kind.__module__.partition(".")[0]) in ("pandas", "polars", "pyarrow"):
            return package
    return ""


def validated(data: Any) -> Any:
    """Arrow lets any bytes pass for UTF-8, and Polars takes its word."""
    if library(data) == "pyarrow" and hasattr(data, "validate"):
        try:
            data.validate(full=True)
        except ValueError as error:
            raise DataError(f"the Arrow data are not valid: {error}") from None
    return data


def to_column(raw: Any) -> Column:
    """Raises TypeError(cause, row) for a cell that is not a single value."""
    if isinstance(raw, Strings):
        return raw
    if isinstance(raw, np.ma.MaskedArray):
        return _from_values(raw.tolist())
    if isinstance(raw, np.ndarray):
        return raw if raw.dtype.kind in "fiub" else _from_values(_listed(raw))
    match library(raw):
        case "pandas":
            return _from_pandas(raw)
        case "polars" | "pyarrow":
            return _from_polars(validated(raw))
    return _from_values(raw if type(raw) is list else list(raw))


def _listed(array: Array) -> list[Any]:
    # tolist() would turn nanosecond times into bare integers.
    return list(array) if array.dtype.kind in "Mm" else array.tolist()


def _from_values(values: list[Any]) -> Column:
    numbers = as_numbers(values)
    return Strings.of(values) if numbers is None else numbers


def _from_pandas(series: Any) -> Column:
    if isinstance(series.dtype, np.dtype):
        return to_column(series.to_numpy())
    if getattr(series.dtype, "storage", None) == "pyarrow":
        return _from_polars(series.array.__arrow_array__())
    return _from_values(series.to_numpy(dtype=object).tolist())


def _from_polars(raw: Any) -> Column:
    import polars as pl

    series = raw if isinstance(raw, pl.Series) else pl.Series(raw)
    kind, gaps = series.dtype, series.null_count()
    if kind.is_nested() or kind in (pl.Object, pl.Binary) or kind == pl.Duration:
        return _from_values(series.to_list())
    if kind in (pl.Int128, pl.UInt128):  # NumPy has no such types
        return _from_values(series.to_list())
    if kind == pl.Datetime:
        # Spelt as Python spells them, so that times match whatever holds them.
        times = series.dt.cast_time_unit("us").cast(pl.String)
        return Strings.of_series(times.str.replace(".000000", "", literal=True))
    if kind.is_decimal() or kind == pl.Null:
        return series.cast(pl.Float64).to_numpy()
    if kind.is_float() or (kind == pl.Boolean and not gaps):
        return series.to_numpy()
    if kind.is_integer():
        numbers = series.to_numpy()
        # Beside a gap, integers become floats, which would blur long codes.
        return _from_values(series.to_list()) if gaps and (abs(numbers) >= 2**53).any() else numbers
    return Strings.of_series(series.cast(pl.String))


def to_strings(column: Column) -> Strings:
    return column if isinstance(column, Strings) else Strings.of(column.tolist())


def is_categorical(raw: Any) -> bool:
    """Whether the column's own type says that it holds categories."""
    kind = getattr(raw, "dtype", None) if library(raw) != "pyarrow" else raw.type
    return type(kind).__name__ in ("CategoricalDtype", "Categorical", "Enum", "DictionaryType")


def values_at(raw: Any, rows: Ints) -> list[Any]:
    """Some cells as Python values of their own types."""
    match library(raw):
        case "pandas":
            values = raw.take(rows).tolist()
        case "polars":
            values = raw.gather(rows).to_list()
        case "pyarrow":
            values = raw.take(rows).to_pylist()
        case _:
            values = [raw[row] for row in rows.tolist()]
    # item() would turn nanosecond times into bare integers.
    return [
        v.item() if isinstance(v, np.generic) and v.dtype.kind not in "Mm" else v for v in values
    ]


def joined(columns: list[Column]) -> Column:
    """The columns end to end, sharing no memory with them."""
    arrays = [column for column in columns if not isinstance(column, Strings)]
    if len(arrays) == len(columns):
        return np.concatenate(arrays)
    return Strings.joined([to_strings(column) for column in columns])
