"""What the methods that test independences share."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from headwater.methods import base

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.graph import Graph
    from headwater.independence.custom import TestFunction
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.search.constraint_problem import ConstraintProblem
    from headwater.search.constraint_search import ConstraintSearch
    from headwater.table import Table


@dataclass(frozen=True, kw_only=True)
class ConstraintMethod(base.Method):
    alpha: float = base.ALPHA.field(0.01)
    test: "str | TestFunction | None" = base.TEST.field()  # noqa: RUF009
    depth: int | None = base.DEPTH.field()

    @abstractmethod
    def search(self, problem: "ConstraintProblem", control: "Control") -> "tuple[Graph, list[str]]":
        """The graph, made by `problem.graph`, and the notes on it."""

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.search.constraint_problem import ConstraintProblem

        problem = ConstraintProblem.of(table, knowledge, self.test)
        settings = replace(self, test=problem.chosen).settings()
        # A hybrid's score may be slow, whatever its test.
        models = {settings["test"], settings.get("score") or "gaussian"}
        with control.briefly(table.is_small and models == {"fisher-z", "gaussian"}):
            graph, notes = self.search(problem, control)
            return problem.result(graph, control, self.name, settings, notes)


@dataclass(frozen=True, kw_only=True)
class Exhaustive(ConstraintMethod):
    """A method that tests each pair given every set of the other columns."""

    assumes = "No hidden causes, no feedback, independent rows, faithfulness, the test's model."
    #: How colliders are told, and the method to name where the columns are too many.
    rule: ClassVar[str] = "sepset"
    alternative: ClassVar[str] = "pc"

    def prepared(self, problem: "ConstraintProblem", control: "Control") -> "ConstraintSearch":
        from headwater.search.constraint_search import ConstraintSearch, check_exhaustible

        check_exhaustible(problem.test.size, self.depth, self.name, self.alternative)
        return ConstraintSearch(
            problem, control, self.alpha, self.depth, self.rule, exhaustive=True
        )

    def search(self, problem: "ConstraintProblem", control: "Control") -> "tuple[Graph, list[str]]":
        return self.prepared(problem, control).equivalence_class()
