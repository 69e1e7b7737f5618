"""Laying out and painting strokes with the Graphviz that pygraphviz carries."""

import html
import math
import os
import re
import textwrap
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from headwater.errors import HeadwaterError
from headwater.graph import Kind
from headwater.pictures.strokes import Stroke

MOST_NODES, MOST_EDGES = 1000, 5000
# Beyond these, layers are too wide to read and slow to untangle.
_MOST_LAYERED_NODES, _MOST_LAYERED_EDGES = 40, 90
_DOTS_PER_INCH, _LONGEST_PNG_SIDE = 144, 5000
_FONT, _LETTERS_PER_LINE = "Helvetica", 26
#: The marks at the source and at the target.
_MARKS = {
    Kind.DIRECTED: ("none", "normal"),
    Kind.UNDIRECTED: ("none", "none"),
    Kind.BIDIRECTED: ("normal", "normal"),
    Kind.PARTIAL: ("odot", "normal"),
    Kind.NONDIRECTED: ("odot", "odot"),
}
# Graphviz keeps global state.
_LOCK = threading.Lock()


def render(
    nodes: Sequence[str],
    strokes: Sequence[Stroke],
    format: str,
    *,
    legend: Mapping[str, Stroke] | None = None,
    overlay: Sequence[Stroke] = (),
) -> bytes:
    """The picture. The `overlay` has no say in the layout.

    In an SVG, node i has the id `n{i}`, and stroke i, counting on through the overlay, `e{i}`.
    """
    if len(nodes) > MOST_NODES or len(strokes) > MOST_EDGES:
        raise HeadwaterError(
            f"The graph has {len(nodes):,} nodes and {len(strokes):,} edges, and a picture holds "
            f"at most {MOST_NODES:,} and {MOST_EDGES:,}. Draw a part, such as "
            "result.around(name), or save it as .graphml for a graph viewer."
        )
    import pygraphviz

    # Names never serve as identifiers, so no name can be read as syntax.
    ids = {name: f"n{place}" for place, name in enumerate(nodes)}
    layered = len(nodes) <= _MOST_LAYERED_NODES and len(strokes) <= _MOST_LAYERED_EDGES
    with _LOCK, _hushed(), pygraphviz.AGraph(strict=False, directed=True) as canvas:
        _set_defaults(canvas)
        for name, node in ids.items():
            canvas.add_node(node, id=node, label=_label(name))

        def add(batch: Sequence[Stroke], start: int) -> None:
            for place, stroke in enumerate(batch, start):
                ends = ids[stroke.edge.source], ids[stroke.edge.target]
                canvas.add_edge(*ends, id=f"e{place}", **_look(stroke))

        add(strokes, 0)
        if layered and strokes:
            canvas.graph_attr.update(nodesep=0.35, ranksep=0.5)
            canvas.layout("dot")
        else:
            # A stress layout. The wheel's sfdp cannot remove overlaps: it lacks triangulation.
            canvas.graph_attr.update(mode="sgd", overlap="vpsc", sep="+7", pack=14)
            canvas.edge_attr["len"] = _edge_inches(nodes, len(strokes))
            canvas.layout("neato")
        add(overlay, len(strokes))
        width, height = map(float, canvas.graph_attr["bb"].split(",")[2:])
        if legend:
            _add_legend(canvas, legend, width)
        if format == "png":
            longest_inches = 1.2 * max(width, height, 1) / 72
            canvas.graph_attr["dpi"] = min(_DOTS_PER_INCH, _LONGEST_PNG_SIDE / longest_inches)
        # The second pass keeps every position, and routes only the edges that were added.
        canvas.graph_attr.update(bb="", overlap="true", pack="false")
        canvas.graph_attr["splines"] = "true" if layered and overlay else "line"
        picture = bytes(canvas.draw(format=format, prog="nop2"))
    if format != "svg":
        return picture
    titles = {node: name for name, node in ids.items()}
    titles |= {f"e{place}": str(stroke.edge) for place, stroke in enumerate([*strokes, *overlay])}
    return _retitled(picture.decode(), titles).encode()


@contextmanager
def _hushed() -> Iterator[None]:
    """Drop what C code prints: the wheel's Fontconfig warns about newer system settings."""
    try:
        kept = os.dup(2)
    except OSError:  # A windowed program has no standard error.
        yield
        return
    try:
        with Path(os.devnull).open("wb") as sink:
            os.dup2(sink.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _edge_inches(nodes: Sequence[str], edges: int) -> float:
    """An edge length that leaves room for the boxes. More edges pull a graph tighter."""
    count = max(len(nodes), 1)
    letters = sum(min(len(name), _LETTERS_PER_LINE) for name in nodes) / count
    density = min(max(edges / count, 1), 5)
    return 0.5 * density + math.sqrt(count * (letters + 3) * density) / 30


def _set_defaults(canvas: Any) -> None:
    canvas.graph_attr.update(pad=0.2, bgcolor="white", outputorder="edgesfirst")
    canvas.node_attr.update(shape="box", style="rounded,filled", height=0.34, width=0.4)
    canvas.node_attr.update(fontname=_FONT, fontsize=13, margin="0.11,0.04")
    canvas.node_attr.update(fillcolor="#f4f6f8", color="#8a94a1", fontcolor="#111827")
    canvas.edge_attr.update(dir="both")


def _look(stroke: Stroke) -> dict[str, object]:
    tail, head = _MARKS[stroke.edge.kind]
    return {
        "arrowtail": tail,
        "arrowhead": head,
        # A thick line would fill a small circle.
        "arrowsize": 1.15 if tail == "odot" else 0.8,
        "color": f"{stroke.colour}{round(255 * stroke.opacity):02x}",
        "penwidth": round(stroke.width, 2),
        "style": stroke.style,
    }


def _add_legend(canvas: Any, legend: Mapping[str, Stroke], width: float) -> None:
    """Real edges as samples, in columns under the graph, and larger under a larger graph."""
    scale = max(1.0, width / 1100)
    sample, column, row = 40 * scale, 215 * scale, 19 * scale
    rows = math.ceil(len(legend) / max(2, width // column))
    left = (width - column * math.ceil(len(legend) / rows)) / 2
    bare = {"shape": "plaintext", "style": "", "margin": 0, "height": 0.01, "fixedsize": "shape"}
    for place, (caption, stroke) in enumerate(legend.items()):
        x, y = left + column * (place // rows), -row * (place % rows + 1.7)
        start, end, room = f"from{place}", f"to{place}", column - sample - 8 * scale
        canvas.add_node(start, label="", pos=f"{x},{y}", width=0.01, **bare)
        canvas.add_node(end, label="", pos=f"{x + sample},{y}", width=0.01, **bare)
        look = _look(stroke) | {"penwidth": stroke.width * scale}
        canvas.add_edge(start, end, **look)
        canvas.add_node(
            f"caption{place}",
            label=rf"{caption}\l",
            pos=f"{x + column - room / 2},{y}",
            width=room / 72,
            fontsize=11 * scale,
            **{**bare, "height": row / 72, "fixedsize": "false"},
        )


def _printable(name: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", name)


def _label(name: str) -> str:
    """A label expands backslash sequences and entities, and is markup if it is in <>."""
    lines = textwrap.wrap(_printable(name), _LETTERS_PER_LINE, max_lines=4, placeholder="…")
    return r"\n".join(html.escape(line).replace("\\", "\\\\") for line in lines) or " "


def _retitled(svg: str, titles: Mapping[str, str]) -> str:
    """The bare <svg> element, with names rather than identifiers as its tooltips."""

    def retitle(group: re.Match[str]) -> str:
        title = titles.get(group[2])
        return group[1] + (f"<title>{html.escape(_printable(title))}</title>" if title else "")

    svg = re.sub(r"<!--.*?-->\n", "", svg[svg.index("<svg") :])
    return re.sub(r'(<g id="(\w+)"[^>]*>)\s*<title>[^<]*</title>', retitle, svg)
