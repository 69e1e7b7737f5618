"""A check that each adapter's edges are read the right way round, on a collider."""

import numpy as np
import pandas as pd

import headwater as hw
from benchmarks.bench import Target
from benchmarks.contenders import DAGMA, DEFAULT, GENERAL_PEERS, MIIC


def _collider(_seed):
    a, b, noise = np.random.default_rng(0).uniform(-2, 2, (3, 500))
    data = pd.DataFrame({"a": a, "c": a + b + noise / 2, "b": b})
    return data, hw.DAG(data.columns, [("a", "c"), ("b", "c")])


def _labelled_collider(seed):
    data, truth = _collider(seed)
    return data.map(lambda value: "high" if value > 0 else "low"), truth


def run(bench):
    for label, make, contenders in [
        ("numbers", _collider, [DEFAULT, *GENERAL_PEERS, DAGMA]),
        ("labels", _labelled_collider, [DEFAULT, MIIC]),
    ]:
        row = bench.row(label, make, contenders, once=True)
        for who in (contender.name for contender in contenders):
            yield Target(f"{who} on {label}: errors", row.mean("errors", who), "≤", 0)
