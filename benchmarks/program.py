"""Timing the `headwater` command as a whole process."""

import compileall
import shutil
import sysconfig
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import headwater as hw
from benchmarks.bench import Bench
from benchmarks.processes import run_command

#: The most seconds for a first run on a small input, which compiles, and for a later one.
COLD_BOUND, WARM_BOUND = 30, 2


@cache
def _program() -> str:
    # pip does this when it installs a wheel, and a checkout may be kept from doing it by itself.
    compileall.compile_dir(Path(hw.__file__).parent, quiet=2)
    return shutil.which("headwater", path=sysconfig.get_path("scripts")) or "headwater"


def time_program(
    bench: Bench, label: str, seed: int, arguments: Sequence, kernels: Path | None = None
) -> dict:
    """Record one run. `kernels` is a cache to use in place of the user's."""
    variables = {"HEADWATER_CACHE": str(kernels)} if kernels else {}
    figures = run_command([_program(), *arguments], variables, bench.cap)
    figures["says_compiling"] = int("compiling" in figures.pop("stderr", "").lower())
    return bench.record(label, "headwater", seed, figures)
