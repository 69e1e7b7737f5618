"""The batched statistics against plain twins."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import stats

import headwater as hw
from headwater.checking import independence
from headwater.checking.claims import Claim, local_claims
from headwater.checking.features import Features
from headwater.checking.sortability import path_counts, sortability
from headwater.table import load_table


def left_by(design, values):
    return values - design @ np.linalg.lstsq(design, values)[0]


def test_the_covariance_measure_matches_one_regression_at_a_time():
    features = Features.of(load_table(hw.simulate(4, 300, mechanism="additive", degree=2).data))
    design = np.vstack([np.ones(300), features.blocks[1]]).T
    kept = np.maximum(1 - np.diag(design @ np.linalg.pinv(design)), 0.05)
    line = left_by(design, features.outcomes[0][0])
    own = [left_by(design, f) for f in (line, abs(line), line * features.factors[1, 0])]
    found = independence.evidence(features, Claim(0, np.array([1]), np.array([2, 3])))[0]
    for other, p_value in zip((2, 3), found, strict=True):
        scores = []
        for a, factor in product(own, features.factors[other]):
            b = left_by(design, factor)
            smoothed = np.maximum(a**2 - left_by(design, a**2), 0)
            variance = max(sum(a**2 * b**2 / kept), sum(smoothed * b**2 / kept))
            excess = abs(a @ b) - independence.ALLOWANCES[1] * math.sqrt((a @ a) * (b @ b))
            scores.append(excess / math.sqrt(variance))
        assert p_value == pytest.approx(min(1, 9 * 2 * stats.norm.sf(max(scores))), rel=1e-5)


def test_the_linear_test_is_the_t_test_of_a_partial_correlation():
    table = load_table(hw.simulate(3, 60, degree=1).data)
    design = np.column_stack([np.ones(60), table.values[1]])
    r = np.corrcoef(left_by(design, table.values[0]), left_by(design, table.values[2]))[0, 1]
    claim = Claim(0, np.array([1]), np.array([2]))
    [p_value], [strength] = independence.evidence(Features.of(table, linear=True), claim)
    assert strength == pytest.approx(abs(r))
    assert p_value == pytest.approx(2 * stats.t.sf(abs(r) * math.sqrt(57 / (1 - r * r)), 57))


def test_holm_steps_down():
    adjusted = independence.holm(np.array([0.01, 0.011, 0.04, 0.6]), 5)
    assert adjusted == pytest.approx([0.05, 0.05, 0.12, 1.0])


@pytest.mark.parametrize("hidden", [0, 3])
def test_claims_are_d_separations_and_cover_every_missing_edge(hidden):
    data, dag = hw.simulate(10, 10, hidden=hidden)
    names, pairs = list(data.columns), set()
    for node, given, others in local_claims(dag, names):
        assert dag.d_separated(names[node], [names[o] for o in others], [names[g] for g in given])
        pairs |= {frozenset((node, other)) for other in others}
    assert pairs if hidden else len(pairs) == 45 - len(dag.edges)


def test_sortability_counts_each_pair_once_for_each_length_of_path():
    dag = hw.simulate(9, 10, degree=4).graph
    keys = dict(zip(dag.nodes, np.random.default_rng(0).integers(5, size=9), strict=True))
    credits, ends = [], {(node, node) for node in dag.nodes}
    while ends := {(start, child) for start, end in ends for child in dag.children(end)}:
        credits += [(keys[a] < keys[b]) + (keys[a] == keys[b]) / 2 for a, b in ends]
    found = sortability(path_counts(dag, dag.nodes), np.array([[*keys.values()]], dtype=float))
    assert found[0] == pytest.approx(np.mean(credits))
