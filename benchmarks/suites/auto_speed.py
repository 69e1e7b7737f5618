"""The default method's time: against flopsearch by width, and against itself by rows."""

from itertools import pairwise

from benchmarks.bench import Target
from benchmarks.contenders import DEFAULT, flopsearch, headwater
from benchmarks.tables import family

_ALL_CORES = headwater("headwater-all-cores", threads=None)


def run(bench):
    narrow, wide = bench.size((100, 1000), (10, 20))
    for name, variables, restarts, bound in [
        ("gauss", narrow, 20, 1),
        ("additive", narrow, 20, 1),
        ("gauss", wide, 0, 3),
    ]:
        label = f"{name}, {variables:,} variables, flopsearch with {restarts} restarts"
        contenders = [DEFAULT, _ALL_CORES, flopsearch(restarts)]
        row = bench.row(label, family(name, variables, 4, 1000), contenders)
        ratio = row.mean("seconds") / row.mean("seconds", "flopsearch")
        yield Target(f"{label}: our time ÷ its time", ratio, "≤", bound)

    seconds = {}
    for rows in bench.size((1000, 10_000, 100_000), (100, 1000)):
        label, make = f"mixed, 20 variables, {rows:,} rows", family("mixed", 20, 3, rows)
        seconds[rows] = bench.row(label, make, [DEFAULT]).mean("seconds")
    for few, many in pairwise(seconds):
        growth = seconds[many] / seconds[few]
        yield Target(f"Time at {many:,} rows ÷ time at {few:,}", growth, "≤", many / few)
