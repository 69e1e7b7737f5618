"""Turning any batch into numbers, as the sample's cells were."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headwater.arrays import Floats
from headwater.errors import HeadwaterError
from headwater.table.cells import read_cells
from headwater.table.model import ColumnType, Table, as_values, rank_codes
from headwater.table.reading import Reading, record
from headwater.table.sources import read_frame
from headwater.table.streaming.parts import Part, decoded, is_numeric

_UNKNOWN = -2


@dataclass(frozen=True)
class Coder:
    """Small and picklable, so that it travels with a task."""

    names: tuple[str, ...]
    #: For a column with levels: its cells as they are stored, and their values in the table.
    levels: dict[str, tuple[pa.Array, Floats]]
    reading: Reading
    #: Whether to leave out the rows with a gap in any column.
    has_gaps: bool
    gap_codes: dict[str, tuple[float, ...]]

    @classmethod
    def of(cls, table: Table, stored: pa.Table, reading: Reading) -> "Coder":
        levels = {}
        for column, values in zip(table.columns, table.values, strict=True):
            if column.levels:
                cells = pc.dictionary_encode(_plain(stored[column.name].combine_chunks()))
                codes = cells.indices.fill_null(-1).to_numpy()
                meanings = np.full(len(cells.dictionary) + 1, np.nan)
                meanings[codes] = values
                levels[column.name] = cells.dictionary, meanings
        gap_codes = {column.name: column.gap_codes for column in table.columns if column.gap_codes}
        return cls(table.names, levels, reading, table.has_gaps, gap_codes)

    def blocks(
        self, part: Part, names: Sequence[str], tick: Callable[[int], None], codes: bool = False
    ) -> Iterator[Floats]:
        """The part's complete rows in new arrays like `Table.values`.

        With `codes`, a column with levels holds positions in `Column.levels`.
        """
        needed = self.names if self.has_gaps else names
        places = {name: at for at, name in enumerate(needed)}
        for batch in part.batches(needed):
            block = np.empty((len(needed), len(batch)))
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            for at, name in enumerate(needed):
                block[at] = self._values(part, name, columns[name], codes)
                if name in self.gap_codes:
                    block[at, np.isin(block[at], self.gap_codes[name])] = np.nan
            if self.has_gaps:
                block = block[[places[name] for name in names]].compress(~np.isnan(block).any(0), 1)
            tick(block.shape[1])
            yield block

    def _values(self, part: Part, name: str, cells: pa.Array, codes: bool) -> Floats:
        if name in self.levels:
            known, meanings = self.levels[name]
            places = _places(cells, known).fill_null(-1).to_numpy()
            if (strange := places == _UNKNOWN).any():
                label = _plain(cells)[int(strange.argmax())].as_py()
                raise HeadwaterError(
                    f"Column {name!r} has too many levels to stream: {label!r} in {part.name} is "
                    "not among those of the sample. Merge rare levels, or exclude the column."
                )
            if codes:
                meanings = as_values(rank_codes(meanings))
            return np.asarray(meanings.take(places))
        if is_numeric(cells.type):
            return np.asarray(cells.to_numpy(zero_copy_only=False))
        frame = record(
            pa.table({name: decoded(cells)}).to_pandas(),
            decimal_marks=self.reading.decimal_marks,
            semicolons=self.reading.semicolons,
        )
        series = read_frame(frame)[name]
        if series.dtype.kind in "iuf":
            return np.asarray(series.to_numpy(np.float64))
        read = read_cells(name, series, ColumnType.CONTINUOUS, [])
        if read.labels:
            raise HeadwaterError(
                f"Column {name!r} holds numbers but has {read.labels[0]!r} in {part.name}. "
                "Correct or empty that cell, or exclude the column."
            )
        return read.values


def _places(cells: pa.Array, known: pa.Array) -> pa.Array:
    """Where each cell is among the known ones; null if it is missing."""
    if pa.types.is_dictionary(cells.type):
        return _places(cells.dictionary, known).take(cells.indices)
    cells = _plain(cells).cast(known.type)
    return pc.if_else(cells.is_valid(), pc.index_in(cells, known).fill_null(_UNKNOWN), None)


def _plain(cells: pa.Array) -> pa.Array:
    """Numbers as floats with one zero and one kind of gap, so that equal cells match."""
    cells = decoded(cells)
    if is_numeric(cells.type):
        return pa.array(cells.to_numpy(zero_copy_only=False) + np.float64(0), from_pandas=True)
    return cells
