"""Whole-process time of the command: help, the first run ever, and later runs on Sachs."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bench import Row, Target
from benchmarks.program import COLD_BOUND, WARM_BOUND, time_program
from benchmarks.tables import NoDataError, data_path, family


def _table(folder):
    try:
        return "Sachs", data_path("sachs/observational.csv")
    except NoDataError:
        data, _ = family("gauss", 11, 3, 853)(0)
        data.to_csv(path := Path(folder, "table.csv"), index=False)
        return "a simulated table of Sachs' size", path


def run(bench):
    with TemporaryDirectory() as folder:
        name, table = _table(folder)
        kernels = Path(folder, "cache")
        for label, arguments, seeds, bound in [
            ("`--help`", ["--help"], bench.seeds, 0.5),
            (f"first run on {name}", ["discover", table], bench.seeds[:1], COLD_BOUND),
            (f"later runs on {name}", ["discover", table], bench.seeds, WARM_BOUND),
        ]:
            row = Row([time_program(bench, label, seed, arguments, kernels) for seed in seeds])
            yield Target(f"{label}: seconds", row.mean("seconds"), "<", bound)
            if label.startswith("first"):
                yield Target(f"{label}: says it is compiling", row.mean("says_compiling"), "≥", 1)
