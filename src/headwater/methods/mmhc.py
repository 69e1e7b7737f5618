"""Max-Min Hill-Climbing (Tsamardinos, Brown and Aliferis 2006)."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from headwater.errors import HeadwaterError
from headwater.methods import base
from headwater.methods.hill_climb import HillClimb

if TYPE_CHECKING:
    from headwater.constraints import Constraints
    from headwater.control import Control
    from headwater.independence.custom import TestFunction
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.table import Table


@dataclass(frozen=True, kw_only=True)
class Mmhc(HillClimb):
    name = "mmhc"
    summary = "Tests find each variable's neighbours, then hill climbing keeps to those pairs."
    assumes = "No hidden causes, no feedback, independent rows, and the test's and score's models."

    tabu: int = base.TABU.field(15)
    alpha: float = base.ALPHA.field(0.05)
    test: "str | TestFunction | None" = base.TEST.field()  # noqa: RUF009
    depth: int | None = base.DEPTH.field()

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.independence.choice import default_test

        if table.intervened is not None:
            raise HeadwaterError(
                "The tests of mmhc cannot use interventions. Use the method hill-climb."
            )
        if self.test is None:
            return replace(self, test=default_test(table)).run(table, knowledge, control)
        return super().run(table, knowledge, control)

    def screen(
        self, table: "Table", constraints: "Constraints", control: "Control"
    ) -> "Constraints":
        from headwater.independence.choice import build_test
        from headwater.search.climbing import within
        from headwater.search.mmpc import find_neighbours

        [test] = control.map(lambda own: build_test(own, self.test), [table])
        found = find_neighbours(test, constraints, control, alpha=self.alpha, depth=self.depth)
        return within(constraints, found)
