"""The kernel tests and the kernel score, against dense twins and under known laws."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import headwater as hw
from headwater.blas import single_threaded
from headwater.independence.choice import build_test
from headwater.independence.kernel import conditional, lsmi
from headwater.scores import kernel, memo
from headwater.scores.choice import Recipe
from headwater.scores.factors import factor_of
from headwater.scores.gram import Points
from headwater.table import load_table

NAMES = ["hsic", "kci", "kci-exact", "lsmi"]


@pytest.fixture(autouse=True)
def _one_thread():
    with single_threaded():
        yield


def draw(seed, rows=200, link=0.0):
    """x and y share the causes a and b, and are otherwise independent without a link."""
    rng = np.random.default_rng(seed)
    x, y, a, b, apart = rng.normal(size=(5, rows))
    columns = {"x": np.sin(a) + b / 2 + x, "y": np.tanh(a - b) + y + link * np.cos(2 * x)}
    return pd.DataFrame(columns | {"a": a, "b": b, "apart": apart**3})


def made(name, data):
    return build_test(load_table(data), name)


def scaled(column):
    distances = np.abs(np.subtract.outer(column.values, column.values))
    return column.values / np.median(distances[distances > 0])


def gram(*columns):
    return np.exp(-sum(np.subtract.outer(column, column) ** 2 for column in columns) / 2)


def centre(matrix):
    centring = np.eye(len(matrix)) - 1 / len(matrix)
    return centring @ matrix @ centring


def gamma_tail(statistic, mean, variance):
    return stats.gamma.sf(statistic, mean**2 / variance, scale=variance / mean)


@pytest.mark.parametrize(("name", "error"), [("kci-exact", 1e-6), ("kci", 0.02), ("hsic", 0.02)])
def test_hsic_matches_a_dense_twin_with_a_delta_kernel_for_labels(name, error):
    data = draw(0).assign(y=np.random.default_rng(1).choice(list("pqr"), 200))
    x, y = centre(gram(scaled(data.x))), centre(np.equal.outer(*[data.y.to_numpy(str)] * 2))
    statistic, mean = (x * y).sum(), x.trace() * y.trace() / 199
    p = gamma_tail(statistic, mean, 2 * (x**2).sum() * (y**2).sum() / 199**2)
    assert made(name, data).outcome(0, 1) == pytest.approx((statistic / 200, p), rel=error)


@pytest.mark.parametrize(("name", "error"), [("kci-exact", 1e-4), ("kci", 0.1)])
def test_kci_matches_a_dense_twin(name, error):
    data = draw(1)
    x, y, a, b = (scaled(data[column]) for column in "xyab")
    a, b = a / 2**0.5, b / 2**0.5
    residual = 1e-3 * np.linalg.inv(centre(gram(a, b)) + 1e-3 * np.eye(200))
    x, y = (residual @ centre(k) @ residual for k in (gram(x, a / 2, b / 2), gram(y)))
    twice = centre(residual @ residual)
    weights = np.sqrt((twice @ twice).diagonal()) / twice.diagonal()
    null = x * y * np.outer(weights, weights)
    p = gamma_tail((x * y).sum(), null.trace(), 2 * (null**2).sum())
    found = made(name, data).outcome(0, 1, [2, 3])
    assert found == pytest.approx(((x * y).sum() / 200, p), rel=error)


@pytest.mark.parametrize("rows", [1, 12, 400])
@pytest.mark.parametrize("variables", [[0], [1], [2], [3], [0, 1], [0, 2, 3]])
def test_a_factor_gives_the_gram_matrix_of_ties_labels_and_wild_cells(rows, variables):
    plain, tied, wild, labels = np.random.default_rng(rows).normal(size=(4, rows))
    values = np.array([plain, tied.round(), np.r_[1e150, wild[1:]], (labels * 9).round()])
    points = Points(values, (False, False, False, True)).take(variables)
    factor = factor_of(points, rows, 1e-9)
    assert np.abs(factor.T @ factor - points.gram()).max() < 1e-6
    assert len(factor_of(points, 5, 1e-9)) == min(len(factor), 5)


def test_a_search_skips_the_whole_test_only_where_dependence_is_plain(monkeypatch):
    plain, faint = (made("kci", draw(6, 1000, link)) for link in (0.0, 0.15))
    assert faint.at_level(0.01).outcome(0, 1, [2, 3]) == faint.outcome(0, 1, [2, 3])
    assert plain.at_level(1e-300).outcome(0, 2, [3]) == plain.outcome(0, 2, [3])
    assert plain.outcome(0, 2, [3]).statistic > 0
    monkeypatch.delattr(conditional, "kci")
    assert plain.at_level(0.01).p_value(0, 2, [3]) < 1e-5


@pytest.mark.parametrize("seed", range(4))
def test_the_screen_does_not_take_what_few_rows_cannot_fit_for_dependence(seed):
    rng = np.random.default_rng(seed)
    (x, y, a, b), site = rng.normal(size=(4, 3200)), rng.integers(30, size=3200)
    shared = 2 * rng.normal(size=30)[site] + a + b
    data = {"x": shared + x, "y": shared + y, "a": a, "b": b, "site": [f"s{at}" for at in site]}
    test = made("kci", data)
    assert test.at_level(0.01).outcome(0, 1, [2, 3, 4]) == test.outcome(0, 1, [2, 3, 4])


def test_lsmi_matches_a_twin_that_solves_the_whole_system():
    points = Points.of(load_table(draw(2, link=1)))
    x, y, candidates = points.take([0]), points.take([1]), []
    for width in lsmi.WIDTHS:
        a, b = lsmi.basis(x, width), lsmi.basis(y, width)
        moments, paired = np.kron(a @ a.T, b @ b.T) / 200**2, (a[:, None] * b).reshape(-1, 200)
        means = paired[:, :100].mean(axis=1), paired[:, 100:].mean(axis=1), paired.mean(axis=1)
        for ridge in lsmi.RIDGES:
            fits = [np.linalg.solve(moments + ridge * np.eye(100), mean) for mean in means]
            losses = [
                fits[i] @ moments @ fits[i] / 2 - fits[i] @ means[j]
                for i, j in [(0, 1), (1, 0), (2, 2)]
            ]
            candidates.append((losses[0] + losses[1], -losses[2] - 0.5))
    assert lsmi.lsmi(x, y, 0)[0] == pytest.approx(min(candidates)[1])


@pytest.mark.parametrize("name", NAMES)
def test_a_kernel_test_rejects_at_its_level(name):
    tests = (made(name, draw(seed, 150)) for seed in range(120))
    p = np.array([(test.p_value(0, 4), test.p_value(0, 1, [2, 3])) for test in tests])
    # Limits that a true level breaks once in a thousand.
    assert ((p < 0.05).sum(axis=0) <= stats.binom.ppf(0.999, 120, 0.05)).all()
    assert np.abs(p.mean(axis=0) - 0.5).max() < 0.1


@pytest.mark.parametrize("name", NAMES)
def test_a_kernel_test_sees_a_link_without_correlation_in_any_units(name):
    data = draw(3, 300, link=2)
    test, rescaled = made(name, data), made(name, (data + 3) * np.logspace(-8, 8, 5))
    assert test.p_value(0, 1, [2, 3]) < 0.002
    assert rescaled.outcome(0, 4, [2]) == pytest.approx(test.outcome(0, 4, [2]), rel=1e-4)
    assert made(name, data.assign(y=data.apart + 2 * np.cos(2 * data.x))).p_value(0, 1) < 0.002


def test_kci_conditions_on_a_category_and_sees_a_link_whose_sign_it_sets():
    rng = np.random.default_rng(0)
    (x, noise), site = rng.normal(size=(2, 400)), rng.integers(4, size=400)
    data = {"x": x + site, "y": noise + site, "site": np.array(list("pqrs"))[site]}
    assert made("kci", data).p_value(0, 1) < 1e-6 < 0.05 < made("kci", data).p_value(0, 1, [2])
    assert made("kci", data | {"x": x, "y": noise + x * (-1) ** site}).p_value(0, 1, [2]) < 1e-6


def test_kci_leaves_out_only_the_rows_that_a_test_lacks():
    data = draw(4)
    gappy = data.assign(a=data.a.where(data.index >= 20), apart=data.apart.where(data.index < 25))
    test, rest = made("kci-exact", gappy), made("kci-exact", data[20:])
    assert test.outcome(0, 1, [3]) == made("kci-exact", data).outcome(0, 1, [3])
    assert test.outcome(0, 1, [2]).statistic == pytest.approx(rest.outcome(0, 1, [2])[0], rel=0.1)
    assert test.outcome(2, 4) == (0, 1)


def test_kernel_refusals_name_the_remedy():
    with pytest.raises(hw.HeadwaterError, match=r"3,000 rows, not 3,001\. Use the test 'kci'"):
        made("kci-exact", draw(0, 3001))
    with pytest.raises(hw.HeadwaterError, match=r"binary column 'x'.*'kci'"):
        made("hsic", draw(0).assign(x=lambda data: data.x > 0)).p_value(0, 1, [2])
    with pytest.raises(hw.HeadwaterError, match="Use the flexible score"):
        Recipe("kernel").build(load_table(draw(0, 20_001)))


def test_the_kernel_cache_forgets_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setattr(memo, "_MOST_BYTES", 16)
    cache = memo.Memo()
    found = [cache.get(key, lambda at=at: np.full(1, at))[0] for at, key in enumerate("abacab")]
    assert found == [0, 1, 0, 3, 0, 5]


def test_the_kernel_score_matches_a_dense_twin():
    data = draw(5)
    child, costs = centre(gram(scaled(data.y) / kernel.CHILD_WIDTH)), []
    for width in kernel.PARENT_WIDTHS:
        parents = centre(gram(*(scaled(data[name]) / width / 2**0.5 for name in "ab")))
        for ratio in kernel.RATIOS:
            covariance = np.eye(200) + ratio * parents
            left = (child * np.linalg.solve(covariance, child)).sum() / (child**2).sum()
            costs.append(200 * np.log(left) + np.linalg.slogdet(covariance)[1])
    score = Recipe("kernel", penalty=1).build(load_table(data))
    assert score.cost(1, [2, 3]) == pytest.approx(min(costs) + 2 * np.log(200), abs=0.05)


def test_the_kernel_score_finds_a_collider_without_correlations():
    a, b, noise, apart = np.random.default_rng(0).normal(size=(4, 400))
    data = {"a": a, "b": b, "y": np.cos(2 * a) + np.abs(b) + noise / 3, "apart": apart}
    graph = hw.discover(data, "order", score="kernel").graph
    assert graph == hw.CPDAG(list(data), [("a", "y"), ("b", "y")])
