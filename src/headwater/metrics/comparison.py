"""`compare` and its result."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from headwater.errors import listed
from headwater.graph import Edge, Graph, GraphLike, as_graph
from headwater.metrics.classes import class_of
from headwater.metrics.differences import arrowheads, differences, pair_of
from headwater.metrics.interventional import interventional_distance
from headwater.metrics.names import unshared_names

# SID and AID take quadratic time or worse, so summaries of wider graphs leave them out.
_MOST_NODES_FOR_DISTANCES = 1000
_MOST_EDGES_PRINTED = 10
_EDGE_LISTS = ("missing", "extra", "reversed", "undecided")
_DISTANCE_LABELS = {"sid": "SID", "aid": "Ancestor AID", "parent_aid": "Parent AID"}


@dataclass(frozen=True, repr=False)
class Comparison:
    """How a graph differs from the truth.

    Attributes
    ----------
    shd : int
        Structural Hamming distance: missing, extra, reversed and undecided edges count 1 each.
        An undirected edge is right where the true DAG's equivalence class leaves it undirected,
        so both the true DAG and its CPDAG score 0.
    shd_cpdag : int or None
        The distance between the two equivalence classes, if both graphs have one.
    errors : float
        A missing, extra or reversed edge counts 1, and every undecided edge a half.
    f1 : float
        F1 of the edges with their directions; an undecided edge is half found.
    adjacency_precision, adjacency_recall, adjacency_f1 : float
        Of the joined pairs, whatever the direction.
    arrow_precision, arrow_recall, arrow_f1 : float
        Of the arrowheads.
    missing, extra, reversed, undecided : tuple of Edge
        Undecided edges join the right pair, with an end left open in just one of the graphs.
    only_in_graph, only_in_truth : tuple of str
        Nodes that were taken to be isolated in the other graph.

    Examples
    --------
    >>> compare([("a", "b")], [("b", "a")]).reversed[0].source
    'a'
    """

    graph: Graph
    truth: Graph
    shd: int
    shd_cpdag: int | None
    errors: float
    f1: float
    adjacency_precision: float
    adjacency_recall: float
    adjacency_f1: float
    arrow_precision: float
    arrow_recall: float
    arrow_f1: float
    missing: tuple[Edge, ...]
    extra: tuple[Edge, ...]
    reversed: tuple[Edge, ...]
    undecided: tuple[Edge, ...]
    only_in_graph: tuple[str, ...]
    only_in_truth: tuple[str, ...]

    @cached_property
    def sid(self) -> int | None:
        """Structural intervention distance. None unless both graphs are DAGs."""
        return interventional_distance("sid", self.graph, self.truth)

    @cached_property
    def aid(self) -> int | None:
        """Ancestor adjustment identification distance. None unless both are DAGs or CPDAGs."""
        return interventional_distance("ancestor_aid", self.graph, self.truth)

    @cached_property
    def parent_aid(self) -> int | None:
        """Parent adjustment identification distance, which extends SID to CPDAGs."""
        return interventional_distance("parent_aid", self.graph, self.truth)

    @property
    def notes(self) -> list[str]:
        """Sentences on nodes that only one of the graphs has."""
        sides = [("graph", "truth", self.only_in_graph), ("truth", "graph", self.only_in_truth)]
        return [
            f"Only in the {here}, so taken as isolated in the {there}: {listed(names)}."
            for here, there, names in sides
            if names
        ]

    def _distances(self, wanted: bool | None) -> dict[str, int | None]:
        if wanted is None:
            wanted = len(self.truth.nodes) + len(self.only_in_graph) <= _MOST_NODES_FOR_DISTANCES
        return {name: getattr(self, name) for name in _DISTANCE_LABELS} if wanted else {}

    def to_dict(self, distances: bool | None = None) -> dict[str, Any]:
        """Everything but the graphs, ready for JSON.

        Parameters
        ----------
        distances : bool, optional
            Whether to include SID and AID. By default they are included up to 1,000 nodes.
        """
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        del values["graph"], values["truth"]
        for name in _EDGE_LISTS:
            values[name] = [[source, target, str(kind)] for source, target, kind in values[name]]
        for name in ("only_in_graph", "only_in_truth"):
            values[name] = list(values[name])
        return values | self._distances(distances)

    def summary(self, distances: bool | None = None) -> str:
        """The figures and the first differing edges as text; `distances` as in `to_dict`."""
        rows = {
            "Edges": f"{len(self.graph.edges)} in the graph, {len(self.truth.edges)} in the truth",
            "SHD": str(self.shd),
            "SHD of CPDAGs": _or_undefined(self.shd_cpdag),
            "Errors": f"{self.errors:.1f}".removesuffix(".0"),
            "F1": f"{self.f1:.3f}",
            "Adjacencies": _rates_text(
                self.adjacency_precision, self.adjacency_recall, self.adjacency_f1
            ),
            "Arrows": _rates_text(self.arrow_precision, self.arrow_recall, self.arrow_f1),
        }
        for name, value in self._distances(distances).items():
            rows[_DISTANCE_LABELS[name]] = _or_undefined(value)
        for name in _EDGE_LISTS:
            if edges := getattr(self, name):
                shown = ", ".join(map(str, edges[:_MOST_EDGES_PRINTED]))
                more = ", ..." if len(edges) > _MOST_EDGES_PRINTED else ""
                rows[f"{name.title()} ({len(edges)})"] = shown + more
        width = max(map(len, rows))
        return "\n".join(f"{label:<{width}}  {text}" for label, text in rows.items())

    def __str__(self) -> str:
        return "\n".join([self.summary(), *self.notes])

    def __repr__(self) -> str:
        return f"<Comparison: shd={self.shd}, errors={self.errors}, f1={self.f1:.3f}>"


def compare(graph: GraphLike, truth: GraphLike) -> Comparison:
    """Measure a graph against the truth, matching nodes by name.

    Parameters
    ----------
    graph, truth
        Each a graph, a result, a simulation, a list or frame of edges, an adjacency frame or the
        path of a CSV file. Either may have directed cycles.

    Examples
    --------
    >>> truth = as_graph([("a", "b"), ("b", "c")])
    >>> compare(truth.cpdag(), truth)
    <Comparison: shd=0, errors=1.0, f1=0.500>
    """
    graph, truth = as_graph(graph, allow_cycles=True), as_graph(truth, allow_cycles=True)
    only_in_graph, only_in_truth = unshared_names(graph, truth)
    found = differences(graph, truth)
    own_class, true_class = class_of(graph), class_of(truth)
    excused = 0
    if true_class is not None:
        excused = len(set(found.undecided).intersection(differences(graph, true_class).correct))
    shd_cpdag = None
    if own_class is not None and true_class is not None:
        shd_cpdag = differences(own_class, true_class).count
    half_found = len(found.undecided) / 2
    _, _, f1 = _rates(len(found.correct) + half_found, len(graph.edges), len(truth.edges))
    return Comparison(
        graph,
        truth,
        found.count - excused,
        shd_cpdag,
        found.count - half_found,
        f1,
        *_overlap(set(map(pair_of, graph.edges)), set(map(pair_of, truth.edges))),
        *_overlap(arrowheads(graph), arrowheads(truth)),
        missing=tuple(found.missing),
        extra=tuple(found.extra),
        reversed=tuple(found.reversed),
        undecided=tuple(found.undecided),
        only_in_graph=only_in_graph,
        only_in_truth=only_in_truth,
    )


def _overlap(
    claimed: set[tuple[str, str]], true: set[tuple[str, str]]
) -> tuple[float, float, float]:
    return _rates(len(claimed & true), len(claimed), len(true))


def _rates(hits: float, claimed: int, true: int) -> tuple[float, float, float]:
    """Precision, recall and F1. Finding nothing is perfect only where there is nothing."""
    if not claimed and not true:
        return 1.0, 1.0, 1.0
    return hits / max(claimed, 1), hits / max(true, 1), 2 * hits / (claimed + true)


def _rates_text(precision: float, recall: float, f1: float) -> str:
    return f"precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}"


def _or_undefined(value: int | None) -> str:
    return "not defined for these graphs" if value is None else str(value)
