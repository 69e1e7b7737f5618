"""What every method returns."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from headwater.files import PathLike
from headwater.graph import DAG, PDAG, Graph
from headwater.graph.formats.details import details_of
from headwater.graph.formats.network import to_networkx
from headwater.knowledge import NO_KNOWLEDGE, Knowledge
from headwater.table import Table
from headwater.table.lagged import lagged_name
from headwater.table.reading import counted

if TYPE_CHECKING:
    import networkx as nx

_TEXT: Any = pd.api.types.pandas_dtype("str")


class _Frame:
    """A field that also takes a function, and calls it when the frame is first read.

    Two pandas frames take longer to build than a small table does to search.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, result: "Result", frame: pd.DataFrame | Callable[[], pd.DataFrame]) -> None:
        vars(result)[self._name] = frame

    def __get__(self, result: "Result", owner: type) -> pd.DataFrame:
        if result is None:
            raise AttributeError  # which tells `dataclass` that there is no default
        frame: pd.DataFrame | Callable[[], pd.DataFrame] = vars(result)[self._name]
        if callable(frame):
            frame = vars(result)[self._name] = frame()
        return frame


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A discovered graph, with what is needed to read it.

    Two results are equal when they would be saved alike: `table` and `inputs` do not count.

    Attributes
    ----------
    graph : Graph
        Immutable, with the data's names. For a time series those stand for the present, and each
        lagged cause is a further node, such as ``rain[t-2]``.
    edges : pandas.DataFrame
        A row per edge: source, target, kind, strength (0 to 1), sign (1, -1, or 0 for neither)
        and imposed (required by the knowledge). With ``confidence=True``, also confidence (the
        chance that the two are joined) and direction_confidence (that source causes target).
        For a time series, also lag: the steps by which the source comes first.
    near_misses : pandas.DataFrame or None
        With ``confidence=True``: the same two chances for pairs that nearly got an edge.
    curve : pandas.DataFrame or None
        From ``notears`` and ``dag-gnn``: the loss and the measure of cycles after each round.
    variables : pandas.DataFrame
        A row per variable, indexed by name, with its type and the mechanism chosen for it.
    notes : list of str
        What was set aside, assumed or cut short.
    method, options
        What ran, with every option as it was used.
    cost : float or None
        What a score-based method minimised: minus twice the log-likelihood, plus the penalty.
    lags : int or None
        For a time series, the longest lag that was searched.
    cut_short : bool
        Whether a time limit or an interruption ended the search.
    """

    graph: Graph
    edges: _Frame = _Frame()
    variables: _Frame = _Frame()
    near_misses: pd.DataFrame | None = None
    curve: pd.DataFrame | None = None
    rows: int
    method: str
    options: Mapping[str, Any]
    notes: list[str] = field(default_factory=list)
    cost: float | None = None
    lags: int | None = None
    cut_short: bool = False
    #: The files that the result came from, which `save` will not write over.
    inputs: tuple[Path, ...] = ()
    #: Each column that was set aside, with the reason.
    set_aside: Mapping[str, str] = field(default_factory=dict)
    knowledge: Knowledge = NO_KNOWLEDGE
    #: The options with which the table was read, where they were given.
    reading: Mapping[str, Any] = field(default_factory=dict)
    #: The command, or the Python call, that gives this result again.
    command: str = ""
    #: The analysed columns, for the report. A result that was loaded from a file has none.
    table: Table | None = None

    def __str__(self) -> str:
        lines = str(self.graph).splitlines()
        if self.lags is not None:
            heading = f"{len(self.variables)} series, lags up to {self.lags}"
            lines[0] = f"{heading}: {counted(len(self.edges), 'edge')}"
            joined = {*self.edges["source"], *self.edges["target"]}
            alone = ", ".join(name for name in self.variables.index if name not in joined)
            lines[len(self.edges) + 1 :] = [f"  no edges: {alone}"] if alone else []
        if "confidence" not in self.edges:
            return "\n".join(lines)
        width = max(map(len, lines[1 : len(self.edges) + 1]), default=0)
        chances = zip(self.edges["confidence"], self.edges["direction_confidence"], strict=True)
        for place, (edge, arrow) in enumerate(chances, start=1):
            lines[place] = f"{lines[place]:{width}}  confidence {edge:.2f}, this way {arrow:.2f}"
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Result of {self.method}: {repr(self.graph)[1:-1]}>"

    def _repr_svg_(self) -> str | None:
        from headwater.export import inline_svg

        return inline_svg(self)

    def __eq__(self, other: object) -> bool:
        return self.to_json() == other.to_json() if isinstance(other, Result) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.graph)

    def unrolled(self) -> "Result":
        """This result with each source named as in `graph`: rain at lag 2 as ``rain[t-2]``."""
        if self.lags is None:
            return self

        def renamed(edges: pd.DataFrame) -> pd.DataFrame:
            sources = list(map(lagged_name, edges["source"], edges["lag"]))
            return edges.assign(source=pd.array(sources, "str"))

        missed = None if self.near_misses is None else renamed(self.near_misses)
        return replace(self, edges=renamed(self.edges), near_misses=missed, lags=None)

    @property
    def fitted_dag(self) -> DAG | None:
        """From ``notears`` and ``dag-gnn``: the DAG of the class that the weights belong to."""
        if "fitted_backwards" not in self.edges:
            return None
        edges = self.unrolled().edges
        ends = edges[["source", "target", "fitted_backwards"]].itertuples(index=False)
        return DAG(self.graph.nodes, [(b, a) if backwards else (a, b) for a, b, backwards in ends])

    def around(self, target: str) -> "Result":
        """The part of the result that touches one variable."""

        def touching(edges: pd.DataFrame) -> pd.DataFrame:
            kept = edges[(edges["source"] == target) | (edges["target"] == target)]
            return kept.reset_index(drop=True)

        self.graph.position(target)
        copies = {lagged_name(target, lag) for lag in range((self.lags or 0) + 1)}
        edges = [edge for edge in self.graph.edges if not copies.isdisjoint(edge[:2])]
        near = {target, *touching(self.edges)["source"], *(end for e in edges for end in e[:2])}
        nodes = [node for node in self.graph.nodes if node in near]
        return replace(
            self,
            graph=(PDAG if isinstance(self.graph, PDAG) else Graph)(nodes, edges),
            edges=touching(self.edges),
            near_misses=None if self.near_misses is None else touching(self.near_misses),
            variables=self.variables.loc[[node for node in nodes if node in self.variables.index]],
            cost=None,
        )

    def to_networkx(self) -> "nx.DiGraph[str]":
        """As `Graph.to_networkx`, with the columns of `edges` as attributes."""
        return to_networkx(self.graph, details_of(self.unrolled().edges))

    def to_json(self) -> str:
        """The whole result as JSON text, which `headwater.load` opens from a file."""
        from headwater.export import result_text

        return result_text(self)

    def save(self, path: PathLike) -> None:
        """Write the result in the format that the extension names.

        A report is .html, a picture .svg, .png or .pdf, the whole result .json and the print-out
        .txt. The edges go to .csv, .dot, .gv, .graphml, .gml, .dagitty or .tetrad.
        """
        from headwater.export import save

        save(self, path, self.inputs)


def revised(result: Result, **changes: Any) -> Result:
    """As `dataclasses.replace`, but frames that have not been read stay unbuilt."""
    return type(result)(**vars(result) | changes)


def edge_frame(graph: Graph, **details: ArrayLike) -> pd.DataFrame:
    """`graph.to_frame()` with more columns. Adding each would take longer than a small search."""
    ends = {
        "source": [edge.source for edge in graph.edges],
        "target": [edge.target for edge in graph.edges],
        "kind": [edge.kind.value for edge in graph.edges],
    }
    return pd.DataFrame({name: _text(cells) for name, cells in ends.items()} | details)


def variable_frame(names: Sequence[str], **details: Sequence[str]) -> pd.DataFrame:
    columns = {name: _text(cells) for name, cells in details.items()}
    return pd.DataFrame(columns, pd.Index(_text(names), name="name"), copy=False)


def _text(cells: Sequence[str]) -> Any:
    return _TEXT.__from_arrow__(pa.array(cells, pa.large_string()))


def table_choices(graph: object, data: object, **given: Any) -> dict[str, Any]:
    """The options for reading `data`: those given, and otherwise those that found the graph.

    To forget a result's interventions or types would silently answer another question.
    """
    if not isinstance(graph, Result) or isinstance(data, Table):
        return given
    known = dict(graph.reading)
    if not isinstance(data, str | os.PathLike):
        known.pop("sheet", None)
    return {name: known.get(name) if value is None else value for name, value in given.items()}
