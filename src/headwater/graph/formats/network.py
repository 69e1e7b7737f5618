"""Graphs to and from NetworkX, on which the GraphML, GML and DOT readers build."""

import re
from typing import TYPE_CHECKING, Any

from headwater.graph.assembly import assemble
from headwater.graph.base import Graph
from headwater.graph.edge import Kind
from headwater.graph.formats.details import Details, arcs

if TYPE_CHECKING:
    import networkx as nx

_SERIAL_NUMBER = re.compile(r"(n|node)?\d+", re.IGNORECASE)


def to_networkx(graph: Graph, details: Details) -> "nx.DiGraph[str]":
    import networkx as nx

    network: nx.DiGraph[str] = nx.DiGraph(graph_type=type(graph).__name__)
    network.add_nodes_from(graph.nodes)
    network.add_edges_from(arc[:3] for arc in arcs(graph, details))
    return network


def from_networkx(network: Any) -> Graph:
    names = _names(network)
    usual = Kind.DIRECTED if network.is_directed() else Kind.UNDIRECTED
    edges = [
        (names[tail], names[head], str(attributes.get("kind") or usual))
        for tail, head, attributes in network.edges(data=True)
    ]
    return assemble(names.values(), edges, network.graph.get("graph_type"))


def _names(network: Any) -> dict[object, str]:
    """The nodes' own identifiers, unless a tool has numbered them and named them in a label."""
    if all(_SERIAL_NUMBER.fullmatch(str(node)) for node in network):
        for key in ("name", "label"):
            labels = dict(network.nodes(data=key))
            if all(label not in (None, "") for label in labels.values()):
                return {node: str(label) for node, label in labels.items()}
    return {node: str(node) for node in network}
