"""The order search under one score."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from headwater.errors import HeadwaterError
from headwater.methods import base
from headwater.methods.scored import UnderScore, chosen_score, parts_need_a_name, ready_for

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.table import Table


@dataclass(frozen=True, kw_only=True)
class Order(UnderScore):
    name = "order"
    summary = "Search over orders of the variables under one score; returns the CPDAG."

    restarts: int | None = base.RESTARTS.field()
    target: str | None = base.TARGET.field()
    confidence: bool = base.CONFIDENCE.field(False)
    executor: Executor | None = base.EXECUTOR.field()  # noqa: RUF009

    def default_score(self, table: "Table", control: "Control") -> str:
        from headwater.scores.choice import classic_score

        return classic_score(table)

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.result import revised
        from headwater.scores.choice import Recipe
        from headwater.search.confidence import FEWEST_ROWS, gather_votes
        from headwater.search.learning import Learner, default_restarts
        from headwater.search.neighbourhood import neighbourhood
        from headwater.search.problem import Problem

        if callable(self.score) and self.confidence:
            raise parts_need_a_name()
        if self.confidence and table.n_rows < FEWEST_ROWS:
            raise HeadwaterError(
                f"Confidence comes from halves of the rows, so it needs at least {FEWEST_ROWS} "
                f"rows, not {table.n_rows}. Leave it out."
            )
        control.spread_over(self.executor)
        width = len(table.columns)
        if self.target is not None:
            table = neighbourhood(table, str(self.target), knowledge.required)
        score = chosen_score(self.score, table, lambda own: self.default_score(own, control))
        recipe = Recipe(score, self.penalty, self.max_parents, width)
        table, notes = ready_for(recipe, table)

        problem = Problem.of(table, knowledge)
        restarts = default_restarts(recipe, table) if self.restarts is None else self.restarts
        learner = Learner(recipe, problem.constraints, restarts, self.seed)
        with control.briefly(recipe.is_brief(table)):
            learned, votes = learner.learn(problem.table, control), None
        if self.confidence:
            votes = gather_votes(learner, problem.table, learned, control)
            notes += [] if votes else ["The run ended too early to measure confidence."]
        settings = replace(self, score=score, restarts=restarts).settings()
        result = problem.result(learned, votes, self.name, settings)
        result = revised(result, notes=notes + result.notes)
        return result if self.target is None else result.around(str(self.target))
