from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import headwater as hw
from headwater.graph import Edge
from headwater.report import render_report
from headwater.report.directions import Directions
from headwater.report.paths import portable_command
from headwater.report.plots import GRID, Plotter
from headwater.table import load_table


def values(plot, axis, places):
    return plot[axis]["low"] + np.array(places) / GRID * (plot[axis]["high"] - plot[axis]["low"])


def test_a_plot_recovers_a_curve_behind_a_confounder():
    z, x, noise = np.random.default_rng(0).normal(size=(3, 2000))
    x = x + z
    y = np.sin(x) + 5 * z + 0.2 * noise
    y[::10] = np.nan
    plot = Plotter(load_table({"x": x, "y": y, "z": z}), 1).plot("x", "y", ["z"])
    across, up = values(plot, "x", plot["fitX"]), values(plot, "y", plot["fitY"][0])
    assert plot["rows"] == 1800
    assert (up - np.sin(across))[abs(across) < 3].std() < 0.05


def test_a_category_is_plotted_as_shares_by_level():
    frame = pd.DataFrame({"x": list("aaaabbbbcccc") * 30, "y": list("uuuvvvwwuvww") * 30})
    plot = Plotter(load_table(frame), 1).plot("x", "y", [])
    assert (plot["x"]["levels"], plot["shares"]) == (list("abc"), list("uvw"))
    shares = pd.crosstab(frame["y"], frame["x"], normalize="columns").to_numpy()
    assert values(plot, "y", plot["fitY"]) == pytest.approx(shares, abs=0.002)


@pytest.mark.parametrize(
    ("edge", "reason"),
    [
        (Edge("a", "c"), "collider: a and b"),
        (Edge("c", "d"), "Other arrows force it"),
        (Edge("e", "f"), "rules out that f causes e"),
        (Edge("g", "h"), "shape of the links"),
        (Edge("i", "j"), "requires"),
    ],
)
def test_why_an_edge_is_directed(empty, edge, reason):
    graph = hw.PDAG(list("abcdefghij"), map(tuple, ["ac", "bc", "cd", "ef", "gh", "ij"]))
    known = hw.Knowledge(tiers=[["e"], ["f"]], required=[("i", "j")])
    assert reason in Directions(replace(empty, graph=graph, knowledge=known)).why(edge)


def test_folders_and_set_aside_cells_stay_out(tmp_path):
    frame = pd.read_csv("examples/orchard.csv")
    frame["person"] = [f"private-{row}" for row in range(len(frame))]
    frame.to_csv(tmp_path / "my data.csv", index=False)
    result = hw.discover(tmp_path / "my data.csv", "order")
    page = render_report(result)
    assert "<strong>person</strong>" in page
    assert "private-" not in page
    assert tmp_path.name not in page
    assert portable_command(result) == "headwater discover 'my data.csv' --method order"
    call = replace(result, command=f"headwater.discover({str(tmp_path / 'a.csv')!r}, seed=1)")
    assert portable_command(call) == "headwater.discover('a.csv', seed=1)"


def test_no_rows_no_plots(orchard):
    synthetic = replace(orchard.table, from_covariance=True)
    for table, reason in [(None, "holds no data"), (synthetic, "was a covariance matrix")]:
        page = render_report(replace(orchard, table=table))
        assert reason in page
        assert '"dotX"' not in page
        assert "embed a sample" not in page


def test_a_target_is_not_checked():
    page = render_report(hw.discover("examples/orchard.csv", "order", target="harvest"))
    assert "not checked: it shows only the edges at the target" in page


def test_a_refusal_stands_in_for_the_check_or_the_picture(orchard, monkeypatch):
    def refuse(*_, **__):
        raise hw.HeadwaterError("Too few rows.")

    monkeypatch.setattr("headwater.checking.check", refuse)
    monkeypatch.setattr("headwater.pictures.rendering.MOST_NODES", 5)
    page = render_report(orchard)
    assert "The graph was not checked. Too few rows." in page
    assert "a picture holds at most 5" in page
