"""PC against andrey's: time and SHD at 100 and 1,000 variables."""

from benchmarks.bench import Target
from benchmarks.contenders import PC, headwater
from benchmarks.scoring import shd
from benchmarks.tables import family


def run(bench):
    ours = headwater(method="pc", alpha=0.01)
    sepset = headwater("headwater-sepset", method="pc", alpha=0.01, colliders="sepset")
    for variables in bench.size((100, 1000), (20, 40)):
        label = f"{variables:,} variables, degree 4, alpha 0.01"
        row = bench.row(label, family("gauss", variables, 4, 1000), [ours, sepset, PC], [shd])
        yield Target(f"{label}: SHD", row.mean("shd_cpdag"), "≤", row.mean("shd_cpdag", PC.name))
    ratio = row.mean("seconds", PC.name) / row.mean("seconds")
    yield Target(f"{label}: times faster", ratio, "≥", 10)
