"""Searching under a score that takes a pass over the rows for each family."""

from collections.abc import Callable

from headwater.constraints import Constraints
from headwater.control import Control
from headwater.scores.choice import Recipe
from headwater.scores.interface import Score
from headwater.search.climbing import climb
from headwater.search.functional.measured import Measured
from headwater.search.functional.pruning import cheapest
from headwater.search.order import Found, search_orders

_ROWS = int(Recipe("flexible").ordering_rows)


def linear_reserve(data: Measured, most_parents: int, control: Control) -> Found:
    """A quick graph, for a run that is stopped before it has a better one."""
    [score] = control.map(Recipe("gaussian", max_parents=most_parents).build, [data.table])
    data.problem.constraints.check_room(score.max_parents, data.table.names)
    return climb(score, data.problem.constraints, control)


class Scout:
    """Search `sample` under `score`, and hand the DAG to `finish`."""

    def __init__(
        self, data: Measured, build: Callable[[Measured], Score], control: Control, seed: int
    ) -> None:
        self._data, self._build, self._control, self._seed = data, build, control, seed
        self.sample = data.sampled(_ROWS, seed) if data.table.n_rows > 2 * _ROWS else data
        self.score = build(self.sample)
        self._reserve = linear_reserve(self.sample, self.score.max_parents, control)

    def finish(self, found: Found, allowed: Constraints) -> tuple[Measured, Score, Found]:
        """The rows that had the last word, their score, and the DAG that it leaves."""
        data, control = self._data, self._control
        note = f"The search ran on a sample of {_ROWS:,} of the {data.table.n_rows:,} rows"
        if self.sample is not data and not control.stopped:
            score = self._build(data)
            final = search_orders(
                score, allowed, control, restarts=0, seed=self._seed, start=found, trusting=True
            )
            if not control.stopped:
                data.notes.append(f"{note}. All rows then chose each variable's parents.")
                return data, score, final
        if self.sample is not data:
            data.notes.append(f"{note}, and was stopped before it could use the rest.")
        if control.stopped:
            found = cheapest(self.score, found, self._reserve)
        return self.sample, self.score, found
