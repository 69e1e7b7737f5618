"""From a table to a DAG under a score, whatever the table's length and its gaps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from headwater.constraints import Constraints
from headwater.control import Control
from headwater.graph.pattern import Pair
from headwater.scores.choice import Recipe
from headwater.scores.interface import Score
from headwater.search.crossover import cross
from headwater.search.directions import supported_arrows
from headwater.search.exact import search_exactly
from headwater.search.imputation import Imputer
from headwater.search.order import Found, search_orders
from headwater.table import ColumnType, Table
from headwater.table.statistics import canonical_order
from headwater.table.streaming.counts import take_counted_rows

# With no column emptier than this, blind draws hardly mislead, and one short round does.
_FEW_GAPS = 0.02
_ROUNDS, _SWEEPS = 3, 5
_LENIENT_DISCOUNT = 0.4


@dataclass(frozen=True, eq=False)
class Learned:
    score: Score
    found: Found
    #: Arrows that the equivalence class leaves open but the score settles.
    oriented: list[Pair]


class _Stopped(Exception):
    def __init__(self, learned: Learned) -> None:
        self.learned = learned


@dataclass(frozen=True, eq=False)
class Learner:
    recipe: Recipe
    constraints: Constraints
    restarts: int
    seed: int

    def learn(self, table: Table, control: Control, start: Found | None = None) -> Learned:
        """Search the table, from `start` if a good DAG for it is known already."""
        rng, learner = self._rng(), self
        rows = self.recipe.rows_scored(table)
        is_long = self.recipe.reads_rows and rows > 2 * self.recipe.scouting_rows
        if self.recipe.reads_table and table.has_gaps:
            table, guide = self._impute(table, control, rng, start)
            start = start if is_long or self.recipe.has_stand_in else guide
        if is_long:
            return self._learn_long(table, control, rng, start)
        if start is None and self.recipe.has_stand_in and not self._is_exact(table):
            start = self._scout_tables(table, control)
            learner = replace(self, restarts=-(-self.restarts // 8))
        score, found = learner._search(table, control, start)
        return self.weighed(table, score, found, control)

    def _learn_long(
        self, table: Table, control: Control, rng: np.random.Generator, start: Found | None
    ) -> Learned:
        """One descent on all rows, from a sample's DAG. A stop before it leaves the sample's."""
        recipe, scouted = self.recipe, None
        trusting = recipe.rows_scored(table) > 2 * recipe.ordering_rows
        if start is None:
            rows = int(recipe.ordering_rows) if trusting else recipe.scouting_rows
            scouted = self.learn(_sample(table, recipe, rng, rows), control)
            start = scouted.found

        def checkpoint() -> None:
            if scouted and control.stopped:
                raise _Stopped(scouted)

        try:
            checkpoint()
            score = self.score(table, control, checkpoint)
        except _Stopped as stop:
            return stop.learned
        search = partial(
            search_orders, constraints=self.constraints, control=control, seed=self.seed, restarts=0
        )
        if not trusting and (quick := score.hasty()):
            start = search(quick, start=start)
        return self.weighed(table, score, search(score, start=start, trusting=trusting), control)

    def filled(self, table: Table, control: Control) -> Table:
        """The table with its missing cells drawn, for a search of another kind."""
        if self.recipe.reads_table and table.has_gaps:
            return self._impute(table, control, self._rng(), None)[0]
        return table

    def score(
        self, table: Table, control: Control, checkpoint: Callable[[], None] = lambda: None
    ) -> Score:
        control.stage("Preparing the columns")
        [score] = control.map(partial(self.recipe.build, table), [checkpoint])
        self.constraints.check_room(score.max_parents, table.names)
        return score

    def weighed(self, table: Table, score: Score, found: Found, control: Control) -> Learned:
        """The DAG, with the arrows that the score or the interventions settle."""
        oriented = []
        if self.recipe.is_flexible or table.intervened is not None:
            control.stage("Weighing the arrows")
            margin = partial(self.recipe.arrow_margin, table.n_rows)
            weigh = partial(supported_arrows, score, found, self.constraints, control)
            [oriented] = control.map(weigh, [margin])
        return Learned(score, found, oriented)

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, 0, 1])

    def _is_exact(self, table: Table) -> bool:
        return len(table.columns) <= self.recipe.exhaustible and self.restarts > 0

    def _search(self, table: Table, control: Control, start: Found | None) -> tuple[Score, Found]:
        score = self.score(table, control)
        if self._is_exact(table) and (found := search_exactly(score, self.constraints, control)):
            return score, found
        search = partial(
            search_orders, constraints=self.constraints, control=control, seed=self.seed
        )
        if quick := score.hasty():
            start = search(quick, restarts=self.restarts, start=start)
        return score, search(score, restarts=0 if quick else self.restarts, start=start)

    def _varied(self, restarts: int, **changes: Any) -> "Learner":
        return replace(self, recipe=replace(self.recipe, **changes), restarts=restarts)

    def _scout_tables(self, table: Table, control: Control) -> Found:
        """Order by the quicker BDeu, then let in weak parents, of which some help only together."""
        quick = self._varied(self.restarts // 3, score=self.recipe.quick_score)
        score, found = replace(quick, restarts=0)._search(table, control, None)

        def descend(seed: int) -> Found:
            return search_orders(score, self.constraints, Control(control), restarts=0, seed=seed)

        control.stage("Descending from other orders")
        for other in control.map(descend, range(self.seed + 1, self.seed + self.restarts // 12)):
            found = found if control.stopped else cross(score, self.constraints, found, other)
        found = quick._search(table, control, found)[1]
        return self._varied(0, discount=_LENIENT_DISCOUNT)._search(table, control, found)[1]

    def _impute(
        self, table: Table, control: Control, rng: np.random.Generator, found: Found | None
    ) -> tuple[Table, Found | None]:
        """Structural EM (Friedman 1998) with drawn cells: search, redraw, and search again.

        The first graph has spare edges, where blind draws fail to block a path. They fade.
        """
        imputer = Imputer(table, rng)
        given = found
        few = np.isnan(table.values).mean(axis=1).max() < _FEW_GAPS
        hasty = self._varied(0 if few else self.restarts // 4, score=self.recipe.quick_score)
        sweeps = 2 if few else _SWEEPS
        for _ in range(1 if given or few else _ROUNDS):
            sample = _sample(imputer.completed(), self.recipe, rng)
            found = given or hasty._search(sample, control, found)[1]
            control.stage("Filling the missing cells", sweeps)
            for _ in range(sweeps):
                if not control.stopped:
                    control.map(imputer.sweep, [found.families])
                    control.advance()
        return imputer.completed(), found


def default_restarts(recipe: Recipe, table: Table) -> int:
    """Enough for each part of the graph to be kicked a few times."""
    size = len(table.columns)
    if recipe.is_flexible:
        return 30 if size <= 40 else max(6, size // 60)
    return max(100 if recipe.reads_rows else 50, size // 5)


def likelier_score(table: Table, control: Control) -> str:
    """Tables for categories, and the flexible score for numbers.

    Small whole numbers may be ratings or mere codes: a quick graph tells which model suits them.
    """
    types = {column.type for column in table.columns}
    if not all(kind.has_levels for kind in types):
        return "flexible"
    if ColumnType.ORDINAL not in types:
        return "dirichlet"
    rng = np.random.default_rng(0)
    sample = _sample(table.select(canonical_order(table).tolist()), Recipe("bdeu"), rng)
    sample = Imputer(sample, rng).completed() if sample.has_gaps else sample
    scout = Learner(Recipe("bdeu"), Constraints.none(len(sample.columns)), restarts=0, seed=0)
    families = list(enumerate(scout.learn(sample, control).found.families))
    empty = [(node, parents[:0]) for node, parents in families]

    def gain(name: str) -> float:
        score = Recipe(name).build(sample)
        fitting = [(node, parents[: score.max_parents]) for node, parents in families]
        return float(score.costs(empty).sum() - score.costs(fitting).sum())

    return max(("dirichlet", "flexible"), key=gain)


def _sample(table: Table, recipe: Recipe, rng: np.random.Generator, size: int = 0) -> Table:
    """So many rows, or the recipe's number for scouting, if the table has over twice that."""
    rows = recipe.rows_scored(table) if recipe.reads_rows else table.n_rows
    size = size or recipe.scouting_rows
    if rows <= 2 * size:
        return table
    if rows == table.n_rows:
        return table.sample(size, rng)
    return take_counted_rows(table, np.sort(rng.choice(rows, size, replace=False)))
