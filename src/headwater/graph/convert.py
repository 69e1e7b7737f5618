"""Taking a graph in whichever form a user has it."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from headwater.errors import HeadwaterError
from headwater.files import PathLike
from headwater.graph.assembly import narrowest_type
from headwater.graph.base import Graph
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
    """Make a graph of its declared type, or else the narrowest that fits: DAG, PDAG or PAG.

    Parameters
    ----------
    thing
        A graph; a result or a simulation; a frame of edges (source, target and optionally kind);
        a square adjacency frame (row = cause); a list of edges; a NetworkX graph; or the path of
        a saved result, of a table of either shape, or of DOT, GraphML, GML, dagitty or Tetrad text.
    allow_cycles : bool
        Give edges with a directed cycle as a plain `Graph` instead of refusing them.

    Examples
    --------
    >>> as_graph([("rain", "mud"), ("mud", "slip")])
    <DAG with 3 nodes and 2 edges>
    """
    graph = thing if isinstance(thing, Graph) else getattr(thing, "graph", None)
    if not isinstance(graph, Graph):
        graph = _taken(thing)
    if type(graph) is not Graph:
        return graph
    arrows = [(source, target) for source, target, kind in graph.edges if kind is Kind.DIRECTED]
    if allow_cycles and find_cycle(arrows):
        return graph
    return narrowest_type(graph)(graph.nodes, graph.edges)


def _taken(thing: Any) -> Graph:
    if isinstance(thing, str | os.PathLike):
        from headwater.graph.formats.registry import read_graph

        return read_graph(thing)
    if hasattr(thing, "columns"):
        from headwater.graph.formats.frames import graph_from_frame

        return graph_from_frame(thing)
    if hasattr(thing, "is_directed"):
        from headwater.graph.formats.network import from_networkx

        return from_networkx(thing)
    if not isinstance(thing, Iterable) or isinstance(thing, dict) or hasattr(thing, "shape"):
        raise HeadwaterError(
            f"Cannot take a graph from {type(thing).__name__!r}. Give a graph, a list of (source, "
            "target) names, a frame of edges, a square frame with named columns, or a file's path."
        )
    edges = list(thing)
    names = (name for edge in edges if isinstance(edge, Sequence) for name in edge[:2])
    return Graph(dict.fromkeys(names), edges)
