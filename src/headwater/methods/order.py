"""The order search under one score."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from headwater.errors import HeadwaterError
from headwater.methods import base

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.scores.custom import ScoreFunction
    from headwater.table import Table


@dataclass(frozen=True, kw_only=True)
class Order(base.Method):
    name = "order"
    summary = "Search over orders of the variables under one score; returns the CPDAG."
    assumes = "No hidden causes, no feedback, independent rows, and the score's model."

    score: "str | ScoreFunction | None" = base.SCORE.field()  # noqa: RUF009
    penalty: float | None = base.PENALTY.field()
    restarts: int | None = base.RESTARTS.field()
    max_parents: int | None = base.MAX_PARENTS.field()
    target: str | None = base.TARGET.field()
    confidence: bool = base.CONFIDENCE.field(False)
    executor: Executor | None = base.EXECUTOR.field()  # noqa: RUF009

    def default_score(self, table: "Table", control: "Control") -> str:
        from headwater.scores.choice import classic_score

        return classic_score(table)

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.scores.choice import Recipe
        from headwater.search.confidence import FEWEST_ROWS, gather_votes
        from headwater.search.learning import Learner, default_restarts
        from headwater.search.neighbourhood import neighbourhood
        from headwater.search.problem import Problem
        from headwater.table.gaps import note_on_gaps
        from headwater.table.outliers import without_wild_cells

        if callable(self.score) and (self.confidence or table.intervened is not None):
            raise HeadwaterError(
                "Confidence and interventions score parts of the rows, which a score function "
                "cannot. Use a named score."
            )
        if self.confidence and table.n_rows < FEWEST_ROWS:
            raise HeadwaterError(
                f"Confidence comes from halves of the rows, so it needs at least {FEWEST_ROWS} "
                f"rows, not {table.n_rows}. Leave it out."
            )
        if table.from_covariance and isinstance(self.score, str) and self.score != "gaussian":
            raise HeadwaterError(
                f"The score {self.score!r} needs the rows, and the data are a covariance matrix. "
                "Leave score out."
            )
        width = len(table.columns)
        if self.target is not None:
            table = neighbourhood(table, str(self.target), knowledge.required)
        score = self.score or (
            "gaussian" if table.from_covariance else self.default_score(table, control)
        )
        recipe = Recipe(score, self.penalty, self.max_parents, width)
        notes = note_on_gaps(table) if recipe.reads_table else []
        if recipe.is_flexible:
            table, on_wild_cells = without_wild_cells(table)
            notes += on_wild_cells

        problem = Problem.of(table, knowledge)
        restarts = default_restarts(recipe, table) if self.restarts is None else self.restarts
        learner = Learner(recipe, problem.constraints, restarts, self.seed)
        learned, votes = learner.learn(problem.table, control), None
        if self.confidence:
            votes = gather_votes(learner, problem.table, learned, control, self.executor)
            notes += [] if votes else ["The run ended too early to measure confidence."]
        settings = replace(self, score=score, restarts=restarts).settings()
        result = problem.result(learned, votes, self.name, settings)
        result = replace(result, notes=notes + result.notes)
        return result if self.target is None else result.around(str(self.target))
