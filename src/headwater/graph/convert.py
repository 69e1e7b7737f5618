"""Taking a graph in whichever form a user has it."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from headwater.errors import HeadwaterError
from headwater.files import PathLike
from headwater.graph.base import Graph
from headwater.graph.causal import DAG, PAG, PDAG
from headwater.graph.edge import Kind
from headwater.graph.traversal import find_cycle

if TYPE_CHECKING:
    import pandas as pd


class HasGraph(Protocol):
    """A result, a simulation, or anything else that carries a graph."""

    @property
    def graph(self) -> Graph: ...


GraphLike: TypeAlias = "Graph | HasGraph | pd.DataFrame | PathLike | Iterable[Sequence[str]]"


def as_graph(thing: GraphLike, *, allow_cycles: bool = False) -> Graph:
    """Make a graph of the narrowest type that holds the edges: DAG, PDAG or PAG.

    Parameters
    ----------
    thing
        A graph; a result or a simulation; a frame of edges (source, target and optionally kind);
        a square adjacency frame (row = cause); a list of edges; a NetworkX graph; or the path of
        a CSV file with edges or an adjacency matrix.
    allow_cycles : bool
        Give edges with a directed cycle as a plain `Graph` instead of refusing them.

    Examples
    --------
    >>> as_graph([("rain", "mud"), ("mud", "slip")])
    <DAG with 3 nodes and 2 edges>
    """
    graph = thing if isinstance(thing, Graph) else getattr(thing, "graph", None)
    if isinstance(graph, Graph) and type(graph) is not Graph:
        return graph
    if not isinstance(graph, Graph):
        graph = _plain_graph(thing)
    arrows = [(source, target) for source, target, kind in graph.edges if kind is Kind.DIRECTED]
    if allow_cycles and find_cycle(arrows):
        return graph
    kinds = {edge.kind for edge in graph.edges}
    narrowest = next(type_ for type_ in (DAG, PDAG, PAG) if kinds <= set(type_._kinds))
    return narrowest(graph.nodes, graph.edges)


def _plain_graph(thing: Any) -> Graph:
    if isinstance(thing, str | os.PathLike):
        from headwater.graph.formats.edge_csv import read_edge_csv

        return read_edge_csv(thing)
    if hasattr(thing, "columns"):
        from headwater.graph.formats.frames import graph_from_frame

        return graph_from_frame(thing)
    if hasattr(thing, "is_directed"):
        kind = Kind.DIRECTED if thing.is_directed() else Kind.UNDIRECTED
        return Graph(map(str, thing.nodes), [(str(a), str(b), kind) for a, b in thing.edges()])
    if not isinstance(thing, Iterable) or isinstance(thing, dict) or hasattr(thing, "shape"):
        raise HeadwaterError(
            f"Cannot take a graph from {type(thing).__name__!r}. Give a graph, a list of (source, "
            "target) names, a frame of edges, a square frame with named columns, or a CSV's path."
        )
    edges = list(thing)
    names = (name for edge in edges if isinstance(edge, Sequence) for name in edge[:2])
    return Graph(dict.fromkeys(names), edges)
