"""NOTEARS and DAG-GNN: their parts against plain twins, and their results against the truth."""

import threading
import time

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import approx_fprime, minimize
from torch.distributions import MultivariateNormal, Normal, kl_divergence

import headwater as hw
from benchmarks.tables import equal_noise
from headwater.control import Control
from headwater.search.continuous import acyclicity, autoencoder, reordering
from headwater.search.continuous.least_squares import LeastSquares

MEASURES = [acyclicity.exponential, acyclicity.log_determinant, acyclicity.polynomial]
both = pytest.mark.parametrize("method", ["notears", "dag-gnn"])


def least_squares(gram, measure=acyclicity.polynomial, l1=0.0):
    free = ~np.eye(len(gram), dtype=bool)
    return LeastSquares(gram, measure, l1, free, np.zeros_like(free), Control())


@pytest.mark.parametrize("measure", MEASURES)
def test_a_measure_is_zero_only_for_a_dag_and_has_the_right_gradient(measure):
    squares = np.random.default_rng(0).uniform(0, 0.2, (5, 5))
    assert measure(np.triu(9 * squares, 1))[0] == pytest.approx(0, abs=1e-12)
    assert measure(np.roll(np.eye(5), 1, axis=0) / 2)[0] > 1e-5
    numerical = approx_fprime(squares.ravel(), lambda flat: measure(flat.reshape(5, 5))[0])
    np.testing.assert_allclose(measure(squares)[1].ravel(), numerical, atol=1e-5)


def test_two_strong_cycles_are_outside_the_log_determinants_domain():
    assert acyclicity.log_determinant(np.kron(np.eye(2), [[0, 2], [2, 0]]))[0] == np.inf


@pytest.mark.parametrize("measure", MEASURES)
def test_a_minimisation_cannot_be_improved_by_a_general_optimiser(measure):
    model = least_squares(equal_noise(5, 2, 500)(0)[0].cov().to_numpy(copy=True), measure, 0.05)

    def lagrangian(weights):
        fit = model.evaluate(weights.reshape(5, 5) * model.allowed)[0]
        return min(fit.loss + 2 * fit.cycles + 5 * fit.cycles**2, 1e9)

    ours = model.minimise(np.zeros((5, 5)), 2.0, 10.0).weights.ravel()
    assert minimize(lagrangian, ours, method="Powell").fun > lagrangian(ours) - 1e-4


@pytest.mark.parametrize("seed", range(3))
def test_moves_are_priced_as_by_regressing_again_and_keep_the_precedences(seed):
    gram, precedes = equal_noise(6, 3, 200)(seed)[0].cov().to_numpy(), np.zeros((6, 6), bool)
    precedes[1, 4] = True

    def total(order):
        return sum(
            1 / np.linalg.inv(gram[np.ix_(order[:n], order[:n])])[-1, -1] for n in range(1, 7)
        )

    costs = reordering.move_costs(gram, precedes)
    for source, target in np.ndindex(6, 6):
        order = list(range(6))
        order.insert(target, order.pop(source))
        kept = order.index(1) < order.index(4)
        change = total(order) - total(range(6)) if kept else np.inf
        assert costs[source, target] == pytest.approx(change, abs=1e-8)
    best = reordering.descend(gram, np.arange(6), precedes, Control()).tolist()
    assert best.index(1) < best.index(4)
    assert total(best) < total(range(6))


@pytest.mark.parametrize("seed", [100, 102])
def test_reordering_leaves_the_local_optimum_of_the_lagrangian(seed):
    data, truth = equal_noise(50, 4, 1000)(seed)
    assert hw.discover(data, "notears", raw_units=True).graph == truth.cpdag()


def test_the_loss_is_minus_the_elbo_of_the_model_written_out():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6, 4))
    model = autoencoder.Autoencoder(values, least_squares(np.eye(4)), 5, torch.device("cpu"), 0)
    model.minimise(np.zeros((4, 4)), 0.0, 1.0)
    rows, noise, weights = (
        torch.tensor(part, dtype=torch.float32)
        for part in (values, rng.normal(size=(6, 4)), np.triu(rng.normal(size=(4, 4)), 1))
    )
    residual = torch.eye(4) - weights
    mean, log_spread = autoencoder._apply(model.encoder, rows)
    shift, root = model.intercepts @ residual, log_spread.exp()[:, :, None] * residual
    posterior = MultivariateNormal(mean @ residual, root.mT @ root)
    latent = posterior.mean + (noise[:, None] @ root)[:, 0]
    expected, log_error = autoencoder._apply(model.decoder, latent @ residual.inverse())
    likelihood = Normal(expected, log_error.exp() + autoencoder._LEAST_SPREAD).log_prob(rows)
    elbo = likelihood.sum(1) - kl_divergence(posterior, MultivariateNormal(shift, torch.eye(4)))
    loss = model.negative_elbo(rows, residual, noise)
    assert loss.item() == pytest.approx(-elbo.mean().item(), rel=1e-3)


@pytest.mark.parametrize(
    "options", [{"method": "notears"}, {"method": "notears", "acyclicity": "exponential"}, {}]
)
def test_the_true_dag_is_mostly_found_under_equal_noise_and_survives_saving(options, tmp_path):
    exact = 0
    for seed in range(5):  # The problem is not convex, so some runs end at a local optimum.
        data, truth = equal_noise(8, 2.5, 2000)(seed)
        result = hw.discover(data / 50 + 3, **{"method": "dag-gnn", **options}, raw_units=True)
        assert result.graph == result.fitted_dag.cpdag()
        exact += result.fitted_dag == truth
    assert exact >= 3
    assert result.curve.cycles.iloc[-1] <= 1e-8 < result.curve.cycles.iloc[0]
    result.save(tmp_path / "result.json")
    loaded = hw.load(tmp_path / "result.json")
    assert (loaded, loaded.fitted_dag) == (result, result.fitted_dag)
    pd.testing.assert_frame_equal(loaded.curve, result.curve)


def test_the_networks_undo_a_curve_that_misleads_notears():
    data, truth = equal_noise(8, 3, 1000)(100)
    linear, neural = (
        hw.compare(hw.discover(np.sinh(data / 4), method, raw_units=True).graph, truth).shd_cpdag
        for method in ("notears", "dag-gnn")
    )
    assert neural <= 1 < linear


@both
def test_a_lone_pair_is_joined_with_no_arrow_and_a_weight_in_its_units(method):
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    data = pd.DataFrame({"x": x, "y": 1000 * (x + noise)})
    result = hw.discover(data, method)
    assert result.edges.kind.tolist() == ["undirected"]
    cause, effect, _ = result.fitted_dag.edges[0]
    assert result.edges.weight[0] == pytest.approx(np.polyfit(data[cause], data[effect], 1)[0])


@both
def test_a_short_table_of_noise_has_no_edges(method, tmp_path):
    result = hw.discover(np.random.default_rng(0).normal(size=(40, 5)), method)
    assert result.graph.edges == result.fitted_dag.edges == ()
    result.save(tmp_path / "result.json")
    assert hw.load(tmp_path / "result.json") == result


@pytest.mark.parametrize("seed", range(8))
def test_no_path_leads_back_a_tier_even_where_the_data_want_one(seed):
    data, truth = equal_noise(7, 4, 300)(seed)
    first, second, third, *_, last = truth.topological_order()
    known = hw.Knowledge(tiers=[[last], [first]], required=[(third, second)])
    dag = hw.discover(data, "notears", knowledge=known, raw_units=True).fitted_dag
    assert last not in dag.descendants(first)
    assert third in dag.parents(second)


@both
def test_a_run_that_is_stopped_returns_a_dag_at_once(method):
    data, cancel = equal_noise(300, 4, 400)(0)[0], threading.Event()
    hw.discover(data.iloc[:, :3], method, raw_units=True)
    start = time.monotonic()
    result = hw.discover(data, method, raw_units=True, time_limit=0.3)
    assert time.monotonic() - start < 10
    assert result.cut_short
    assert result.fitted_dag.cpdag() == result.graph
    cancel.set()
    assert hw.discover(data, method, cancel=cancel).graph.edges == ()


def test_pytorch_is_left_as_it_was():
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(3)
    with torch.no_grad():
        hw.discover(equal_noise(3, 1, 100)(0)[0], "dag-gnn", steps=1)
    after = torch.get_num_threads()
    torch.set_num_threads(threads)
    assert after == 3
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize(
    ("method", "change", "options", "message"),
    [
        ("notears", lambda d: d, {"acyclicity": "exp"}, "exponential"),
        ("notears", lambda d: d.assign(x1=d.x1 * 1e9), {"raw_units": True}, "'x1'.*raw_units"),
        ("notears", lambda d: d.assign(x1=list("abcd") * 25), {}, "x1.*categories"),
        ("dag-gnn", lambda d: d, {"device": "abacus"}, "device 'abacus'"),
        ("dag-gnn", lambda d: d, {"device": "cuda:99"}, "device 'cuda:99'"),
        ("dag-gnn", lambda d: d.cov(), {"rows": 100}, "needs the rows"),
    ],
)
def test_refusals_name_the_cause(method, change, options, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.discover(change(equal_noise(4, 2, 100)(0)[0]), method, **options)


def test_exports_keep_a_weight_from_the_layout_and_tell_which_way_it_was_fitted(tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    result = hw.discover({"x": x, "y": noise - x}, "notears", raw_units=True)
    network = result.to_networkx()
    assert [network[a][b]["fitted_backwards"] for a, b in ("xy", "yx")] == [False, True]
    result.save(tmp_path / "graph.dot")
    text = (tmp_path / "graph.dot").read_text()
    assert 'coefficient="-' in text
    assert "weight=" not in text


def test_dag_gnn_trains_on_a_sample_of_a_long_table_and_weighs_on_all_rows():
    x, noise = np.random.default_rng(0).normal(size=(2, 30_000))
    result = hw.discover({"x": x, "y": x + noise}, "dag-gnn", raw_units=True, steps=2)
    assert result.edges.weight[0] == pytest.approx(np.polyfit(x, x + noise, 1)[0])
    assert any("sample of 20,000 of the 30,000 rows" in note for note in result.notes)
