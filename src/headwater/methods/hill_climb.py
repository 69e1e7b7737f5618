"""Hill climbing over DAGs."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from headwater.methods import base
from headwater.methods.scored import Scored

if TYPE_CHECKING:
    from headwater.constraints import Constraints
    from headwater.control import Control
    from headwater.scores.interface import Score
    from headwater.search.order import Found


@dataclass(frozen=True, kw_only=True)
class HillClimb(Scored):
    name = "hill-climb"
    summary = "Add, delete or reverse the edge that helps the score most; returns the CPDAG."
    brief_columns = math.inf

    tabu: int = base.TABU.field(0)
    restarts: int = base.RESTARTS.field(0)
    executor: Executor | None = base.EXECUTOR.field()  # noqa: RUF009

    def search(self, score: "Score", constraints: "Constraints", control: "Control") -> "Found":
        from headwater.search.climbing import climb

        control.spread_over(self.executor)
        return climb(
            score, constraints, control, tabu=self.tabu, restarts=self.restarts, seed=self.seed
        )
