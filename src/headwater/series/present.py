"""One search of a lagged table, with its edges into the present named as in the data."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from headwater.control import Control
from headwater.graph import CPDAG, PDAG, Graph
from headwater.knowledge import Knowledge
from headwater.memory import require_memory
from headwater.methods.base import Method
from headwater.result import Result, revised
from headwater.series.steady import Steady
from headwater.series.walks import without_chance_meetings
from headwater.table import Table
from headwater.table.lagged import lagged_name, lagged_table
from headwater.table.timeline import Timeline
from headwater.window import Window

#: By column of the lagged table, earliest first, its series and its lag.
Origins = dict[str, tuple[str, int]]


def window_of(steady: Steady, timeline: Timeline, lags: int, rows: int | None = None) -> Table:
    """The lagged table, or at most so many rows of it, with the baselines as its last columns."""
    width, places = len(steady.table.columns) * (lags + 1), timeline.with_history(lags)
    if rows is not None and len(places) > rows:
        places = places[np.linspace(0, len(places) - 1, rows, dtype=np.int64)]
    size = 24 * width * (len(places) + width)
    require_memory(size, "The lagged table", "Give fewer lags or columns.")
    window = lagged_table(steady.table, timeline, lags, places)
    if not steady.baselines:
        return window
    columns, cells = zip(*dict(steady.baselines.values()).items(), strict=True)
    drifts = Table(columns, np.array(cells)).take_rows(timeline.order[places])
    intervened = window.intervened
    return replace(
        window,
        columns=window.columns + drifts.columns,
        values=np.concatenate([window.values, drifts.values]),
        intervened=None if intervened is None else np.pad(intervened, ((0, len(cells)), (0, 0))),
    )


def search_window(
    method: Method,
    window: Table,
    steady: Steady,
    lags: int,
    known: Knowledge,
    modelled: bool,
    control: Control,
) -> Result:
    """The method's edges into the present, with the lag taken out of each source's name."""
    names = steady.table.names
    baselines = {name: column.name for name, (column, _) in steady.baselines.items()}
    result = method.run(window, Window(names, lags, known, baselines, modelled), control)
    origins = {lagged_name(name, lag): (name, lag) for lag in range(lags, -1, -1) for name in names}
    links = {(a, b): kind for a, b, kind in result.graph.edges}
    links = {ends: links[pair] for pair in links if (ends := _into_present(*pair, origins))}
    if len(steady.walks) > 1:
        met = _in_series(result.edges, origins)
        met = without_chance_meetings(met, steady.walks, window, result.variables)
        kept = zip(map(lagged_name, met["source"], met["lag"]), met["target"], strict=True)
        links = {ends: links[ends] for ends in kept}
    used = {*names, *(source for source, _ in links)}
    kind = PDAG if isinstance(result.graph, CPDAG) else type(result.graph)
    nodes = [node for node in origins if node in used]
    graph = kind(nodes, [(*ends, links[ends]) for ends in links])
    missed = result.near_misses
    return revised(
        result,
        graph=graph,
        edges=partial(_edges_of, graph, result, origins),
        near_misses=None if missed is None else _in_series(missed, origins),
        variables=partial(_variables, result, names),
        cost=None,
        lags=lags,
        table=window,
    )


def _into_present(a: str, b: str, origins: Origins) -> tuple[str, str] | None:
    """The ends of an edge into the present. A symmetric one may be listed from it to the past."""
    if a not in origins or b not in origins or (origins[a][1] and origins[b][1]):
        return None
    return (b, a) if origins[b][1] else (a, b)


def _edges_of(graph: Graph, result: Result, origins: Origins) -> pd.DataFrame:
    return _in_series(result.edges, origins, graph)


def _variables(result: Result, names: tuple[str, ...]) -> pd.DataFrame:
    return result.variables.head(len(names))


def _in_series(edges: pd.DataFrame, origins: Origins, graph: Graph | None = None) -> pd.DataFrame:
    """The rows that lead into the present, or the graph's edges in its order, with their lags."""
    pairs = enumerate(zip(edges["source"].tolist(), edges["target"].tolist(), strict=True))
    rows = {ends: at for at, pair in pairs if (ends := _into_present(*pair, origins))}
    kept = list(rows) if graph is None else [edge[:2] for edge in graph.edges]
    edges = edges.take([rows[ends] for ends in kept]).reset_index(drop=True)
    edges["source"] = pd.array([origins[source][0] for source, _ in kept], "str")
    edges["target"] = pd.array([target for _, target in kept], "str")
    lags = np.array([origins[source][1] for source, _ in kept], np.int64)
    edges.insert(3 if "kind" in edges else 2, "lag", lags)
    return edges
