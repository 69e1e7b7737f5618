"""The column that says which variables were set in each row."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from headwater.errors import unknown
from headwater.table.model import Table

_SEPARATORS = re.compile(r"\s*[,;|+]\s*")
_NOTHING = {"", "-", "none", "obs", "observational", "observed"}


def split_off(frame: pd.DataFrame, column: object) -> tuple[pd.DataFrame, pd.Series]:
    """The frame without its column of interventions, and that column."""
    if str(column) not in frame.columns:
        raise unknown("column of interventions", column, frame.columns)
    return frame.drop(columns=str(column)), frame[str(column)]


def with_interventions(table: Table, cells: pd.Series, all_columns: list[str]) -> Table:
    """Mark the cells that were set. A row's cell names its variables, or is empty."""
    spellings = {name.casefold(): name for name in all_columns} | {n: n for n in all_columns}
    places = {name: place for place, name in enumerate(table.names)}
    intervened = np.zeros(table.values.shape, bool)
    codes, labels = pd.factorize(cells.astype(object).map(_as_text))
    for code, label in enumerate(labels):
        for given in [label] if label in spellings else _SEPARATORS.split(label):
            name = spellings.get(given) or spellings.get(given.casefold())
            if name is None and given.casefold() not in _NOTHING:
                row = int(np.argmax(codes == code)) + 1
                raise unknown(f"variable in row {row} of {cells.name!r}:", given, all_columns)
            if name in places:
                intervened[places[name], codes == code] = True
    return replace(table, intervened=intervened if intervened.any() else None)


def _as_text(cell: object) -> str:
    if isinstance(cell, list | tuple | set | np.ndarray):
        return ",".join(map(str, cell))
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
