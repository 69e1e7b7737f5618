"""`simulate` and its result."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from headwater.errors import HeadwaterError, unknown
from headwater.graph import DAG, GraphLike, Kind, as_graph
from headwater.simulation.bif import is_bif, read_bif
from headwater.simulation.columns import Column
from headwater.simulation.limits import check_size, edge_count, whole_number
from headwater.simulation.mechanisms import MECHANISMS, Sampler
from headwater.simulation.noise import NOISES
from headwater.simulation.structures import FAMILIES, choose_hidden, random_dag

_DEFAULT_VARIABLES = 20


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A table and the graph that made it. It unpacks as ``data, truth``.

    Attributes
    ----------
    data : pandas.DataFrame
        A column for each variable that is not hidden.
    graph : DAG
        The truth, hidden variables included.
    hidden : tuple of str
        The nodes that have no column.
    types : dict
        For each column: continuous, skewed, binary, categorical, ordinal or count.

    Examples
    --------
    >>> simulate(5, 100, hidden=1).hidden
    ('h1',)
    """

    data: pd.DataFrame
    graph: DAG
    hidden: tuple[str, ...]
    types: dict[str, str]

    def __iter__(self) -> Iterator[Any]:
        return iter((self.data, self.graph))

    def __repr__(self) -> str:
        rows, columns = self.data.shape
        return f"<Simulation: {rows} rows × {columns} columns from {self.graph!r}>"


def simulate(
    variables: int | None = None,
    rows: int = 1000,
    *,
    degree: float | None = None,
    graph: GraphLike = "erdos-renyi",
    mechanism: str | None = None,
    noise: str = "gaussian",
    hidden: int | str | Iterable[str] = 0,
    standardise: bool = True,
    seed: int = 0,
) -> Simulation:
    """Draw a table from a random or a given causal graph.

    Parameters
    ----------
    variables : int, default 20
        The number of columns, for a random graph.
    rows : int
        The number of rows.
    degree : float, default 3
        The mean number of edges at a node, for a random graph.
    graph : str, DAG, edges or path
        "erdos-renyi", "scale-free", any form of DAG that `as_graph` takes, or a BIF file.
    mechanism : str, default "linear"
        "linear", "additive", "neural", "heteroscedastic", "categorical" or "mixed". A BIF file is
        sampled from its own tables, unless a mechanism other than "categorical" is named.
    noise : str
        "gaussian", "uniform", "laplace", "exponential", "gumbel", "student-t" or "bimodal";
        "non-gaussian" and "any" pick one for each variable.
    hidden : int or names
        How many nodes get no column, common causes first; for a given graph, also which ones.
    standardise : bool
        Scale each continuous variable to variance 1 before its effects are drawn, so that
        variances do not give the causal order away.
    seed : int
        The same seed gives the same table, and the same model whatever the number of rows.

    Examples
    --------
    >>> data, truth = simulate(10, 500, mechanism="additive", seed=1)
    >>> data.shape, truth
    ((500, 10), <DAG with 10 nodes and 15 edges>)
    """
    rows = whole_number("rows", rows, 2)
    layout, model, chance = np.random.default_rng(whole_number("seed", seed, 0)).spawn(3)
    network = read_bif(str(graph)) if is_bif(graph) else None
    if mechanism is None:
        mechanism = "categorical" if network else "linear"
    _check_choices(mechanism, noise)
    if isinstance(graph, str) and graph in FAMILIES:
        dag, unseen = _random_structure(graph, variables, degree, hidden, rows, layout)
    else:
        dag, unseen = _given_structure(network.dag if network else graph, hidden, layout)
        if degree is not None or variables not in (None, len(dag.nodes) - len(unseen)):
            raise HeadwaterError("A given graph sets the variables and the degree. Leave them out.")
        check_size(cells=len(dag.nodes) * rows)

    sampler = Sampler(rows, noise, standardise, model, chance)
    drawn: dict[str, Column] = {}
    for node in dag.topological_order():
        if network and mechanism == "categorical":
            drawn[node] = network.draw(node, drawn, rows, chance)
        else:
            drawn[node] = MECHANISMS[mechanism](sampler, [drawn[c] for c in dag.parents(node)])
    for node in unseen:
        del drawn[node]
    shown = {node: drawn[node] for node in dag.nodes if node in drawn}
    data = pd.DataFrame({node: column.shown() for node, column in shown.items()})
    return Simulation(data, dag, unseen, {node: column.type for node, column in shown.items()})


def _check_choices(mechanism: str, noise: str) -> None:
    if not isinstance(mechanism, str) or mechanism not in MECHANISMS:
        raise unknown("mechanism", mechanism, MECHANISMS)
    if not isinstance(noise, str) or noise not in NOISES:
        raise unknown("noise", noise, NOISES)
    if mechanism == "categorical" and noise != "gaussian":
        raise HeadwaterError("Categorical variables have no noise term. Leave noise out.")


def _random_structure(
    family: str, variables: int | None, degree: object, hidden: object, rows: int, rng: Generator
) -> tuple[DAG, tuple[str, ...]]:
    seen = whole_number("variables", _DEFAULT_VARIABLES if variables is None else variables, 1)
    unseen = whole_number("hidden", hidden, 0)
    check_size(variables=seen + unseen, cells=(seen + unseen) * rows)
    return random_dag(family, seen, unseen, edge_count(seen + unseen, degree), rng)


def _given_structure(
    graph: GraphLike, hidden: int | str | Iterable[str], rng: Generator
) -> tuple[DAG, tuple[str, ...]]:
    if isinstance(graph, str) and not Path(graph).suffix and not Path(graph).exists():
        raise unknown("graph", graph, FAMILIES)
    given = as_graph(graph)
    for edge in given.edges:
        if edge.kind is not Kind.DIRECTED:
            raise HeadwaterError(f"Cannot simulate from the edge {edge}. Direct every edge.")
    # Files tend to list causes first, which the columns must not give away.
    dag = DAG([given.nodes[place] for place in rng.permutation(len(given.nodes))], given.edges)
    if isinstance(hidden, Iterable):
        names = [hidden] if isinstance(hidden, str) else hidden
        unseen = tuple(dag.nodes[place] for place in dict.fromkeys(map(dag.position, names)))
    else:
        unseen = choose_hidden(dag, whole_number("hidden", hidden, 0), rng)
    if len(unseen) == len(dag.nodes):
        raise HeadwaterError(
            "No column would be left. Give a graph with more nodes, or hide fewer."
        )
    return dag, unseen
