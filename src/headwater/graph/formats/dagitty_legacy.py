"""The older text of dagitty: a line per variable, an empty line, then the arrows."""

import re
from urllib.parse import unquote

from headwater.errors import HeadwaterError
from headwater.graph.assembly import assemble
from headwater.graph.base import Graph
from headwater.graph.edge import Edge, Kind

# A name, its status (exposure, outcome, adjusted, unobserved or a number) and perhaps its place.
_VARIABLE = re.compile(r"(\S+)\s+[EOAU\d]+(?:\s+@\S+)?")


def read(text: str) -> Graph:
    head, *rest = re.split(r"\n\s*\n", text.strip(), maxsplit=1)
    nodes = []
    for line in map(str.strip, head.split("\n")):
        variable = _VARIABLE.fullmatch(line)
        if not variable:
            raise HeadwaterError(
                f"It starts with neither 'dag {{' nor a list of variables: see {line[:80]!r}. "
                "Paste in the whole of dagitty's model code."
            )
        nodes.append(unquote(variable[1]))
    rows = [
        [unquote(word) for word in line.split() if not word.startswith("@")]
        for line in "".join(rest).split("\n")
        if line.strip()
    ]
    is_square = len(rows) == len(nodes) and all(len(row) == len(nodes) for row in rows)
    if is_square and all({"0", "1"}.issuperset(row) for row in rows):
        rows = [
            [cause, *(effect for effect, cell in zip(nodes, row, strict=True) if cell == "1")]
            for cause, row in zip(nodes, rows, strict=True)
        ]
    arrows = dict.fromkeys((row[0], effect) for row in rows for effect in row[1:])
    # This syntax spells a bidirected edge as an arrow each way.
    edges = [Edge(a, b, Kind.BIDIRECTED if (b, a) in arrows else Kind.DIRECTED) for a, b in arrows]
    return assemble(nodes, edges, "DAG")
