"""A constraint-based search's view of the question, and the way back to a result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from headwater.constraints import Constraints
from headwater.control import Control
from headwater.errors import HeadwaterError
from headwater.graph import Graph
from headwater.graph.pattern import Pair, Pattern
from headwater.independence.choice import build_test, default_test
from headwater.independence.custom import TestFunction
from headwater.independence.interface import Claim, Test
from headwater.knowledge import Knowledge
from headwater.result import Result
from headwater.scores.interface import flatten
from headwater.search.problem import Problem
from headwater.search.subsets import as_ends, try_sizes
from headwater.table import Table


@dataclass(frozen=True, eq=False)
class ConstraintProblem:
    """The table with its columns in canonical order; the test and knowledge by those positions."""

    table: Table
    constraints: Constraints
    #: The names as the user arranged them.
    nodes: tuple[str, ...]
    test: Test
    #: The test as it was given, or the name of the one that was chosen.
    chosen: str | TestFunction

    @classmethod
    def of(
        cls, table: Table, knowledge: Knowledge, test: str | TestFunction | None
    ) -> "ConstraintProblem":
        if table.intervened is not None:
            raise HeadwaterError(
                "Tests of independence cannot use interventions. Use the default method, or "
                "keep only the rows in which nothing was set."
            )
        problem = Problem.of(table, knowledge)
        chosen = default_test(table) if test is None else test
        built = build_test(problem.table, chosen)
        return cls(problem.table, problem.constraints, problem.nodes, built, chosen)

    def graph(self, kind: type[Graph], edges: Iterable[tuple[int, int, str]]) -> Graph:
        """A graph with the user's names and order, from (source, target, kind) by position."""
        names = self.table.names
        return kind(self.nodes, [(names[a], names[b], edge) for a, b, edge in edges])

    def result(
        self,
        graph: Graph,
        control: Control,
        method: str,
        options: Mapping[str, Any],
        notes: Iterable[str] = (),
    ) -> Result:
        """Describe each edge by a test of its ends, given the target's other parents."""
        names, required = self.table.names, set(self.constraints.required)
        number = {name: position for position, name in enumerate(names)}
        pairs = [(number[source], number[target]) for source, target, _ in graph.edges]
        if control.stopped:
            # The graph may be dense and the test slow, and the user is waiting.
            strength, sign, p_values = np.zeros((3, len(pairs)))
            notes = [*notes, "Pairs not yet separated are joined, and no strength was measured."]
        else:
            _, strength, sign, p_values = self.test.outcomes(_claims(graph, pairs))
        for at in np.flatnonzero(np.isnan(strength)).tolist():
            z = NormalDist().inv_cdf(max(p_values[at] / 2, 1e-300))
            strength[at] = np.sqrt(-np.expm1(-z * z / self.table.n_rows))
        imposed = np.array([pair in required for pair in pairs], bool)
        unsupported = [
            f"The edge {names[a]} -> {names[b]} is imposed by the knowledge; "
            "the data do not support it."
            for a, b in self._unsupported(pairs, control, options["alpha"], options.get("depth"))
        ]
        variables = pd.DataFrame(
            {"type": [self.table.columns[number[name]].type.value for name in self.nodes]},
            index=pd.Index(self.nodes, name="name"),
        )
        return Result(
            graph=graph,
            edges=graph.to_frame().assign(
                strength=strength, sign=sign.astype(np.int64), imposed=imposed
            ),
            variables=variables,
            rows=self.table.n_rows,
            method=method,
            options=options,
            notes=[*self._note_on_gaps(), *self.test.notes, *notes, *unsupported],
        )

    def _unsupported(
        self, edges: list[Pair], control: Control, alpha: float, depth: int | None
    ) -> list[Pair]:
        """The required edges whose ends some set of their neighbours separates."""
        required, tiers = self.constraints.required, self.constraints.tiers
        if not required:
            return []
        pools = flatten([sorted(own) for own in Pattern(len(tiers), lines=edges).neighbours])
        trials = try_sizes(
            self.test, control, as_ends(required), pools, tiers, depth=depth, alpha=alpha
        )
        return [
            (int(trial.x[at]), int(trial.y[at]))
            for trial in trials
            for at in np.flatnonzero(trial.largest > alpha)
        ]

    def _note_on_gaps(self) -> list[str]:
        if callable(self.chosen) or not self.table.has_gaps:
            return []
        gaps = np.isnan(self.table.values)
        return [
            f"Missing cells ({gaps.sum()}, {gaps.mean():.1%} of the table) were left out test by "
            "test: each test used the rows that are complete in its own columns. This assumes "
            "that whether a cell is missing does not depend on the data."
        ]


def _claims(graph: Graph, pairs: list[Pair]) -> list[Claim]:
    """Each edge's ends, given the target's other parents; with no direction, given both ends'."""
    parents: list[set[int]] = [set() for _ in graph.nodes]
    for (a, b), edge in zip(pairs, graph.edges, strict=True):
        if edge.kind == "directed":
            parents[b].add(a)
    return [
        (a, b, sorted((parents[b] if a in parents[b] else parents[a] | parents[b]) - {a, b}))
        for a, b in pairs
    ]
