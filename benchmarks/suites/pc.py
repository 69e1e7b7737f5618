"""PC against andrey's: time and SHD at 100 and 1,000 variables."""

import headwater as hw
from benchmarks.bench import Target
from benchmarks.contenders import PC, headwater
from benchmarks.tables import family


def _shd(graph, truth, _data):
    """Edge by edge, as the peer's output is often no equivalence class."""
    return {"shd": hw.compare(graph, truth.cpdag()).shd}


def run(bench):
    ours = headwater(method="pc", alpha=0.01)
    majority = headwater("headwater-majority", method="pc", alpha=0.01, colliders="majority")
    for variables in bench.size((100, 1000), (20, 40)):
        label = f"{variables:,} variables, degree 4, alpha 0.01"
        row = bench.row(label, family("gauss", variables, 4, 1000), [ours, majority, PC], [_shd])
        yield Target(f"{label}: SHD", row.mean("shd"), "≤", row.mean("shd", PC.name))
    ratio = row.mean("seconds", PC.name) / row.mean("seconds")
    yield Target(f"{label}: times faster", ratio, "≥", 10)
