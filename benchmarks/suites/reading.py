"""Reading and typing a 1 GB CSV, against Polars' own `read_csv`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import polars as pl

from benchmarks.bench import Row, Target
from headwater.table import load_table

_CHUNK_ROWS = 20_000


def _chunk(rng):
    floats = {f"x{at}": rng.normal(50, 10, _CHUNK_ROWS) for at in range(20)}
    whole = {f"n{at}": rng.integers(0, 5 * 10**at, _CHUNK_ROWS) for at in range(6)}
    words = ["north", "south", "east", "west", "centre", "abroad"]
    text = {f"c{at}": rng.choice(words[: 2 * at + 2], _CHUNK_ROWS) for at in range(3)}
    return pl.DataFrame(floats | whole | text)


def write_file(path, size):
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        while (written := file.tell()) < size:
            _chunk(rng).write_csv(file, include_header=not written)


def run(bench):
    megabytes = bench.size(1000, 20)
    label, row = f"{megabytes:,} MB of floats, integers and categories", Row([])
    with TemporaryDirectory() as folder:
        write_file(path := Path(folder, "table.csv"), megabytes * 1e6)
        load_table(path)  # neither contender pays for imports or a cold disk
        for seed in bench.seeds:
            for name, read in [("polars", pl.read_csv), ("headwater", load_table)]:
                start = perf_counter()
                read(path)
                figures = {"seconds": perf_counter() - start}
                row.records.append(bench.record(label, name, seed, figures))
    ratio = row.mean("seconds") / row.mean("seconds", "polars")
    yield Target(f"{label}: time as a multiple of Polars'", ratio, "≤", 1.5)
