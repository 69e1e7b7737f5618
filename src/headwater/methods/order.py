"""The order search under one score."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from headwater.methods.base import MAX_PARENTS, PENALTY, RESTARTS, SCORE, Method

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.scores.custom import ScoreFunction
    from headwater.table import Table


@dataclass(frozen=True, kw_only=True)
class Order(Method):
    name = "order"
    summary = "Search over orders of the variables under one score; returns the CPDAG."
    assumes = "No hidden causes, no feedback, independent rows, and the score's model."

    score: "str | ScoreFunction | None" = SCORE.field()  # noqa: RUF009
    penalty: float | None = PENALTY.field()
    restarts: int | None = RESTARTS.field()
    max_parents: int | None = MAX_PARENTS.field()

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.scores.choice import build_score, default_score
        from headwater.search.exact import search_exactly
        from headwater.search.order import search_orders
        from headwater.search.problem import Problem

        problem = Problem.of(table, knowledge)
        chosen = self.score or default_score(table)
        restarts = max(50, len(table.columns) // 5) if self.restarts is None else self.restarts
        score = problem.limit(build_score(problem.table, chosen, self.penalty), self.max_parents)
        found = search_orders(
            score, problem.constraints, control, restarts=restarts, seed=self.seed
        )
        if score.size <= 8 and restarts and not control.stopped:
            found = search_exactly(score, problem.constraints)
        settings = replace(self, score=chosen, restarts=restarts).settings()
        return problem.result(score, found.families, self.name, settings)
