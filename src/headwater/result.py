"""What every method returns."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from headwater.errors import unknown
from headwater.files import PathLike, atomic_write, check_output
from headwater.graph import Graph
from headwater.graph.formats.edge_csv import edge_csv_text

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A discovered graph, with what is needed to read it.

    Attributes
    ----------
    graph : Graph
        Immutable, with the data's names.
    edges : pandas.DataFrame
        A row per edge: source, target, kind, strength (0 to 1), sign (1, -1, or 0 for neither)
        and imposed (required by the knowledge).
    variables : pandas.DataFrame
        A row per variable, indexed by name, with its type.
    notes : list of str
        What was set aside, assumed or cut short.
    method, options
        What ran, with every option as it was used.
    cost : float or None
        What a score-based method minimised: minus twice the log-likelihood, plus the penalty.
    cut_short : bool
        Whether a time limit or an interruption ended the search.
    """

    graph: Graph
    edges: pd.DataFrame
    variables: pd.DataFrame
    rows: int
    method: str
    options: Mapping[str, Any]
    notes: list[str] = field(default_factory=list)
    cost: float | None = None
    cut_short: bool = False
    #: The files that the result came from, which `save` will not write over.
    inputs: tuple[Path, ...] = ()

    def __str__(self) -> str:
        return str(self.graph)

    def __repr__(self) -> str:
        return f"<Result of {self.method}: {repr(self.graph)[1:-1]}>"

    def to_json(self) -> str:
        """The whole result as JSON text."""
        document = {
            "format": "headwater-result",
            "format_version": FORMAT_VERSION,
            "method": self.method,
            "options": dict(self.options),
            "rows": self.rows,
            "graph_type": type(self.graph).__name__,
            "nodes": list(self.graph.nodes),
            "variables": self.variables.reset_index().to_dict("records"),
            "edges": self.edges.to_dict("records"),
            "cost": self.cost,
            "cut_short": self.cut_short,
            "notes": self.notes,
        }
        return json.dumps(document, indent=1) + "\n"

    def save(self, path: PathLike) -> None:
        """Write the result in the format that the extension names: .csv, .json or .txt."""
        text = _WRITERS[check_destination(path, self.inputs)](self)
        with atomic_write(path, self.inputs) as scratch:
            scratch.write_text(text, encoding="utf-8", newline="")


_WRITERS: dict[str, Callable[[Result], str]] = {
    ".csv": lambda result: edge_csv_text(result.edges),
    ".json": Result.to_json,
    ".txt": lambda result: f"{result}\n",
}


def check_destination(path: PathLike, inputs: tuple[Path, ...]) -> str:
    """The format that a result would be saved in, or a refusal if it cannot be saved there."""
    suffix = check_output(path, inputs).suffix.lower()
    if suffix not in _WRITERS:
        raise unknown("output format", suffix, _WRITERS)
    return suffix
