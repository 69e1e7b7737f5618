"""From arrays, a table or a folder of texts to segments."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headwater.arrays import Bools, Floats
from headwater.errors import HeadwaterError, listed, unknown
from headwater.files import as_path
from headwater.table import load_table, read_frame
from headwater.table.formats import decode, naming, read_file
from headwater.table.reading import counted, reading_of

_SENTENCE_END = r"(?<=[.!?])\s+(?=[^a-z])|\s*[\r\n]\s*"


@dataclass
class Segments:
    #: A row for each segment: sequence, and where given text, label, value and name.
    frame: pd.DataFrame
    #: None if the texts are still to be embedded.
    points: Floats | None
    notes: list[str] = field(default_factory=list)
    inputs: tuple[Path, ...] = ()
    #: All sequences, also those with no segment.
    sequences: pd.Index = field(default_factory=lambda: pd.Index([]))


def read_segments(
    data: Any, roles: dict[str, Any], columns: Iterable[str] | None, sheet: str | None
) -> Segments:
    """`roles` names a table's columns or, for a list of sequences, has a list for each."""
    roles = {role: given for role, given in roles.items() if given is not None}
    path = as_path(data) if isinstance(data, str | os.PathLike) else None
    is_folder = path is not None and path.is_dir()
    is_list = isinstance(data, list | tuple | np.ndarray)
    if is_folder or is_list:
        given = {**roles, "columns": columns, "sheet": sheet}
        allowed = ("label", "value", "name") if is_list else ()
        if extra := [k for k, one in given.items() if one is not None and k not in allowed]:
            raise HeadwaterError(f"Only a table has columns and sheets. Leave {extra[0]} out.")
        segments = _from_folder(path) if path else _from_lists(data, roles)
    else:
        segments = _from_table(read_frame(data, sheet), roles, columns, path, sheet)
        segments.inputs = (path.resolve(),) if path else ()
    if "text" in segments.frame:
        texts = segments.frame["text"].fillna("").map(str).astype(str).str.strip()
        segments.frame = segments.frame.assign(text=texts)[texts != ""].reset_index(drop=True)
    if idle := len(segments.sequences) - segments.frame["sequence"].nunique():
        segments.notes.append(f"Kept {counted(idle, 'sequence')} with no segment.")
    if "value" in segments.frame:
        cells = segments.frame["value"]
        segments.frame["value"] = numbers = pd.to_numeric(cells, errors="coerce")
        if len(bad := cells[cells.notna() & ~np.isfinite(numbers)]):
            raise HeadwaterError(f"The value {bad.iloc[0]!r} is not a number. Correct or empty it.")
    return segments


def _from_folder(folder: Path) -> Segments:
    files = sorted(p for p in folder.glob("[!.]*") if p.suffix.lower() in (".txt", ".md"))
    if not files:
        raise HeadwaterError(f"{folder} has no .txt or .md file. Give one for each sequence.")
    texts = {}
    for file in files:
        with naming(file):
            texts[file.name] = decode(file.read_bytes(), "Save it as UTF-8 text.").strip()
    sentences = pd.Series(texts, dtype=object).str.split(_SENTENCE_END, regex=True).explode()
    frame = pd.DataFrame({"sequence": sentences.index, "text": sentences.to_numpy()})
    inputs = tuple(file.resolve() for file in files)
    return Segments(frame, None, inputs=inputs, sequences=pd.Index(list(texts)))


def _from_lists(data: Any, roles: dict[str, Any]) -> Segments:
    advice = "Give a list of sequences, each a list of texts or an array with a row per segment."
    if not all(map(pd.api.types.is_list_like, data)):
        raise HeadwaterError(advice)
    lengths, sequences = [len(one) for one in data], pd.RangeIndex(len(data))
    frame = pd.DataFrame({"sequence": sequences.repeat(np.array(lengths, int))})
    for role, lists in roles.items():
        if [len(one) if pd.api.types.is_list_like(one) else -1 for one in lists] != lengths:
            raise HeadwaterError(f"Give {role} as a list for each sequence, an item per segment.")
        frame[role] = [item for one in lists for item in one]
    if all(isinstance(item, str) for one in data for item in np.asarray(one, object)):
        frame["text"] = [item for one in data for item in one]
        return Segments(frame, None, sequences=sequences)
    arrays: list[Floats] = []
    for place, one in enumerate(data):
        if not len(one):
            continue
        try:
            array = np.asarray(one, np.float64)
        except (TypeError, ValueError):
            raise HeadwaterError(f"Sequence {place} is no array of numbers. {advice}") from None
        if array.ndim != 2 or (arrays and array.shape[1] != arrays[0].shape[1]):
            raise HeadwaterError(
                f"Sequence {place} has shape {array.shape}. Give each a row per segment, and all "
                "the same number of columns."
            )
        if not np.isfinite(array).all():
            raise HeadwaterError(f"Sequence {place} has a missing or infinite number. Correct it.")
        arrays.append(array)
    return Segments(frame, np.vstack(arrays), sequences=sequences)


def _column(table: pd.DataFrame, role: str, name: object) -> str:
    folded = {column.strip().casefold(): column for column in table.columns}
    found = str(name) if str(name) in table else folded.get(str(name).casefold())
    if found is None and name == role == "sequence":
        raise HeadwaterError(
            "Say which column tells the sequences apart, with the option sequence. "
            f"The table has {listed(table.columns)}."
        )
    if found is None:
        raise unknown(f"{role} column", name, table.columns)
    return found


def _from_table(
    table: pd.DataFrame,
    roles: dict[str, Any],
    columns: Iterable[str] | None,
    path: Path | None,
    sheet: str | None,
) -> Segments:
    if "text" in roles and columns is not None:
        raise HeadwaterError("A segment is its text or its columns. Give only one of the two.")
    if not len(table):
        raise HeadwaterError("The table has a header and no rows. Give a row for each segment.")
    given = {"sequence": "sequence", **roles}
    names = {role: _column(table, role, name) for role, name in given.items()}
    if len(unnamed := np.flatnonzero(table[names["sequence"]].isna())):
        raise HeadwaterError(
            f"Column {names['sequence']!r} is empty in data row {unnamed[0] + 1}. Fill it in."
        )
    rest = [one for one in table.columns if one not in names.values() and table[one].notna().any()]
    owners = _identifiers(table[names["sequence"]], path, sheet)
    steps = table.groupby(owners).cumcount()
    words = [name for name in rest if table[name].dtype.kind not in "iufb"]
    counters = [name for name in rest if name not in words and (table[name] - steps).nunique() == 1]
    numbers = [name for name in rest if name not in (*words, *counters)]
    if "text" not in names and columns is None:
        if len(words) == 1 and not numbers:
            names["text"] = words[0]
        elif words or not numbers:
            raise HeadwaterError(
                "Say what a segment is: give text, its column of text, or columns, its columns of "
                f"numbers. Text: {listed(words) or 'none'}. Numbers: {listed(numbers) or 'none'}."
            )
    frame = pd.DataFrame({role: table[name].to_numpy(object) for role, name in names.items()})
    frame["sequence"] = owners
    sequences = pd.Index(frame["sequence"].unique())
    if "text" in names:
        return Segments(frame, None, list(reading_of(table).notes), sequences=sequences)
    filled = table.drop(columns=[names["sequence"], *counters]).notna().any(axis=1).to_numpy()
    points, notes = _standardised(table, filled, numbers, columns)
    return Segments(frame[filled].reset_index(drop=True), points, notes, sequences=sequences)


def _identifiers(cells: pd.Series, path: Path | None, sheet: str | None) -> Any:
    """Numbers are read as floats, which would spell 7 as 7.0 and run long identifiers together."""
    if cells.dtype.kind != "f" or not (cells.abs() >= 2**53).any():
        return cells.convert_dtypes().to_numpy(object)
    typed = read_file(path, as_text=True, sheet=sheet).get(cells.name) if path else None
    if typed is None or not np.array_equal(pd.to_numeric(typed, errors="coerce"), cells):
        raise HeadwaterError(
            f"Column {cells.name!r} has numbers too long to tell apart. Put a letter before each."
        )
    return typed.to_numpy(object)


def _standardised(
    table: pd.DataFrame, filled: Bools, numbers: list[str], columns: Iterable[str] | None
) -> tuple[Floats, list[str]]:
    rows = table.loc[filled, numbers] if columns is None else table[filled]
    typed = load_table(rows, columns=columns, keep=numbers)
    for name, values in zip(typed.names, typed.values, strict=True):
        if table[name].dtype.kind not in "iufb":
            raise HeadwaterError(f"Column {name!r} does not hold numbers. Leave it out of columns.")
        if np.isnan(values).any():
            row = np.flatnonzero(filled)[np.isnan(values).argmax()]
            cell = table[name].iloc[row]
            lack = "is empty" if pd.isna(cell) else f"has {cell:.0f}, a code for a gap,"
            raise HeadwaterError(
                f"Column {name!r} {lack} in data row {row + 1}. Fill it, or empty all of the "
                "row but its sequence."
            )
    return typed.values.T / typed.values.std(axis=1), list(typed.notes)
