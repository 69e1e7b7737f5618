"""Marks, Zhang's rules and the PAG of a DAG."""

from itertools import combinations

import numpy as np
import pytest

import headwater as hw
from headwater.graph.ancestral import Mark, Marks
from headwater.graph.ancestral_rules import apply_rules
from tests import ancestral_twin as twin


def marked(text, tiers=()):
    """Marks from edges like "0o>1", with the mark at each node beside it."""
    edges = [(int(a), Mark(one), Mark(other), int(b)) for a, one, other, b in text.split()]
    marks = Marks(8, [(a, b) for a, _, _, b in edges], tiers)
    for a, one, other, b in edges:
        marks.put(one, a, b)
        marks.put(other, b, a)
    return marks


def spelt(marks, a, b):
    return marks.at[a][b].value + marks.at[b][a].value


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        pytest.param("2o>0 0oo1", "->", id="1"),
        pytest.param("0->2 2>>1 0oo1", "o>", id="2"),
        pytest.param("2o>1 3o>1 2oo0 3oo0 0oo1", "o>", id="3"),
        pytest.param("3o>2 2>>0 2->1 0o>1", ">>", id="4"),
        pytest.param("0oo1 1oo2 2oo3 3oo0", "--", id="5"),
        pytest.param("2--0 0oo1 1oo2", "-o", id="6"),
        pytest.param("2-o0 0oo1", "-o", id="7"),
        pytest.param("0->2 2->1 0o>1", "->", id="8"),
        pytest.param("0oo2 2oo3 3o>1 0o>1", "->", id="9"),
        pytest.param("0oo2 0oo3 2->1 3->1 0o>1", "->", id="10"),
    ],
)
def test_each_rule_settles_its_mark(edges, expected):
    marks = marked(edges)
    apply_rules(marks, lambda path: True, selection_bias=True)
    assert spelt(marks, 0, 1) == expected


def test_no_arrow_closes_a_cycle_or_leads_to_an_earlier_tier():
    cycle, detour = marked("0->1 1->2 2oo0"), marked("1->2 2oo0", tiers=[0, 1, -1])
    for marks in (cycle, detour):
        marks.direct(2, 0)
        assert spelt(marks, 2, 0) == "o>"


def test_the_rules_are_complete_under_selection_bias():
    met = set()
    for seed in range(150):
        rng = np.random.default_rng(seed)
        arrows = twin.random_dag(seed, 5, 1, 0.15)
        arrows += [(int(a), 6 + k) for k in range(3) for a in rng.choice(5, 2, replace=False)]
        truth = twin.independences(5, arrows, selected=[6, 7, 8])
        pairs = [(a, b) for a, b in combinations(range(5), 2) if not truth[:, a, b].any()]
        if len(pairs) > 6:
            continue

        def is_collider(path, truth=truth):
            subsets = np.flatnonzero(truth[:, path[0], path[-1]])
            return not subsets[0] >> (4 - path[-2]) & 1

        marks = Marks(5, pairs)
        for triple in filter(is_collider, marks.unshielded()):
            marks.put_collider(*triple)
        apply_rules(marks, is_collider, selection_bias=True)
        found = {pair: spelt(marks, *pair) for pair in pairs}
        assert found == twin.true_marks(truth, selection=True), seed
        met.update(found.values())
    assert {"--", "-o", "o-"} <= met


def test_a_tail_opposite_a_circle_is_shown_as_two_circles():
    assert [edge.kind for edge in marked("0-o1 2o-3").edges("abcd")] == ["nondirected"] * 2


def test_an_unknown_hidden_node_is_refused():
    with pytest.raises(hw.HeadwaterError, match="rain"):
        hw.DAG(["rain", "mud"], [("rain", "mud")]).pag(hidden=["rian"])
