"""The best DAG of all, for a narrow table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from headwater.errors import HeadwaterError
from headwater.methods.scored import Scored

if TYPE_CHECKING:
    from headwater.constraints import Constraints
    from headwater.control import Control
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.scores.interface import Score
    from headwater.search.order import Found
    from headwater.table import Table

MOST_VARIABLES = 20


@dataclass(frozen=True, kw_only=True)
class Exact(Scored):
    name = "exact"
    summary = f"The CPDAG of the best-scoring DAG of all, for up to {MOST_VARIABLES} variables."

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        if len(table.columns) > MOST_VARIABLES:
            raise HeadwaterError(
                f"The method exact takes at most {MOST_VARIABLES} columns, not "
                f"{len(table.columns)}: its time and memory double with each. Use the method "
                "order, which minimises the same score, or choose fewer columns."
            )
        return super().run(table, knowledge, control)

    def search(self, score: "Score", constraints: "Constraints", control: "Control") -> "Found":
        from headwater.search.climbing import climb
        from headwater.search.exact import search_exactly

        # Dynamic programming has no graph until it ends, so a run that is cut short needs this one.
        so_far = climb(score, constraints, control)
        return search_exactly(score, constraints, control) or so_far
