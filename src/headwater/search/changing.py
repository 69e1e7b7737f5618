"""What CD-NOD adds to PC: a context, the mechanisms that change with it, and their arrows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from headwater.control import Control
from headwater.errors import HeadwaterError, listed
from headwater.graph import PDAG, Graph, Kind
from headwater.graph.pattern import Pattern
from headwater.independence.kernel.changes import dependence_of_changes
from headwater.result import Result
from headwater.scores.gram import Points
from headwater.search.changing_order import orient_by_changes
from headwater.search.constraint_problem import ConstraintProblem
from headwater.table import Column, ColumnType, Table


def with_row_order(table: Table) -> Table:
    """The table with a last column that numbers the rows."""
    if table.from_covariance:
        raise HeadwaterError(
            "The method cd-nod needs the rows, and the data are a covariance matrix. "
            "Use the method pc."
        )
    name = "row order"
    while name in table.names:
        name += "_"
    marks = table.intervened
    return replace(
        table,
        columns=(*table.columns, Column(name, ColumnType.CONTINUOUS)),
        values=np.vstack([table.values, np.arange(table.n_rows)]),
        intervened=None if marks is None else np.pad(marks, ((0, 1), (0, 0))),
    )


def narrowed(
    graph: Graph, problem: ConstraintProblem, context: Sequence[str], control: Control, seed: int
) -> tuple[Graph, list[str]]:
    """The graph with the arrows that independent changes give, and a note on them."""
    names, changing = problem.table.names, _changing(graph, context)
    if not any(kind == Kind.UNDIRECTED and {a, b} <= changing for a, b, kind in graph.edges):
        return graph, []
    place = {name: at for at, name in enumerate(names)}
    sources = sorted(place[name] for name in context)
    if all(problem.table.columns[at].type.has_levels for at in sources):
        return graph, [
            "Edges between changing mechanisms stay undirected: a few domains cannot show "
            "whether two mechanisms change independently."
        ]
    pattern = Pattern(len(names))
    for a, b, kind in graph.edges:
        (pattern.add_arrow if kind == Kind.DIRECTED else pattern.add_line)(place[a], place[b])
    control.stage("Comparing the changes")
    measure = partial(dependence_of_changes, Points.of(problem.table), context=sources, seed=seed)
    found = orient_by_changes(pattern, set(sources), measure, problem.constraints, control)
    if not (drawn := sorted(set(found.arrows()) - set(pattern.arrows()))):
        return graph, []
    edges = [(a, b, Kind.DIRECTED) for a, b in found.arrows()]
    edges += [(a, b, Kind.UNDIRECTED) for a, b in found.lines()]
    return problem.graph(PDAG, edges), [
        f"The arrows {listed(f'{names[a]} -> {names[b]}' for a, b in drawn)} rest on which way "
        "the mechanisms change more independently. That is a comparison, not a test."
    ]


def with_changes(result: Result, context: Sequence[str], own: Sequence[str]) -> Result:
    """The result over the user's `own` columns, saying whose mechanisms change."""
    changing = _changing(result.graph, context)
    changed = [name for name in own if name in changing]
    notes = [
        f"The mechanisms of {listed(changed)} change with {listed(context)}."
        if changed
        else f"No mechanism was seen to change with {listed(context)}."
    ]
    graph, edges = result.graph, result.edges
    if context[0] not in own:
        notes.insert(0, "No context column is in the table, so the row order was taken as time.")
        graph = PDAG(own, [edge for edge in graph.edges if context[0] not in edge[:2]])
        edges = edges[edges["source"] != context[0]].reset_index(drop=True)
    variables = result.variables.loc[list(own)].assign(changes=[name in changing for name in own])
    return replace(
        result, graph=graph, edges=edges, variables=variables, notes=notes + result.notes
    )


def _changing(graph: Graph, context: Sequence[str]) -> set[str]:
    return {name for source in context for name in graph.adjacent(source)} - set(context)
