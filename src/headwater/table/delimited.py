"""Reading delimited text with Polars."""

import re

import pandas as pd
import polars as pl

from headwater.errors import HeadwaterError
from headwater.table import layout as layouts
from headwater.table.layout import Layout
from headwater.table.reading import counted, record
from headwater.table.spelling import decimal_marks, is_word

# Rarer spellings are read too, by the slower way through text.
_COMMON_MISSING = ["NA", "N/A", "?", "*", "null", "NULL"]


def read_delimited(text: str, as_text: bool) -> pd.DataFrame:
    """Read a table. Columns that are plainly numbers become floats, unless `as_text`."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    head = layouts.head_of(text)
    if not as_text:
        layouts.refuse_covariance(head)
    separator = layouts.find_separator(head)
    if separator == " ":
        text = layouts.single_spaced(text)
    elif f'{separator} "' in head or f'" {separator}' in head:
        text = re.sub(r'(?m)(^|[\t;|,]) *("(?:[^"]|"")*") *', r"\1\2", text)
    layout = layouts.find_layout(layouts.head_of(text), separator, header_is_certain=as_text)
    body = "".join(text.split("\n", layout.first_line)[layout.first_line :])
    body, footers = (body, []) if as_text else layouts.cut_footer(body, separator)

    marks = [{decimal_marks(cell) for cell in row} for row in layout.sample]
    proven = frozenset(min(mark) for row in marks for mark in row if len(mark) == 1)
    points_in_doubt = "," in proven or (separator == ";" and not proven)
    cells = _read_cells(body, separator, layout, as_text or points_in_doubt)
    if cells.height and cells.to_series(-1).has_nulls():  # Polars pads short rows in silence
        _refuse_ragged(body, separator, layout, cells)
    frame, empty_rows = _drop_empty(cells, layout.names)
    notes = [*layout.notes, *footers]
    if empty_rows:
        notes.append(f"Skipped {counted(empty_rows, 'row')} with no values.")
    return record(frame, *notes, decimal_marks=proven, semicolons=separator == ";")


def _read_cells(body: str, separator: str, layout: Layout, as_text: bool) -> pl.DataFrame:
    width = len(layout.names)
    numeric = [not as_text] * width
    for row in layout.sample:
        for position, cell in enumerate(row[:width]):
            if numeric[position] and (is_word(cell) or "," in cell):
                numeric[position] = False
    schema = {str(at): pl.Float64 if numeric[at] else pl.String for at in range(width)}
    if not body or body.isspace():
        return pl.DataFrame(schema=schema)
    markers = [marker for marker in _COMMON_MISSING if any(marker in row for row in layout.sample)]
    try:
        return pl.read_csv(
            body.lstrip("\n").encode(),
            has_header=False,
            separator=separator,
            schema=schema,
            null_values=markers if any(numeric) and markers else None,
        )
    except pl.exceptions.PolarsError as error:
        if any(numeric):
            return _read_cells(body, separator, layout, as_text=True)
        _refuse_ragged(body, separator, layout)
        raise HeadwaterError(
            'its quotes do not pair up. Put a cell that holds a " in quotes, and double that ".'
        ) from error


def _refuse_ragged(
    body: str, separator: str, layout: Layout, cells: pl.DataFrame | None = None
) -> None:
    width = len(layout.names)
    if cells is not None and body.count(separator) == cells.height * (width - 1):
        return
    for line, row in layouts.split_rows(body, separator):
        if len(row) != width:
            raise HeadwaterError(
                f"line {layout.first_line + line} has {counted(len(row), 'cell')} where the table "
                f"has {counted(width, 'column')}. Give each row a cell for every column, and put "
                f"quotes around a cell that holds {separator!r}."
            )


def _drop_empty(cells: pl.DataFrame, names: list[str]) -> tuple[pd.DataFrame, int]:
    """Drop the rows with no values, counting them, and the columns with no name or values."""

    def is_empty(column: pl.Series) -> pl.Series:
        is_text = column.dtype == pl.String
        return column.str.strip_chars().fill_null("") == "" if is_text else column.is_null()

    empty = is_empty(cells.to_series(0))
    for column in cells.iter_columns():
        if not empty.any():
            break
        empty &= is_empty(column)
    filled = cells.filter(~empty) if empty.any() else cells
    kept = [
        at
        for at, name in enumerate(names)
        if name != f"Unnamed: {at}" or not is_empty(filled.to_series(at)).all()
    ]
    frame = (filled if len(kept) == len(names) else filled[:, kept]).to_pandas()
    frame.columns = pd.Index([names[at] for at in kept])
    return frame, cells.height - filled.height
