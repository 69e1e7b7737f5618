"""The default method's confidence: calibration and cost; and the cost of one target."""

import time
from statistics import fmean

import numpy as np
import pandas as pd

import headwater as hw
from benchmarks.bench import Target
from benchmarks.tables import FAMILIES, family


def _timed(data, **options):
    start = time.perf_counter()
    result = hw.discover(data, threads=1, progress=False, **options)
    return result, time.perf_counter() - start


def _calibration_error(chances, truths):
    """Over ten bins of equal width."""
    bins = np.minimum((chances * 10).astype(int), 9)
    return np.abs(np.bincount(bins, chances - truths)).sum() / len(bins)


def run(bench):
    hw.discover(family("mixed", 8, 2, 200)(0)[0], progress=False)
    claims = []
    for rows in bench.size((200, 1000), (200,)):
        for name in bench.size(FAMILIES, ["gauss"]):
            for seed in bench.seeds:
                data, truth = family(name, bench.size(20, 8), 3, rows)(seed)
                result, seconds = _timed(data, confidence=True)
                bench.record(f"{name}, {rows:,} rows", "headwater", seed, {"seconds": seconds})
                pairs, true = pd.concat([result.edges, result.near_misses]), set(truth.edges)
                ends = list(zip(pairs.source, pairs.target, strict=True))
                forward = np.array([(a, b, "directed") in true for a, b in ends])
                backward = np.array([(b, a, "directed") in true for a, b in ends])
                claims.append(pairs.assign(forward=forward, joined=forward | backward))
    pairs = pd.concat(claims)
    for column, truths in (("confidence", pairs.joined), ("direction_confidence", pairs.forward)):
        error = _calibration_error(pairs[column].to_numpy(), truths.to_numpy())
        yield Target(f"Expected calibration error of {column}", error, "≤", 0.05)
    sure = pairs[pairs.direction_confidence >= 0.9]
    yield Target("Share right of the arrows given 0.9 or more", sure.forward.mean(), "≥", 0.9)

    for variables in bench.size((20, 100), (8,)):
        tables = [family("mixed", variables, 3, 1000)(seed)[0] for seed in bench.seeds[:2]]
        one, sure, local = (
            fmean(_timed(data, **options)[1] for data in tables)
            for options in ({}, {"confidence": True}, {"target": tables[0].columns[0]})
        )
        yield Target(f"{variables} variables: time with confidence ÷ one fit", sure / one, "≤", 20)
        yield Target(f"{variables} variables: time for a target ÷ one fit", local / one, "<", 1)
