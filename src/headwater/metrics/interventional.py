"""Distances that count wrongly inferred effects, from gadjid (Henckel et al. 2024)."""

from typing import Any, Literal

from headwater.graph import Graph, Kind
from headwater.metrics.classes import class_of

Distance = Literal["sid", "ancestor_aid", "parent_aid"]
_CODES = {Kind.DIRECTED: 1, Kind.UNDIRECTED: 2}


def interventional_distance(name: Distance, graph: Graph, truth: Graph) -> int | None:
    """The number of ordered pairs of nodes that the graph gets wrong; None where undefined."""
    # gadjid trusts its caller that a partly directed graph is a whole equivalence class.
    for one in (graph, truth):
        whole_class = class_of(one)
        directed = all(edge.kind is Kind.DIRECTED for edge in one.edges)
        if whole_class is None or not (directed or (name != "sid" and whole_class == one)):
            return None
    places = {node: place for place, node in enumerate({*truth.nodes, *graph.nodes})}
    if len(places) < 2:
        return 0

    import gadjid

    _, mistakes = getattr(gadjid, name)(
        _coded(truth, places), _coded(graph, places), edge_direction="from row to column"
    )
    return int(mistakes)


def _coded(graph: Graph, places: dict[str, int]) -> Any:
    from scipy.sparse import csr_matrix

    codes = [_CODES[edge.kind] for edge in graph.edges]
    rows = [places[edge.source] for edge in graph.edges]
    columns = [places[edge.target] for edge in graph.edges]
    return csr_matrix((codes, (rows, columns)), shape=(len(places), len(places)), dtype="int8")
