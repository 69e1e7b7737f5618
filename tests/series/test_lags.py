"""Time series through `discover`: what must be found, and what must not."""

import time
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import headwater as hw
from headwater.methods.auto import Auto
from headwater.simulation.series import simulate_series

ROWS = 600
STEPS = np.arange(ROWS)[:, None]


def noise(rng, rows=ROWS, memory=0.0):
    return lfilter([1], [1, -memory], rng.normal(size=(rows + 50, 3)), axis=0)[50:]


def framed(values, **more):
    return pd.DataFrame(values, columns=list("abc")).assign(**{"t": range(len(values)), **more})


def panel(rng, units, rows, change):
    return pd.concat(framed(change(noise(rng, rows)), u=f"u{unit}") for unit in range(units))


def links(result):
    return set(result.edges[["source", "target", "lag"]].itertuples(index=False, name=None))


def delayed(lag, link=np.positive, seed=0):
    values = noise(np.random.default_rng(seed))
    values[lag:, 1] += link(values[:-lag, 0])
    return framed(values)


@pytest.mark.parametrize("method", ["auto", "pc", "ges", "pcmci-plus", "var-lingam"])
def test_one_link_at_lag_three_is_found_and_the_lag_is_reported(method):
    strict = {"alpha": 1e-4} if method.startswith("pc") else {}
    result = hw.discover(delayed(3).sample(frac=1, random_state=0), method, time="t", **strict)
    assert (links(result), result.lags) == ({("a", "b", 3)}, 3)
    assert any(note.startswith("The lag was chosen: 3") for note in result.notes)


@pytest.mark.parametrize("method", ["auto", "pc", "pcmci-plus", "var-lingam"])
def test_a_series_that_is_lagged_in_place_gives_the_result_of_a_copy(method, monkeypatch):
    data = simulate_series(4, 6000, gaussian=False, seed=1).data
    in_place = deepcopy(hw.discover(data, method, lags=2))
    monkeypatch.setattr("headwater.table.lagged._FEWEST_SHARED_ROWS", len(data))
    pd.testing.assert_frame_equal(in_place.edges, hw.discover(data, method, lags=2).edges)


def test_choosing_the_lag_leaves_time_for_the_search(monkeypatch):
    run = Auto.run

    def slow(method, table, knowledge, control):
        while not control.stopped:
            control.map(time.sleep, [0.01])
        return run(method, table, knowledge, control)

    options = {"method": "pcmci", "time": "t", "alpha": 1e-4, "time_limit": 2}
    hw.discover(delayed(1), **options)
    monkeypatch.setattr(Auto, "run", slow)
    result = hw.discover(delayed(1), **options)
    assert (links(result), result.cut_short) == ({("a", "b", 1)}, False)
    assert any("short of time" in note for note in result.notes)


def test_a_linear_search_chooses_the_lag_if_the_default_would_take_too_long(monkeypatch):
    monkeypatch.setattr("headwater.series.lags._SECONDS_A_CELL", 1)
    monkeypatch.setattr(Auto, "run", None)
    result = hw.discover(delayed(3), "pcmci", time="t", alpha=1e-4, time_limit=60)
    assert (links(result), result.lags) == ({("a", "b", 3)}, 3)
    assert any("short of time" in note for note in result.notes)


def test_the_chosen_lag_sees_a_link_with_no_correlation():
    assert links(hw.discover(delayed(5, np.square), time="t")) == {("a", "b", 5)}


@pytest.mark.parametrize(
    ("method", "settings"),
    [("auto", {"nonlinear": True}), ("var-lingam", {"gaussian": False, "instant": 0.6})],
)
def test_lagged_and_same_instant_edges_are_recovered(method, settings):
    series = simulate_series(6, 1500, seed=1, **settings)
    assert hw.compare(hw.discover(series.data, method, lags=2), series.edges).errors == 0


def test_var_lingam_gives_the_weights_and_a_direction_that_only_the_noise_shows():
    values = np.random.default_rng(0).uniform(-1, 1, (3000, 3))
    values[1:, 0] += 0.5 * values[:-1, 2]
    values[:, 1] += 0.8 * values[:, 0]
    values[1:, 1] -= 0.7 * values[:-1, 2]
    edges = hw.discover(framed(values), "var-lingam", time="t").edges
    weights = edges.set_index(["source", "target", "lag"]).weight.to_dict()
    expected = {("c", "a", 1): 0.5, ("a", "b", 0): 0.8, ("c", "b", 1): -0.7}
    assert weights == pytest.approx(expected, abs=0.05)


DRIFTS = {
    "a trend": lambda rng: framed(noise(rng) + 0.02 * STEPS),
    "a trend (": lambda rng: framed(noise(rng) + np.exp(STEPS / 150)),
    "a trend (in": lambda rng: framed(noise(rng) + 0.01 * (STEPS - 300) > 0),
    "after step 251": lambda rng: framed(noise(rng) + 4 * (STEPS > 250)),
    "a cycle of 50 steps": lambda rng: framed(noise(rng) + 3 * np.sin(STEPS * np.pi / 25)),
    "a weekly cycle": lambda rng: framed(
        noise(rng) + 3 * (STEPS % 7 > 4), t=pd.date_range("2020", periods=ROWS)
    ),
    "size of the noise": lambda rng: framed(rng.poisson(1 + STEPS / 50, (ROWS, 3))),
    "Logarithms": lambda rng: framed(np.exp(STEPS / [150, 200, 120] + 0.15 * noise(rng))),
    "a level for each unit": lambda rng: panel(rng, 200, 8, lambda x: x + 3 * rng.normal()),
    "a slope for each unit": lambda rng: panel(
        rng, 20, 40, lambda x: x + 0.2 * rng.normal() * STEPS[:40]
    ),
}


@pytest.mark.parametrize("words", DRIFTS)
def test_shared_drift_makes_no_edge_and_is_named(words):
    frame = DRIFTS[words](np.random.default_rng(0))
    timing = {"time": "t", "unit": "u" if "u" in frame else None, "lags": 2}
    result = hw.discover(frame, **timing)
    assert links(result) == set()
    assert any(words in note for note in result.notes)
    assert links(hw.discover(frame, detrend=False, **timing))


@pytest.mark.parametrize("rise", [0, 0.5])
def test_random_walks_follow_only_themselves(rise):
    frame = framed(noise(np.random.default_rng(2), memory=1) + rise * STEPS)
    assert links(hw.discover(frame, time="t")) == {(name, name, 1) for name in "abc"}


def test_a_link_survives_drift_missing_cells_and_categories():
    frame, rng = delayed(2), np.random.default_rng(1)
    frame["c"] = np.where(frame.b.shift() + rng.normal(size=ROWS) > 0, "wet", "dry")
    frame[["a", "b"]] += 0.02 * STEPS + 2 * np.sin(STEPS / 5)
    frame = frame.mask((rng.random(frame.shape) < 0.1) & (frame.columns != "t"))
    assert links(hw.discover(frame, time="t", lags=2)) == {("a", "b", 2), ("b", "c", 1)}


def test_no_lag_crosses_a_unit_or_a_gap():
    values = noise(np.random.default_rng(0))
    values[3::3, 1] = values[2:-1:3, 0] + 0.1 * values[3::3, 1]  # a link only across the breaks
    run = np.arange(ROWS) // 3
    assert ("a", "b", 1) in links(hw.discover(framed(values), time="t", lags=1))
    assert not links(hw.discover(framed(values, u=run), time="t", unit="u", lags=1))
    assert not links(hw.discover(framed(values, t=np.arange(ROWS) + 5 * run), time="t", lags=1))


def test_a_units_own_constant_is_set_aside():
    frame = delayed(1).assign(u=np.arange(ROWS) // 20, size=lambda f: np.sqrt(f.u))
    result = hw.discover(frame, time="t", unit="u", columns=["a", "b", "size"])
    assert (links(result), list(result.set_aside)) == ({("a", "b", 1)}, ["size"])


@pytest.mark.parametrize("method", ["auto", "pcmci-plus"])
def test_knowledge_holds_at_every_lag_or_at_a_named_one(method):
    def found(**known):
        strict = {"alpha": 1e-4} if method != "auto" else {}
        known = hw.Knowledge(**known)
        return links(hw.discover(delayed(2), method, time="t", lags=2, knowledge=known, **strict))

    link = {("a", "b", 2)}
    assert found(forbidden=[("a", "b")]) == found(tiers=[["b"], ["a"]]) == set()
    assert found(context=["b"]) == found(forbidden=[("a[t-2]", "b")]) == set()
    assert found(forbidden=[("a[t-1]", "b"), ("b", "a")]) == found(required=[("a", "b")]) == link
    assert found(required=[("c", "a"), ("b[t-1]", "a")]) == {*link, ("c", "a", 0), ("b", "a", 1)}


def test_confidence_and_a_target():
    result = hw.discover(delayed(2), time="t", lags=2, confidence=True, target="a")
    assert links(result) == {("a", "b", 2)}
    assert result.edges.confidence[0] > 0.9
    assert list(result.variables.index) == ["a", "b"]
    assert "lag" in result.near_misses


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"time": "T"}, "Did you mean 't'"),
        ({"lags": -1}, "lags"),
        ({"lags": 599}, "fewer lags"),
        ({"detrend": False}, "Give time or lags"),
        ({"time": "t", "stream": True}, "Leave stream out"),
        ({"lags": 1, "knowledge": hw.Knowledge(required=[("a[t-2]", "b")])}, "Raise lags"),
        ({"lags": 1, "knowledge": hw.Knowledge(required=[("a", "b[t-1]")])}, "as an effect"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(hw.HeadwaterError, match=words):
        hw.discover(delayed(1), **options)


def test_a_wild_cell_neither_hides_a_trend_nor_bends_it():
    frame = delayed(1)
    frame[["a", "b", "c"]] += 0.02 * STEPS
    frame.loc[100, "a"] = 99_999
    assert links(hw.discover(frame, time="t")) == {("a", "b", 1)}


def test_units_of_very_different_sizes_share_a_link():
    frame = delayed(1).assign(u=np.arange(ROWS) // 30)
    sizes = np.exp(1.5 * np.random.default_rng(0).normal(size=20))[frame.u, None]
    frame[["a", "b", "c"]] = (frame[["a", "b", "c"]] + 5) * sizes
    assert links(hw.discover(frame, time="t", unit="u")) == {("a", "b", 1)}


def crossing(result):
    return {link for link in links(result) if link[0] != link[1]}


GROWTH = {
    "a growing factor": lambda shocks: np.exp(STEPS / [150, 200, 120] + 0.15 * shocks),
    "compound returns": lambda shocks: np.exp((0.005 + 0.03 * shocks).cumsum(axis=0)),
    "widening noise": lambda shocks: np.exp(STEPS / 200) * shocks,
    "random walks": lambda shocks: shocks.cumsum(axis=0),
}


@pytest.mark.parametrize("kind", GROWTH)
def test_growth_and_wandering_make_few_edges_and_hide_none(kind):
    def found(frame):
        return crossing(hw.discover(framed(GROWTH[kind](frame)), time="t", lags=2))

    assert sum(bool(found(noise(np.random.default_rng(seed)))) for seed in range(10)) <= 1
    linked = delayed(1, lambda cause: 0.3 * cause)[list("abc")].to_numpy()
    assert {link[:2] for link in found(linked)} == {("a", "b")}


def test_a_link_between_steps_is_named_and_one_between_levels_keeps_them():
    walks = delayed(3, lambda cause: 0.3 * cause)[list("abc")].cumsum()
    result = hw.discover(framed(walks), time="t")
    assert crossing(result) == {("a", "b", 3)}
    assert any("by their steps" in note for note in result.notes)
    walks["b"] = walks.a.shift().fillna(0) + np.random.default_rng(1).normal(size=ROWS)
    assert links(hw.discover(framed(walks), time="t")) == {
        ("a", "a", 1),
        ("c", "c", 1),
        ("a", "b", 1),
    }


def test_a_skewed_steady_series_keeps_its_scale():
    frame = framed(np.exp(noise(np.random.default_rng(0), memory=0.5)))
    assert not any("Logarithms" in note for note in hw.discover(frame, time="t", lags=1).notes)


@pytest.mark.parametrize("memory", [0.8, 1])
def test_short_persistent_units_are_given_no_levels(memory):
    rng = np.random.default_rng(0)
    frame = pd.concat(framed(noise(rng, 6, memory), u=unit) for unit in range(100))
    result = hw.discover(frame, time="t", unit="u", lags=2)
    assert links(result) == {(name, name, 1) for name in "abc"}
    assert not any("level" in note for note in result.notes)


def test_rows_against_the_order_of_their_dates_are_refused_without_time():
    frame = delayed(1).assign(t=pd.date_range("2020", periods=ROWS))
    assert links(hw.discover(frame, lags=1)) == {("a", "b", 1)}
    with pytest.raises(hw.HeadwaterError, match="Give time='t'"):
        hw.discover(frame[::-1], lags=1)
    with pytest.raises(hw.HeadwaterError, match="sort_index"):
        hw.discover(frame.set_index("t").sample(frac=1, random_state=0), lags=1)
    assert links(hw.discover(frame[::-1], lags=1, exclude="t")) == {("b", "a", 1)}


def test_random_walks_are_not_linked_for_want_of_lags():
    assert not links(
        hw.discover(framed(noise(np.random.default_rng(0), memory=1)), lags=0, time="t")
    )
