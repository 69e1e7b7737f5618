import threading
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import fastica

import headwater as hw
from headwater.control import Control
from headwater.independence.choice import build_test
from headwater.independence.custom import DSeparation
from headwater.scores.entropy import likelihood_ratio
from headwater.scores.residuals import LeastSquares
from headwater.search.functional import scouting
from headwater.search.functional.direct import direct_order
from headwater.search.functional.ica import independent_components
from headwater.search.functional.scouting import linear_reserve
from headwater.search.functional.splitting import split
from headwater.table import load_table

OWN = ["direct-lingam", "ica-lingam", "anm", "self"]
ALL = [*OWN, "sada"]
WEIGHTED = [
    ("direct-lingam", {}),
    ("ica-lingam", {}),
    ("self", {"regression": "linear"}),
    ("sada", {}),
]
CHAIN = {("a", "b", "directed"), ("b", "c", "directed")}


def chain(draw="uniform", rows=1000, seed=0):
    a, b, c = getattr(np.random.default_rng(seed), draw)(size=(3, rows))
    return pd.DataFrame({"c": c - 0.8 * (b + a), "a": a, "b": b + a})


def edges(result):
    return {(a, b, str(kind)) for a, b, kind in result.graph.edges}


def plain_order(values):
    left, order = dict(enumerate(values)), []
    while left:
        against = {
            i: sum(min(0, likelihood_ratio(x, y)) ** 2 for j, y in left.items() if i != j)
            for i, x in left.items()
        }
        order.append(min(against, key=against.get))
        root = left.pop(order[-1])
        left = {i: x - np.polyfit(root, x, 1)[0] * root for i, x in left.items()}
    return order


@pytest.mark.parametrize("noise", ["non-gaussian", "gaussian"])
@pytest.mark.parametrize("seed", range(3))
def test_dropping_candidates_early_leaves_the_order_unchanged(noise, seed):
    values = hw.simulate(12, 300, degree=4, noise=noise, seed=seed).data.to_numpy().T
    assert direct_order(values, Control()) == plain_order(values)


@pytest.mark.parametrize("method", ALL)
def test_uniform_noise_directs_a_chain(method):
    assert edges(hw.discover(chain(), method)) == CHAIN


@pytest.mark.parametrize(("method", "options"), WEIGHTED)
def test_a_linear_graph_is_recovered(method, options):
    data, truth = hw.simulate(8, 3000, degree=3, noise="non-gaussian", seed=1)
    assert hw.compare(hw.discover(data, method, **options).graph, truth).errors == 0


def test_an_ica_with_too_few_rows_does_not_choose_the_arrows():
    data, truth = hw.simulate(60, 1000, degree=3, noise="non-gaussian", seed=7)
    result = hw.discover(data, "ica-lingam")
    assert any("did not settle" in note for note in result.notes)
    assert hw.compare(result.graph, truth).errors < 9


@pytest.mark.parametrize("method", ["anm", "self"])
def test_curves_direct_a_chain_with_gaussian_noise(method):
    a, b, c = np.random.default_rng(0).normal(size=(3, 1000))
    b = 2 * np.sin(2 * a) + 0.5 * b
    assert edges(hw.discover({"c": b**2 + c, "a": a, "b": b}, method)) == CHAIN


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("seed", range(4))
def test_gaussian_noise_directs_nothing(method, seed):
    result = hw.discover(chain("normal", seed=seed), method)
    assert result.graph == hw.DAG(list("cab"), [("a", "b"), ("b", "c")]).cpdag()
    assert any("Gaussian" in note and "unsupported" in note for note in result.notes)
    assert "weight" not in result.edges or result.edges.weight.isna().all()


@pytest.mark.parametrize("method", ["direct-lingam", "ica-lingam", "self"])
def test_only_the_gaussian_part_stays_undirected(method):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 1000))
    result = hw.discover(chain().assign(x=x, y=x + y), method)
    assert edges(result) == CHAIN | {("x", "y", "undirected")}


@pytest.mark.parametrize(("method", "options"), WEIGHTED)
def test_weights_are_in_the_data_s_units_and_are_saved(method, options, tmp_path):
    data = chain() * [1e-3, 1, 100]
    result = hw.discover(data, method, **options)
    weights = result.edges.set_index("source").weight
    assert weights["a"] == pytest.approx(np.polyfit(data.a, data.b, 1)[0], rel=1e-6)
    assert weights["b"] == pytest.approx(-0.8e-5, rel=0.1)
    result.save(tmp_path / "result.json")
    pd.testing.assert_frame_equal(hw.load(tmp_path / "result.json").edges, result.edges)


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize(
    "known",
    [
        {"tiers": [["b"], ["a"]]},
        {"forbidden": [("a", "b")]},
        {"required": [("b", "a")]},
        {"context": ["b"]},
    ],
)
def test_knowledge_turns_an_edge_and_does_not_lose_it(method, known):
    result = hw.discover(chain()[["a", "b"]], method, knowledge=hw.Knowledge(**known))
    assert edges(result) == {("b", "a", "directed")}


@pytest.mark.parametrize("method", ALL)
def test_gaps_and_a_wild_cell_cost_only_their_rows(method):
    data = chain()
    data.loc[:49, "a"], data.loc[70, "b"] = np.nan, 9999
    result = hw.discover(data, method)
    assert edges(result) == CHAIN
    assert any("51 of 1000 rows" in note for note in result.notes)


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data.assign(kind=np.where(data.a > 0.5, "x", "y")), "'kind' hold categories"),
        (lambda data: data.assign(b=data.b[:400]), "only 400 of 1000"),
        (lambda data: data.head(15), "complete rows, not 15"),
    ],
)
def test_unusable_tables_are_refused(method, spoil, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.discover(spoil(chain()), method)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("self", {"regression": "forest"}),
        ("sada", {"solver": "sada"}),
        ("sada", {"solver": "rfci"}),
    ],
)
def test_bad_choices_are_refused(method, options):
    with pytest.raises(hw.HeadwaterError, match=next(iter(options))):
        hw.discover(chain(), method, **options)


@pytest.mark.parametrize("method", ALL)
def test_a_stopped_run_keeps_the_knowledge(method):
    cancel, known = threading.Event(), hw.Knowledge(required=[("c", "a")])
    cancel.set()
    result = hw.discover(chain(), method, cancel=cancel, knowledge=known)
    assert result.cut_short
    assert ("c", "a", "directed") in edges(result)


@pytest.mark.parametrize("method", ALL)
def test_the_time_limit_holds(method):
    hw.discover(chain("normal"), method)
    data, start = hw.simulate(300, 3000, degree=6).data, time.monotonic()
    assert hw.discover(data, method, time_limit=0.2).cut_short
    assert time.monotonic() - start < 10


@pytest.mark.parametrize("seed", range(3))
def test_under_an_oracle_every_edge_lies_within_a_piece(seed):
    data, truth = hw.simulate(20, 50, degree=2, seed=seed)
    table = load_table(data)
    pieces = split(build_test(table, DSeparation(truth)), Control(), 0.05, 6, seed)
    named = [{table.names[at] for at in piece} for piece in pieces]
    assert max(map(len, named)) < 20
    assert all(any({a, b} <= piece for piece in named) for a, b, _ in truth.edges)


@pytest.mark.parametrize("solver", ["direct-lingam", "pc"])
def test_sada_merges_its_pieces(solver):
    data = pd.concat([chain(seed=at).add_suffix(str(at)) for at in range(4)], axis=1)
    result = hw.discover(data, "sada", solver=solver, piece_size=4)
    truth = hw.DAG(data.columns, [(f"{a}{at}", f"{b}{at}") for a, b, _ in CHAIN for at in range(4)])
    expected = truth.cpdag() if solver == "pc" else truth
    assert set(result.graph.edges) == set(expected.edges)
    assert "split into" in result.notes[0]


def nearly_summed(noise, seed):
    a, b, c, d, e = np.random.default_rng(seed).uniform(-1, 1, (5, 500))[[0, 1, 2, 4, 3]]
    return {"a": a, "b": a + b, "c": a + b + c, "d": a + b + e + 1.7 * noise * d, "e": e}


@pytest.mark.parametrize(
    ("method", "noise"), [*((method, 1e-7) for method in ALL), ("self", 1e-5), ("anm", 1e-3)]
)
def test_a_column_without_noise_is_refused(method, noise):
    with pytest.raises(hw.HeadwaterError, match=r"Column '[bde]' follows from .* Exclude"):
        hw.discover(nearly_summed(noise, 0), method)


@pytest.mark.parametrize("method", ["direct-lingam", "ica-lingam"])
@pytest.mark.parametrize("noise", [1e-2, 1e-4])
@pytest.mark.parametrize("seed", [0, 3, 4])
def test_faint_noise_gives_no_wrong_edge(method, noise, seed):
    found = edges(hw.discover(nearly_summed(noise, seed), method))
    pairs = {a + b if kind == "directed" else min(a, b) + max(a, b) for a, b, kind in found}
    assert pairs == {"ab", "bc", "bd", "ed"}


@pytest.mark.parametrize("method", ALL)
def test_a_streamed_file_gives_the_same_graph_and_a_covariance_matrix_is_refused(method, tmp_path):
    chain().to_csv(tmp_path / "t.csv", index=False)
    assert edges(hw.discover(tmp_path / "t.csv", method, stream=True)) == CHAIN
    with pytest.raises(hw.HeadwaterError, match="covariance matrix"):
        hw.discover(chain().cov(), method, rows=1000)


def test_anm_orders_a_long_table_on_a_sample_and_reports_all_its_rows():
    a, b, c = np.random.default_rng(0).uniform(-1, 1, (3, 6000))
    b += 2 * a**3
    result = hw.discover({"a": a, "b": b, "c": c + np.sin(2 * b)}, "anm")
    assert (set(result.graph.edges), result.rows) == (CHAIN, 6000)


def test_the_components_are_a_fixed_point_of_scikit_learn_s_fastica():
    data = LeastSquares(load_table(hw.simulate(6, 2000, noise="laplace", seed=100).data))
    mixing, converged = independent_components(data, Control())
    components = np.linalg.solve(mixing, data.scaled)
    turn = fastica(components.T, whiten=False, w_init=np.eye(6), tol=1e-8)[1]
    assert converged
    assert np.abs(turn) == pytest.approx(np.eye(6), abs=0.02)


@pytest.mark.parametrize("method", ["direct-lingam", "ica-lingam"])
@pytest.mark.parametrize("seed", [102, 105, 106])
def test_a_dense_graph_is_recovered(method, seed):
    data, truth = hw.simulate(30, 1000, degree=12, noise="non-gaussian", seed=7000 + seed)
    assert hw.compare(hw.discover(data, method).graph, truth).errors <= 1


@pytest.mark.parametrize("method", ["anm", "self"])
def test_all_rows_find_an_edge_that_is_too_weak_for_the_sample(method):
    a, b, c = np.random.default_rng(0).uniform(-1, 1, (3, 100_000))
    result = hw.discover({"a": a, "b": a + b, "c": c + 0.022 * a}, method)
    assert {frozenset(edge[:2]) for edge in result.graph.edges} == set(map(frozenset, ["ab", "ac"]))
    assert result.rows == 100_000
    assert any("sample of 10,000 of the 100,000 rows. All rows" in note for note in result.notes)


@pytest.mark.parametrize("method", OWN)
@pytest.mark.parametrize("rows", [17_000, 25_000])
def test_a_run_stopped_before_its_own_search_still_gives_edges(method, rows, monkeypatch):
    def reserve_and_stop(data, most_parents, control):
        found = linear_reserve(data, most_parents, control)
        cancel.set()
        control.poll()
        return found

    cancel = threading.Event()
    monkeypatch.setattr(scouting, "linear_reserve", reserve_and_stop)
    result = hw.discover(chain(rows=rows), method, cancel=cancel)
    assert result.cut_short
    assert not any("neither direction" in note for note in result.notes)
    assert result.graph == hw.DAG(list("cab"), [("a", "b"), ("b", "c")]).cpdag()
