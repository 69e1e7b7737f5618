"""A search's view of the user's question, and the way back from its answer to a result."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from headwater.constraints import Constraints
from headwater.graph import CPDAG, PDAG, Kind
from headwater.graph.pattern import Pair, Pattern
from headwater.knowledge import Knowledge
from headwater.result import Result, edge_frame, variable_frame
from headwater.scores.forms import describe_forms
from headwater.scores.regimes import FEWEST_FREE_ROWS
from headwater.search.confidence import Votes
from headwater.search.learning import Learned
from headwater.table import Table
from headwater.table.statistics import canonical_order


@dataclass(frozen=True, eq=False)
class Problem:
    """The table with its columns in canonical order, and the knowledge by those positions."""

    table: Table
    constraints: Constraints
    #: The names as the user arranged them.
    nodes: tuple[str, ...]

    @classmethod
    def of(cls, table: Table, knowledge: Knowledge) -> "Problem":
        arranged = table.select(canonical_order(table).tolist())
        constraints = knowledge.constraints(arranged.names)
        if arranged.intervened is not None:
            always_set = (~arranged.intervened).sum(axis=1) < FEWEST_FREE_ROWS
            constraints = constraints.without_causes_of(always_set)
        return cls(arranged, constraints, table.names)

    def result(
        self, learned: Learned, votes: Votes | None, method: str, options: Mapping[str, Any]
    ) -> Result:
        """The DAG's equivalence class, narrowed by the knowledge and by the score's own arrows."""
        names, families = self.table.names, learned.found.families
        explained = learned.score.explain(list(enumerate(families)))
        unsupported = self._unsupported(learned)
        pattern, is_class = self._pattern(learned, unsupported)
        graph = self._graph(pattern, is_class)

        number = {name: position for position, name in enumerate(names)}
        pairs = [(number[source], number[target]) for source, target, _ in graph.edges]
        place = {arrow: at for at, arrow in enumerate(learned.found.arrows())}
        places = [place[(a, b) if (a, b) in place else (b, a)] for a, b in pairs]
        required = set(self.constraints.required)
        details = {
            "strength": explained.strength[places],
            "sign": explained.sign[places].astype(np.int64),
            "imposed": np.array([pair in required for pair in pairs], bool),
        }
        near_misses = None
        if votes is not None:
            details |= self._confidence(votes, pattern, pairs)
            missed = votes.near_misses(pattern)
            ends = pd.DataFrame(
                [(names[a], names[b]) for a, b in missed], columns=["source", "target"], dtype="str"
            )
            near_misses = ends.assign(**self._confidence(votes, pattern, missed))

        own = [number[name] for name in self.nodes]
        mechanisms = describe_forms(explained.forms, families)
        variables = partial(
            variable_frame,
            self.nodes,
            type=[self.table.columns[at].type.value for at in own],
            mechanism=[mechanisms[at] for at in own],
        )
        notes = [
            f"The edge {names[a]} -> {names[b]} is imposed by the knowledge; "
            "the data do not support it."
            for a, b in unsupported
        ]
        return Result(
            graph=graph,
            edges=partial(edge_frame, graph, **details),
            near_misses=near_misses,
            variables=variables,
            rows=self.table.n_rows,
            method=method,
            options=options,
            notes=notes,
            cost=float(explained.costs.sum()),
        )

    def _confidence(self, votes: Votes, pattern: Pattern, pairs: list[Pair]) -> dict[str, Any]:
        """The calibrated chances, where the knowledge does not settle them."""
        edge, arrow = votes.probabilities(pattern, pairs)
        required = set(self.constraints.required)
        edge[[pair in required for pair in pairs]] = 1.0
        one_way = [not self.constraints.allows(b, a) for a, b in pairs]
        return {"confidence": edge, "direction_confidence": np.where(one_way, edge, arrow)}

    def _unsupported(self, learned: Learned) -> list[Pair]:
        """The required edges that the score would rather do without."""
        required, families = self.constraints.required, learned.found.families
        if not required:
            return []
        kept = learned.score.costs([(child, families[child]) for _, child in required])
        without = [(b, [other for other in families[b] if other != a]) for a, b in required]
        cheaper = learned.score.costs(without) < kept
        return [arrow for arrow, is_cheaper in zip(required, cheaper, strict=True) if is_cheaper]

    def _pattern(self, learned: Learned, unsupported: list[Pair]) -> tuple[Pattern, bool]:
        """The edges, and whether they are a whole Markov equivalence class."""
        # An edge that the data do not show says nothing of colliders, so it joins in last.
        arrows = learned.found.arrows()
        shown = [arrow for arrow in arrows if arrow not in unsupported] if unsupported else arrows
        pattern, narrowed = self.constraints.equivalence_class(shown, learned.oriented)
        for tail, head in unsupported:
            pattern.add_arrow(tail, head)
        if unsupported and pattern.extension() is None:
            pattern = self.constraints.equivalence_class(arrows, learned.oriented)[0]
        return pattern, not (narrowed or unsupported)

    def _graph(self, pattern: Pattern, is_class: bool) -> PDAG:
        names = self.table.names
        arrows = [(names[a], names[b], Kind.DIRECTED) for a, b in pattern.arrows()]
        lines = [(names[a], names[b], Kind.UNDIRECTED) for a, b in pattern.lines()]
        return (CPDAG if is_class else PDAG)(self.nodes, arrows + lines)
