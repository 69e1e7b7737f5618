"""A constraint-based search's view of the question, and the way back to a result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from headwater.arrays import Floats
from headwater.constraints import FORBIDDEN, REQUIRED, Constraints
from headwater.control import Control
from headwater.errors import HeadwaterError, listed
from headwater.graph import Graph
from headwater.graph.pattern import Pair, Pattern
from headwater.independence.choice import build_test, default_test
from headwater.independence.contingency import ContingencyTest
from headwater.independence.correlation import FisherZ
from headwater.independence.custom import CustomTest, DSeparation, TestFunction
from headwater.independence.interface import Claim, Test
from headwater.knowledge import Knowledge
from headwater.result import Result, edge_frame, variable_frame
from headwater.scores.interface import flatten
from headwater.search.problem import Problem
from headwater.search.subsets import FEWEST_SHARED_ROWS, as_ends, try_sizes
from headwater.table import Table
from headwater.table.streaming.counts import counted_rows

UNSEPARATED = "Pairs not yet separated are joined, and no strength was measured."
# The usual least expected count of a contingency table.
_ROWS_PER_CELL = 5
_AMPLE_ROWS = 1000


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
    #: The pairs that are too seldom present in the same row to be tested. They count as banned.
    unseen: tuple[Pair, ...] = ()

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
        if callable(chosen) or not table.has_gaps:
            return cls(problem.table, problem.constraints, problem.nodes, built, chosen)
        built.observed = np.ascontiguousarray(~np.isnan(problem.table.values), np.uint8)
        present, links = built.observed.astype(np.float32), problem.constraints.links
        unseen = present @ present.T < FEWEST_SHARED_ROWS
        unseen &= (links != REQUIRED) & (links.T != REQUIRED)
        known = replace(problem.constraints, links=np.where(unseen, np.uint8(FORBIDDEN), links))
        pairs = tuple((a, b) for a, b in np.argwhere(np.triu(unseen, 1)).tolist())
        return cls(problem.table, known, problem.nodes, built, chosen, pairs)

    def widest_set(self) -> int | None:
        """The most variables that the rows let a test condition on; None if all the others."""
        if isinstance(self.test, CustomTest | DSeparation):
            return None
        on_all_rows = isinstance(self.test, FisherZ)
        rows, size = self.table.total_rows if on_all_rows else self.table.n_rows, self.test.size
        most = (rows - 3) // 2
        if isinstance(self.test, ContingencyTest):
            rows = counted_rows(self.table)
            growth = np.mean([np.log(max(self.table.codes(at).max() + 1, 2)) for at in range(size)])
            most = int(np.log(rows / _ROWS_PER_CELL) / growth) - 2
        if len(observed := self.test.observed) > 1:
            # The rows that are complete in the fullest 2, 3, ... columns.
            fullest = observed[np.argsort(observed.sum(axis=1), kind="stable")[::-1]]
            left = np.minimum.accumulate(fullest).sum(axis=1)[1:]
            most = min(most, int(np.sum(left >= min(left[0] / 3, _AMPLE_ROWS))) - 1)
        return None if max(most, 1) >= size - 2 else max(most, 1)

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
        names = self.table.names
        required = {(names[a], names[b]) for a, b in self.constraints.required}
        number = {name: position for position, name in enumerate(names)}
        pairs: list[Pair] = []
        if not control.stopped:
            pairs = [(number[source], number[target]) for source, target, _ in graph.edges]
            _, strength, sign, p_values = self.test.outcomes(_claims(graph, pairs), control)
        if control.stopped:
            # The graph may be dense and the test slow, and the user is waiting.
            edges, notes = partial(_described, graph, required), [*notes, UNSEPARATED]
        else:
            strength = completed_strength(strength, p_values, self.table.n_rows)
            edges = partial(_described, graph, required, strength, sign.astype(np.int64))
        unsupported = [
            f"The edge {names[a]} -> {names[b]} is imposed by the knowledge; "
            "the data do not support it."
            for a, b in self._unsupported(pairs, control, options["alpha"], options.get("depth"))
        ]
        types = [self.table.columns[number[name]].type.value for name in self.nodes]
        return Result(
            graph=graph,
            edges=edges,
            variables=partial(variable_frame, self.nodes, type=types),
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
        notes = [
            f"Missing cells ({gaps.sum()}, {gaps.mean():.1%} of the table) were left out test by "
            "test: each test used the rows that are complete in its own columns. This assumes "
            "that whether a cell is missing does not depend on the data."
        ]
        if pairs := [" and ".join(self.table.names[at] for at in pair) for pair in self.unseen]:
            notes.append(
                f"The pairs {listed(pairs)} share fewer than {FEWEST_SHARED_ROWS} rows, so they "
                "were not tested. They have no edge, and nothing is inferred from that."
            )
        return notes


def completed_strength(strength: Floats, p_values: Floats, rows: int) -> Floats:
    """Where a test has no strength of its own, the correlation that would give its p-value."""
    strength = strength.copy()
    for at in np.flatnonzero(np.isnan(strength)).tolist():
        z = NormalDist().inv_cdf(max(p_values[at] / 2, 1e-300))
        strength[at] = np.sqrt(-np.expm1(-z * z / rows))
    return strength


def _described(
    graph: Graph, required: set[tuple[str, str]], strength: ArrayLike = 0.0, sign: ArrayLike = 0
) -> pd.DataFrame:
    imposed = np.array([edge[:2] in required for edge in graph.edges], bool)
    return edge_frame(graph, strength=strength, sign=sign, imposed=imposed)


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
