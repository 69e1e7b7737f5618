"""Fitting a graph and a table together: one DAG, and the columns that it names."""

from headwater.errors import HeadwaterError, listed
from headwater.graph import DAG, PDAG, Graph, Kind
from headwater.graph.spelling import refuse_misspelt
from headwater.table import Table


def one_dag(graph: Graph) -> DAG:
    """A DAG with the graph's independences."""
    if isinstance(graph, DAG):
        return graph
    for edge in graph.edges:
        if edge.kind not in (Kind.DIRECTED, Kind.UNDIRECTED):
            raise HeadwaterError(
                f"Cannot check the {edge.kind} edge {edge}. Give a graph of directed and "
                "undirected edges, and draw a hidden common cause as a node with no column."
            )
    return PDAG(graph.nodes, graph.edges).extension()


def named_columns(table: Table, dag: DAG, left_out: set[str]) -> tuple[Table, list[str]]:
    """The columns that are nodes, and notes on the rest. A node without a column is hidden."""
    nodes, names = set(dag.nodes), set(table.names)
    spare = [name for name in table.names if name not in nodes]
    hidden = [node for node in dag.nodes if node not in names]
    refuse_misspelt((n for n in hidden if n not in table.set_aside and n not in left_out), names)
    if len(nodes & names) < 2:
        raise HeadwaterError(
            f"Fewer than two of the graph's nodes ({listed(dag.nodes)}) are usable columns "
            f"({listed(table.names)}). Name the nodes after the columns."
        )
    notes = []
    if hidden:
        notes.append(
            f"Nodes with no usable column were taken as hidden: {listed(hidden)}. Only "
            "independences among the other nodes were tested."
        )
    if spare:
        notes.append(f"Columns that the graph does not name were left out: {listed(spare)}.")
    return table.select(place for place, name in enumerate(table.names) if name in nodes), notes
