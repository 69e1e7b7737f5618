"""Random walks: their wandering feigns weak links, and hides the links between their steps."""

from dataclasses import replace

import numpy as np
import pandas as pd

from headwater.scores.penalty import Penalty
from headwater.series.groups import centred
from headwater.table import Column, ColumnType, Table
from headwater.table.statistics import standardised
from headwater.table.timeline import Timeline

# A random walk's autocorrelation seldom falls short of 1 by more than this, over its rows.
_SHORTFALL, _LEAST_MEMORY = 30, 0.8
_PRICE_FACTOR = 2


def random_walks(table: Table, timeline: Timeline) -> frozenset[str]:
    """The measurements that cannot be told from random walks."""
    values = centred(timeline.in_order(table.values))
    steps = np.diff(values, prepend=np.nan)[:, timeline.follows]
    most = min(_SHORTFALL / max(steps.shape[1], 1), 1 - _LEAST_MEMORY)
    moves, spreads = (
        pd.DataFrame(one.T**2, copy=False).mean().to_numpy() for one in (steps, values)
    )
    wanders = moves < 2 * most * spreads
    pairs = zip(table.columns, wanders, strict=True)
    return frozenset(column.name for column, does in pairs if does and not column.type.has_levels)


def without_chance_meetings(
    edges: pd.DataFrame, walks: frozenset[str], window: Table, variables: pd.DataFrame
) -> pd.DataFrame:
    """Drop a lone edge between two walks unless it would pay twice the usual price.

    A link between their steps shows at two lags, and needs no higher bar.
    """
    price = Penalty.choose(None, window.n_rows, len(window.columns))
    mechanisms = variables.to_dict().get("mechanism", {})
    terms = 1 + edges["target"].isin([name for name, how in mechanisms.items() if "curved" in how])
    bar = -np.expm1(-_PRICE_FACTOR * (terms * price.per_parameter + price.per_edge) / window.n_rows)
    between = edges["source"].isin(walks) & edges["target"].isin(walks)
    lone = ~edges.duplicated(["source", "target"], keep=False) & (edges.source != edges.target)
    weak = (edges["strength"] > 0) & (edges["strength"] ** 2 < bar)
    return edges[~(between & lone & weak)]


def hiding_links(
    table: Table, timeline: Timeline, walks: frozenset[str], edges: pd.DataFrame, lags: int
) -> list[str]:
    """The walks to search by their steps: none, unless some steps are linked with no edge.

    A step is two lags of opposite sign, and a search may find neither useful by itself. A walk
    with any other kind of edge acts by its level, or is held by another's, and keeps it.
    """
    free, joined = set(walks), set()
    for pair, signs in edges[edges.source != edges.target].groupby(["source", "target"])["sign"]:
        joined.add(frozenset(pair))
        if not (set(pair) <= walks and (not lags or {-1, 1} <= set(signs))):
            free -= set(pair)
    names, rows = [name for name in table.names if name in free], timeline.with_history(lags + 1)
    if len(names) < 2 or len(rows) < 2:
        return []
    if not lags:  # with no past to account for them, any walks would seem linked
        return names
    values = timeline.in_order(table.values[np.isin(table.names, names)])
    steps = [standardised(values[:, rows - k] - values[:, rows - k - 1]) for k in range(lags + 1)]
    gains = np.max([(earlier @ steps[0].T) ** 2 for earlier in steps], axis=0) / len(rows)
    price = Penalty.choose(None, len(rows), len(table.columns) * (lags + 1))
    linked = np.argwhere(gains > price.per_parameter + price.per_edge)
    return names if any(a != b and {names[a], names[b]} not in joined for a, b in linked) else []


def by_steps(table: Table, timeline: Timeline, names: list[str]) -> tuple[Table, Timeline]:
    """The named series as their steps, on the rows that have a step."""
    values, places = table.values.copy(), np.flatnonzero(np.isin(table.names, names))
    cells = np.ix_(places, timeline.order)
    values[cells] = np.diff(values[cells], prepend=np.nan)
    columns = tuple(
        Column(one.name, ColumnType.CONTINUOUS) if one.name in names else one
        for one in table.columns
    )
    kept = timeline.follows
    return replace(table, columns=columns, values=values), replace(
        timeline,
        order=timeline.order[kept],
        units=timeline.units[kept],
        ticks=timeline.ticks[kept],
        follows=timeline.history[kept] > 1,
    )
