"""The default method on samples from three discrete networks, against pyAgrum."""

from benchmarks.bench import Target
from benchmarks.contenders import DEFAULT, GREEDY, MIIC
from benchmarks.scoring import shd
from benchmarks.tables import network


def run(bench):
    rows = bench.size(5000, 300)
    for name, bound in bench.size({"alarm": 7, "andes": 62, "hepar2": 59}, {"alarm": 7}).items():
        row = bench.row(
            f"{name}, {rows:,} rows", network(name, rows), [DEFAULT, MIIC, GREEDY], [shd]
        )
        yield Target(f"{name}: SHD", row.mean("shd_cpdag"), "≤", bound)
