"""Whole-process time of the command: help, the first run ever, and later runs on Sachs."""

import shutil
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bench import Row, Target
from benchmarks.processes import run_command
from benchmarks.tables import NoDataError, data_path, family


def _table(folder):
    try:
        return "Sachs", data_path("sachs/observational.csv")
    except NoDataError:
        data, _ = family("gauss", 11, 3, 853)(0)
        data.to_csv(path := Path(folder, "table.csv"), index=False)
        return "a simulated table of Sachs' size", path


def run(bench):
    program = shutil.which("headwater", path=sysconfig.get_path("scripts")) or "headwater"
    with TemporaryDirectory() as folder:
        name, table = _table(folder)
        cache = {"HEADWATER_CACHE": str(Path(folder, "cache"))}
        for label, arguments, seeds, bound in [
            ("`--help`", ["--help"], bench.seeds, 0.5),
            (f"first run on {name}", ["discover", table], bench.seeds[:1], 30),
            (f"later runs on {name}", ["discover", table], bench.seeds, 2),
        ]:
            row = Row([])
            for seed in seeds:
                figures = run_command([program, *arguments], cache, bench.cap)
                figures["says_compiling"] = int("compiling" in figures.pop("stderr", "").lower())
                row.records.append(bench.record(label, "headwater", seed, figures))
            yield Target(f"{label}: seconds", row.mean("seconds"), "<", bound)
            if label.startswith("first"):
                yield Target(f"{label}: says it is compiling", row.mean("says_compiling"), "≥", 1)
