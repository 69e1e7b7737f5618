"""Finding the table within a text: its separator, title, header and footer."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from headwater.errors import HeadwaterError
from headwater.table.spelling import is_number, is_word

Row = list[str]

_SEPARATORS = "\t;|, "  # on a tie the earlier wins, since it is less likely to be part of a cell
SAMPLED_LINES = 100
_SAMPLED_CELLS = 600
_FEWEST_SAMPLED_ROWS = 6
_SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    first_line: int  # the number of lines before the data
    sample: list[Row]
    notes: list[str]


def split_rows(text: str, separator: str) -> Iterator[tuple[int, Row]]:
    """Each row that is not empty, with the number of its last line."""
    lines = (match.group() for match in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader if any(map(str.strip, row)))


def single_spaced(text: str) -> str:
    return re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]{2,}|\t", " ", text))


def head_of(text: str) -> str:
    return "".join(match.group() for match in islice(_LINE.finditer(text), SAMPLED_LINES))


def find_separator(head: str) -> str:
    """The separator that splits the most lines into the same number of cells."""

    def agreeing_rows(separator: str) -> int:
        try:
            rows = split_rows(single_spaced(head) if separator == " " else head, separator)
            width, count = Counter(len(row) for _, row in rows).most_common(1)[0]
        except (csv.Error, IndexError):
            return 0
        return count if width > 1 else 0

    present = [separator for separator in _SEPARATORS if separator in head]
    counts = {separator: agreeing_rows(separator) for separator in present}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ","


def find_layout(head: str, separator: str, header_is_certain: bool) -> Layout:
    numbered = list(split_rows(head, separator))
    if not numbered:
        raise HeadwaterError("it is empty. Give a header and then a row for each observation.")
    rows = [[cell.strip() for cell in row] for _, row in numbered]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    depth = max(_FEWEST_SAMPLED_ROWS, _SAMPLED_CELLS // width)
    top = next((at for at in range(len(rows)) if not _is_title(rows[at : at + 3], width)), 0)
    first, below = rows[top], rows[top + 1 : top + 1 + depth]
    notes = [f"A line above the table was skipped: {_shown(row)}." for row in rows[:top]]
    if not (header_is_certain or _is_header(first, below)):
        notes.append("The first row holds data, not names, so the columns are named x0, x1, ...")
        above = numbered[top - 1][0] if top else 0
        return Layout([f"x{at}" for at in range(width)], above, [first, *below], notes)
    if not header_is_certain and not any(map(is_word, first)):
        notes.append(f"The first row was read as the columns' names: {_shown(first)}.")
    if not header_is_certain and _is_units(below):
        notes.append(f"The line below the header was skipped as units: {_shown(below[0])}.")
        top, below = top + 1, below[1:]
    return Layout(_names(first, below, width), numbered[top][0], below, notes)


def _is_units(rows: list[Row]) -> bool:
    """Whether the first row has no number, but words or dashes above every numeric column."""
    if len(rows) < 3 or any(map(is_number, rows[0])):
        return False
    numeric = [all(map(is_number, below)) for below in zip(rows[1], rows[2], strict=False)]
    tops = [cell for cell, holds_numbers in zip(rows[0], numeric, strict=False) if holds_numbers]
    bracketed = any(cell.startswith(("(", "[")) for cell in rows[0])
    only_dashes = {*rows[0]} <= {"-", ""}
    return bool(tops) and (sum(map(is_word, tops)) > 1 or bracketed or only_dashes)


def _is_title(rows: list[Row], width: int) -> bool:
    """Whether the first of these rows stands above the header."""
    row, *below = rows
    filled = sum(map(bool, row))
    if len(row) == width and not any(map(is_word, row)):
        return False
    if len(row) < width - 1 or 2 * filled < width or (filled == 1 < width and bool(row[0])):
        return True
    above_header = (
        len(below) == 2
        and len(below[0]) == width
        and all(is_word(cell) for cell in below[0] if cell)
        and any(map(is_number, below[1]))
    )
    has_year = is_number(row[-1]) and not any(map(is_number, row[:-1]))
    is_comment = row[0].startswith("#") and row[0] != "#"
    return (above_header and (filled < width or is_comment or has_year)) or len(row) > width + 1


def _is_header(first: Row, below: list[Row]) -> bool:
    rows = [row for row in below if len(row) == len(first)]
    if not rows:
        return True
    columns = list(zip(*rows, strict=True))
    numeric = [2 * sum(map(is_number, column)) > len(column) for column in columns]
    if not any(numeric):
        return not all(cell in column for cell, column in zip(first, columns, strict=True))
    tops = [cell for cell, holds_numbers in zip(first, numeric, strict=True) if holds_numbers]
    if any(map(is_word, tops)):
        return True
    # Names may be numbers that count up: 0, 1, 2 from pandas, or years.
    whole = [int(cell) for cell in tops if cell.isdecimal()]
    counts_up = len(whole) > 1 and all(b - a == 1 for a, b in pairwise(whole))
    alike = all(cell in column for cell, column in zip(first, columns, strict=True))
    return counts_up and not alike and len(whole) >= len(tops) - (first[0] == "")


def _names(header: Row, below: list[Row], width: int) -> list[str]:
    if header[0] == "#" and len(header) == width + 1:  # NumPy writes its header as a comment
        header = header[1:]
    elif len(header) == width - 1:
        # Either each row ends in a separator, or R left its row names without a heading.
        starts = {row[0] for row in below if row[0].isdecimal() or is_word(row[0])}
        if not any(row[-1] for row in below):
            header = [*header, ""]
        elif len(starts) == len(below):
            header = ["", *header]
    while len(header) > width and not header[-1]:
        header = header[:-1]
    header = [header[0].removeprefix("# "), *header[1:]]
    return [" ".join(name.split()) or f"Unnamed: {at}" for at, name in enumerate(header)]


def cut_footer(body: str, separator: str) -> tuple[str, list[str]]:
    """Take remarks and a row of totals off the end of the data."""
    notes: list[str] = []
    end = len(body)
    while end > 0:
        start = body.rfind("\n", 0, end - 1) + 1
        line = body[start:end]
        for _, row in split_rows(line, separator):
            first, *others = (cell.strip() for cell in row if cell.strip())
            is_remark = not others and is_word(first) and (" " in first or len(row) == 1)
            is_total = _SUMMARY.fullmatch(first) and body.find(first, 0, start) < 0
            if line.count('"') % 2 or not (is_remark or is_total or first.startswith("# ")):
                return body[:end], notes
            notes.insert(0, f"A line below the table was skipped: {_shown(row)}.")
        end = start
    return body, []


def _shown(row: Row) -> str:
    text = " ".join(filter(None, row))
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
