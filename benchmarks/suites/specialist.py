"""The default method against a specialist in nonlinear data, which is too slow for `families`."""

from benchmarks.bench import Target
from benchmarks.contenders import DAGMA, DEFAULT
from benchmarks.tables import family


def run(bench):
    for name in bench.size(("additive", "neural", "hetero", "mixed"), ["additive"]):
        row = bench.row(name, family(name, bench.size(20, 4), 3, 1000), [DEFAULT, DAGMA])
        yield Target(
            f"{name}: errors, to dagma's", row.mean("errors"), "≤", row.best_peer("errors")
        )
