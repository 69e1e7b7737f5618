"""Hill climbing and MMHC against andrey, pyAgrum and R's bnlearn."""

from benchmarks.bench import Target
from benchmarks.contenders import ANDREY_CLIMB, BNLEARN_CLIMB, BNLEARN_MMHC, GREEDY, headwater
from benchmarks.scoring import shd
from benchmarks.tables import family, network


def _race(bench, label, make, contenders, speed_up):
    row = bench.row(label, make, contenders, [shd])
    ratio = row.best_peer("seconds") / row.mean("seconds")
    yield Target(f"{label}: times faster", ratio, "≥", speed_up)
    yield Target(f"{label}: SHD", row.mean("shd_cpdag"), "≤", row.best_peer("shd_cpdag"))


def run(bench):
    width, name, rows = bench.size((500, "andes", 5000), (30, "alarm", 300))
    ours, numbers = headwater(method="hill-climb", penalty=1), family("gauss", width, 4, 1000)
    yield from _race(bench, f"hill-climb, {width} variables", numbers, [ours, ANDREY_CLIMB], 5)
    labels, bic = network(name, rows), {"score": "categorical", "penalty": 1, "tabu": 0}
    climbers = [headwater(method="hill-climb", **bic), GREEDY, BNLEARN_CLIMB]
    yield from _race(bench, f"hill-climb, {name}", labels, climbers, 10)
    hybrids = [headwater(method="mmhc", test="g-squared", **bic), BNLEARN_MMHC]
    yield from _race(bench, f"mmhc, {name}", labels, hybrids, 5)
