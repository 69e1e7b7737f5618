"""How far sorting the columns by variance or by R² gives the graph's order (Reisach et al.)."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from headwater.arrays import Floats, Ints
from headwater.checking.outcome import Finding
from headwater.graph import Graph, Kind
from headwater.table import ColumnType, Table
from headwater.table.statistics import correlation

_HIGH, _SHUFFLES = 0.8, 199
_CAVEAT = (
    "Near 0.5 the order says nothing. Near 1, sorting alone would give these directions, as in "
    "many simulations, so recovering them says little for a method; it does not make them wrong."
)


def path_counts(graph: Graph, names: tuple[str, ...]) -> Ints:
    """For each pair of these nodes, how many different lengths its directed paths have."""
    arrows = np.zeros((len(graph.nodes),) * 2, dtype=bool)
    for source, target, kind in graph.edges:
        arrows[graph.position(source), graph.position(target)] = kind is Kind.DIRECTED
    step = reach = csr_array(arrows)
    counts = np.zeros(arrows.shape, dtype=np.int64)
    while reach.nnz:
        counts[reach.nonzero()] += 1
        reach = reach @ step
    places = [graph.position(name) for name in names]
    return counts[np.ix_(places, places)]


def sortability(counts: Ints, keys: Floats) -> Floats:
    """For each row of keys, the share of paths along which it rises. A tie counts half."""
    tails, heads = np.nonzero(counts)
    weights = counts[tails, heads] / counts.sum()
    rises = [np.sign((row[heads] - row[tails]).round(6)) @ weights for row in keys]
    return np.array([(1 + rise) / 2 for rise in rises])


def sortability_findings(table: Table, graph: Graph, rng: Generator) -> Iterator[Finding]:
    table = table.select(
        place
        for place, column in enumerate(table.columns)
        if column.type is not ColumnType.CATEGORICAL
        and np.fmax.reduce(table.values[place]) > np.fmin.reduce(table.values[place])
    )
    counts = path_counts(graph, table.names)
    if not counts.any():
        return
    reach = np.nanmax(np.abs(table.values), axis=1)
    spreads = np.log(np.nanstd(table.values / reach[:, None], axis=1)) + np.log(reach)
    # Standardised columns differ in variance only by their gaps or by a sample of their rows.
    orders = [("Variance order", "The variance", spreads, np.ptp(spreads) > 0.2)]
    if table.n_rows > 2 * len(counts):
        precision = np.linalg.inv(correlation(table) + 1e-9 * np.eye(len(counts)))
        what = "The share of a column that all others explain linearly (R²)"
        orders.append(("R² order", what, 1 - 1 / precision.diagonal(), True))
    for title, what, keys, varied in orders:
        value = float(sortability(counts, keys[None])[0])
        warns = bool(varied and value >= _HIGH)
        if warns:  # A few paths line up by chance.
            shuffled = rng.permuted(np.tile(keys, (_SHUFFLES, 1)), axis=1)
            warns = bool((sortability(counts, shuffled) >= value - 1e-9).sum() <= 1)
        text = f"{what} rises along {value:.2f} of the directed paths, counting ties as half."
        yield Finding(title, f"{text} {_CAVEAT}", warns, value)
