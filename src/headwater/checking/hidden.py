"""Signs of hidden common causes."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np
import pandas as pd

from headwater.arrays import Floats
from headwater.checking.outcome import Finding
from headwater.errors import listed
from headwater.graph import DAG
from headwater.table import ColumnType, Table
from headwater.table.reading import counted
from headwater.table.statistics import correlation

_MOST_CLIQUES = 500
_WEAKEST, _MOST_SHARED = 0.25, 0.9


def unexplained_pairs(violations: pd.DataFrame, dag: DAG) -> Finding:
    """Dependent pairs in which, by the graph, neither causes the other."""
    above = {name: set(dag.ancestors(name)) for name in set(violations["y"])}
    ends = zip(violations["x"], violations["y"], strict=True)
    pairs = dict.fromkeys(" and ".join(sorted((x, y))) for x, y in ends if x not in above[y])
    text = (
        f"In {counted(len(pairs), 'pair')}, neither is drawn as a cause of the other, yet they "
        f"stay dependent: {listed(pairs)}. A hidden common cause does this, and so does a missing "
        "or reversed edge; the tests cannot tell these apart."
        if pairs
        else "No two variables stay dependent where neither is drawn as a cause of the other. A "
        "hidden cause of two variables that the graph joins would not show here."
    )
    return Finding("Unexplained dependence", text, bool(pairs), len(pairs))


def one_factor_groups(table: Table, dag: DAG) -> Finding:
    """Four variables, each joined to each, that correlate like measures of one thing."""
    numeric = {
        column.name: place
        for place, column in enumerate(table.columns)
        if column.type is not ColumnType.CATEGORICAL
    }
    groups = []
    for clique in islice(_cliques(dag, set(numeric)), _MOST_CLIQUES):
        part = table.select(numeric[name] for name in clique)
        rows = int((~np.isnan(part.values)).all(axis=0).sum())
        if rows > 20 and _has_one_factor(correlation(part), rows):
            groups.append(", ".join(clique))
    text = (
        f"The correlations in {counted(len(groups), 'tightly joined group')} are those of four "
        f"measures of one hidden quantity: {listed(groups)}. The edges inside may stand in for "
        "that cause, although direct effects can give the same pattern by chance."
        if groups
        else "No four tightly joined variables correlate like measures of one hidden quantity. "
        "This sees only a roughly linear cause of four or more numeric variables."
    )
    return Finding("One-factor groups", text, bool(groups), len(groups))


def _cliques(dag: DAG, names: set[str]) -> Iterator[tuple[str, ...]]:
    joined = {name: names.intersection(dag.adjacent(name)) for name in sorted(names)}
    for a, near in joined.items():
        for b in sorted(name for name in near if name > a):
            for c, d in combinations(sorted(name for name in near & joined[b] if name > b), 2):
                if d in joined[c]:
                    yield a, b, c, d


def _has_one_factor(r: Floats, rows: int) -> bool:
    """Whether the tetrad differences vanish, with no observed variable being the factor."""
    if np.abs(r).min() < _WEAKEST:
        return False
    triples = [(0, 1, 2), (1, 2, 3), (2, 3, 0), (3, 0, 1)]
    if not all(0 < r[a, b] * r[a, c] / r[b, c] < _MOST_SHARED for a, b, c in triples):
        return False
    for a, b, c, d in ((0, 1, 2, 3), (0, 2, 1, 3), (0, 3, 1, 2)):
        # Wishart's variance of a tetrad difference that is truly zero.
        pairs = (1 - r[a, b] ** 2) * (1 - r[c, d] ** 2) * (rows + 1) / (rows - 1)
        variance = (pairs - np.linalg.det(r)) / (rows - 2)
        if (r[a, c] * r[b, d] - r[a, d] * r[b, c]) ** 2 > 9 * variance:
            return False
    return True
