"""`direction`: which of two variables is the cause."""

import math
from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from headwater.arrays import Floats
from headwater.control import supervise
from headwater.errors import HeadwaterError, unknown
from headwater.pairs import nulls
from headwater.pairs.answer import Direction
from headwater.pairs.columns import complete_rows, table_of
from headwater.pairs.methods import METHODS
from headwater.pairs.panel import Scores
from headwater.pairs.sample import MOST_ROWS, variables_of

_LARGEST_POINT_MASS = 0.9
_EXACT = 1e-12
#: What is left of the lean of a model that the data contradict: too little to name a direction.
_MISFIT_WEIGHT = 0.5


def direction(
    x: object = None,
    y: object = None,
    method: str = "auto",
    *,
    data: object = None,
    types: Mapping[Any, str] | None = None,
    sheet: str | None = None,
    seed: int = 0,
) -> Direction:
    """Tell which of two variables causes the other, from the shape of their scatter.

    Parameters
    ----------
    x, y
        Two columns of values; or, with `data`, the names of two of its columns.
    method
        ``auto``, ``anm``, ``pnl``, ``igci``, ``igci-entropy``, ``fom``, ``lingam`` or ``ncc``.
    data
        A file's path or a table. If it has only two columns, x and y may be left out.
    types, sheet
        As in `discover`.
    seed
        Of the sample taken from a long table, and of the spreading of tied values.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> dose = rng.normal(size=500)
    >>> direction(dose, np.tanh(2 * dose) + rng.normal(0, 0.3, 500)).verdict
    'x -> y'
    """
    if not isinstance(method, str) or method not in METHODS:
        raise unknown("method", method, METHODS)
    if not isinstance(seed, Integral) or seed < 0:
        raise HeadwaterError(f"The seed is {seed!r}. Give a whole number of 0 or more.")
    table = table_of(x, y, data, types, sheet)
    notes = list(table.notes)
    values = complete_rows(table, notes)
    rows = min(values.shape[1], MOST_ROWS)
    if rows < values.shape[1]:
        notes.append(f"A random {rows:,} of the {values.shape[1]:,} rows were used.")
    if reasons := list(_too_tied(table.names, values)):
        lean, scores = 0.0, Scores()
        notes += reasons
    else:
        with supervise(1):
            lean, scores = _weighed(values, method, int(seed), notes)
    return Direction(
        x=table.names[0],
        y=table.names[1],
        method=method,
        probability=0.5 + lean / 2,
        rows=rows,
        scores=scores,
        notes=notes,
    )


def _too_tied(names: tuple[str, ...], values: Floats) -> Iterator[str]:
    for name, cells in zip(names, values, strict=True):
        counts = np.unique(cells, return_counts=True)[1]
        if len(counts) == 2:
            yield f"Column {name!r} has only two values, which show no direction."
        elif (share := counts.max() / len(cells)) > _LARGEST_POINT_MASS:
            yield f"Column {name!r} has one value in {share:.0%} of rows, which hides a direction."


def _weighed(values: Floats, method: str, seed: int, notes: list[str]) -> tuple[float, Scores]:
    """How far the method leans, from -1 to 1, once the undecidable cases have their say."""
    x, y = variables_of(values[0], values[1], seed)
    if 1 - abs(x.recorded @ y.recorded) / len(x.recorded) < _EXACT:
        notes.append("Each column is exactly a linear function of the other.")
        return 0.0, {}
    finding = METHODS[method].run(x, y)
    if finding.misfit:
        notes.append(f"{finding.misfit}, so this method's model is wrong. Try the method auto.")
    linked, shaped = (
        nulls.weight_against(test(x, y)) for test in (nulls.independent, nulls.linear_gaussian)
    )
    if linked < 0.6:
        notes.append("The columns may well be independent, so that neither causes the other.")
    elif shaped < 0.6:
        notes.append("The pair looks linear and Gaussian, which both directions explain alike.")
    if method == "auto":
        notes.append("The probability is calibrated on simulated pairs of 50 rows or more.")
    notes.append(f"The method {method} assumes {METHODS[method].assumes}.")
    weight = min(linked, shaped, _MISFIT_WEIGHT if finding.misfit else 1)
    return math.tanh(finding.log_odds / 2) * weight, finding.scores
