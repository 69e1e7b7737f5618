"""PCMCI against a plain twin, and PCMCI+ against the truth under an oracle."""

import numpy as np
import pytest
from scipy import stats

import headwater as hw
from headwater.simulation.series import simulate_series
from headwater.table.lagged import lagged_name


def plain_pcmci(values, lags, alpha):
    def test(x, y, given):
        cells = np.array([values[2 * lags - k : len(values) - k, i] for i, k in (x, y, *given)]).T
        design = np.column_stack([np.ones(len(cells)), cells[:, 2:]])
        left = cells[:, :2] - design @ np.linalg.lstsq(design, cells[:, :2])[0]
        r, freedom = abs(np.corrcoef(left.T)[0, 1]), len(cells) - 2 - len(given)
        return r, 2 * stats.t.sf(r * np.sqrt(freedom / (1 - r * r)), freedom)

    series = range(values.shape[1])
    past, parents = [(i, k) for i in series for k in range(1, lags + 1)], {}
    for j in series:
        left, count = dict.fromkeys(past, 1.0), 0
        while count < len(left):
            ranked = sorted(left, key=left.get, reverse=True)
            found = {x: test(x, (j, 0), [z for z in ranked if z != x][:count]) for x in ranked}
            left = {x: min(left[x], r) for x, (r, p) in found.items() if p <= alpha}
            count += 1
        parents[j] = set(left)
    p_values = {
        (f"x{i}", f"x{j}", k): test(
            (i, k), (j, 0), (parents[j] | {(a, b + k) for a, b in parents[i]}) - {(i, k)}
        )[1]
        for j in series
        for i, k in past + [(i, 0) for i in range(j)]
    }
    return {link: p for link, p in p_values.items() if p <= alpha}


@pytest.mark.parametrize("seed", range(3))
def test_pcmci_has_the_links_and_p_values_of_its_twin(seed):
    data = simulate_series(5, 200, seed=seed).data
    edges = hw.discover(data, "pcmci", lags=2, alpha=0.05, detrend=False).edges
    found = edges.set_index(["source", "target", "lag"]).p_value.to_dict()
    assert found == pytest.approx(plain_pcmci(data.to_numpy(), 2, 0.05), rel=1e-6)


def test_a_pair_that_z_puts_past_twice_alpha_is_past_alpha_by_t():
    freedom, r = np.meshgrid([*range(2, 40), 1000], np.tanh(np.geomspace(1e-3, 15, 300)))
    by_z = 2 * stats.norm.sf(np.arctanh(r) * np.sqrt(freedom - 1))
    assert (by_z <= 4 * stats.t.sf(r * np.sqrt(freedom / (1 - r * r)), freedom)).all()


@pytest.mark.parametrize("seed", range(5))
def test_pcmci_plus_with_an_oracle_finds_the_truth(seed):
    series = simulate_series(5, 60, instant=0.6, seed=seed)
    nodes = [lagged_name(name, lag) for lag in range(12) for name in series.data]
    unrolled = [
        (lagged_name(a, lag + shift), lagged_name(b, shift))
        for a, b, lag in series.edges.itertuples(index=False)
        for shift in range(12 - lag)
    ]
    dag = hw.DAG(nodes, unrolled)

    def oracle(x, y, given):
        return float(dag.d_separated(x, y, given))

    result = hw.discover(series.data, "pcmci-plus", lags=2, test=oracle, detrend=False)
    assert hw.compare(result, series.edges).shd == 0
