"""Interventions: each variable is scored on the rows in which nobody set it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from headwater.compiled import call, callback, unpack
from headwater.compiled.records import I64
from headwater.scores.interface import NODE, Query, Score, Scorer
from headwater.table import Table

#: A variable that is left alone in fewer rows than this is taken to have no causes.
FEWEST_FREE_ROWS = 10


class _Data(NamedTuple):
    #: For each variable, the score of its rows.
    functions: I64
    data: I64


class RegimeScore(Score):
    """One score for each distinct set of rows (Cooper and Yoo 1999; Hauser and Bühlmann 2012)."""

    def __init__(self, table: Table, build: Callable[[Table], Score]) -> None:
        assert table.intervened is not None
        free = ~table.intervened
        free[free.sum(axis=1) < FEWEST_FREE_ROWS] = True
        numbers: dict[bytes, int] = {}
        self._regimes = [numbers.setdefault(rows.tobytes(), len(numbers)) for rows in free]
        masks = [np.frombuffer(key, bool) for key in numbers]
        self._scores = [build(table.take_rows(rows)) for rows in masks]
        self.size = len(table.columns)
        self.max_parents = min(score.max_parents for score in self._scores)
        self.edge_cost = max(score.edge_cost for score in self._scores)

    def scorer(self) -> Scorer:
        scorers = [score.scorer() for score in self._scores]
        functions = np.array([scorers[regime].function for regime in self._regimes], np.int64)
        data = np.array([scorers[regime].data for regime in self._regimes], np.int64)
        return self._compiled(_answer, _Data(functions, data), scorers)


@callback
def _answer(address: int, question: int) -> float:
    data, node = unpack(address, _Data), unpack(question, Query).head[NODE]
    return call(data.functions[node], data.data[node], question)
