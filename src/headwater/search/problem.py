"""A search's view of the user's question, and the way back from its answer to a result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from headwater.constraints import Constraints
from headwater.errors import HeadwaterError
from headwater.graph import DAG, PDAG, Kind
from headwater.graph.pattern import Pair
from headwater.knowledge import Knowledge
from headwater.result import Result
from headwater.scores.interface import Score
from headwater.search.order import Families
from headwater.table import Table
from headwater.table.statistics import canonical_order


@dataclass(frozen=True, eq=False)
class Problem:
    """The table with its columns in canonical order, and the knowledge by those positions."""

    table: Table
    constraints: Constraints
    #: The table as the user arranged it.
    original: Table

    @classmethod
    def of(cls, table: Table, knowledge: Knowledge) -> "Problem":
        arranged = table.select(canonical_order(table).tolist())
        return cls(arranged, knowledge.constraints(arranged.names), table)

    def limit(self, score: Score, max_parents: int | None) -> Score:
        """Hold the score to the user's limit on parents, which required edges must fit."""
        if max_parents is not None:
            score.max_parents = min(score.max_parents, max_parents)
        for node, parents in enumerate(self.constraints.required_parents()):
            if len(parents) > score.max_parents:
                raise HeadwaterError(
                    f"{self.table.names[node]!r} has {len(parents)} required parents, but "
                    f"max_parents and the data allow {score.max_parents}. Require fewer."
                )
        return score

    def result(
        self,
        score: Score,
        families: Families,
        method: str,
        options: Mapping[str, Any],
        oriented: Iterable[Pair] = (),
    ) -> Result:
        """The DAG's equivalence class, narrowed by the knowledge and by the `oriented` arrows."""
        names = self.table.names
        arrows = [(parent, child) for child, parents in enumerate(families) for parent in parents]
        explained = score.explain(list(enumerate(families)))
        unsupported = self._unsupported(score, families)
        graph = self._graph(arrows, set(oriented), unsupported)

        place = {(names[a], names[b]): at for at, (a, b) in enumerate(arrows)}
        places = [place[(a, b) if (a, b) in place else (b, a)] for a, b, _ in graph.edges]
        required = set(self.constraints.required)
        edges = graph.to_frame().assign(
            strength=explained.strength[places],
            sign=explained.sign[places].astype(np.int64),
            imposed=np.array([arrow in required for arrow in arrows], bool)[places],
        )
        variables = pd.DataFrame(
            {"type": [column.type.value for column in self.original.columns]},
            index=pd.Index(self.original.names, name="name"),
        )
        notes = [
            f"The edge {names[a]} -> {names[b]} is imposed by the knowledge; "
            "the data do not support it."
            for a, b in unsupported
        ]
        return Result(
            graph=graph,
            edges=edges,
            variables=variables,
            rows=self.table.n_rows,
            method=method,
            options=options,
            notes=notes,
            cost=float(explained.costs.sum()),
        )

    def _unsupported(self, score: Score, families: Families) -> list[Pair]:
        """The required edges that the score would rather do without."""
        required = self.constraints.required
        if not required:
            return []
        kept = score.explain([(child, families[child]) for _, child in required]).costs
        without = [(b, [other for other in families[b] if other != a]) for a, b in required]
        cheaper = score.explain(without).costs < kept
        return [arrow for arrow, is_cheaper in zip(required, cheaper, strict=True) if is_cheaper]

    def _graph(self, arrows: list[Pair], oriented: set[Pair], unsupported: list[Pair]) -> PDAG:
        # An edge that the data do not show says nothing of colliders, so it joins in last.
        names, nodes, allows = self.table.names, self.original.names, self.constraints.allows
        shown = [arrow for arrow in arrows if arrow not in unsupported] if unsupported else arrows
        knows = len(self.constraints.links) > 1
        fixed = [(a, b) for a, b in shown if (a, b) in oriented or (knows and not allows(b, a))]
        dag = DAG(nodes, [(names[a], names[b]) for a, b in shown])
        fixed += self.constraints.implied_arrows(shown, fixed)
        graph = dag.equivalence_class([(names[a], names[b]) for a, b in fixed])
        if not unsupported:
            return graph
        imposed = [(names[a], names[b], Kind.DIRECTED) for a, b in unsupported]
        joined = PDAG(nodes, [*graph.edges, *imposed])
        try:
            joined.extension()
        except HeadwaterError:
            return self._graph(arrows, oriented, [])
        return joined
