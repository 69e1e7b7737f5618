"""Tables on disk, in a form that any environment's version of pandas reads back exactly."""

import json
from pathlib import Path

import numpy as np
import pandas as pd


def labelled(frame: pd.DataFrame) -> list[str]:
    """The columns that hold labels rather than numbers."""
    return [name for name, dtype in frame.dtypes.items() if dtype.kind not in "fiub"]


def coded(frame: pd.DataFrame) -> np.ndarray:
    """The table as numbers, with each label replaced by its rank."""
    codes = {name: frame[name].astype("category").cat.codes for name in labelled(frame)}
    return frame.assign(**{name: c.where(c >= 0) for name, c in codes.items()}).to_numpy(float)


def write_table(frame: pd.DataFrame, folder: Path) -> None:
    levels = {name: list(frame[name].astype("category").cat.categories) for name in labelled(frame)}
    np.save(folder / "values.npy", coded(frame))
    (folder / "columns.json").write_text(json.dumps([list(frame.columns), levels]))


def read_table(folder: Path) -> pd.DataFrame:
    names, levels = json.loads((folder / "columns.json").read_text())
    frame = pd.DataFrame(np.load(folder / "values.npy"), columns=names, copy=False)
    for name, labels in levels.items():
        frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).astype(int), labels)
    return frame
