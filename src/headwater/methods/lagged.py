"""The methods made for time series."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, cast

from headwater.errors import HeadwaterError, listed
from headwater.methods import base
from headwater.methods.functional import Lingam

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.independence.custom import TestFunction
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.search.functional.measured import Measured
    from headwater.search.momentary import Momentary
    from headwater.search.momentary_plus import Directions
    from headwater.table import Table
    from headwater.window import Window

# With no more nodes than this, a batch of partial correlations ends before anyone could stop it.
_BRIEF_NODES = 100


@dataclass(frozen=True, kw_only=True)
class PCMCI(base.Method):
    """Runge et al. (2019)."""

    name = "pcmci"
    needs_time, reach = True, 2
    summary = "Time series: test each lagged link given the lagged parents of both its ends."
    assumes = (
        "No hidden causes, no causes within a step, the same links at all times, the test's model."
    )

    alpha: float = base.ALPHA.field(0.01)
    test: "str | TestFunction | None" = base.TEST.field()  # noqa: RUF009
    depth: int | None = base.DEPTH.field()

    def search(self, tests: "Momentary") -> "Directions":
        from headwater.search.momentary_plus import Directions

        return Directions(tests, tests.links())

    def conditions(self, found: "Directions", node: int, effect: int) -> list[int]:
        """The same-instant variables given which an edge is described."""
        return []

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        import numpy as np

        from headwater.graph import PDAG, Graph, Kind
        from headwater.independence.choice import default_test
        from headwater.result import Result, edge_frame, variable_frame
        from headwater.search.constraint_problem import UNSEPARATED, completed_strength
        from headwater.search.momentary import Momentary

        if table.intervened is not None:
            raise HeadwaterError(
                f"The method {self.name} cannot use interventions. Use the default method."
            )
        test = default_test(table) if self.test is None else self.test
        tests = Momentary(table, cast("Window", knowledge), test, self.alpha, self.depth, control)
        with control.briefly(
            test == "fisher-z" and tests.size <= _BRIEF_NODES and not table.has_gaps
        ):
            tests.select_parents()
            found, names = self.search(tests), table.names[: tests.size]
            arrows, lines = found.pattern.arrows(), found.pattern.lines()
            pairs = sorted(arrows + lines)
            trials = [(a, b, self.conditions(found, a, b)) for a, b in pairs]
            _, strength, sign, p = tests.outcomes(trials, exact=True)
        links = [(names[a], names[b], Kind.DIRECTED) for a, b in arrows]
        links += [(names[a], names[b], Kind.UNDIRECTED) for a, b in lines]
        graph = (Graph if found.pattern.extension() is None else PDAG)(names, links)
        imposed = np.array([tests.required[b, a] for a, b in pairs], bool)
        notes = [*tests.test.notes]
        notes += [
            f"The edge {edge.source} -> {edge.target} is imposed by the knowledge; "
            "the data do not support it."
            for edge, is_weak in zip(graph.edges, imposed & (p > self.alpha), strict=True)
            if is_weak
        ]
        if control.stopped:
            notes.append(UNSEPARATED)
        if table.has_gaps:
            notes.append("Each test left out the rows that have a missing cell in its columns.")
        if torn := [f"{names[a]} - {names[b]}" for a, b in sorted(found.conflicts)]:
            notes.append(f"The tests disagree on {listed(torn)}, so no direction is drawn.")
        types = [one.type.value for one in table.columns]
        return Result(
            graph=graph,
            edges=partial(
                edge_frame,
                graph,
                strength=completed_strength(strength, p, table.n_rows),
                sign=sign.astype(np.int64),
                imposed=imposed,
                p_value=np.where(control.stopped, np.nan, p),
            ),
            variables=partial(variable_frame, table.names, type=types),
            rows=table.n_rows,
            method=self.name,
            options=replace(self, test=test).settings(),
            notes=notes,
        )


@dataclass(frozen=True, kw_only=True)
class PCMCIPlus(PCMCI):
    """Runge (2020)."""

    name = "pcmci-plus"
    summary = "Time series: PCMCI with same-instant causes, which it directs where it can."
    assumes = (
        "No hidden causes, no loop within a step, the same links at all times, the test's model."
    )

    def search(self, tests: "Momentary") -> "Directions":
        from headwater.search.momentary_plus import Directions, skeleton

        found = Directions(tests, skeleton(tests))
        found.orient()
        return found

    def conditions(self, found: "Directions", node: int, effect: int) -> list[int]:
        return sorted(found.pattern.parents[effect] - {node})


@dataclass(frozen=True, kw_only=True)
class VarLingam(Lingam):
    """Hyvärinen, Zhang, Shimizu and Hoyer (2010)."""

    name = "var-lingam"
    needs_time = True
    summary = (
        "Time series: order the residuals of a vector autoregression by LiNGAM; gives weights."
    )
    assumes = "No hidden causes, no loop within a step, linear links, non-Gaussian noise."

    def order(self, data: "Measured", control: "Control") -> tuple[list[int], list[str]]:
        import numpy as np

        from headwater.search.functional.direct import direct_order

        in_past = data.problem.constraints.tiers == 0
        past, present = np.flatnonzero(in_past), np.flatnonzero(~in_past)
        values, gram = data.regressions.scaled, data.regressions.correlation
        slopes = np.linalg.lstsq(gram[np.ix_(past, past)], gram[np.ix_(past, present)])[0]
        weights = np.eye(len(values))[present]
        weights[:, past] = -slopes.T
        residuals = weights @ values
        order = direct_order(residuals, control, data.precedes[np.ix_(present, present)])
        return [*past.tolist(), *present[order].tolist()], []
