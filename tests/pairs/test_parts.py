import json

import numpy as np
import pytest
from scipy.optimize import check_grad
from scipy.special import expit, softmax
from scipy.stats import norm

from headwater.pairs import combiner, fitting, nulls, panel, warp_noise
from headwater.pairs.evidence import both_ways
from headwater.pairs.measures import entropy
from headwater.pairs.partial_out import leftover_information, mutual_information
from headwater.pairs.regression import Smoother, location_scale, spline_on
from headwater.pairs.sample import variables_of
from headwater.pairs.simulator import draw
from headwater.pairs.warp import Warp
from headwater.simulation.columns import standardised


def test_entropy_is_near_the_known_values():
    rng = np.random.default_rng(0)
    assert entropy(rng.normal(size=5000)) == pytest.approx(np.log(2 * np.pi * np.e) / 2, abs=0.04)
    assert entropy(rng.uniform(0, 3, 5000)) == pytest.approx(np.log(3), abs=0.04)


def test_the_smoother_is_the_gaussian_process_of_greatest_likelihood():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(6, 40))
    target = standardised(features[0] + rng.normal(size=40))
    centred = features - features.mean(axis=1, keepdims=True)

    def cost(matrix):
        return 39 * np.log(target @ np.linalg.solve(matrix, target)) + np.linalg.slogdet(matrix)[1]

    best = min(
        (np.eye(40) + r * centred.T @ centred for r in np.geomspace(1e-4, 1e2, 19)), key=cost
    )
    fit = Smoother(features).fit(target)
    assert fit.cost == pytest.approx(cost(best))
    assert fit.residuals == pytest.approx(np.linalg.solve(best, target))


@pytest.mark.parametrize("robust", [False, True])
def test_the_spread_is_recovered(robust):
    cause, noise = np.random.default_rng(0).normal(size=(2, 3000))
    x, y = variables_of(cause, cause + np.exp(np.sin(cause)) * noise, 0)
    found = location_scale(spline_on(x), y.values, robust).log_scale
    assert np.std(found - np.sin(x.values)) < 0.12


def test_the_warp_undoes_an_exponential_and_its_gradient_is_right():
    rng = np.random.default_rng(0)
    cause = rng.uniform(-2, 2, 1000)
    effect = np.exp(np.sin(cause) + 0.4 * rng.normal(size=1000))
    x, y = variables_of(cause, effect, 0)
    warp = Warp(spline_on(x), y.values)
    for inner in warp.for_normal_noise(), warp.for_any_noise():
        assert np.corrcoef(np.sort(inner), np.sort(np.log(effect)))[0, 1] > 0.995
    start, gradient = rng.normal(0, 0.3, 19), np.empty(19)

    def plain_cost(point):
        means, log_scales, logits = point[:9].reshape(3, 3, 1)
        noise, slope = (np.exp(point[9:]) @ rows for rows in (warp._residuals, warp._slopes))
        density = (softmax(logits) * norm.pdf(noise, means, np.exp(log_scales))).sum(axis=0)
        return -np.log(density * slope * (2 * np.pi) ** 0.5).mean()

    model = warp_noise.model_of(warp._residuals, warp._slopes)
    assert warp_noise.cost(model.address, start, gradient) == pytest.approx(plain_cost(start))
    assert check_grad(plain_cost, lambda _: gradient, start) < 1e-4


def test_the_warp_for_any_noise_keeps_a_skew_that_the_normal_one_bends_away():
    rng = np.random.default_rng(0)
    cause = rng.uniform(-1, 1, 1000)
    x, y = variables_of(cause, cause + rng.exponential(size=1000), 0)
    warp = Warp(spline_on(x), y.values)
    bent, kept = (np.std(g - y.values) for g in (warp.for_normal_noise(), warp.for_any_noise()))
    assert kept < bent / 2


def test_the_null_tests_hold_their_level():
    pairs = np.random.default_rng(0).normal(size=(300, 2, 200))
    apart = [nulls.independent(*variables_of(x, y**3, 0)) for x, y in pairs]
    normal = [nulls.linear_gaussian(*variables_of(x, x + y, 0)) for x, y in pairs]
    for p_values in apart, normal:
        assert 0.01 < np.mean(np.less(p_values, 0.05)) < 0.09


def test_the_shipped_combiner_suits_the_evidence_and_is_calibrated():
    model, pairs = combiner.shipped(), [draw(1, index) for index in range(300)]
    assert model.measures == list(both_ways(*variables_of(pairs[0].x, pairs[0].y, 0))[0])
    log_odds = model.log_odds(np.array([fitting.measured(pair) for pair in pairs]))
    right = np.mean(log_odds > 0)
    assert right > 0.88
    assert expit(np.abs(log_odds)).mean() == pytest.approx(right, abs=0.03)


def test_fitting_repeats_itself(tmp_path):
    for name in "ab":
        fitting.main(tmp_path / name, pairs=40)
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()
    assert json.loads((tmp_path / "a").read_text())["format_version"] == combiner.FORMAT_VERSION


def test_the_vote_is_calibrated():
    pairs = (variables_of(*draw(2, index)[:2], 0) for index in range(300))
    log_odds = np.array([panel.vote(*pair)[0] for pair in pairs])
    right = np.mean(log_odds > 0)
    assert right > 0.85
    assert expit(np.abs(log_odds)).mean() == pytest.approx(right, abs=0.04)


@pytest.mark.parametrize("correlation", [0.0, 0.8])
def test_mutual_information_is_near_that_of_a_normal_pair(correlation):
    x, noise = np.random.default_rng(0).normal(size=(2, 3000))
    found = mutual_information(x, correlation * x + np.sqrt(1 - correlation**2) * noise)
    assert found == pytest.approx(-np.log(1 - correlation**2) / 2, abs=0.03)


def test_taking_out_mean_and_deviation_leaves_nothing_in_the_true_direction():
    rng = np.random.default_rng(0)
    cause = rng.uniform(-2, 2, 2000)
    x, y = variables_of(cause, cause**3 + (2.2 + cause) * rng.uniform(-1, 1, 2000), 0)
    assert leftover_information(x.values, y.values) < 0.04
    assert leftover_information(y.values, x.values) > 0.1
