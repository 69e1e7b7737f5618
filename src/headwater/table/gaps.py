"""Codes that stand for missing cells, and telling the user about those cells."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from headwater.arrays import Floats
from headwater.errors import listed
from headwater.table.inference import Cells, apply_type, infer_type
from headwater.table.model import ColumnType, Table

_NINES = frozenset(10.0**digits - 1 for digits in range(2, 10))
# A code lies this many ranges of the other values from their mean.
_CODE_RANGES = 3.0


def without_codes(table: Table, declared: Mapping[str, ColumnType]) -> Table:
    """Nines that lie far from all other values stand for a gap, however many rows have them."""
    found = {
        at: codes
        for at, reach in enumerate(table.scaling.reach.tolist())
        if reach in _NINES and (codes := _codes(table.values[at]))
    }
    if not found:
        return table
    columns, values = list(table.columns), table.values.copy()
    for at, codes in found.items():
        values[at, np.isin(values[at], codes)] = np.nan
        name, cells = columns[at].name, Cells(values[at])
        column, _ = apply_type(name, cells, cells.distinct, declared.get(name) or infer_type(cells))
        columns[at] = replace(column, gap_codes=codes)
    table = replace(table, columns=tuple(columns), values=values)
    return replace(table, notes=(*table.notes, *note_on_codes(table)))


def _codes(values: Floats) -> tuple[float, ...]:
    """The outermost values that are all nines, down to the last that lies far from the rest."""
    rest, nines, codes = values[~np.isnan(values)], list[float](), tuple[float, ...]()
    while (reach := np.abs(rest).max()) in _NINES:
        outermost = np.abs(rest) == reach
        nines += np.unique(rest[outermost]).tolist()
        if not len(rest := rest[~outermost]):
            break
        if np.abs(nines - rest.mean()).min() > _CODE_RANGES * np.ptp(rest) > 0:
            codes = tuple(nines)
    return codes


def note_on_codes(table: Table) -> list[str]:
    codes = [f"{code:.0f} in {one.name!r}" for one in table.columns for code in one.gap_codes]
    return [f"Codes were treated as missing: {', '.join(codes)}."] if codes else []


def note_on_gaps(table: Table) -> list[str]:
    if not table.has_gaps:
        return []
    gaps = np.isnan(table.values)
    names = [
        table.names[at] for at in np.argsort(-gaps.sum(axis=1), kind="stable") if gaps[at].any()
    ]
    return [
        f"Missing cells ({gaps.sum()}, {gaps.mean():.1%} of the table, in {listed(names)}) were "
        "drawn from the model as it was learned. No row was dropped. This assumes that whether "
        "a cell is missing does not depend on its own value."
    ]
