"""SGS (Spirtes, Glymour and Scheines 1993)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from headwater.methods.constraint import ConstraintMethod

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.graph import Graph
    from headwater.search.constraint_problem import ConstraintProblem


@dataclass(frozen=True, kw_only=True)
class SGS(ConstraintMethod):
    name = "sgs"
    summary = "Test each pair and each collider given every set; up to 20 columns."
    assumes = "No hidden causes, no feedback, independent rows, faithfulness, the test's model."

    def search(self, problem: "ConstraintProblem", control: "Control") -> "tuple[Graph, list[str]]":
        from headwater.search.constraint_search import ConstraintSearch, check_exhaustible

        check_exhaustible(problem.test.size, self.depth, self.name, "pc")
        # Over all sets, the conservative rule is SGS's own: no separator holds the middle.
        search = ConstraintSearch(
            problem, control, self.alpha, self.depth, "conservative", exhaustive=True
        )
        return search.equivalence_class()
