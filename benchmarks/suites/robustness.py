"""The default method's false edges, wrong arrows, and errors with missing cells."""

import math

from benchmarks.bench import Target
from benchmarks.contenders import DEFAULT, flopsearch
from benchmarks.scoring import arrows, errors
from benchmarks.tables import FAMILIES, family, independent, with_gaps


def run(bench):
    columns, variables = bench.size((50, 20), (10, 8))
    label = f"{columns} independent columns"
    row = bench.row(label, independent(columns, 1000), [DEFAULT, flopsearch(20)])
    yield Target(f"{label}: false edges", row.mean("errors"), "<", 1)

    for name in bench.size(FAMILIES, ["gauss"]):
        make = family(name, variables, 3, 1000)
        whole = bench.row(name, make, [DEFAULT], [errors, arrows])
        if name == "gauss":
            right, wrong = whole.mean("right_arrows"), whole.mean("wrong_arrows")
            share = right / (right + wrong or math.nan)
            yield Target("gauss: share of right arrows on true edges", share, "≥", 0.95)
        label = f"{name}, 10% of cells missing"
        gappy = bench.row(label, with_gaps(make, 0.1), [DEFAULT], [errors, arrows])
        bound = 2 * whole.mean("errors") + 3
        yield Target(f"{label}: errors, to double plus 3", gappy.mean("errors"), "≤", bound)
