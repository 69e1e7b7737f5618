"""How each edge looks, and the legend that explains it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from headwater.graph import Edge, Graph, Kind
from headwater.metrics import compare

_INK = "#4b5563"
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_COLOURS = {
    "rise together": "#0072b2",
    "move oppositely": "#d55e00",
    "no one sign": _INK,
    "right": "#009e73",
    "direction open": "#56b4e9",
    "reversed": "#cc79a7",
    "extra": "#d55e00",
    "missing": "#8b8b8b",
    "near miss": "#8b8b8b",
}
SIGNS = {1: "rise together", -1: "move oppositely", 0: "no one sign"}
#: The lowest confidence of each line style.
_STYLES = (
    (0.9, "solid", "confidence 0.9 or more"),
    (0.5, "dashed", "confidence 0.5 to 0.9"),
    (0.0, "dotted", "confidence under 0.5"),
)
_KINDS = {
    Kind.DIRECTED: "causes",
    Kind.UNDIRECTED: "direction unknown",
    Kind.BIDIRECTED: "hidden common cause",
    Kind.PARTIAL: "causes, or hidden cause",
    Kind.NONDIRECTED: "either way, or hidden cause",
}


@dataclass(frozen=True)
class Stroke:
    """An edge to draw. `meaning` is what its colour stands for."""

    edge: Edge
    meaning: str | None = None
    strength: float | None = None
    confidence: float | None = None

    @property
    def colour(self) -> str:
        return _COLOURS.get(self.meaning or "", _INK)

    @property
    def width(self) -> float:
        return 1.3 if self.strength is None else 0.7 + 3.1 * self.strength

    @property
    def opacity(self) -> float:
        return 1.0 if self.confidence is None else 0.5 + 0.5 * self.confidence

    @property
    def style(self) -> str:
        if self.confidence is None:
            return "dashed" if self.meaning == "missing" else "solid"
        return next(style for lowest, style, _ in _STYLES if self.confidence >= lowest)


def strokes_of(edges: pd.DataFrame) -> list[Stroke]:
    """A stroke for each row, showing whichever of sign, strength and confidence it has."""
    return [
        Stroke(
            Edge(row["source"], row["target"], Kind(row["kind"])),
            SIGNS.get(row.get("sign")),  # type: ignore[arg-type]
            _share(row.get("strength")),
            _share(row.get("confidence")),
        )
        for row in edges.to_dict("records")
    ]


def _share(value: float | None) -> float | None:
    return None if value is None or pd.isna(value) else min(max(float(value), 0.0), 1.0)


def compared(strokes: Sequence[Stroke], graph: Graph, truth: Graph) -> list[Stroke]:
    """The strokes coloured by how they agree with the truth, then the edges that they miss."""
    found = compare(graph, truth)
    faults = {"extra": found.extra, "reversed": found.reversed, "direction open": found.undecided}
    verdicts = {edge.normalised(): word for word, edges in faults.items() for edge in edges}
    judged = [replace(s, meaning=verdicts.get(s.edge.normalised(), "right")) for s in strokes]
    return judged + [Stroke(edge, "missing") for edge in found.missing]


def legend_of(strokes: Sequence[Stroke]) -> dict[str, Stroke]:
    """A caption and a sample for each look that occurs."""
    line = Edge("", "", Kind.UNDIRECTED)
    kinds = {stroke.edge.kind for stroke in strokes}
    meanings = {stroke.meaning for stroke in strokes}
    styles = {stroke.style for stroke in strokes if stroke.confidence is not None}
    legend = {text: Stroke(Edge("", "", kind)) for kind, text in _KINDS.items() if kind in kinds}
    legend |= {meaning: Stroke(line, meaning, 0.5) for meaning in _COLOURS if meaning in meanings}
    if any(stroke.strength is not None for stroke in strokes):
        legend |= {"weak": Stroke(line, strength=0.1), "strong": Stroke(line, strength=0.9)}
    return legend | {
        text: Stroke(line, confidence=lowest) for lowest, style, text in _STYLES if style in styles
    }
