"""The order search against flopsearch: time, BIC, SHD and memory up to 10,000 variables."""

from benchmarks.bench import Target
from benchmarks.contenders import flopsearch, headwater
from benchmarks.scoring import bic, shd
from benchmarks.tables import family


def _ours(restarts):
    return headwater(method="order", score="gaussian", penalty=2, restarts=restarts)


def _row(bench, variables, degree, setting, contenders):
    label = f"{variables:,} variables, degree {degree}, {setting}"
    return label, bench.row(label, family("gauss", variables, degree, 1000), contenders, [shd, bic])


def _race(bench, variables, degree, restarts, speed_up):
    both = [_ours(restarts), flopsearch(restarts)]
    label, row = _row(bench, variables, degree, f"{restarts} restarts", both)
    ratio = row.mean("seconds", "flopsearch") / row.mean("seconds")
    yield Target(f"{label}: times faster", ratio, "≥", speed_up)
    excess = (row.values("bic") - row.values("bic", "flopsearch")).round(3)
    noise = 2 * excess.std(ddof=1) / len(excess) ** 0.5 if len(excess) > 1 else 0
    yield Target(f"{label}: BIC above flopsearch's", excess.mean(), "≤", noise)
    return row


def run(bench):
    narrow, wide, widest = bench.size((100, 1000, 10_000), (20, 40, 80))
    single = yield from _race(bench, wide, 4, restarts=0, speed_up=30)
    yield from _race(bench, narrow, 4, restarts=20, speed_up=10)
    yield from _race(bench, narrow, bench.size(16, 8), restarts=20, speed_up=5)

    label, row = _row(bench, widest, 4, "0 restarts", [_ours(0)])
    ratio = row.mean("seconds") / single.mean("seconds", "flopsearch")
    yield Target(f"{label}: time ÷ flopsearch's at {wide:,}", ratio, "≤", 3)
    yield Target(f"{label}: peak GB", row.values("peak_mb").max() / 1024, "<", 4)

    label, row = _row(bench, wide, 4, "default settings", [headwater(method="order")])
    third = single.mean("shd_cpdag", "flopsearch") / 3
    yield Target(f"{label}: SHD, to a third of flopsearch's", row.mean("shd_cpdag"), "≤", third)
