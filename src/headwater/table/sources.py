"""Turning whatever the user passes as data into a pandas frame."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from headwater.files import PathLike

SOURCE, NOTES = "headwater_source", "headwater_notes"


def read_frame(data: object) -> pd.DataFrame:
    if isinstance(data, str | os.PathLike):
        frame = pd.read_csv(data)
        frame.attrs[SOURCE] = str(Path(data))
        return frame
    if isinstance(data, np.ndarray):
        return pd.DataFrame(data, columns=[f"x{j}" for j in range(data.shape[1])])
    frame = data.to_pandas() if hasattr(data, "to_pandas") else pd.DataFrame(data)
    return frame.rename(columns=str)


def read_text_frame(path: PathLike) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)
