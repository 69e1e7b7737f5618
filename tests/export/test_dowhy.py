"""A discovered graph, handed to DoWhy."""

import numpy as np
import pandas as pd
import pytest

import headwater as hw

dowhy = pytest.importorskip("dowhy", reason="DoWhy is not installed")


@pytest.mark.parametrize("form", ["networkx", ".gml", ".dot"])
def test_dowhy_finds_the_effect_on_our_graph(tmp_path, form):
    wealth, coupon, *noise = np.random.default_rng(0).normal(size=(5, 4000))
    visits = wealth + coupon + noise[0]
    spend = 2 * visits + 3 * wealth + noise[1]
    data = pd.DataFrame({"spend": spend, "visits": visits, "wealth": wealth, "coupon": coupon})
    data["points"] = spend + visits + 2 * noise[2]  # Adjusting for every column would go wrong.
    result = hw.discover(data, "order", threads=1)
    graph = result.to_networkx()
    if form != "networkx":
        result.save(graph := str(tmp_path / f"graph{form}"))

    model = dowhy.CausalModel(data, "visits", "spend", graph=graph)
    estimand = model.identify_effect(proceed_when_unidentifiable=True)
    estimate = model.estimate_effect(estimand, "backdoor.linear_regression")
    assert np.polyfit(visits, spend, 1)[0] == pytest.approx(3, abs=0.1)
    assert estimate.value == pytest.approx(2, abs=0.05)
