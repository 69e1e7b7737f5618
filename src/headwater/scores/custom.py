"""A score that the user writes in Python."""

import ctypes
import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from headwater.errors import HeadwaterError
from headwater.scores.interface import (
    COST,
    EXPLAIN,
    MOVES,
    NODE,
    PARENTS,
    TASK,
    Query,
    Score,
    Scorer,
    new_query,
    strength_of,
)

#: `score(variable, parents)`, by name. Higher is better, on the scale of a log-likelihood.
ScoreFunction = Callable[[str, tuple[str, ...]], float]

_REMEMBERED_FAMILIES = 1 << 20
# Finite, so that sums and differences of costs stay numbers.
_RULED_OUT = 1e9
_Signature = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64)


class CustomScore(Score):
    threadsafe = False

    def __init__(self, function: ScoreFunction, names: Sequence[str], rows: int) -> None:
        self.size, self.max_parents = len(names), len(names) - 1
        self._function, self._names, self._rows = function, names, rows
        self._cost = lru_cache(_REMEMBERED_FAMILIES)(self._call)
        self._failure: BaseException = FloatingPointError()

    def scorer(self) -> Scorer:
        def answer(_data: int, _query: int) -> float:
            # No exception can cross compiled code, so NaN halts it and the exception waits here.
            try:
                return self._answer(scorer.query.record)
            except BaseException as failure:
                self._failure = failure
                return math.nan

        native = _Signature(answer)
        address = ctypes.cast(native, ctypes.c_void_p).value or 0
        scorer = Scorer(address, 0, new_query(self.size), owners=(native,))
        return scorer

    def raise_failure(self) -> None:
        raise self._failure

    def _call(self, node: int, parents: frozenset[int]) -> float:
        name, others = self._names[node], tuple(sorted(self._names[at] for at in parents))
        value = self._function(name, others)
        usable = isinstance(value, int | float | np.integer | np.floating) and value < math.inf
        if not usable or (value == -math.inf and not parents):
            raise HeadwaterError(
                f"The score function gave {value!r} for {name!r} with the parents {others}. "
                "Return a finite number, or -inf to rule out a set of one or more parents."
            )
        return _RULED_OUT if value == -math.inf else -2 * float(value)

    def _answer(self, query: Query) -> float:
        node, count = int(query.head[NODE]), int(query.head[PARENTS])
        listed: list[int] = query.variables[:count].tolist()
        parents = frozenset(listed)
        cost = self._cost(node, parents)
        if query.head[TASK] == COST:
            return cost
        promises = [cost - self._cost(node, parents - {parent}) for parent in listed]
        if query.head[TASK] == EXPLAIN:
            query.strength[:count] = [strength_of.py_func(-gain, self._rows) for gain in promises]  # type: ignore[attr-defined]
            return cost
        for candidate in np.flatnonzero(query.open).tolist():
            if (gain := cost - self._cost(node, parents | {candidate})) > 0:
                listed.append(candidate)
                promises.append(gain)
        moves = query.head[MOVES] = len(listed)
        query.variables[:moves], query.promise[:moves] = listed, promises
        return cost
