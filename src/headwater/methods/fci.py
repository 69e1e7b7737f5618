"""FCI and RFCI, which allow for hidden common causes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from headwater.methods import base
from headwater.methods.constraint import ConstraintMethod

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.graph import Graph
    from headwater.graph.ancestral import Marks
    from headwater.search.constraint_problem import ConstraintProblem
    from headwater.search.hidden.evidence import Evidence


@dataclass(frozen=True, kw_only=True)
class FCI(ConstraintMethod):
    name = "fci"
    summary = "Tests of independence that allow for hidden common causes; returns a PAG."
    assumes = "No feedback, independent rows, faithfulness, and the test's model."

    selection_bias: bool = base.SELECTION_BIAS.field(False)

    def begin(self, evidence: "Evidence", problem: "ConstraintProblem") -> None:
        """Find the first skeleton."""
        evidence.find_skeleton()

    def finish(self, evidence: "Evidence") -> "Marks":
        """Thin the skeleton further, and orient it."""
        from headwater.search.hidden.fci import fci

        return fci(evidence, self.selection_bias)

    def search(self, problem: "ConstraintProblem", control: "Control") -> "tuple[Graph, list[str]]":
        from headwater.graph import PAG
        from headwater.search.hidden.evidence import Evidence
        from headwater.search.hidden.orientation import known_marks, notes_on

        evidence = Evidence(problem.test, problem.constraints, control, self.alpha, self.depth)
        self.begin(evidence, problem)
        # A skeleton that was cut short may be dense, and its triples would mislead.
        marks = known_marks(evidence) if control.stopped else self.finish(evidence)
        names = problem.table.names
        return PAG(problem.nodes, marks.edges(names)), notes_on(marks, names)


@dataclass(frozen=True, kw_only=True)
class RFCI(FCI):
    name = "rfci"
    summary = "FCI with local checks in place of its widest tests; returns a PAG."

    def finish(self, evidence: "Evidence") -> "Marks":
        from headwater.search.hidden.rfci import rfci

        return rfci(evidence, self.selection_bias)
