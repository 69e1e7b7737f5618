"""Turning a pandas column of any dtype into numbers or coded labels."""

import numpy as np
import pandas as pd

from headwater.table.inference import Cells
from headwater.table.model import as_values


def read_cells(name: str, series: pd.Series, as_labels: bool, notes: list[str]) -> Cells:
    if series.dtype.kind in "iuf":
        return Cells(series.to_numpy(np.float64, na_value=np.nan))
    codes, labels = pd.factorize(series, sort=True)
    ordered = bool(getattr(series.dtype, "ordered", False))
    return Cells(as_values(codes), tuple(map(str, labels)), ordered)
