"""The question as the methods see it that read the shape of each variable's noise."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from headwater.arrays import Bools, Floats
from headwater.control import Control
from headwater.errors import HeadwaterError, listed
from headwater.graph import Kind
from headwater.knowledge import Knowledge
from headwater.result import Result, variable_frame
from headwater.scores.interface import Score
from headwater.scores.residuals import LeastSquares
from headwater.search.directions import supported_arrows
from headwater.search.learning import Learned
from headwater.search.order import Families, Found
from headwater.search.problem import Problem
from headwater.table import Table
from headwater.table.outliers import without_wild_cells
from headwater.table.statistics import standardised

# Heavy tails are the evidence here, so a wild cell must also lie this many deviations out.
_WILD = 12
# Gaussian noise passes this, in 2 × rows × negentropy, less than once in 1,000 times.
_NON_GAUSSIAN = 16


@dataclass(frozen=True, eq=False)
class Measured:
    """Complete rows of numbers."""

    problem: Problem
    #: `precedes[a, b]`: the knowledge puts a before b in every order.
    precedes: Bools
    #: Shared with any sample of the rows.
    notes: list[str]

    @classmethod
    def of(
        cls, table: Table, knowledge: Knowledge, method: str, fewest_rows: int = 20
    ) -> "Measured":
        _check(table, method)
        table, notes = _complete_rows(replace(table, whole=None), method, fewest_rows)
        problem = Problem.of(table, knowledge)
        is_context = np.isin(problem.table.names, knowledge.context)
        precedes = problem.constraints.precedes() | (is_context[:, None] & ~is_context)
        return cls(problem, precedes, notes)

    @property
    def table(self) -> Table:
        return self.problem.table

    def sampled(self, most: int, seed: int) -> "Measured":
        table = self.table.sample(most, seed)
        return (
            self
            if table is self.table
            else replace(self, problem=replace(self.problem, table=table))
        )

    @cached_property
    def regressions(self) -> LeastSquares:
        return LeastSquares(self.table)

    def noise(self, families: Families) -> Floats:
        """The spread of each variable's linear residuals, as a share of its own."""
        return np.sqrt([self.regressions.shape(*family)[0] for family in enumerate(families)])

    def refuse_noiseless(self, families: Families, least: float, method: str) -> None:
        """Below `least`, a score's ridge outweighs the noise, and the arrows would be chance."""
        spreads, names = self.noise(families), self.table.names
        if spreads[node := int(spreads.argmin())] < least:
            parents = families[node]
            raise HeadwaterError(
                f"Column {names[node]!r} follows from {listed(names[at] for at in parents)} to "
                f"within {least:g} of its spread, which leaves the method {method} no noise to "
                "read. Exclude one of these columns."
            )

    def looks_gaussian(self, families: Families) -> Bools:
        """For each variable, whether its linear residuals could be Gaussian."""
        negentropies = (self.regressions.shape(*family)[1] for family in enumerate(families))
        return np.array([2 * self.table.n_rows * own < _NON_GAUSSIAN for own in negentropies])

    def weighed(
        self, score: Score, found: Found, evidence: Score, margin: float, control: Control
    ) -> Learned:
        """The DAG, with the arrows whose reversal costs `margin` more under `evidence`."""
        control.stage("Weighing the arrows")
        weigh = partial(supported_arrows, evidence, found, self.problem.constraints, control)
        [oriented] = control.map(weigh, [lambda _form, _gain: margin])
        return Learned(score, found, oriented)

    def likelihood_margin(self) -> float:
        """No density is exact, and its misfit grows with the rows."""
        return max(2 * math.log(self.table.n_rows), 12) + 0.002 * self.table.n_rows

    def result(
        self,
        learned: Learned,
        method: str,
        options: Mapping[str, Any],
        order: list[int] | None,
        control: Control,
    ) -> Result:
        result = self.problem.result(learned, None, method, options)
        variables = variable_frame(self.problem.nodes, type=result.variables["type"].tolist())
        if order is not None:
            place = {self.table.names[node]: at for at, node in enumerate(order)}
            variables["order"] = [place[name] for name in self.problem.nodes]
        notes = [*self.notes, *result.notes]
        if not control.stopped:  # or else a line may just not have been weighed
            notes += self._on_lines(result, learned.found.families, not learned.oriented)
        return replace(result, variables=variables, notes=notes)

    def _on_lines(self, result: Result, families: Families, none_oriented: bool) -> list[str]:
        gaussian = set(np.array(self.table.names)[self.looks_gaussian(families)].tolist())
        lines = [(a, b) for a, b, kind in result.graph.edges if kind == Kind.UNDIRECTED]
        blind = [line for line in lines if gaussian.issuperset(line)]
        notes = []
        if blind or (none_oriented and result.graph.edges and len(gaussian) == len(families)):
            ends = {end for line in blind for end in line} or gaussian
            notes.append(
                f"The residuals of {listed(n for n in self.problem.nodes if n in ends)} look "
                "Gaussian, so directions from their noise are unsupported. Linear edges between "
                "them are undirected, unless colliders, other arrows or the knowledge direct them."
            )
        if weak := [f"{a} - {b}" for a, b in lines if not gaussian.issuperset((a, b))]:
            notes.append(f"The noise favours neither direction clearly for {listed(weak)}.")
        return notes


def with_weights(result: Result, regressions: LeastSquares, families: Families) -> Result:
    """Add each arrow's least-squares coefficient. A line has none: it depends on the direction."""
    names = regressions.names
    fitted = {
        (names[parent], names[child]): weight
        for child, parents in enumerate(families)
        for parent, weight in zip(parents, regressions.weights(child, parents), strict=True)
    }
    edges = result.graph.edges
    slopes = np.array([fitted[(a, b) if (a, b) in fitted else (b, a)] for a, b, _ in edges])
    weights = np.where([edge.kind == Kind.DIRECTED for edge in edges], slopes, math.nan)
    signs = np.sign(slopes).astype(np.int64)
    return replace(result, edges=result.edges.assign(sign=signs, weight=weights))


def gross_errors(table: Table) -> Bools:
    """The wild cells that even a heavy tail would hardly give."""
    tame = without_wild_cells(table)[0].values
    wild: Bools = np.isnan(tame)
    if table.has_gaps:
        wild &= ~np.isnan(table.values)
    for at in np.flatnonzero(wild.any(axis=1)).tolist():
        wild[at] &= np.abs(table.values[at] - np.nanmean(tame[at])) > _WILD * np.nanstd(tame[at])
    return wild


def _check(table: Table, method: str) -> None:
    if table.from_covariance:
        raise HeadwaterError(
            f"The method {method} needs the rows, and the data are a covariance matrix. "
            "Use the default method."
        )
    if table.intervened is not None:
        raise HeadwaterError(
            f"The method {method} cannot use interventions. Use the default method, or keep only "
            "the rows in which nothing was set."
        )
    # A column of a few levels is never a function plus noise, and would pass for a cause.
    if levelled := [column.name for column in table.columns if column.type.has_levels]:
        raise HeadwaterError(
            f"The method {method} needs measurements, but {listed(levelled)} hold categories or "
            "a few levels. Use the default method, or exclude those columns."
        )


def _complete_rows(table: Table, method: str, fewest_rows: int) -> tuple[Table, list[str]]:
    """Drawn cells would carry the noise of the model that drew them, so their rows go."""
    wild = gross_errors(table)
    if not table.has_gaps and not wild.any() and table.n_rows >= fewest_rows:
        return table, []
    gaps = np.isnan(table.values)
    lost = gaps | wild
    kept = ~lost.any(axis=0)
    emptiest = np.argsort(-lost.sum(axis=1), kind="stable")
    names = listed(table.names[at] for at in emptiest if lost[at].any())
    if 2 * kept.sum() < table.n_rows:
        raise HeadwaterError(
            f"The method {method} uses complete rows, and only {kept.sum()} of {table.n_rows} "
            f"are. Use the default method, which fills gaps, or exclude some of {names}."
        )
    if kept.sum() < fewest_rows:
        raise HeadwaterError(
            f"The method {method} needs {fewest_rows} complete rows, not {kept.sum()}. "
            "Give more rows, or use the default method."
        )
    complete = table.take_rows(kept)
    if not (varies := standardised(complete.values).any(axis=1)).all():
        raise HeadwaterError(
            f"{listed(np.array(table.names)[~varies])} do not vary in the complete rows, which "
            f"the method {method} uses. Exclude those columns, or use the default method."
        )
    cells = " or ".join(
        word for word, mask in (("missing", gaps), ("wildly outlying", wild)) if mask.any()
    )
    return complete, [
        f"{(~kept).sum()} of {table.n_rows} rows were left out for {cells} cells in {names}. "
        "This assumes that whether a cell is lost does not depend on the data."
    ]
