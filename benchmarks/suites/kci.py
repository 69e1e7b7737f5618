"""KCI against causal-learn's: the time of one test, its power and its false alarms."""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from benchmarks.bench import Row, Target
from benchmarks.environments import python_of
from headwater.blas import single_threaded
from headwater.independence.kernel import KCI
from headwater.table import load_table

ALPHA = 0.05
_PEER = """
import json, sys, time
import numpy as np
from causallearn.utils.cit import CIT
tables = np.load(sys.argv[1])
CIT(tables[0][:100], "kci")(0, 1, [2, 3])
for table in tables:
    start = time.perf_counter()
    p = CIT(table, "kci")(0, 1, [2, 3])
    print(json.dumps([float(p), time.perf_counter() - start]))
"""


def draw(rows, linked, seed):
    """x, y and two common causes. The link shrinks with the rows, to stay hard to see."""
    x, y, a, b = np.random.default_rng([seed, linked]).normal(size=(4, rows))
    y = np.tanh(a - b) + y + linked * 6 / rows**0.5 * (np.cos(1.5 * x) if seed % 2 else x / 1.5)
    return np.column_stack([np.sin(a) + b / 2 + x, y, a, b])


def ours(tables):
    with single_threaded():
        for table in tables:
            start = perf_counter()
            yield KCI(load_table(table)).p_value(0, 1, [2, 3]), perf_counter() - start


def theirs(tables):
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with TemporaryDirectory() as folder:
        np.save(path := Path(folder, "tables.npy"), tables)
        command = [python_of("causal-learn"), "-c", _PEER, path]
        return map(json.loads, subprocess.check_output(command, env=one_thread).splitlines())


def run(bench):
    rows, each = bench.size(2000, 300), bench.size(4, 2)
    seeds = [seed * each + step for seed in bench.seeds for step in range(each)]
    for linked in (True, False):
        label, row = f"{rows:,} rows, {'dependent' if linked else 'independent'}", Row([])
        tables = [draw(rows, linked, seed) for seed in seeds]
        for name, test in ("headwater", ours), ("causal-learn", theirs):
            if not name.startswith(tuple(bench.only) or ""):
                continue
            for seed, (p, seconds) in zip(seeds, test(tables), strict=True):
                figures = {"seconds": seconds, "rejected": float(p < ALPHA)}
                row.records.append(bench.record(label, name, seed, figures))
        ratio = row.mean("seconds", "causal-learn") / row.mean("seconds")
        yield Target(f"{label}: times faster", ratio, "≥", 20)
        if linked:
            like = row.mean("rejected", "causal-learn") - 0.05
            yield Target(
                f"{label}: power, to causal-learn's less 0.05", row.mean("rejected"), "≥", like
            )
        else:
            noise = 2 * (ALPHA * (1 - ALPHA) / len(seeds)) ** 0.5
            yield Target(f"{label}: false alarms", row.mean("rejected"), "≤", ALPHA + noise)
