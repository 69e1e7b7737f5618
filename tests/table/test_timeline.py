import pickle

import numpy as np
import pandas as pd
import pytest

from headwater import HeadwaterError
from headwater.table import load_table, read_frame
from headwater.table.lagged import lagged_table
from headwater.table.statistics import correlation
from headwater.table.timeline import read_timeline


def timeline(times, **others):
    frame = read_frame({"t": times, "x": np.sin(np.arange(len(times))), **others})
    return read_timeline(frame, "t", "u" if others else None)


@pytest.mark.parametrize(
    ("freq", "form", "step"),
    [
        ("D", "%Y-%m-%d", "1 day"),
        ("D", "%d/%m/%Y", "1 day"),
        ("D", "%m/%d/%Y", "1 day"),
        ("D", "%d.%m.%y", "1 day"),
        ("D", "%b %d, %Y", "1 day"),
        ("D", "%Y%m%d", "1 day"),
        ("D", "%y-%m-%d", "1 day"),
        ("D", "%d%m%Y", "1 day"),
        ("D", "%m%d%Y", "1 day"),
        ("MS", "%Y %b", "1 month"),
        ("MS", "%m-%Y", "1 month"),
        ("h", "%Y-%m-%d %H:%M CEST", "1 hour"),
        ("B", "%Y/%m/%d", "1 business day"),
        ("MS", "%d/%m/%Y", "1 month"),
        ("ME", "%Y-%m-%d", "1 month"),
        ("MS", "%Y-%m", "1 month"),
        ("MS", "%Y%m", "1 month"),
        ("MS", "%b-%y", "1 month"),
        ("W-MON", "%G-W%V", "1 week"),
        ("QS", "%d %B %Y", "3 months"),
        ("15min", "%m/%d/%Y %I:%M %p", "15 minutes"),
        ("h", "%Y-%m-%dT%H:%M:%S+01:00", "1 hour"),
        ("10min", "%H:%M", "10 minutes"),
    ],
)
def test_shuffled_dates_in_any_spelling_make_one_unbroken_series(freq, form, step):
    shuffle = np.random.default_rng(0).permutation(60)
    found = timeline(pd.date_range("2021-01-01", periods=60, freq=freq).strftime(form)[shuffle])
    assert shuffle[found.order].tolist() == found.history.tolist() == list(range(60))
    assert found.step == step


def test_quarters_and_times_of_day_past_midnight():
    assert timeline([f"{2000 + k // 4}-Q{k % 4 + 1}" for k in range(9)]).history[-1] == 8
    assert timeline([f"{(20 + k) % 24}:00" for k in range(60)]).history[-1] == 59


def test_no_lag_crosses_a_unit_or_a_gap():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame([(u, t) for u in range(6) for t in range(30)], columns=["u", "t"])
    frame = frame.assign(x=1000.5 * frame["u"] + frame["t"], y=rng.normal(size=180))
    frame = frame.sample(frac=0.9, random_state=0)
    timeline = read_timeline(frame, "t", "u")
    window = lagged_table(load_table(frame[["x", "y"]]), timeline, 2, timeline.with_history(2))
    assert window.names == ("x", "y", "x[t-1]", "y[t-1]", "x[t-2]", "y[t-2]")
    have = set(frame["x"])
    assert set(window.values[0]) == {x for x in have if {x - 1, x - 2} <= have}
    assert (window.values[0] - window.values[4] == 2).all()


@pytest.mark.parametrize("lags", [0, 1, 4])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_long_series_is_lagged_without_a_copy_and_correlates_as_a_copy_does(lags, shuffled):
    rng, rows = np.random.default_rng(1), 6000
    cells = rng.normal(size=(3, rows)).cumsum(axis=1) + np.array([[0], [1e6], [0]])
    cells[2, [0, -1]] = 1e9, -1e4
    frame = pd.DataFrame(cells.T, columns=list("abc")).assign(t=range(rows))
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    timeline = read_timeline(frame, "t")
    window = lagged_table(load_table(frame[list("abc")]), timeline, lags, np.arange(lags, rows))
    plain = np.concatenate([cells[:, lags - lag : rows - lag] for lag in range(lags + 1)])
    assert correlation(window) == pytest.approx(np.corrcoef(plain), abs=1e-9)
    assert window.arranged.order is not None
    assert (pickle.loads(pickle.dumps(window)).values == plain).all()
    assert (window.values == plain).all()
    assert (window.scaling.reach == np.abs(plain).max(axis=1)).all()


def test_a_repeated_hour_breaks_the_series_and_is_named():
    local = pd.date_range("2023-10-28", periods=200, freq="30min", tz="Europe/Berlin")
    found = timeline(local.strftime("%Y-%m-%d %H:%M"))
    assert (np.diff(found.order)[found.follows[1:]] == 1).all()
    assert any("4 rows share a time" in note for note in found.notes)
    assert timeline(local).history[-1] == 199


def test_a_copied_row_goes_without_a_break():
    frame = pd.DataFrame({"t": [1, 2, 2, 3, None], "x": [5, 6, 6, 7, 8]})
    assert read_timeline(frame, "t").history.tolist() == [0, 1, 2]


def test_refusals_name_the_cause():
    panel = pd.DataFrame({"t": [*range(9)] * 2, "shop": ["a"] * 9 + ["b"] * 9, "x": range(18)})
    with pytest.raises(HeadwaterError, match="give unit='shop'"):
        read_timeline(panel, "t")
    with pytest.raises(HeadwaterError, match="'soon' in data row 3"):
        timeline(["2024-01-01", "2024-01-02", "soon", "2024-01-04"])
    with pytest.raises(HeadwaterError, match="not evenly spaced"):
        timeline(np.random.default_rng(0).exponential(size=200).cumsum())
    with pytest.raises(HeadwaterError, match="Did you mean 'shop'"):
        read_timeline(panel, "t", "Shop")
