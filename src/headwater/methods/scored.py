"""What the methods that minimise a score share: all but the search."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from headwater.errors import HeadwaterError
from headwater.methods import base

if TYPE_CHECKING:
    from headwater.constraints import Constraints
    from headwater.control import Control
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.scores.choice import Recipe
    from headwater.scores.custom import ScoreFunction
    from headwater.scores.interface import Score
    from headwater.search.order import Found
    from headwater.table import Table


@dataclass(frozen=True, kw_only=True)
class UnderScore(base.Method):
    """The options of any method that minimises a score."""

    assumes = "No hidden causes, no feedback, independent rows, and the score's model."

    score: "str | ScoreFunction | None" = base.SCORE.field()  # noqa: RUF009
    penalty: float | None = base.PENALTY.field()
    max_parents: int | None = base.MAX_PARENTS.field()


@dataclass(frozen=True, kw_only=True)
class Scored(UnderScore):
    """A method that needs only a `search`. Its result is the equivalence class of the DAG found."""

    #: Up to this width, even a step that tries every family of a variable is brief.
    brief_columns: ClassVar[float] = 14

    @abstractmethod
    def search(self, score: "Score", constraints: "Constraints", control: "Control") -> "Found":
        """A cheap DAG that keeps the constraints and `score.max_parents`, even if stopped early.

        This runs on the caller's thread: long work goes through `control.map`.
        """

    def screen(
        self, table: "Table", constraints: "Constraints", control: "Control"
    ) -> "Constraints":
        """What the search is held to. A hybrid rules out more edges here, on the filled table."""
        return constraints

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.result import revised
        from headwater.scores.choice import Recipe, classic_score
        from headwater.search.learning import Learner
        from headwater.search.problem import Problem

        score = chosen_score(self.score, table, classic_score)
        recipe = Recipe(score, self.penalty, self.max_parents, len(table.columns))
        table, notes = ready_for(recipe, table)
        problem = Problem.of(table, knowledge)
        learner = Learner(recipe, problem.constraints, restarts=0, seed=self.seed)
        filled = learner.filled(problem.table, control)
        is_brief = recipe.is_brief(table) and len(table.columns) <= self.brief_columns
        with control.briefly(is_brief):
            built = learner.score(filled, control)
        screened = self.screen(filled, problem.constraints, control)
        with control.briefly(is_brief):
            found = self.search(built, screened, control)
        learned = learner.weighed(filled, built, found, control)
        result = problem.result(learned, None, self.name, replace(self, score=score).settings())
        return revised(result, notes=notes + result.notes)


def chosen_score(
    given: "str | ScoreFunction | None", table: "Table", default: "Callable[[Table], str]"
) -> "str | ScoreFunction":
    """The given score if it can read this table, or else the default for it."""
    if callable(given) and table.intervened is not None:
        raise parts_need_a_name()
    if table.from_covariance and isinstance(given, str) and given != "gaussian":
        raise HeadwaterError(
            f"The score {given!r} needs the rows, and the data are a covariance matrix. "
            "Leave score out."
        )
    return given or ("gaussian" if table.from_covariance else default(table))


def parts_need_a_name() -> HeadwaterError:
    return HeadwaterError(
        "Confidence and interventions score parts of the rows, which a score function "
        "cannot. Use a named score."
    )


def ready_for(recipe: "Recipe", table: "Table") -> tuple["Table", list[str]]:
    """The table as the score should see it, and notes on its missing and wild cells."""
    from headwater.table.gaps import note_on_gaps
    from headwater.table.outliers import without_wild_cells

    notes = note_on_gaps(table) if recipe.reads_table else []
    if recipe.is_flexible:
        table, on_wild_cells = without_wild_cells(table)
        notes += on_wild_cells
    return table, notes
