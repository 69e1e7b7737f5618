"""Putting two graphs on the same nodes, by name."""

import re

from headwater.errors import HeadwaterError, listed
from headwater.graph import Graph


def unshared_names(graph: Graph, truth: Graph) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names only in the graph and only in the truth; refused if they look like a mix-up."""
    shared = set(graph.nodes) & set(truth.nodes)
    if graph.nodes and truth.nodes and not shared:
        raise HeadwaterError(
            f"The graphs have no node in common: one has {listed(graph.nodes)}, the truth has "
            f"{listed(truth.nodes)}. Nodes are matched by exact name, so rename one side."
        )
    only_graph = tuple(node for node in graph.nodes if node not in shared)
    only_truth = tuple(node for node in truth.nodes if node not in shared)
    spellings = {_loosely(node): node for node in only_truth}
    for node in only_graph:
        if twin := spellings.get(_loosely(node)):
            raise HeadwaterError(
                f"The graph has {node!r} where the truth has {twin!r}. "
                "Nodes are matched by exact name, so spell them alike."
            )
    return only_graph, only_truth


def _loosely(name: str) -> str:
    return re.sub(r"[\s_.]", "", name).casefold()
