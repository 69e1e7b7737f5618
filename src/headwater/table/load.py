"""From any source of data to a typed table."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from headwater.arrays import Floats
from headwater.blas import cores, spread, threads_allowed
from headwater.errors import HeadwaterError, listed, unknown
from headwater.table import inference
from headwater.table.cells import read_cells, why_not_to_read
from headwater.table.covariance import as_covariance, stand_in_table
from headwater.table.gaps import without_codes
from headwater.table.interventions import split_off, with_interventions
from headwater.table.model import FEWEST_COLUMNS, Column, ColumnType, Table
from headwater.table.reading import counted, reading_of
from headwater.table.redundancy import without_redundant_columns
from headwater.table.sources import read_frame

FEWEST_ROWS = 5
_ROWS_WORTH_THREADS = 100_000


def load_table(
    data: object,
    *,
    columns: Iterable[object] | None = None,
    exclude: Iterable[object] | None = None,
    types: Mapping[Any, str] | None = None,
    keep: Iterable[str] = (),
    sheet: str | None = None,
    rows: int | None = None,
    interventions: str | None = None,
) -> Table:
    """Read data and give each column a type.

    Parameters
    ----------
    data
        A file's path, a pandas or Polars frame, an Arrow table, a dict of columns, a 2-D array
        or a `Table`. It is never changed.
    columns
        The columns to use, in this order, even if they look like identifiers or dates.
    exclude
        Columns to leave out.
    types
        Types by column name, in place of the inferred ones. These columns too are used even if
        they look like identifiers or dates.
    keep
        Columns that stay when they duplicate others, or are their sum.
    sheet
        The sheet of a workbook; by default, the largest.
    rows
        The sample size, if the data are a covariance or correlation matrix.
    interventions
        A column whose cells name the variables that were set in that row.

    Examples
    --------
    >>> table = load_table({"dose": [0.1, 0.7, 0.3, 0.9, 0.4], "cured": list("nynyy")})
    >>> [str(column.type) for column in table.columns]
    ['continuous', 'binary']
    """
    if (
        isinstance(data, Table)
        and not types
        and all(option is None for option in (columns, exclude, sheet, rows, interventions))
    ):
        return data
    return table_of(read_frame(data, sheet), columns, exclude, types, keep, rows, interventions)


def table_of(
    frame: pd.DataFrame,
    columns: Iterable[object] | None = None,
    exclude: Iterable[object] | None = None,
    types: Mapping[Any, str] | None = None,
    keep: Iterable[str] = (),
    rows: int | None = None,
    interventions: str | None = None,
) -> Table:
    """As `load_table`, for a frame that `read_frame` gave."""
    if interventions is not None:
        rest, settings = split_off(frame, interventions)
        table = table_of(rest, columns, exclude, types, keep, rows)
        return with_interventions(table, settings, list(rest.columns))
    reading = reading_of(frame)
    declared = {**reading.types, **_declared_types(frame, types)} if types else reading.types
    matrix = as_covariance(frame)
    if (matrix is not None or reading.from_covariance) and {*declared.values()} - {
        ColumnType.CONTINUOUS
    }:
        raise HeadwaterError("A covariance matrix has only continuous variables. Leave types out.")
    if matrix is not None:
        names = _choose_columns(matrix, columns, exclude).columns
        table = stand_in_table(
            matrix.loc[names, names], reading.rows if rows is None else rows, reading
        )
        _refuse_too_narrow(table)
        return table
    if rows is not None:
        raise HeadwaterError(
            "The option rows is the sample size of a covariance matrix, but the table is not a "
            "symmetric matrix or its triangle, with a positive diagonal and the same names on both "
            "sides. Correct it, or leave rows out."
        )
    frame = _choose_columns(frame, columns, exclude)
    if len(frame) < FEWEST_ROWS:
        raise HeadwaterError(
            f"The table has {counted(len(frame), 'row')} of data. "
            f"Give at least {FEWEST_ROWS}, one for each observation."
        )
    # NumPy and Arrow release the lock, which pays on long columns.
    with threads_allowed(cores() if len(frame) >= _ROWS_WORTH_THREADS else 1):
        table = _type_frame(frame, declared, all_wanted=columns is not None)
        _refuse_infinite(table)
    wanted = {*declared, *keep} if columns is None else set(table.names)
    table = without_redundant_columns(without_codes(table, declared), wanted)
    _refuse_too_narrow(table)
    return table


def _type_frame(frame: pd.DataFrame, declared: Mapping[str, ColumnType], all_wanted: bool) -> Table:
    reading = reading_of(frame)
    names: list[str] = frame.columns.tolist()
    notes, set_aside = list(reading.notes), dict(reading.set_aside)
    block, is_numeric = _numeric_block(frame, may_borrow=not declared)
    plain = inference.plainly_continuous(names, block).tolist()
    remarks: dict[int, list[str]] = {}

    def type_column(position: int) -> Column | str:
        """The column, with its values now in the block, or the reason to set it aside."""
        name = names[position]
        kind = declared.get(name)
        wanted = all_wanted or kind is not None
        if is_numeric[position]:
            cells = inference.Cells(block[position])
        elif not wanted and (reason := why_not_to_read(name, frame[name])):
            return reason
        else:
            cells = read_cells(name, frame[name], kind, remarks.setdefault(position, []))
        distinct = cells.distinct
        reason = inference.why_unusable(distinct)
        if is_numeric[position] and not (reason or wanted):
            reason = inference.why_numbers_are_no_variable(name, cells.values, distinct)
        if reason:
            return reason
        kind = kind or inference.infer_type(cells)
        column, values = inference.apply_type(name, cells, distinct, kind)
        if not is_numeric[position] or values is not cells.values:
            block[position] = values
        return column

    doubtful = [at for at, name in enumerate(names) if not plain[at] or name in declared]
    outcomes = dict(zip(doubtful, spread(type_column, doubtful), strict=True))
    kept: dict[int, Column] = {}
    for position, name in enumerate(names):
        notes += remarks.get(position, ())
        outcome = outcomes.get(position) or Column(name, ColumnType.CONTINUOUS)
        if isinstance(outcome, Column):
            kept[position] = outcome
        else:
            set_aside[name] = outcome
            notes.append(f"Column {name!r} was set aside: it is {outcome}.")
    values = block if len(kept) == len(names) else block[list(kept)]
    return Table(
        tuple(kept.values()),
        values,
        tuple(notes),
        set_aside,
        reading.source,
        from_covariance=reading.from_covariance,
    )


class _Loan:
    """A frame's own cells, as an array. While that lives, pandas copies them before any write."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame, self._cells = frame, np.ascontiguousarray(frame.to_numpy().T)
        self.__array_interface__ = self._cells.__array_interface__


def _numeric_block(frame: pd.DataFrame, may_borrow: bool) -> tuple[Floats, list[bool]]:
    """A (columns, rows) array filled for the numeric columns, and which those are."""
    dtypes = frame.dtypes.tolist()
    is_numeric = [dtype.kind in "iuf" for dtype in dtypes]
    if all(is_numeric) and len(frame) < _ROWS_WORTH_THREADS:
        return np.array(frame.to_numpy(np.float64).T, order="C"), is_numeric
    if may_borrow and set(dtypes) == {np.dtype(np.float64)}:
        return np.asarray(_Loan(frame)), is_numeric
    block = np.zeros(frame.shape[::-1])

    def fill(position: int) -> None:
        cells = frame.iloc[:, position]
        if isinstance(cells.dtype, pd.ArrowDtype):  # joining its chunks first would be a copy more
            chunks = pa.chunked_array(cells).chunks
            np.concatenate([one.to_numpy(False) for one in chunks], out=block[position])
        else:
            block[position] = cells.to_numpy(np.float64)

    list(spread(fill, np.flatnonzero(is_numeric).tolist()))
    return block, is_numeric


def _known_names(frame: pd.DataFrame, labels: Iterable[object]) -> list[str]:
    names = [str(label) for label in ([labels] if isinstance(labels, str) else labels)]
    for name in names:
        if name not in frame.columns:
            raise unknown("column", name, frame.columns)
    return list(dict.fromkeys(names))


def _declared_types(frame: pd.DataFrame, types: Mapping[Any, str]) -> dict[str, ColumnType]:
    if not isinstance(types, Mapping):
        raise HeadwaterError("Give types as a dict, such as {'rating': 'ordinal'}.")
    choices = [kind.value for kind in ColumnType]
    for kind in types.values():
        if kind not in choices:
            raise unknown("column type", kind, choices)
    _known_names(frame, types)
    return {str(label): ColumnType(kind) for label, kind in types.items()}


def _choose_columns(
    frame: pd.DataFrame, columns: Iterable[object] | None, exclude: Iterable[object] | None
) -> pd.DataFrame:
    if columns is None and exclude is None:
        return frame
    chosen = frame.columns if columns is None else _known_names(frame, columns)
    left_out = set() if exclude is None else set(_known_names(frame, exclude))
    return frame[[name for name in chosen if name not in left_out]]


def _refuse_infinite(table: Table) -> None:
    infinite = np.isinf(table.scaling.reach)
    if infinite.any():
        position = infinite.argmax()
        row = np.isinf(table.values[position]).argmax()
        raise HeadwaterError(
            f"Column {table.names[position]!r} is infinite in data row {row + 1}. "
            "Correct the cell, or empty it to mark it as missing."
        )


def _refuse_too_narrow(table: Table) -> None:
    if len(table.columns) < FEWEST_COLUMNS:
        found = (
            f"only one usable column, {listed(table.names)}" if table.names else "no usable column"
        )
        reasons = listed(f"{name} is {reason}" for name, reason in table.set_aside.items())
        raise HeadwaterError(
            f"The table has {found}{f' (set aside: {reasons})' if reasons else ''}. "
            f"Give at least {FEWEST_COLUMNS} columns that vary, one for each variable."
        )
