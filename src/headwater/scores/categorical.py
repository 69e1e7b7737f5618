"""Scores for categories, from tables of counts: the BIC, and BDeu (Heckerman et al. 1995)."""

import math
from typing import NamedTuple

import numpy as np

from headwater.compiled import Packed, callback, kernel, unpack
from headwater.compiled.records import F64, I32, I64, I32Matrix
from headwater.scores.counting import Counter, count_rows, group_rows, new_counter, share_rows
from headwater.scores.interface import (
    EXPLAIN,
    MOVES,
    NODE,
    PARENTS,
    TASK,
    Query,
    Score,
    Scorer,
    strength_of,
)
from headwater.scores.penalty import Penalty

_REMEMBERED_TERMS = 1 << 16
# Past this many cells a table's size no longer fits an integer, and no data could fill it.
_MOST_CELLS = 2.0**40


class _Data(NamedTuple):
    counter: int
    per_parameter: float
    per_edge: float
    #: BDeu's equivalent sample size; 0 selects the likelihood.
    prior: float
    #: x ln x for each count.
    entropy: F64
    #: A cache of BDeu's terms, by a key made of the table's size and the count.
    keys: I64
    terms: F64
    others: I32
    #: Per candidate parent: the log-likelihood if it were added.
    fits: F64
    totals: I32


class CategoricalScore(Score):
    """Each variable has a free distribution for each combination of its parents' levels.

    With a `prior` (BDeu) the marginal likelihood already charges for the parameters about what
    the BIC does, so only the part of the penalty beyond the plain BIC is added.
    """

    def __init__(self, codes: I32Matrix, penalty: Penalty, prior: float = 0.0) -> None:
        self.size, rows = codes.shape
        self.max_parents = self.size - 1
        self._rows = share_rows(codes)
        self._prior, self._per_edge = prior, penalty.per_edge
        self._per_parameter = penalty.per_parameter - (math.log(rows) if prior else 0.0)
        counts = np.arange(rows + 1.0)
        self._entropy = counts * np.log(np.maximum(counts, 1))
        typical = float(np.mean(self._rows.levels))
        self.edge_cost = penalty.per_edge + penalty.per_parameter * typical * (typical - 1) ** 2

    def scorer(self) -> Scorer:
        counter = Packed(new_counter(self._rows))
        data = _Data(
            counter.address,
            self._per_parameter,
            self._per_edge,
            self._prior,
            self._entropy,
            keys=np.zeros(_REMEMBERED_TERMS, np.int64),
            terms=np.zeros(_REMEMBERED_TERMS),
            others=np.empty(self.size, np.int32),
            fits=np.empty(self.size),
            totals=np.empty_like(counter.record.counts),
        )
        return self._compiled(_answer, data, counter)


@kernel
def _term(address: int, prior: float, cells: int, count: int) -> float:
    """One count's share of the log-likelihood, in a table of so many cells."""
    data = unpack(address, _Data)
    if prior == 0:
        return data.entropy[count]  # type: ignore[no-any-return]
    key = cells * len(data.entropy) + count
    slot = (cells * 40503 + count) & (_REMEMBERED_TERMS - 1)
    if data.keys[slot] != key:
        data.keys[slot] = key
        data.terms[slot] = math.lgamma(prior / cells + count) - math.lgamma(prior / cells)
    return data.terms[slot]  # type: ignore[no-any-return]


@kernel
def _fit(address: int, node: int, parents: I32, prior: float, candidates: bool) -> float:
    """The family's log-likelihood; with `candidates`, also that after each single addition."""
    data = unpack(address, _Data)
    counter = unpack(data.counter, Counter)
    levels, offsets, counts, totals = counter.levels, counter.offsets, counter.counts, data.totals
    combinations = int(min(_combinations(levels, parents), _MOST_CELLS))
    cells, fit, group_start = combinations * levels[node], 0.0, 0
    for j in range(len(levels)):
        data.fits[j] = 0.0
    for run in range(group_rows(data.counter, node, parents)):
        start, end = counter.runs[run], counter.runs[run + 1]
        fit += _term(address, prior, cells, end - start)
        if candidates:
            count_rows(data.counter, start, end)
            for at in range(len(counts)):
                totals[at] = counts[at] + (totals[at] if start > group_start else 0)
            _add_terms(address, counts, offsets, end - start, prior, cells, 1.0)
        if counter.closes[run]:
            fit -= _term(address, prior, combinations, end - group_start)
            if candidates:
                _add_terms(address, totals, offsets, end - group_start, prior, combinations, -1.0)
            group_start = end
    return fit


@kernel
def _add_terms(
    address: int, counts: I32, offsets: I32, rows: int, prior: float, cells: int, sign: float
) -> None:
    fits = unpack(address, _Data).fits
    for j in range(len(fits)):
        split, rest, total = cells * (offsets[j + 1] - offsets[j] + 1), rows, 0.0
        for at in range(offsets[j], offsets[j + 1]):
            rest -= counts[at]
            total += _term(address, prior, split, counts[at])
        fits[j] += sign * (total + _term(address, prior, split, rest))


@kernel
def _combinations(levels: I32, parents: I32) -> float:
    product = 1.0
    for parent in parents:
        product *= levels[parent]
    return product


@callback
def _answer(address: int, question: int) -> float:
    data, query = unpack(address, _Data), unpack(question, Query)
    levels = unpack(data.counter, Counter).levels
    node, count, explain = query.head[NODE], query.head[PARENTS], query.head[TASK] == EXPLAIN
    parents = query.variables[:count]
    if explain:
        likelihood = _fit(address, node, parents, 0.0, False)
        for left_out in range(count):
            for i in range(count - 1):
                data.others[i] = parents[i + (i >= left_out)]
            gain = 2 * (likelihood - _fit(address, node, data.others[: count - 1], 0.0, False))
            query.strength[left_out] = strength_of(gain, len(data.entropy) - 1.0)
            query.sign[left_out] = 0

    combinations = _combinations(levels, parents)
    parameters = combinations * (levels[node] - 1)
    fit = _fit(address, node, parents, data.prior, not explain)
    moves = count
    for i in range(count):
        query.promise[i] = 1.0  # Its state is needed sooner or later, so let the search try it.
    for j in range(0 if explain else len(levels)):
        price = data.per_edge + data.per_parameter * parameters * (levels[j] - 1)
        gain = 2 * (data.fits[j] - fit) - price
        if gain > 0 and query.open[j] and combinations * levels[j] < _MOST_CELLS:
            query.variables[moves], query.promise[moves] = j, gain
            moves += 1
    query.head[MOVES] = moves
    return float(data.per_parameter * parameters + data.per_edge * count - 2 * fit)
