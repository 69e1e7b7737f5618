"""The greedy searches over equivalence classes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from headwater.methods import base
from headwater.methods.scored import Scored

if TYPE_CHECKING:
    from headwater.constraints import Constraints
    from headwater.control import Control
    from headwater.scores.interface import Score
    from headwater.search.order import Found


@dataclass(frozen=True, kw_only=True)
class GES(Scored):
    name = "ges"
    summary = "Greedy equivalence search: insert edges, then delete them; returns the CPDAG."
    threaded: ClassVar[bool] = False

    turning: bool = base.TURNING.field(False)

    def search(self, score: "Score", constraints: "Constraints", control: "Control") -> "Found":
        from headwater.search.equivalence import search_greedily

        return search_greedily(
            score, constraints, control, turning=self.turning, threaded=self.threaded
        )


@dataclass(frozen=True, kw_only=True)
class FGES(GES):
    name = "fges"
    summary = "The search and the graph of ges, with the scoring shared among threads."
    threaded = True


@dataclass(frozen=True, kw_only=True)
class XGES(Scored):
    name = "xges"
    summary = "Equivalence search that deletes early and tries doing without each edge."

    def search(self, score: "Score", constraints: "Constraints", control: "Control") -> "Found":
        from headwater.search.equivalence import search_extremely

        return search_extremely(score, constraints, control)
