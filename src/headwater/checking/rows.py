"""Signs that the rows are not independent draws from one distribution."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc, ndtr

from headwater.arrays import Floats
from headwater.checking.outcome import Finding
from headwater.errors import listed
from headwater.table import Table
from headwater.table.statistics import standardised

_FEWEST_ROWS, _STRETCHES = 50, 5
_LEVEL, _SMALLEST = 0.005, 0.1
_CONSEQUENCE = (
    "A time series, grouped rows or a sorted table does this. Unless the table was only sorted, "
    "the tests are too eager, and time or the group may be a hidden common cause."
)


def row_findings(table: Table) -> Iterator[Finding]:
    if table.n_rows < _FEWEST_ROWS:
        return
    lagged, drift = np.array([_measures(values) for values in table.values]).transpose(1, 2, 0)
    for title, what, (sizes, p_values) in (
        ("Autocorrelated rows", "between a row and the next", lagged),
        ("Drifting rows", "with the fifth of the table that a row is in", drift),
    ):
        flagged = (p_values * len(sizes) < _LEVEL) & (sizes > _SMALLEST)
        names = [table.names[place] for place in np.argsort(-sizes) if flagged[place]]
        verdict = (
            f"That is beyond chance for {listed(names)}. {_CONSEQUENCE}"
            if names
            else "That is small or within chance. Shuffled rows would hide any such pattern."
        )
        text = f"The largest correlation {what} is {sizes.max():.2f}. {verdict}"
        yield Finding(title, text, bool(names), float(sizes.max()))


def _measures(values: Floats) -> tuple[tuple[float, float], tuple[float, float]]:
    """A column's lag-one correlation and its correlation ratio with time, each with a p-value."""
    values = values[~np.isnan(values)]
    if len(values) < _FEWEST_ROWS:
        return (0.0, 1.0), (0.0, 1.0)
    # Clipped, so that a few wild cells neither make nor mask a pattern.
    z = standardised(np.clip(values, *np.quantile(values, [0.01, 0.99]))[None])[0]
    products = z[1:] * z[:-1]
    lagged, spread = abs(products.sum()), np.sqrt(max(products @ products, len(z)))
    between = sum(part.sum() ** 2 / len(part) for part in np.array_split(z, _STRETCHES))
    return (
        (lagged / len(z), 2 * ndtr(-lagged / spread)),
        (np.sqrt(between / len(z)), chdtrc(_STRETCHES - 1, between)),
    )
