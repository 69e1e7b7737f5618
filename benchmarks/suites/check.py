"""`check`: how often it rejects a true graph, how often a wrong one, and its time."""

import time
from itertools import product
from statistics import fmean

import numpy as np

import headwater as hw
from benchmarks.bench import Target
from benchmarks.tables import FAMILIES, family, with_gaps
from headwater.checking import check

TABLES_PER_SEED = 4


def _without_an_edge(truth, rng):
    edges = list(truth.edges)
    del edges[rng.integers(len(edges))]
    return hw.DAG(truth.nodes, edges)


def _with_a_false_collider(truth, rng):
    """Reverse one arrow so that it meets another at a new collider, if any such DAG exists."""
    for place in rng.permutation(len(truth.edges)):
        source, target, _ = edge = truth.edges[place]
        rest = [other for other in truth.edges if other != edge]
        unshielded = set(truth.parents(source)) - set(truth.adjacent(target))
        if unshielded and target not in hw.DAG(truth.nodes, rest).descendants(source):
            return hw.DAG(truth.nodes, [*rest, (target, source)])
    return None


def _timed(data, graph):
    start = time.perf_counter()
    outcome = check(data, graph)
    return outcome, time.perf_counter() - start


def _trial(data, truth, seed):
    outcome, seconds = _timed(data, truth)
    figures = {"seconds": seconds, "true rejected": float(not outcome.passed)}
    figures["warned"] = float(outcome.passed and any(f.is_warning for f in outcome.findings))
    for fault, spoil in ("missing edge", _without_an_edge), ("collider", _with_a_false_collider):
        if (wrong := spoil(truth, np.random.default_rng(seed))) is not None:
            figures[f"{fault} caught"] = float(not check(data, wrong).passed)
    return figures


def run(bench):
    each = bench.size(TABLES_PER_SEED, 1)
    seeds = [seed * each + step for seed, step in product(bench.seeds, range(each))]
    for rows, gaps in bench.size([(200, 0), (1000, 0), (1000, 0.1), (10_000, 0)], [(200, 0)]):
        setting, records = f"{rows:,} rows{', 10% missing' if gaps else ''}", []
        for name, seed in product(bench.size(FAMILIES, ["gauss"]), seeds):
            data, truth = with_gaps(family(name, bench.size(20, 8), 3, rows), gaps)(seed)
            figures = _trial(data, truth, seed)
            records.append(bench.record(f"{name}, {setting}", "headwater", seed, figures))
        for figure, label, relation, bound in (
            ("true rejected", "true graphs rejected", "≤", 0.05),
            ("warned", "passing true graphs with a warning", "≤", 0.05),
            ("missing edge caught", "one missing edge caught", "≥", 0.8 if rows > 200 else 0.5),
            ("collider caught", "one false collider caught", "≥", 0.8 if rows > 200 else 0.5),
        ):
            share = fmean([record[figure] for record in records if figure in record] or [np.nan])
            yield Target(f"{setting}: {label}", share, relation, bound)

    for variables, bound in [] if bench.untimed else bench.size([(20, 0.5), (300, 5)], [(8, 0.5)]):
        seconds = _timed(*family("mixed", variables, 3, 1000)(seeds[0]))[1]
        yield Target(f"Seconds for {variables} variables × 1,000 rows", seconds, "≤", bound)
