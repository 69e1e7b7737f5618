import ctypes
import math
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import pytest

import headwater as hw
from headwater.scores.categorical import CategoricalScore
from headwater.scores.choice import Recipe
from headwater.scores.interface import MOVES, NODE, PARENTS, SURVEY, TASK
from headwater.scores.penalty import Penalty
from headwater.table import load_table
from tests import twins

PENALTIES = [None, 1, 2.5]
SHAPES = {
    "binary": ([2] * 7, 400),
    "mixed": ([2, 3, 4, 5, 3, 2, 4], 600),
    "padded indicators": ([6, 7, 6, 8, 6, 7], 3000),
    "many levels": ([40, 40, 3, 60, 2, 25], 2000),
    "more combinations than rows": ([9, 8, 9, 7, 9, 8, 9, 2], 60),
}


def families(size):
    rng = np.random.default_rng(size)
    for count in [0, 0, 0, 1, 1, 1, 2, 2, *range(3, size)]:
        node, *parents = rng.permutation(size)[: count + 1].tolist()
        yield node, sorted(parents)


def survey(score, node, parents, candidates):
    """Ask as the search does. Gives the cost, and the promise of each listed variable."""
    scorer = score.scorer()
    query = scorer.query.record
    query.head[[NODE, PARENTS, TASK]] = node, len(parents), SURVEY
    query.variables[: len(parents)] = parents
    query.open[candidates] = 1
    answer = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64)(scorer.function)
    cost = answer(scorer.data, scorer.query.address)
    moves = query.head[MOVES]
    return cost, dict(zip(query.variables[:moves].tolist(), query.promise[:moves], strict=True))


def assert_agrees(score, twin):
    """The costs are the twin's, and the proposals are just the open additions that improve."""
    proposed = 0
    for node, parents in families(score.size):
        expected = twin(node, parents)
        assert score.cost(node, parents) == pytest.approx(expected, rel=1e-9, abs=1e-4)
        others = [at for at in range(score.size) if at != node and at not in parents]
        better = {at for at in others if twin(node, [*parents, at]) < expected}
        for candidates in (others, others[::2]):
            cost, promises = survey(score, node, parents, candidates)
            assert cost == pytest.approx(expected, rel=1e-9, abs=1e-4)
            assert promises.keys() - parents == better.intersection(candidates)
            assert all(promises[at] > 0 for at in promises.keys() - parents)
        for parent in parents:
            if twin(node, [at for at in parents if at != parent]) < expected:
                assert promises[parent] > 0
        proposed += len(better)
    return proposed


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("rows", [25, 500])
def test_gaussian_costs_and_proposals(rows, penalty):
    frame = twins.linear_table(rows, 12, rows)
    twin = partial(twins.gaussian_cost, frame.to_numpy(), penalty=penalty)
    assert assert_agrees(Recipe("gaussian", penalty).build(load_table(frame)), twin) > 0


def test_gaussian_strength_and_sign_are_the_partial_correlation():
    frame = twins.linear_table(1, 9)
    values, score = frame.to_numpy(), Recipe("gaussian", 1).build(load_table(frame))
    for node, parents in families(9):
        expected = []
        for parent in parents:
            rest = [at for at in parents if at != parent]
            pair = [twins.residual(values, at, rest) for at in (node, parent)]
            expected.append(np.corrcoef(pair)[0, 1])
        found = score.explain([(node, parents)])
        assert found.strength * found.sign == pytest.approx(expected, abs=1e-6)


def categorical_score(codes, penalty, bdeu):
    return CategoricalScore(codes, Penalty.choose(penalty, *codes.shape[::-1]), float(bdeu))


@pytest.mark.parametrize("bdeu", [False, True])
@pytest.mark.parametrize("penalty", [None, 1, 0.013])
@pytest.mark.parametrize("shape", SHAPES)
def test_categorical_costs_and_proposals(shape, penalty, bdeu):
    codes = twins.category_codes(0, *SHAPES[shape])
    twin = partial(twins.categorical_cost, codes, penalty=penalty, bdeu=bdeu)
    proposed = assert_agrees(categorical_score(codes, penalty, bdeu), twin)
    assert proposed > 0 or penalty != 0.013


def named_score(name, codes, penalty):
    frame = pd.DataFrame(codes.T).add_prefix("v")
    return Recipe(name, penalty).build(load_table(frame, types=dict.fromkeys(frame, "categorical")))


@pytest.mark.parametrize("shape", ["binary", "mixed", "more combinations than rows"])
def test_k2_is_the_formula_of_cooper_and_herskovits(shape):
    codes = twins.category_codes(0, *SHAPES[shape])

    def twin(node, parents):
        levels, groups, likelihood = int(codes[node].max()) + 1, {}, Fraction(1)
        for row in codes.T.tolist():
            groups.setdefault(tuple(row[at] for at in parents), []).append(row[node])
        for seen in groups.values():
            cells = math.prod(math.factorial(seen.count(level)) for level in range(levels))
            likelihood *= Fraction(cells, math.perm(len(seen) + levels - 1, len(seen)))
        return 2 * (math.log(likelihood.denominator) - math.log(likelihood.numerator))

    assert assert_agrees(named_score("k2", codes, 1), twin) > 0


@pytest.mark.parametrize("penalty", [None, 1, 0.5])
def test_mdl_is_the_length_of_the_graph_the_tables_and_the_data(penalty):
    levels, rows = SHAPES["mixed"]
    codes = twins.category_codes(0, levels, rows)

    def twin(node, parents):
        entries = math.prod(levels[at] for at in parents) * (levels[node] - 1)
        bits = (
            len(parents) * math.log2(len(levels)) + (penalty or 1) * entries * math.log2(rows) / 2
        )
        return 2 * (bits * math.log(2) - twins.categorical_likelihood(codes, node, parents))

    assert assert_agrees(named_score("mdl", codes, penalty), twin) > 0


@pytest.mark.parametrize("bdeu", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_categorical_strength_is_from_the_conditional_information(shape, bdeu):
    codes = twins.category_codes(1, *SHAPES[shape])
    score, fit = categorical_score(codes, 1, bdeu), partial(twins.categorical_likelihood, codes)
    for node, parents in families(len(codes)):
        gains = [fit(node, parents) - fit(node, set(parents) - {at}) for at in parents]
        found = score.explain([(node, parents)])
        expected = 1 - np.exp(-2 * np.array(gains) / codes.shape[1])
        assert found.strength**2 == pytest.approx(expected, abs=1e-9)
        assert not found.sign.any()


@pytest.mark.parametrize("name", ["categorical", "bdeu"])
def test_a_categorical_search_reaches_the_optimum(name):
    codes = twins.category_codes(2, [2, 3, 3, 2, 4], 500)
    frame = pd.DataFrame(np.array(list("wxyz"))[codes.T], columns=list("abcde"))
    costs = {
        (node, parents): twins.categorical_cost(codes, node, parents, None, name == "bdeu")
        for node in range(5)
        for parents in twins.subsets(set(range(5)) - {node})
    }
    assert hw.discover(frame, "order", score=name).cost == pytest.approx(twins.least_cost(5, costs))


@pytest.mark.parametrize(
    ("score", "words"),
    [("gaussian", "'colour'"), ("bdeu", "'v0'"), ("categorical", "'v0'"), ("bdue", "'bdeu'")],
)
def test_an_unsuitable_score_is_refused(score, words):
    frame = twins.linear_table(0, 2).assign(colour=["red", "green", "blue"] * 100)
    with pytest.raises(hw.HeadwaterError, match=words):
        hw.discover(frame, "order", score=score)


@pytest.mark.parametrize("seed", range(3))
def test_a_function_gives_the_result_of_the_built_in_score(seed):
    frame = twins.linear_table(seed, 6, density=0.5)
    values, place = frame.to_numpy(), frame.columns.get_loc

    def bic(variable, parents):
        return -twins.gaussian_cost(values, place(variable), list(map(place, parents)), 2) / 2

    ours = hw.discover(frame, "order", score=bic, threads=2)
    built_in = hw.discover(frame, "order", score="gaussian", penalty=2)
    assert ours.graph == built_in.graph
    assert ours.cost == pytest.approx(built_in.cost)
    assert ours.options["score"] == "bic"


def test_an_exception_in_a_function_reaches_the_caller():
    def broken(variable, parents):
        if len(parents) == 2:
            raise KeyError("from the score")
        return len(parents)

    with pytest.raises(KeyError, match="from the score"):
        hw.discover(twins.linear_table(0, 4), "order", score=broken)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, None, "1"])
def test_a_function_must_give_a_number(value):
    with pytest.raises(hw.HeadwaterError, match="score function gave"):
        hw.discover(twins.linear_table(0, 3), "order", score=lambda *_: value)


def test_minus_infinity_rules_a_family_out():
    def one_parent(variable, parents):
        return len(parents) if len(parents) < 2 else -math.inf

    result = hw.discover(twins.linear_table(0, 5), "order", score=one_parent)
    assert (len(result.edges), result.cost) == (4, -8)


def test_a_function_takes_no_penalty():
    with pytest.raises(hw.HeadwaterError, match="penalty"):
        hw.discover(twins.linear_table(0, 3), "order", score=lambda *_: 0, penalty=2)
