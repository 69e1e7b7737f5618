"""Reading what a question about a treatment and an outcome comes with."""

from dataclasses import replace

import numpy as np

from headwater.effects.question import positions
from headwater.errors import HeadwaterError, unknown
from headwater.files import PathLike
from headwater.graph import Graph, GraphLike, as_graph
from headwater.graph.spelling import refuse_misspelt
from headwater.knowledge import Knowledge
from headwater.knowledge_files import as_knowledge
from headwater.result import Result, table_choices
from headwater.table import Table, load_table, read_frame
from headwater.table.options import TableOptions, table_options
from headwater.table.outliers import without_wild_cells
from headwater.table.reading import counted
from headwater.window import refuse_lagged


def read_inputs(
    data: object,
    names: tuple[str, str],
    graph: "GraphLike | None",
    knowledge: Knowledge | PathLike | None,
    reading: TableOptions,
) -> tuple[Table, Knowledge, Graph | None]:
    """The table, the knowledge and the graph, checked against each other and the two names."""
    given = None if graph is None else whole_graph(graph)
    choices = table_choices(graph, data, **table_options(reading))
    nodes, frame = given.nodes if given else (), read_frame(data, choices.pop("sheet"))
    known, all_names = as_knowledge(knowledge, frame.columns), list(frame.columns)
    keep = [*names, *known.names, *nodes]
    table = load_table(data if isinstance(data, Table) else frame, keep=keep, **choices)
    for name in set(names).intersection(all_names).difference(table.names, table.set_aside):
        raise HeadwaterError(f"{name!r} is not among the analysed columns. Let it in.")
    refuse_misspelt(set(nodes).difference(all_names, table.set_aside), table.names)
    positions(table, names)
    known.check_names([*all_names, *table.set_aside, *nodes])
    if given is not None:
        refuse_absent(names, given)
    return table, known, given


def tamed(table: Table, outcome: str, notes: list[str]) -> Table:
    """The table with wild cells marked missing, but for the outcome's extremes."""
    if table.from_covariance:
        return table
    cleaned, on_cells = without_wild_cells(table)
    notes += on_cells
    own = table.names.index(outcome)
    if kept := int((np.isnan(cleaned.values[own]) > np.isnan(table.values[own])).sum()):
        values = cleaned.values.copy()
        values[own] = table.values[own]
        cleaned = replace(cleaned, values=values)
        notes.append(
            f"The estimate does count the {counted(kept, 'far cell')} of {outcome!r}, as to leave "
            "out true extremes would bias a mean. Empty any that is an error."
        )
    return cleaned


def whole_graph(graph: GraphLike) -> Graph:
    if isinstance(graph, Result) and graph.options.get("target") is not None:
        raise HeadwaterError(
            "This result holds only the edges at its target, and the question needs the whole "
            "graph. Discover it again without a target."
        )
    return refuse_lagged(as_graph(graph))


def refuse_absent(names: tuple[str, str], given: Graph) -> None:
    for name in names:
        if name not in given.nodes:
            advice = "A variable with no edges is left out of an edge list; save as .json."
            raise HeadwaterError(f"{unknown('node of the graph:', name, given.nodes)} {advice}")
