"""A user's graph, made ready for adjustment."""

from itertools import count

from headwater.errors import HeadwaterError, listed
from headwater.graph import PDAG, Graph, Kind
from headwater.knowledge import Knowledge


def prepared(graph: Graph, knowledge: Knowledge, columns: set[str], notes: list[str]) -> PDAG:
    """The graph with a hidden cause for each bidirected edge, and all the arrows that follow."""
    kinds = {edge.kind for edge in graph.edges}
    if kinds & {Kind.PARTIAL, Kind.NONDIRECTED} or {Kind.BIDIRECTED, Kind.UNDIRECTED} <= kinds:
        raise HeadwaterError(
            "The graph has circle marks, or undirected beside bidirected edges, so it leaves open "
            "where hidden causes are. Give a DAG that names them as nodes, or as bidirected edges."
        )
    if unseen := [node for node in graph.nodes if node not in columns]:
        notes.append(f"Taken as hidden, being in the graph but not analysed: {listed(unseen)}.")
    if Kind.BIDIRECTED in kinds:
        notes.append("Bidirected edges were read as the only hidden common causes.")
    nodes, edges = list(graph.nodes), []
    taken = columns.union(nodes)
    fresh = (name for number in count() if (name := f"hidden {number}") not in taken)
    for source, target, kind in graph.edges:
        if kind is Kind.BIDIRECTED:
            nodes.append(next(fresh))
            edges += [(nodes[-1], source, Kind.DIRECTED), (nodes[-1], target, Kind.DIRECTED)]
        else:
            edges.append((source, target, kind))
    return PDAG(nodes, edges).orient(_known_arrows(graph, knowledge))


def _known_arrows(graph: Graph, knowledge: Knowledge) -> list[tuple[str, str]]:
    constraints, names = knowledge.constraints(graph.nodes), graph.nodes
    arrows = [(names[a], names[b]) for a, b in constraints.required]
    for source, target, kind in graph.edges:
        a, b = graph.position(source), graph.position(target)
        forward, backward = constraints.allows(a, b), constraints.allows(b, a)
        if kind is Kind.BIDIRECTED:
            continue
        if kind is Kind.UNDIRECTED and constraints.tiers.max() > 0:
            # Through an untiered variable, a path could lead back a tier though no edge does.
            forward &= not constraints.leads_back(graph.pattern, a, b)
            backward &= not constraints.leads_back(graph.pattern, b, a)
        if not forward and (kind is Kind.DIRECTED or not backward):
            raise HeadwaterError(
                f"The knowledge forbids the graph's edge from {source!r} to {target!r}. "
                "Change one of the two."
            )
        if kind is Kind.UNDIRECTED and forward != backward:
            arrows.append((source, target) if forward else (target, source))
    return arrows
