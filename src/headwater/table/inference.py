"""Choosing the type of a column, or the reason to set it aside."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from headwater.arrays import Bools, Floats, Ints
from headwater.errors import HeadwaterError, listed
from headwater.table import spelling
from headwater.table.model import Column, ColumnType, as_values, rank_codes

MOST_ORDINAL_LEVELS = 10
_SCREENED_ROWS = 24
_SCREENED_LABELS = 5000
_LARGEST_COUNT_MEDIAN = 20
_LARGEST_COUNT_START = 10
_LARGEST_COUNT = 200
_RARE_SHARE = 0.02
_FEWEST_ROWS_TO_TELL_NUMBERING = 20
_MOST_GROUPS = 50
_FEWEST_WORDS_IN_PROSE = 6
_PROBED_LABELS = 200
_MOST_STRAY_SHARE = 0.15

_INDEX_NAME = re.compile(
    r"unnamed: \d+|__index_level_\d+__|level_0|index|idx|#|no\.?|nr\.?|obs|case|counter"
    r"|row[ _.]?(s|id|names?|no|nr|num|number)?",
    re.IGNORECASE,
)
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uuid|identifier)|id[ _.-].*)|.*[a-z]I[dD]")
_CLOCK_NAME = re.compile(r"time[ _]?stamp|date[ _]?time|date|unix[ _]?time", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    """A column before it has a type: numbers, or codes into `labels`; NaN where missing."""

    values: Floats
    labels: tuple[str, ...] = ()
    ordered: bool = False
    categorical: bool = False

    @cached_property
    def tally(self) -> tuple[Floats, Ints]:
        """The distinct values, and how often each occurs."""
        distinct, frequencies = np.unique(self.values, return_counts=True)
        return distinct[~np.isnan(distinct)], frequencies[~np.isnan(distinct)]

    @property
    def distinct(self) -> Floats:
        return np.arange(float(len(self.labels))) if self.labels else self.tally[0]


def plainly_continuous(names: list[str], block: Floats) -> Bools:
    """Mark the columns that a few rows prove continuous, so that they need no closer look."""
    step = max(1, block.shape[1] // _SCREENED_ROWS)
    sample = np.sort(block[:, ::step], axis=1)
    varied = (sample[:, 1:] > sample[:, :-1]).sum(axis=1) >= MOST_ORDINAL_LEVELS
    fractional = (sample > np.floor(sample)).any(axis=1)
    clocks = np.array([_CLOCK_NAME.fullmatch(name) is not None for name in names], dtype=bool)
    plain: Bools = varied & fractional & ~clocks
    # Whole numbers too, if they are too large for counts and show no sign of labelling rows.
    large = varied & ~fractional & ~clocks & (sample > _LARGEST_COUNT).any(axis=1)
    for at in large.nonzero()[0].tolist():
        is_label = _ID_NAME.fullmatch(names[at]) or _INDEX_NAME.fullmatch(names[at])
        plain[at] = not is_label and block[at, 1] - block[at, 0] != 1
    return plain


def why_unusable(distinct: Floats) -> str | None:
    """Why no method could use a column with these distinct values, if none could."""
    return {0: "empty", 1: "constant"}.get(len(distinct))


def why_text_is_no_variable(name: str, series: pd.Series) -> str | None:
    """What a column of text is, if it labels the rows instead of describing them."""
    stride = len(series) // _SCREENED_LABELS
    if stride > 1 and 1 < series.iloc[::stride].nunique() <= MOST_ORDINAL_LEVELS:
        return None  # a few labels fill nearly every row of a long column
    counts = series.value_counts(sort=False)
    counts = counts[counts > 0]
    distinct, filled = len(counts), int(counts.sum())
    unique = distinct == filled > 2
    if not unique and distinct <= MOST_ORDINAL_LEVELS:
        return None
    if _is_identifier(name, distinct, unique):
        return "an identifier"
    if distinct > _MOST_GROUPS and _are_lettered_serials(counts.index):
        return "an identifier"
    probed = [str(label) for label in counts.index[:: distinct // _PROBED_LABELS + 1]]
    if 2 * sum(map(spelling.is_number, probed)) >= len(probed):
        return None  # numbers with a flaw, which the user must hear about
    scattered = 2 * distinct > filled
    is_prose = sum(len(label.split()) for label in probed) >= _FEWEST_WORDS_IN_PROSE * len(probed)
    if is_prose and (scattered or distinct > _MOST_GROUPS):
        return "free text"
    return "an identifier or free text" if scattered else None


def why_numbers_are_no_variable(name: str, values: Floats, distinct: Floats) -> str | None:
    """What a column of numbers is, if it labels the rows instead of measuring them."""
    if len(distinct) > 2 and _CLOCK_NAME.fullmatch(name):
        return "a date or time"
    if not _are_whole(distinct):
        return None
    unique = len(distinct) == np.count_nonzero(~np.isnan(values))
    if _numbers_the_rows(name, values, unique):
        return "a row number"
    return "an identifier" if _is_identifier(name, len(distinct), unique) else None


def are_meant_as_numbers(numbers: Ints, words: Ints) -> bool:
    """Whether a column's words are strays, from the frequencies of its numbers and its words."""
    share = words.sum() / (numbers.sum() + words.sum())
    many_numbers = len(numbers) > max(MOST_ORDINAL_LEVELS, len(words))
    return bool(share <= _MOST_STRAY_SHARE or words.sum() == 1 < len(numbers) or many_numbers)


def _are_lettered_serials(labels: pd.Index) -> bool:
    """Whether the labels are serial numbers with insertions, as in 135, 136, 136A, 137."""
    if not str(labels[0])[:1].isdecimal():
        return False
    text = labels.astype("str")
    stems = text.str.replace("[A-Z]$", "", regex=True)
    return bool(stems.str.isdecimal().all() and (stems != text).any() and stems.isin(text).all())


def _is_identifier(name: str, distinct: int, unique: bool) -> bool:
    return (unique or distinct > _MOST_GROUPS) and _ID_NAME.fullmatch(name) is not None


def _numbers_the_rows(name: str, values: Floats, unique: bool) -> bool:
    if unique and name.startswith(("Unnamed: 0", "__index_level_")):
        return True  # a saved pandas index, perhaps of filtered or shuffled rows
    if _INDEX_NAME.fullmatch(name):
        return unique and bool(np.nanmax(values) - np.nanmin(values) == len(values) - 1)
    counts_up = values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return counts_up and len(values) >= _FEWEST_ROWS_TO_TELL_NUMBERING


def infer_type(cells: Cells) -> ColumnType:
    if len(cells.distinct) == 2:
        return ColumnType.BINARY
    if cells.ordered:
        return ColumnType.ORDINAL
    if cells.labels or cells.categorical:
        return ColumnType.CATEGORICAL
    distinct, frequencies = cells.tally
    filled = frequencies.sum()
    median = distinct[np.searchsorted(frequencies.cumsum(), filled / 2)]
    could_count = (
        _are_whole(distinct)
        and 0 <= distinct[0] <= _LARGEST_COUNT_START
        and distinct[-1] <= _LARGEST_COUNT
        and median <= _LARGEST_COUNT_MEDIAN
        and np.diff(distinct).min() == 1
    )
    if len(distinct) > MOST_ORDINAL_LEVELS or 2 * len(distinct) > filled:
        return ColumnType.COUNT if could_count else ColumnType.CONTINUOUS
    # A rating scale has a top that people use; a count thins out, further than its mean.
    thins_out = len(distinct) > 5 and frequencies[-1] <= _RARE_SHARE * filled
    leans_low = median - distinct[0] < distinct[-1] - median
    is_count = could_count and distinct[0] == 0 and thins_out and leans_low
    return ColumnType.COUNT if is_count else ColumnType.ORDINAL


def apply_type(
    name: str, cells: Cells, distinct: Floats, kind: ColumnType
) -> tuple[Column, Floats]:
    """The column and its stored values, or a refusal if the cells cannot have this type."""
    fault = None
    if cells.labels and not kind.has_levels:
        fault = f"it holds text such as {cells.labels[0]!r}. Use 'categorical'"
    elif kind is ColumnType.BINARY and len(distinct) != 2:
        fault = f"it has {len(distinct)} different values. Use 'ordinal' or 'categorical'"
    elif kind is ColumnType.COUNT and not (_are_whole(distinct) and distinct[0] >= 0):
        fault = "it has negative or fractional values. Use 'continuous'"
    elif kind is ColumnType.ORDINAL and len(cells.labels) > 2 and not cells.ordered:
        fault = (
            f"the order of {listed(cells.labels)} is unknown. "
            "Number the levels, or pass an ordered pandas Categorical"
        )
    if fault:
        raise HeadwaterError(f"Column {name!r} cannot be {kind}: {fault}.")
    if not kind.has_levels:
        return Column(name, kind), cells.values
    column = Column(name, kind, cells.labels or tuple(map(number_label, distinct.tolist())))
    if kind is ColumnType.CATEGORICAL and not cells.labels:
        return column, as_values(rank_codes(cells.values))
    return column, cells.values


def number_label(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")  # adding zero turns -0.0 into 0.0


def _are_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())
