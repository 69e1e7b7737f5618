import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from headwater.scores.categorical import CENTRED, CategoricalScore
from headwater.scores.choice import Recipe
from headwater.scores.penalty import Penalty
from headwater.table import load_table
from headwater.table.interventions import with_interventions
from tests import twins


@pytest.mark.parametrize("penalty", [None, 2])
def test_a_linear_gaussian_family_costs_what_least_squares_says(penalty):
    rows, size = 1000, 5
    frame = twins.linear_table(1, size, rows, density=0.6)
    score, values = Recipe("flexible", penalty).build(load_table(frame)), frame.to_numpy()
    price = (penalty or 1) * math.log(rows) + (0 if penalty else 1.35 * 2 * math.log(size))
    for node in range(size):
        for parents in twins.subsets(set(range(size)) - {node}):
            fit, count = twins.gaussian_cost(values, node, parents, 0), len(parents)
            expected = fit + count * price * rows / (rows - 2 - count)
            assert score.cost(node, parents) == pytest.approx(expected, abs=0.3)


def test_equivalent_linear_gaussian_dags_tie():
    score = Recipe("flexible").build(load_table(twins.linear_table(1, 4, 1000, density=1)))
    totals = [
        sum(score.cost(node, order[:at]) for at, node in enumerate(order))
        for order in permutations(range(4))
    ]
    assert max(totals) < -100
    assert np.ptp(totals) < 1e-6


@pytest.mark.parametrize("penalty", [None, 2.5])
@pytest.mark.parametrize(("levels", "rows"), [([2, 3, 4, 2, 5], 500), ([9, 8, 2, 7], 60)])
def test_the_dirichlet_score_is_its_formula(levels, rows, penalty):
    codes, size = twins.category_codes(0, levels, rows), len(levels)
    score, centred = CategoricalScore(codes, Penalty.choose(penalty, rows, size), CENTRED), 0
    for node in range(size):
        for parents in map(sorted, twins.subsets(set(range(size)) - {node})):
            expected = twins.dirichlet_cost(codes, node, parents, penalty)
            assert score.cost(node, parents) == pytest.approx(expected, abs=1e-4)
            centred += expected < twins.categorical_cost(codes, node, parents, penalty, True)
    assert 0 < centred < size * 2 ** (size - 1)


def test_a_variable_is_scored_on_the_rows_in_which_it_was_not_set():
    frame = twins.linear_table(0, 3, density=1)
    cells = pd.Series(["v0", "", "v0,v1"] * 100)
    score = Recipe("gaussian", 2).build(with_interventions(load_table(frame), cells, list(frame)))
    for node, name in enumerate(frame):
        free, parents = frame[~cells.str.contains(name)].to_numpy(), {0, 1, 2} - {node}
        expected = twins.gaussian_cost(free, node, parents, 2)
        assert score.cost(node, parents) == pytest.approx(expected, abs=1e-3)
