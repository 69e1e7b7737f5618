"""Filling missing cells with draws from a DAG's model, so that its independences stay true.

Every filled cell copies an observed cell of its column, its *donor*. Ties, bounds and categories
are thus kept, and a column's basis is computed once.
"""

from dataclasses import replace

import numpy as np

from headwater.arrays import Bools, Ints
from headwater.search.conditionals import Conditional, Observed, fit_conditional
from headwater.search.order import Families
from headwater.table import Table

_CANDIDATES = 16


class Imputer:
    """A Gibbs sampler over the missing cells. It starts from draws of each column alone."""

    def __init__(self, table: Table, rng: np.random.Generator) -> None:
        self._table, self._rng = table, rng
        self._gaps = np.isnan(table.values)
        self._columns: list[Observed] = []
        for column, values, gaps in zip(table.columns, table.values, self._gaps, strict=True):
            # In a sample of the rows, a column may have no observed cell at all.
            seen = values[~gaps] if not gaps.all() else np.zeros(1)
            donors = np.where(gaps, rng.integers(len(seen), size=len(gaps)), np.cumsum(~gaps) - 1)
            self._columns.append(Observed(column.type, seen, donors))

    def completed(self) -> Table:
        return replace(self._table, values=np.array([c.values[c.donors] for c in self._columns]))

    def sweep(self, families: Families) -> None:
        """Refit each variable to its parents, and redraw every missing cell."""
        children: Families = [[] for _ in families]
        for child, parents in enumerate(families):
            for parent in parents:
                children[parent].append(child)
        intervened = self._table.intervened
        free = np.ones_like(self._gaps) if intervened is None else ~intervened
        incomplete = self._gaps.sum(axis=1) > 0
        models = {
            node: fit_conditional(self._columns, node, parents, free[node] & ~self._gaps[node])
            for node, parents in enumerate(families)
            if incomplete[[node, *parents]].any()
        }
        for node, gaps in enumerate(self._gaps):
            if len(rows := np.flatnonzero(gaps)):
                self._redraw(node, rows, models, children[node], free[:, rows])

    def _redraw(
        self,
        node: int,
        rows: Ints,
        models: dict[int, Conditional],
        children: list[int],
        free: Bools,
    ) -> None:
        """Offer each cell draws given its parents, beside its present value; its children pick."""
        column, rng = self._columns[node], self._rng
        offers = models[node].draw(rows, _CANDIDATES if children else 2, rng)
        unmodelled = ~free[node]
        offers[unmodelled] = rng.integers(len(column.values), size=offers[unmodelled].shape)
        offers[:, 0] = column.donors[rows]
        weights = rng.gumbel(size=offers.shape)
        if not children:
            weights[:, 0] = -np.inf
        for child in children:
            weights += free[child, :, None] * models[child].log_density(rows, node, offers)
        column.donors[rows] = offers[np.arange(len(rows)), weights.argmax(axis=1)]
