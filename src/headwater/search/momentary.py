"""PCMCI (Runge et al. 2019): tests of each link given the lagged parents of both its ends.

A node is `lag * width + series`, so adding `lag * width` moves it that far into the past.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from headwater.arrays import Bools, Ints
from headwater.constraints import FORBIDDEN, REQUIRED
from headwater.control import Control
from headwater.graph.pattern import Pair
from headwater.independence.choice import build_test
from headwater.independence.correlation import FisherZ
from headwater.independence.custom import TestFunction
from headwater.independence.interface import NOBODY, Outcomes, padded
from headwater.table import Table
from headwater.window import Window

#: A node, a present node, and the present nodes to condition on besides the lagged parents.
Trial = tuple[int, int, Sequence[int]]
_CELLS_AT_ONCE = 2**20


class Momentary:
    """The tests on a lagged table that goes back twice the longest lag."""

    def __init__(
        self,
        table: Table,
        window: Window,
        test: str | TestFunction,
        alpha: float,
        depth: int | None,
        control: Control,
    ) -> None:
        self.width, self.alpha, self.control = len(window.present), alpha, control
        self.size = self.width * (window.lags + 1)
        self.depth = min((table.n_rows - 3) // 2, self.size if depth is None else depth)
        self.test = build_test(table, test)
        self.constraints = window.constraints(table.names[: self.size])
        links = self.constraints.links[: self.width]
        #: `allowed[effect, cause]`
        self.allowed = (links != FORBIDDEN) & (np.eye(self.width, self.size) == 0)
        #: Whether the knowledge lets the two be joined, in either direction.
        self.possible = self.allowed.copy()
        self.possible[:, : self.width] |= self.allowed[:, : self.width].T
        self.required = links == REQUIRED
        # A ban does not show a pair to be independent, so banned nodes can be conditions too.
        #: A row per series: its lagged parents, strongest first, and then `NOBODY`.
        self.parents = np.tile(np.arange(self.width, self.size), (self.width, 1))
        self._fixed = padded(
            [
                [table.names.index(window.baselines[name])] if name in window.baselines else []
                for name in window.present
            ]
        )

    def select_parents(self) -> None:
        """PC1: test each lagged node given the 0, 1, 2, ... strongest others that are left."""
        self.control.stage("Selecting the lagged parents")
        weakest, rows = np.full(self.parents.shape, np.inf), np.arange(self.width)[:, None]
        for count in range(self.depth + 1):
            ranked, is_left = self.parents, self.parents != NOBODY
            if count >= ranked.shape[1]:
                return
            effects, places = (is_left & is_left[:, count, None]).nonzero()
            nodes, first = ranked[effects, places], np.arange(count)
            others = ranked[effects[:, None], first + (first >= places[:, None])]
            found = self._ask(nodes, effects, np.concatenate([others, self._fixed[effects]], 1))
            if self.control.stopped:
                return
            sizes = np.where(np.isnan(found.strength), 1 - found.p_value, found.strength)
            sizes[found.p_value > self.alpha] = -1
            weakest[effects, places] = np.minimum(weakest[effects, places], sizes)
            order = np.lexsort((ranked, -weakest))[:, : (weakest >= 0).sum(axis=1).max()]
            weakest = weakest[rows, order]
            self.parents = np.where(weakest < 0, NOBODY, ranked[rows, order])

    @property
    def selected(self) -> Bools:
        """`[effect, node]`: whether the node is among the lagged parents."""
        marks = np.zeros((self.width, self.size + 1), bool)  # the last column takes `NOBODY`
        marks[np.arange(self.width)[:, None], self.parents] = True
        return marks[:, :-1]

    @cached_property
    def _conditions(self) -> Ints:
        """A row per node: the selected parents of its series, moved as far back as it is."""
        parents, (lags, series) = self.parents, np.divmod(np.arange(self.size), self.width)
        moved = np.where(
            parents[series] == NOBODY, NOBODY, parents[series] + lags[:, None] * self.width
        )
        return np.concatenate([moved, self._fixed[series]], axis=1)

    def outcomes(self, trials: Sequence[Trial], exact: bool = False) -> Outcomes:
        """The momentary tests: each is also given the lagged parents of both ends.

        Unless `exact`, a p-value that is far above alpha may be rough.
        """
        nodes, effects = np.array([trial[:2] for trial in trials], np.int64).reshape(-1, 2).T
        return self._momentary(nodes, effects, padded([trial[2] for trial in trials]), exact)

    def _momentary(self, nodes: Ints, effects: Ints, others: Ints, exact: bool = False) -> Outcomes:
        found = np.zeros((4, len(nodes)))
        step = _CELLS_AT_ONCE // (1 + self.parents.shape[1])
        for start in range(0, len(nodes), step):
            if self.control.stopped:
                break
            part, known = slice(start, start + step), self._conditions
            given = np.concatenate([others[part], known[effects[part]], known[nodes[part]]], 1)
            given.sort()
            given[:, 1:][given[:, 1:] == given[:, :-1]] = NOBODY
            given[given == nodes[part, None]] = NOBODY
            found[:, part] = self._ask(nodes[part], effects[part], given, exact)
        return Outcomes(*found)

    def dependent(self, asked: Bools) -> list[Pair]:
        """Of the pairs marked `[effect, node]`, those that the lagged parents do not separate."""
        effects, nodes = np.nonzero(asked)
        kept = (
            self._momentary(nodes, effects, np.empty((len(nodes), 0), np.int64)).p_value
            <= self.alpha
        )
        return list(zip(nodes[kept].tolist(), effects[kept].tolist(), strict=True))

    def _ask(self, nodes: Ints, effects: Ints, given: Ints, exact: bool = False) -> Outcomes:
        """As in the paper, a partial correlation is judged by Student's t, which z approximates."""
        found = self.test.outcomes_of(nodes, effects, given, self.control)
        if isinstance(self.test, FisherZ):
            # The p-value of z is never twice that of t, which is slow to compute.
            tested = (found.statistic != 0) & (exact | (found.p_value <= 2 * self.alpha))
            r = found.strength[tested]
            freedom = np.rint((found.statistic[tested] / np.arctanh(r)) ** 2) + 1
            found.p_value[tested] = 2 * stdtr(freedom, -r * np.sqrt(freedom / (1 - r * r)))
        return found

    def links(self) -> list[Pair]:
        """PCMCI's second phase: every pair that its momentary test finds dependent."""
        self.control.stage("Testing each link")
        asked = self.possible.copy()
        asked[:, : self.width] = np.tril(asked[:, : self.width], -1)
        found = self.dependent(asked)
        if self.control.stopped:
            return [(a, b) for b, a in np.argwhere(self.selected & asked).tolist()]
        return found
