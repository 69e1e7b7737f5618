"""SADA (Cai, Zhang and Hao 2013): split, solve with another method, and merge."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from headwater.errors import HeadwaterError, listed, unknown
from headwater.methods import base
from headwater.methods.scored import UnderScore, chosen_score

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.graph import PDAG
    from headwater.independence.custom import TestFunction
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.table import Table

_ROWS_PER_VARIABLE, _SMALLEST_PIECE, _MOST_NOTES = 10, 3, 5


@dataclass(frozen=True, kw_only=True)
class Sada(UnderScore):
    name = "sada"
    summary = "Split the variables by tests, solve each piece with another method, and merge."
    assumes = "No hidden causes or feedback, and the models of the solver, the test and the score."
    #: The registry fills this in, so that no method imports another.
    solvers: ClassVar[Mapping[str, type[base.Method]]] = {}

    solver: str = base.SOLVER.field("direct-lingam")
    piece_size: int | None = base.PIECE_SIZE.field()
    alpha: float = base.ALPHA.field(0.05)
    test: "str | TestFunction | None" = base.TEST.field()  # noqa: RUF009

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.solver not in self.solvers:
            raise unknown("solver", self.solver, self.solvers)

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.control import Control
        from headwater.scores.choice import Recipe, classic_score
        from headwater.scores.residuals import LeastSquares
        from headwater.search.constraint_problem import ConstraintProblem
        from headwater.search.functional.measured import with_weights
        from headwater.search.functional.splitting import merge, split
        from headwater.search.learning import Learner
        from headwater.search.problem import Problem

        table = replace(table, whole=None)
        recipe = Recipe(
            chosen_score(self.score, table, classic_score), self.penalty, self.max_parents
        )
        table, notes = _without_gross_errors(table)
        tested, problem = (
            ConstraintProblem.of(table, knowledge, self.test),
            Problem.of(table, knowledge),
        )
        largest = self.piece_size or max(table.n_rows // _ROWS_PER_VARIABLE, _SMALLEST_PIECE)
        control.stage("Splitting the variables")
        [pieces] = control.map(
            lambda test: split(test, Control(control), self.alpha, largest, self.seed),
            [tested.test],
        )
        solver = self.solvers[self.solver](seed=self.seed)
        parts = [problem.table.select(piece) for piece in pieces if len(piece) > 1]
        solved = [solver.run(part, knowledge, control) for part in parts if not control.stopped]

        learner = Learner(recipe, problem.constraints, 0, self.seed)
        filled = learner.filled(problem.table, control)
        graphs, score = [self._graph_of(part) for part in solved], learner.score(filled, control)
        learned = merge(graphs, filled.names, score, problem.constraints, control, self.seed)
        used = replace(self, score=recipe.score, test=tested.chosen, piece_size=largest)
        result = problem.result(learned, None, self.name, used.settings())
        if solved and "weight" in solved[0].edges:
            result = with_weights(result, LeastSquares(filled), learned.found.families)
        notes.append(
            f"The variables were split into {len(pieces)} pieces of at most {len(pieces[0])}."
            if len(pieces) > 1
            else f"The variables were not split: {self.solver} solved them as one piece."
        )
        theirs = list(dict.fromkeys(note for part in solved for note in part.notes))
        shown = [
            f"In a piece: {note}" if len(pieces) > 1 else note for note in theirs[:_MOST_NOTES]
        ]
        return replace(result, notes=list(dict.fromkeys([*notes, *shown, *result.notes])))

    def _graph_of(self, solved: "Result") -> "PDAG":
        from headwater.graph import PDAG

        if not isinstance(solved.graph, PDAG):
            raise HeadwaterError(
                f"The solver {self.solver} allows hidden causes, and sada cannot merge such "
                "graphs. Use another solver, or that method by itself."
            )
        return solved.graph


def _without_gross_errors(table: "Table") -> tuple["Table", list[str]]:
    import numpy as np

    from headwater.search.functional.measured import gross_errors

    wild, notes = gross_errors(table), []
    if wild.any():
        names = listed(np.array(table.names)[wild.any(axis=1)])
        notes.append(f"Wildly outlying cells were treated as missing: {wild.sum()} in {names}.")
        table = replace(table, values=np.where(wild, np.nan, table.values))
    if table.has_gaps:
        notes.append("Missing cells were left out test by test, and drawn for the merging score.")
    return table, notes
