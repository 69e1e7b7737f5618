"""GML, through NetworkX."""

from headwater.graph.base import Graph
from headwater.graph.formats.details import Details
from headwater.graph.formats.network import from_networkx, to_networkx

#: An empty label reads as none.
UNWRITABLE = r"\A\Z"


def read(text: str) -> Graph:
    import networkx as nx

    # Labels are optional in GML, so the nodes are first read by id.
    return from_networkx(nx.parse_gml(text, label="id"))


def write(graph: Graph, details: Details) -> str:
    import networkx as nx

    return "".join(f"{line}\n" for line in nx.generate_gml(to_networkx(graph, details)))
