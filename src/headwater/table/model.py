"""The typed table that every method works on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from headwater.arrays import Bools, Floats, Ints
from headwater.errors import listed
from headwater.table.scaling import Arranged, Scaling

if TYPE_CHECKING:
    from headwater.table.streaming.whole import Whole

FEWEST_COLUMNS = 2
_SMALL_COLUMNS, _SMALL_CELLS = 40, 500_000


class ColumnType(StrEnum):
    """What a column's values mean, which decides the scores and tests that suit it."""

    CONTINUOUS = "continuous"
    COUNT = "count"
    ORDINAL = "ordinal"
    BINARY = "binary"
    CATEGORICAL = "categorical"

    @property
    def has_levels(self) -> bool:
        return self not in (ColumnType.CONTINUOUS, ColumnType.COUNT)


@dataclass(frozen=True, slots=True)
class Column:
    """A column's name and type. `levels[k]` is the label of code k in `Table.codes`."""

    name: str
    type: ColumnType
    levels: tuple[str, ...] = ()
    #: The numbers, such as -999, that stood for its missing cells.
    gap_codes: tuple[float, ...] = ()


class _Values:
    """The field `values`. Columns that were only rearranged are copied when first asked for."""

    def __set__(self, table: "Table", values: Floats | Arranged) -> None:
        if not isinstance(values, Arranged):
            values = Arranged(np.ascontiguousarray(values, dtype=np.float64).view())
            values.cells.flags.writeable = False
        vars(table)["arranged"] = values

    def __get__(self, table: "Table", owner: type) -> Floats:
        if table is None:
            raise AttributeError  # which tells `dataclass` that there is no default
        cells, order = table.arranged
        if order is not None:
            self.__set__(table, cells[order])
        return table.arranged.cells


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Typed columns of numbers.

    `values` is read-only and has one contiguous row per *column*, with NaN for a missing cell.
    Labels are stored as codes 0, 1, ...; numbers are stored as they are.
    """

    columns: tuple[Column, ...]
    values: _Values = _Values()
    notes: tuple[str, ...] = ()
    set_aside: Mapping[str, str] = field(default_factory=dict)
    source: Path | None = None
    #: Shaped like `values`: True where an experimenter set the cell.
    intervened: Bools | None = None
    #: The rows are stand-ins for a covariance matrix: only their covariance and number are real.
    from_covariance: bool = False
    #: If the table was streamed, `values` are a sample, and this speaks for all rows.
    whole: "Whole | None" = None

    if TYPE_CHECKING:

        @property
        def arranged(self) -> Arranged: ...

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def n_rows(self) -> int:
        return int(self.arranged.cells.shape[1])

    @property
    def total_rows(self) -> int:
        """The rows behind `statistics.correlation`: more than `n_rows` if the table is a sample."""
        return self.whole.total_rows if self.whole else self.n_rows

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.of(self.values)

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.scaling.has_gaps.any())

    @property
    def is_small(self) -> bool:
        """Whether it is narrow, and one quick pass gives the correlations of all its rows."""
        size = len(self.columns)
        is_complete = not (self.has_gaps or self.whole) and self.intervened is None
        return is_complete and size <= _SMALL_COLUMNS and size * self.n_rows <= _SMALL_CELLS

    def codes(self, position: int) -> Ints:
        """Number a column's distinct values 0, 1, ... from the smallest; a missing cell is -1."""
        return rank_codes(self.values[position])

    def select(self, positions: Iterable[int]) -> "Table":
        """The table with these columns, in this order."""
        chosen = list(positions)
        columns = tuple(self.columns[position] for position in chosen)
        intervened = None if self.intervened is None else self.intervened[chosen]
        is_all = len(chosen) == len(self.columns)
        values = Arranged(self.values, chosen) if is_all else self.values[chosen]
        part = replace(self, columns=columns, values=values, intervened=intervened)
        if "scaling" in vars(self):
            vars(part)["scaling"] = self.scaling.select(chosen)
        return part

    def sample(self, most: int, seed: "int | np.random.Generator") -> "Table":
        """At most so many rows, drawn at random and kept in their order."""
        if self.n_rows <= most:
            return self
        drawn = np.random.default_rng(seed).choice(self.n_rows, most, replace=False)
        return self.take_rows(np.sort(drawn))

    def take_rows(self, index: ArrayLike) -> "Table":
        """The rows at these positions or under this mask. Levels that no longer occur go."""
        values = np.ascontiguousarray(self.values[:, np.asarray(index)])
        columns = list(self.columns)
        for position, column in enumerate(columns):
            if not column.levels:
                continue
            codes = self.codes(position)
            kept = np.unique(codes[np.asarray(index)])
            levels = tuple(column.levels[code] for code in kept[kept >= 0])
            columns[position] = replace(column, levels=levels)
            if column.type is ColumnType.CATEGORICAL:
                values[position] = as_values(rank_codes(values[position]))
        intervened = None if self.intervened is None else self.intervened[:, np.asarray(index)]
        return replace(
            self, columns=tuple(columns), values=values, intervened=intervened, whole=None
        )

    def describe_types(self) -> str:
        """One line: how many columns have each type, and which are not continuous."""
        groups = {kind: [c.name for c in self.columns if c.type is kind] for kind in ColumnType}
        return "; ".join(
            f"{len(names)} {kind}" + f" ({listed(names)})" * (kind is not ColumnType.CONTINUOUS)
            for kind, names in groups.items()
            if names
        )

    def __repr__(self) -> str:
        return f"<Table of {self.n_rows} rows and {len(self.columns)} columns>"


def rank_codes(values: Floats) -> Ints:
    """Dense ranks from 0, with -1 for NaN."""
    # Small whole numbers, as most levels are, need no sorting.
    if len(values) and values.min() >= 0 and values.max() < len(values):
        whole = values.astype(np.int64)
        if (whole == values).all():
            return np.asarray((np.cumsum(np.bincount(whole) > 0) - 1)[whole], np.int64)
    present = ~np.isnan(values)
    codes = np.full(len(values), -1, dtype=np.int64)
    codes[present] = np.unique(values[present], return_inverse=True)[1]
    return codes


def as_values(codes: Ints) -> Floats:
    """Codes as a table stores them, with NaN for -1."""
    return np.where(codes < 0, np.nan, codes)
