"""The arithmetic under the flexible score, against NumPy and SciPy."""

import numba
import numpy as np
import pytest
from scipy import optimize, special

from headwater import blas
from headwater.compiled import Packed, elementary
from headwater.scores.flexible import likelihoods
from headwater.scores.flexible.noise import density_cost, new_noise
from headwater.scores.flexible.variables import THRESHOLD_SHAPES, describe
from headwater.scores.linear_algebra import sweep
from headwater.table import ColumnType
from tests import twins

ROWS, TERMS = 600, 3


# Python cannot call a kernel. These are not cached, since they would miss a change to one.
@numba.njit(_nrt=False)
def run_sweep(matrix, pivot):
    sweep(matrix, len(matrix), pivot)


@numba.njit(_nrt=False)
def run_density(address, residuals, resolution):
    return density_cost(address, residuals, resolution)


@numba.njit(_nrt=False)
def run_fit(address, kind, design, target, responses):
    likelihoods.orthonormalise(design)
    return likelihoods.minimise(address, kind, design, target, responses)


def test_exp():
    points = np.linspace(-700, 700, 5001)
    assert np.allclose([elementary.exp(x) for x in points], np.exp(points), rtol=1e-9, atol=0)
    assert 0 < elementary.exp(-np.inf) < 1e-300 < 1e300 < elementary.exp(np.inf) < np.inf


def test_log():
    points = np.concatenate([np.logspace(-300, 300, 3001), np.linspace(0.5, 2, 1001)])
    assert np.allclose([elementary.log(x) for x in points], np.log(points), rtol=0, atol=1e-9)


def test_log_gamma():
    points = np.logspace(-14, 7, 2001)
    found = [elementary.log_gamma(x) for x in points]
    assert np.allclose(found, special.gammaln(points), rtol=1e-10, atol=1e-6)


def test_sweep_regresses_and_undoes_itself():
    gram = np.cov(twins.linear_table(0, 6, density=0.7).T)
    matrix, inside, outside = gram.copy(), [4, 1, 2], [0, 3, 5]
    for pivot in inside:
        run_sweep(matrix, pivot)
    inverse, across = np.linalg.inv(gram[inside][:, inside]), gram[inside][:, outside]
    left = gram[outside][:, outside] - across.T @ inverse @ across
    assert np.allclose(matrix[inside][:, inside], -inverse)
    assert np.allclose(matrix[inside][:, outside], inverse @ across)
    assert np.allclose(matrix[outside][:, outside], left)
    for pivot in sorted(inside):
        run_sweep(matrix, pivot)
    assert np.allclose(matrix, gram)


@pytest.mark.parametrize("size", [5, 1024, 1025, 1600])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gram_is_the_product_on_any_threads(size, dtype):
    rows, products = np.random.default_rng(0).normal(size=(size, 20)).astype(dtype), []
    for threads in (3, 1):
        blas.allow_threads(threads)
        with blas.single_threaded():
            products.append(blas.gram(rows))
    assert products[0].dtype == dtype
    assert np.array_equal(*products)
    assert np.allclose(products[0], rows @ rows.T, atol=200 * np.finfo(dtype).eps)


def assert_reaches_the_optimum(kind, design, target, responses, loss, extra=()):
    """`loss` takes the linear predictors and any `extra` parameters, which start as given."""
    size, solver = responses * (TERMS + 1), Packed(likelihoods.new_solver(ROWS, TERMS, responses))
    start, design = np.append(np.zeros(size), extra), design.astype(np.float32)
    solver.record.vectors[:] = 0
    solver.record.vectors[0, : len(start)] = start
    found = run_fit(solver.address, kind, design, target.astype(np.float32, order="C"), responses)
    assert np.allclose(design @ design.T / ROWS, np.eye(TERMS), atol=1e-4)

    def penalised(point):
        weights = point[:size].reshape(responses, -1)
        predictors = weights[:, :1] + weights[:, 1:] @ design
        return loss(predictors, point[size:]) + 0.01 * (weights[:, 1:] ** 2).sum()

    best = optimize.minimize(penalised, start, method="BFGS").fun
    assert best < penalised(start) - 20
    assert found == pytest.approx(best, abs=0.3)
    assert found == pytest.approx(penalised(solver.record.vectors[0, : len(start)]), abs=0.1)


@pytest.fixture
def design():
    values = twins.linear_table(1, TERMS, ROWS, density=1).to_numpy()
    return np.ascontiguousarray(((values - values.mean(axis=0)) / values.std(axis=0)).T)


@pytest.mark.parametrize("levels", [2, 3, 6])
def test_the_softmax_fit(design, levels):
    rng = np.random.default_rng(levels)
    codes = (rng.normal(size=(levels, TERMS)) @ design + rng.gumbel(size=(levels, ROWS))).argmax(0)

    def loss(predictors, _):
        logits = np.vstack([np.zeros(ROWS), predictors])
        return -special.log_softmax(logits, axis=0)[codes, np.arange(ROWS)].sum()

    assert_reaches_the_optimum(likelihoods.SOFTMAX, design, codes[None], levels - 1, loss)


@pytest.mark.parametrize("cuts", [[-0.5, 1], [-2, -1, 0, 0.3, 1, 2]])
def test_the_probit_fit(design, cuts):
    levels = np.digitize(design[0] + np.random.default_rng(2).normal(size=ROWS), cuts)
    shapes = describe(ColumnType.ORDINAL, levels.astype(float)).outcomes

    def loss(predictors, weights):
        low, high = weights @ shapes[::2] - predictors[0], weights @ shapes[1::2] - predictors[0]
        return -np.log(np.maximum(special.ndtr(high) - special.ndtr(low), 1e-12)).sum()

    plain = np.eye(THRESHOLD_SHAPES)[0]
    assert_reaches_the_optimum(likelihoods.PROBIT, design, shapes, 1, loss, plain)


def test_the_log_scale_fit(design):
    sizes = np.abs(np.random.default_rng(3).normal(size=ROWS)) * np.exp(0.6 * design[1])

    def loss(predictors, _):
        return (sizes * np.exp(-predictors[0]) + predictors[0]).sum()

    assert_reaches_the_optimum(likelihoods.LOG_SCALE, design, sizes[None], 1, loss)


@pytest.mark.parametrize("shape", ["normal", "uniform", "laplace", "exponential"])
@pytest.mark.parametrize("rows", [200, 1000])
def test_the_density_cost_is_a_leave_one_out_likelihood(shape, rows):
    residuals = getattr(np.random.default_rng(0), shape)(size=rows)
    residuals, noise = residuals - residuals.mean(), Packed(new_noise(rows))
    found = run_density(noise.address, residuals.astype(np.float32), 0.0)
    expected = twins.density_cost(residuals, noise.record.widths.tolist())
    # The compiled kernels end at three widths, which loses 0.3% of their mass.
    assert found == pytest.approx(expected, abs=0.006 * rows)


def test_no_kernel_is_narrower_than_the_resolution():
    tied = np.random.default_rng(0).normal(size=1000).round().astype(np.float32)
    noise = Packed(new_noise(len(tied)))
    fine, coarse, none = (run_density(noise.address, tied, step) for step in (0.0, 0.1, 1.0))
    assert fine < coarse < none == np.inf
