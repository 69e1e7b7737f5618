import numpy as np
import pytest
from scipy.stats import iqr, norm
from sklearn.tree import DecisionTreeRegressor

import headwater as hw
from headwater.scores import boosting
from headwater.scores.residuals import LeastSquares, kernel_log_likelihood
from headwater.table import load_table


@pytest.mark.parametrize("draw", ["normal", "uniform", "laplace", "exponential"])
def test_the_grid_gives_the_kernel_density(draw):
    values = getattr(np.random.default_rng(0), draw)(size=500)
    width = 0.9 * min(values.std(), iqr(values) / 1.34) * len(values) ** -0.2
    exact = np.log(norm.pdf(values[:, None], values, width).mean(axis=1)).sum()
    assert kernel_log_likelihood(values) == pytest.approx(exact, abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_boosting_equals_a_loop_over_scikit_learn_s_trees(seed):
    x, y, noise = np.random.default_rng(seed).normal(size=(3, 400))
    bins, target = boosting.binned(np.array([x, y])), np.sin(2 * x) + x * y + 0.3 * noise
    plain, splits = target.copy(), 0
    for _ in range(boosting.ROUNDS):
        tree = DecisionTreeRegressor(
            max_depth=boosting.DEPTH,
            min_samples_leaf=boosting.FEWEST_IN_LEAF,
            min_impurity_decrease=12 * np.mean(plain**2) / len(plain),
        ).fit(bins.T, plain)
        if tree.get_n_leaves() == 1:
            break
        plain -= boosting.SHRINKAGE * tree.predict(bins.T)
        splits += tree.get_n_leaves() - 1
    assert boosting.boost(bins, target, 12.0) == splits > 0
    assert target == pytest.approx(plain)


@pytest.mark.parametrize("rows", [5, 64, 1000])
def test_bins_hold_equally_many_distinct_values(rows):
    values = np.random.default_rng(rows).normal(size=rows).round(2)
    ranks = np.unique(values, return_inverse=True)[1]
    assert (boosting.binned(values[None])[0] == ranks * boosting.BINS // (ranks.max() + 1)).all()


@pytest.mark.parametrize("parents", [[], [2], [0, 2, 3]])
def test_regressions_equal_least_squares_in_any_units(parents):
    data = hw.simulate(4, 200, degree=2).data * [1e-3, 5, 1, 1e4] + 7
    table = load_table(data).select([3, 1, 0, 2])
    design, child = np.c_[table.values[parents].T, np.ones(200)], table.values[1]
    slopes, regressions = np.linalg.lstsq(design, child)[0], LeastSquares(table)
    assert regressions.weights(1, parents) == pytest.approx(slopes[:-1])
    left = (child - design @ slopes) / child.std()
    assert regressions.residuals(1, parents) == pytest.approx(left, abs=1e-7)
