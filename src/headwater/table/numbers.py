"""Reading the columns of text that hold numbers."""

import numpy as np
import pandas as pd
import pyarrow as pa

from headwater.arrays import Bools, Floats
from headwater.errors import listed
from headwater.table import spelling
from headwater.table.reading import reading_of, record

_PROBED_ROWS = 3


def parse_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert each text column whose cells are all numbers, read in one way, or missing.

    Any other column stays text. It is refused only when typed, since it may yet be excluded.
    """
    names = [
        name
        for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
        if isinstance(dtype, pd.StringDtype)
        and not any(map(spelling.is_word, frame[name].iloc[:_PROBED_ROWS].dropna()))
    ]
    if not names:
        return frame
    # One pass over the distinct cells of all columns, so that a wide table costs no more.
    stacked = pd.concat([frame[name].astype("str") for name in names], ignore_index=True)
    flat_codes, distinct = pd.factorize(stacked.fillna(""))
    codes = flat_codes.reshape(len(names), len(frame))
    cells = pd.Series(distinct).str.strip()
    missing = cells.str.lower().isin(spelling.MISSING_AMONG_NUMBERS).to_numpy()
    bare = cells
    for pattern, replacement in spelling.UNDRESS:
        bare = bare.str.replace(pattern, replacement, regex=True)
    point, comma = _numbers_under(bare, "."), _numbers_under(bare, ",")

    def throughout(holds: Bools) -> Bools:
        return np.asarray((holds | missing)[codes].all(axis=1))

    percent = _contains(cells, "%")
    one_unit = throughout(percent) | throughout(~percent)
    by_point = throughout(~np.isnan(point)) & one_unit
    by_comma = throughout(~np.isnan(comma)) & one_unit
    in_doubt = by_point & by_comma & ~throughout(point == comma)

    reading = reading_of(frame)
    proofs = {".": by_point & ~by_comma, ",": by_comma & ~by_point}
    marks = reading.decimal_marks | {mark for mark, proof in proofs.items() if proof.any()}
    has_point, has_comma = ((_contains(cells, mark) & ~missing)[codes].any(axis=1) for mark in ".,")
    if marks == {","}:
        # Elsewhere than among semicolons, a lone 1,5 may be a list and proves too little.
        settled = ~has_point | reading.semicolons
    elif marks or reading.semicolons:
        settled = np.full(len(names), marks == {"."})
    else:
        settled = ~has_comma
    use_comma = by_comma & (~by_point | (marks == {","}))
    converted = (by_point | by_comma) & (settled | ~in_doubt)

    values = np.where(use_comma[:, None], comma[codes], point[codes])[converted]
    numbers = pd.DataFrame(values.T, index=frame.index, columns=np.array(names)[converted])
    parsed = pd.concat([frame.drop(columns=numbers.columns), numbers], axis=1)[frame.columns]
    parsed.attrs = frame.attrs
    grouped = np.array(names)[converted & in_doubt & np.where(use_comma, has_point, has_comma)]
    note = f"Going by the other columns, the marks in {listed(grouped)} separate thousands."
    return record(parsed, *[note] * bool(len(grouped)), decimal_marks=marks)


def _contains(cells: pd.Series, mark: str) -> Bools:
    return np.asarray(cells.str.contains(mark, regex=False), dtype=bool)


def _numbers_under(cells: pd.Series, mark: str) -> Floats:
    """The cells' values if `mark` is the decimal mark; NaN for those that are then no number."""
    valid = cells.where(cells.str.fullmatch(f"(?:{spelling.NUMBER[mark]})"))
    thousands = "," if mark == "." else r"\."
    plain = valid.str.replace(f"{thousands}|{spelling.PADDING}", "", regex=True)
    numbers = pa.array(plain.str.replace(",", ".")).cast(pa.float64())
    return np.asarray(numbers, dtype=np.float64)
