"""Running a contender, or any command, in a fresh process."""

import json
import os
import subprocess
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks import ROOT
from benchmarks.contenders import Contender
from benchmarks.environments import python_of

OVER_CAP = "over the time cap"
_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
_ONE_THREAD = dict.fromkeys(
    [
        *(f"{pool}_NUM_THREADS" for pool in _POOLS),
        "VECLIB_MAXIMUM_THREADS",
        "POLARS_MAX_THREADS",
        "ANDREY_NUM_WORKERS",
    ],
    "1",
)


def run_command(command: list, variables: dict[str, str], cap: float | None = None) -> dict:
    """The whole process's seconds, or a status that says why there are none."""
    env, start = os.environ | variables, time.perf_counter()
    try:
        done = subprocess.run(
            command, cwd=ROOT, env=env, timeout=cap, capture_output=True, errors="replace"
        )
    except subprocess.TimeoutExpired:
        return {"status": f"{OVER_CAP} of {cap:g} s"}
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return {"status": f"failed with status {done.returncode}: {last_line}"}
    return {"seconds": time.perf_counter() - start, "stderr": done.stderr}


def run_contender(contender: Contender, folder: Path, cap: float) -> dict:
    """Seconds, peak memory and edges for the table in `folder`, or a status."""
    (folder / "job.json").write_text(json.dumps(asdict(contender)))
    command = [python_of(contender.environment), "-m", "benchmarks.worker", folder]
    outcome = run_command(command, _ONE_THREAD if contender.one_thread else {}, cap)
    return outcome if "status" in outcome else json.loads((folder / "answer.json").read_text())
