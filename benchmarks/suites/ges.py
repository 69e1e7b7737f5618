"""Greedy equivalence search against andrey's: time and SHD at 100 and 300 variables."""

from benchmarks.bench import Target
from benchmarks.contenders import GES, headwater
from benchmarks.scoring import bic, shd
from benchmarks.tables import family

CONTENDERS = [
    headwater(method="ges", penalty=2),
    headwater("headwater-turning", method="ges", penalty=2, turning=True),
    headwater("headwater-xges", method="xges", penalty=2),
    GES,
]


def run(bench):
    for variables in bench.size((100, 300), (20, 40)):
        label = f"{variables} variables, degree 4"
        row = bench.row(label, family("gauss", variables, 4, 1000), CONTENDERS, [shd, bic])
    ratio = row.mean("seconds", GES.name) / row.mean("seconds")
    yield Target(f"{label}: times faster", ratio, "≥", 10)
    yield Target(f"{label}: SHD", row.mean("shd_cpdag"), "≤", row.mean("shd_cpdag", GES.name))
