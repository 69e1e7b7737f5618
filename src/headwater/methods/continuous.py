"""Continuous optimisation under a smooth constraint of acyclicity."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from headwater.errors import HeadwaterError, unknown
from headwater.extras import require
from headwater.methods import base

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.table import Table

_NETWORK_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class _Continuous(base.Method):
    raw_units: bool = base.RAW_UNITS.field(False)
    l1: float = base.L1.field(0.03)
    min_weight: float | None = base.MIN_WEIGHT.field()

    @property
    def cutoff(self) -> float:
        if self.min_weight is None:
            return 0.3 if self.raw_units else 0.2
        return self.min_weight

    def settings(self) -> dict[str, object]:
        return super().settings() | {"min_weight": self.cutoff}


@dataclass(frozen=True, kw_only=True)
class Notears(_Continuous):
    """Zheng et al. (2018), with the log-determinant of Bello et al. (2022) as a choice."""

    name = "notears"
    summary = "Least squares over all weights at once, under a smooth constraint against cycles."
    assumes = "No hidden causes or feedback, independent rows, linear links, equal noise variances."

    acyclicity: str = base.ACYCLICITY.field("log-det")

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.search.continuous.acyclicity import exponential, log_determinant
        from headwater.search.continuous.relaxation import Relaxation

        measures = {"exponential": exponential, "log-det": log_determinant}
        if self.acyclicity not in measures:
            raise unknown("acyclicity", self.acyclicity, measures)
        relaxed = Relaxation.of(table, knowledge, control, self.raw_units, self.seed)
        model = relaxed.least_squares(measures[self.acyclicity], self.l1)
        return relaxed.solve(model, self.cutoff, self.name, self.settings())


@dataclass(frozen=True, kw_only=True)
class DagGnn(_Continuous):
    """Yu et al. (2019)."""

    name = "dag-gnn"
    summary = "A variational autoencoder around a linear model, under the same kind of constraint."
    assumes = "As notears, but after one curve that all columns share."

    l1: float = base.L1.field(0.01)
    steps: int = base.STEPS.field(20)
    device: str = base.DEVICE.field("cpu")

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        require("neural", "The method dag-gnn")
        if table.from_covariance:
            raise HeadwaterError(
                "dag-gnn needs the rows, and the data are a covariance matrix. Use notears."
            )
        from headwater.neural.devices import find_device
        from headwater.search.continuous.acyclicity import polynomial
        from headwater.search.continuous.autoencoder import Autoencoder
        from headwater.search.continuous.relaxation import Relaxation
        from headwater.table.statistics import standardised

        device = find_device(self.device)
        relaxed = Relaxation.of(table, knowledge, control, self.raw_units, self.seed)
        sample = relaxed.data.problem.table.sample(_NETWORK_ROWS, self.seed)
        rows = standardised(sample.values).T * relaxed.scales
        linear = relaxed.least_squares(polynomial, self.l1)
        model = Autoencoder(rows, linear, self.steps, device, self.seed)
        result = relaxed.solve(model, self.cutoff, self.name, self.settings())
        note = (
            f"The networks were trained on a sample of {sample.n_rows:,} of the {table.n_rows:,} "
            "rows. All rows then pruned the edges and gave their weights."
        )
        return replace(result, notes=result.notes + [note] * (sample.n_rows < table.n_rows))
