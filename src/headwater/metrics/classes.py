"""The equivalence class of a graph that may not have one."""

from headwater.errors import HeadwaterError
from headwater.graph import CPDAG, DAG, PDAG, Graph


def class_of(graph: Graph) -> CPDAG | None:
    """The CPDAG; None for a PAG, a graph with feedback, or a PDAG that no DAG fits."""
    try:
        return graph.cpdag() if isinstance(graph, DAG | PDAG) else None
    except HeadwaterError:
        return None
