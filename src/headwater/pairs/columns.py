"""From what the user gives to two named columns of numbers with no gaps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from headwater.arrays import Bools, Floats
from headwater.errors import HeadwaterError, listed
from headwater.table import ColumnType, Table, load_table
from headwater.table.reading import counted

FEWEST_ROWS = 20
#: In typical deviations. Beside a fill value such as 9.99e36, all other cells round to one.
_FARTHEST = 1e6


def table_of(
    x: object, y: object, data: object, types: Mapping[Any, str] | None, sheet: str | None
) -> Table:
    """The two columns, typed: by name from the data or, without data, from their values."""
    if data is None:
        paired = _paired(x, y)
        return load_table(paired, columns=list(paired), types=types, sheet=sheet)
    if x is None and y is None:
        table = load_table(data, types=types, sheet=sheet)
        if len(table.names) > 2:
            raise HeadwaterError(f"The table has the columns {listed(table.names)}. Name two.")
        return table
    if not all(isinstance(name, str | int) for name in (x, y)):
        raise HeadwaterError("Name two columns of the table, or none if it has only two.")
    if str(x) == str(y):
        raise HeadwaterError(f"{x!r} is given twice. Name two different columns.")
    return load_table(data, columns=[x, y], types=types, sheet=sheet)


def _paired(x: object, y: object) -> dict[str, Any]:
    first, second = _column("x", x), _column("y", y)
    if len(first) != len(second):
        raise HeadwaterError(
            f"x has {counted(len(first), 'value')} and y has {len(second):,}. "
            "Give one of each for every observation."
        )
    if isinstance(x, pd.Series) and isinstance(y, pd.Series) and not x.index.equals(y.index):
        raise HeadwaterError(
            "x and y have different indexes, so their rows may not match. Align them, or pass "
            "x.to_numpy() and y.to_numpy() to pair them by position."
        )
    names = [getattr(given, "name", None) for given in (x, y)]
    if names[0] == names[1] or not all(isinstance(name, str) and name for name in names):
        names = ["x", "y"]
    return {str(names[0]): first, str(names[1]): second}


def _column(name: str, given: Any) -> Any:
    if isinstance(given, pd.Series):
        return given.reset_index(drop=True)
    if np.ma.isMaskedArray(given):
        given = given.tolist()  # Masked cells become None.
    values = np.asarray(given, dtype=object if isinstance(given, list | tuple) else None)
    if values.ndim == 0:
        raise HeadwaterError(
            f"{name} is {given!r}. Give a column of values, or give a table as data and the "
            "names of two of its columns."
        )
    if values.shape[1:] not in ((), (1,)):
        raise HeadwaterError(
            f"{name} has shape {values.shape}. Give a single column, or give a table as data."
        )
    return values.ravel() if values.dtype == float else pd.Series(values.ravel()).infer_objects()


def complete_rows(table: Table, notes: list[str]) -> Floats:
    """The two columns at the rows where both are known, unless no method can use them."""
    if table.from_covariance:
        raise HeadwaterError("A covariance matrix holds no trace of a direction. Give the rows.")
    for column in table.columns:
        if column.type is ColumnType.CATEGORICAL and len(column.levels) > 2:
            raise HeadwaterError(
                f"Column {column.name!r} holds labels with no order, such as "
                f"{column.levels[0]!r}, and a direction needs numbers. Number its levels if they "
                "have an order, or use discover with more columns."
            )
    unusable = np.isnan(table.values) | np.array([_far_off(cells) for cells in table.values])
    values: Floats = table.values[:, ~unusable.any(axis=0)]
    rows = values.shape[1]
    if rows < FEWEST_ROWS:
        raise HeadwaterError(
            f"{listed(table.names)} are both known in {counted(rows, 'row')}. "
            f"Give at least {FEWEST_ROWS}; a direction usually takes hundreds."
        )
    for name, cells in zip(table.names, values, strict=True):
        if cells.min() == cells.max():
            raise HeadwaterError(
                f"Column {name!r} is constant in the rows where both are known. "
                "Give columns that vary."
            )
    if rows < table.n_rows:
        far = " or one far out of range" * bool((unusable & ~np.isnan(table.values)).any())
        notes.append(f"Left out {counted(table.n_rows - rows, 'row')} with a missing cell{far}.")
    return values


def _far_off(cells: Floats) -> Bools:
    deviations = np.abs(cells / 2 - np.nanmedian(cells) / 2)
    far: Bools = deviations / _FARTHEST > np.median(deviations[deviations > 0])
    return far
