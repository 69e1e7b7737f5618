"""GFCI: a search under a score, then FCI's tests on the edges that it found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from headwater.errors import unknown
from headwater.methods import base
from headwater.methods.fci import FCI
from headwater.methods.scored import chosen_score

if TYPE_CHECKING:
    from headwater.scores.custom import ScoreFunction
    from headwater.search.constraint_problem import ConstraintProblem
    from headwater.search.hidden.evidence import Evidence

_SEARCHES = ("order", "fges")


@dataclass(frozen=True, kw_only=True)
class GFCI(FCI):
    name = "gfci"
    summary = "A search under a score, thinned and oriented by FCI's tests; returns a PAG."
    assumes = "No feedback, independent rows, faithfulness, and the score's and the test's models."

    first_search: str = base.FIRST_SEARCH.field("order")
    score: "str | ScoreFunction | None" = base.SCORE.field()  # noqa: RUF009
    penalty: float | None = base.PENALTY.field()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.first_search not in _SEARCHES:
            raise unknown("first_search", self.first_search, _SEARCHES)

    def begin(self, evidence: "Evidence", problem: "ConstraintProblem") -> None:
        from headwater.graph.pattern import Pattern
        from headwater.scores.choice import Recipe, classic_score
        from headwater.search.equivalence import search_greedily
        from headwater.search.learning import Learner, default_restarts

        table, control = problem.table, evidence.control
        size = len(table.columns)
        recipe = Recipe(chosen_score(self.score, table, classic_score), self.penalty, None, size)
        learner = Learner(recipe, problem.constraints, default_restarts(recipe, table), self.seed)
        if self.first_search == "order":
            found = learner.learn(table, control).found
        else:
            score = learner.score(learner.filled(table, control), control)
            found = search_greedily(score, problem.constraints, control, threaded=True)
        evidence.find_skeleton(within=Pattern(size, found.arrows()))
