"""PC (Spirtes and Glymour 1991), in its order-independent form."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from headwater.errors import unknown
from headwater.methods import base
from headwater.methods.constraint import ConstraintMethod

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.graph import Graph
    from headwater.search.constraint_problem import ConstraintProblem

COLLIDER_RULES = ("sepset", "conservative", "majority", "max-p")


@dataclass(frozen=True, kw_only=True)
class PC(ConstraintMethod):
    name = "pc"
    summary = "Remove edges by tests given sets of neighbours, then orient; returns the CPDAG."
    assumes = "No hidden causes, no feedback, independent rows, faithfulness, the test's model."

    colliders: str = base.COLLIDERS.field("sepset")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.colliders not in COLLIDER_RULES:
            raise unknown("rule for colliders", self.colliders, COLLIDER_RULES)

    def search(self, problem: "ConstraintProblem", control: "Control") -> "tuple[Graph, list[str]]":
        from headwater.search.constraint_search import ConstraintSearch

        search = ConstraintSearch(problem, control, self.alpha, self.depth, self.colliders)
        return search.equivalence_class()
