"""Edges from the marks at their two ends, which is how the text formats spell them."""

from headwater.errors import HeadwaterError
from headwater.graph.edge import Edge, Kind

_KINDS = {(kind.symbol[0] + kind.symbol[-1]).replace("<", ">"): kind for kind in Kind}


def marked_edge(left: str, symbol: str, right: str) -> Edge:
    """The edge whose symbol starts and ends with a tail (-), an arrowhead (<, >) or a circle (o).

    Examples
    --------
    >>> print(marked_edge("a", "<-o", "b"))
    b o-> a
    """
    marks = (symbol[0] + symbol[-1]).replace("<", ">")
    if marks in _KINDS:
        return Edge(left, right, _KINDS[marks])
    if marks[::-1] in _KINDS:
        return Edge(right, left, _KINDS[marks[::-1]])
    raise HeadwaterError(
        f"The edge between {left!r} and {right!r} has a circle at one end and a tail at the "
        "other, which no kind of edge stands for. Make it directed or undirected."
    )
