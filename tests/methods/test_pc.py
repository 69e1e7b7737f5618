"""PC and its relatives as a user meets them."""

import threading
import time
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import headwater as hw
from headwater.independence.custom import DSeparation
from headwater.search.orientation import Precedence
from tests import twins


@pytest.fixture
def chain():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)).cumsum(1), columns=[*"xyz"])


def edges(result):
    return sorted(map(str, result.graph.edges))


def test_a_ban_makes_no_false_collider(chain):
    result = hw.discover(chain, "pc", knowledge=hw.Knowledge(no_edge=[("x", "z")]))
    assert edges(result) == ["x --- y", "y --- z"]


def test_tiers_and_a_forbidden_direction_orient_but_skip_no_test(chain):
    tiers = hw.Knowledge(tiers=[["x"], ["y"], ["z"]])
    assert edges(hw.discover(chain, "pc", knowledge=tiers)) == ["x --> y", "y --> z"]
    one_way = hw.Knowledge(forbidden=[("y", "z")])
    assert edges(hw.discover(chain, "pc", knowledge=one_way)) == ["y --> x", "z --> y"]


def test_a_required_edge_without_support_is_marked(chain):
    result = hw.discover(chain, "pc", knowledge=hw.Knowledge(required=[("x", "z")]))
    assert result.edges.query("imposed")[["source", "target"]].to_numpy().tolist() == [["x", "z"]]
    assert any("x -> z is imposed" in note for note in result.notes)


def test_banned_pairs_save_their_tests():
    frame, calls = twins.linear_table(0, 30), []
    banned = [pair for at, pair in enumerate(combinations(frame, 2)) if at % 10]
    known = hw.Knowledge(no_edge=banned)
    hw.discover(frame, "pc", knowledge=known, test=lambda *claim: calls.append(claim) or 1.0)
    assert len(calls) == 435 - len(banned)


def test_conflicting_colliders_are_listed(chain):
    hidden = hw.DAG([*"wxyzh"], [("w", "x"), ("h", "x"), ("h", "y"), ("z", "y")])
    frame = chain.assign(w=chain.x**2)
    result = hw.discover(frame, "pc", test=DSeparation(hidden))
    assert result.graph.cpdag() == result.graph and len(result.graph.edges) == 3
    assert any("are left out" in note and "<-" in note for note in result.notes)
    marked = hw.discover(frame, "ic-star", test=DSeparation(hidden))
    assert edges(marked) == ["w o-> x", "x <-> y", "z o-> y"]


def test_the_test_follows_the_columns_and_gaps_are_noted(chain):
    labels = chain.apply(lambda column: pd.qcut(column, 3, labels=[*"pqr"]).astype(str))
    gappy = chain.mask(np.random.default_rng(0).random(chain.shape) < 0.1)
    cases = {
        "fisher-z": gappy,
        "mixed": chain.assign(z=labels.z),
        "chi-squared": labels[["x", "y"]],
    }
    for name, frame in cases.items():
        result = hw.discover(frame, "pc")
        assert result.options["test"] == name
        assert result.graph.adjacent("x") == ("y",)
        assert any("test by test" in note for note in result.notes) == (frame is gappy)


def test_strength_is_the_correlation_and_a_covariance_matrix_will_do(chain):
    result = hw.discover(chain.assign(z=-chain.z).cov(), "pc", rows=500)
    assert result.edges.sign.tolist() == [1, -1]
    assert result.edges.strength[0] == pytest.approx(chain.x.corr(chain.y))


def test_depth_bounds_the_sets(chain):
    assert len(hw.discover(chain, "pc", depth=0).edges) == 3


def test_a_users_function_fails_in_the_open(chain):
    with pytest.raises(ZeroDivisionError):
        hw.discover(chain, "pc", test=lambda x, y, given: 1 / len(given))
    with pytest.raises(hw.HeadwaterError, match=r"gave True .* Return a p-value"):
        hw.discover(chain, "pc", test=lambda x, y, given: True)


@pytest.mark.parametrize("width", [25, 120])
def test_a_dense_search_stops_on_time(width, chain, tmp_path):
    hw.discover(chain, "pc")
    rng, start = np.random.default_rng(0), time.monotonic()
    values = rng.normal(size=(2000, width)) + rng.normal(size=(2000, 1))
    result = hw.discover(values, "pc", alpha=0.9999, time_limit=0.2)
    assert result.cut_short and len(result.edges) > width
    assert time.monotonic() - start < 5
    result.save(tmp_path / "result.json")
    assert hw.load(tmp_path / "result.json").graph == result.graph


def test_a_stopped_search_draws_the_arrows_of_tiers_without_seeking_cycles(monkeypatch):
    monkeypatch.delattr(Precedence, "leads")
    rng, names = np.random.default_rng(0), [f"v{at}" for at in range(60)]
    frame = pd.DataFrame(rng.normal(size=(500, 60)) + rng.normal(size=(500, 1)), columns=names)
    known, cancel = hw.Knowledge(tiers=[names[:30], names[30:]]), threading.Event()
    cancel.set()
    graph = hw.discover(frame, "pc", knowledge=known, cancel=cancel).graph
    assert len(graph.edges) == 60 * 59 // 2
    assert all(graph.children(name) == tuple(names[30:]) for name in names[:30])


@pytest.mark.parametrize(("method", "other"), [("sgs", "pc"), ("ic", "pc"), ("ic-star", "fci")])
def test_an_exhaustive_search_refuses_a_wide_table(method, other):
    frame = twins.linear_table(0, 40, density=0.05)
    with pytest.raises(hw.HeadwaterError, match=f"at most 20. Use the method {other}, set depth"):
        hw.discover(frame, method)
    assert hw.discover(frame, method, depth=1).graph.edges


def test_interventions_and_unknown_rules_are_refused(chain):
    with pytest.raises(hw.HeadwaterError, match="cannot use interventions"):
        hw.discover(chain.assign(set=["x", ""] * 250), "pc", interventions="set")
    with pytest.raises(hw.HeadwaterError, match="Did you mean 'max-p'"):
        hw.discover(chain, "pc", colliders="maxp")
