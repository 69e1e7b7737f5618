"""GraphML, through NetworkX."""

import io

from headwater.errors import HeadwaterError
from headwater.graph.base import Graph
from headwater.graph.formats.details import Details
from headwater.graph.formats.network import from_networkx, to_networkx

#: What XML 1.0 has no way to spell.
UNWRITABLE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def read(text: str) -> Graph:
    import networkx as nx

    if "<!ENTITY" in text:  # Entities can swell without bound, or name other files.
        raise HeadwaterError("It declares XML entities. Save it without its <!DOCTYPE> section.")
    return from_networkx(nx.parse_graphml(text.strip()))


def write(graph: Graph, details: Details) -> str:
    import networkx as nx

    buffer = io.BytesIO()
    nx.write_graphml_xml(to_networkx(graph, details), buffer, named_key_ids=True)
    return buffer.getvalue().decode()
