from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import headwater as hw
from tests import twins


@pytest.fixture
def chain():
    steps = np.random.default_rng(0).normal(size=(1000, 3))
    return pd.DataFrame(steps.cumsum(axis=1), columns=["X", "Y", "Z"])


def edges(data, **knowledge):
    graph = hw.discover(data, "order", knowledge=hw.Knowledge(**knowledge)).graph
    return [line.strip() for line in str(graph).splitlines() if "--" in line]


def test_a_required_edge_without_support_is_marked_and_noted():
    frame = twins.linear_table(0, 2, density=0).set_axis(["A", "B"], axis=1)
    result = hw.discover(frame, knowledge=hw.Knowledge(required=[("A", "B")]))
    rows = result.edges[["source", "target", "kind", "imposed"]].to_numpy().tolist()
    assert rows == [["A", "B", "directed", True]]
    assert any("A -> B" in note and "do not support" in note for note in result.notes)


def test_a_required_edge_with_support_orients_what_follows(chain):
    assert edges(chain, required=[("X", "Y")]) == ["X --> Y", "Y --> Z"]
    assert not hw.discover(chain, knowledge=hw.Knowledge(required=[("X", "Y")])).notes


@pytest.mark.parametrize(
    "ban", [{"forbidden": [("X", "Z"), ("Z", "X")]}, {"no_edge": [("X", "Z")]}]
)
def test_banning_an_absent_pair_makes_no_collider(chain, ban):
    assert edges(chain, **ban) == edges(chain) == ["X --- Y", "Y --- Z"]


def test_true_tiers_add_no_edge(chain):
    assert edges(chain, tiers=[["X"], ["Y"], ["Z"]]) == ["X --> Y", "Y --> Z"]


def test_tiers_hold_through_a_variable_in_no_tier(chain):
    graph = hw.discover(chain, "order", knowledge=hw.Knowledge(tiers=[["X"], ["Z"]])).graph
    assert "X" not in graph.descendants("Z")
    # X <- Y <- Z is the only member of the class that has Z -> Y, and the tiers rule it out.
    assert graph.parents("Z") == ("Y",)


def test_forbidding_a_direction_leaves_the_other(chain):
    assert edges(chain[["X", "Y"]], forbidden=[("X", "Y")]) == ["Y --> X"]
    assert edges(chain[["X", "Y"]], no_edge=[("X", "Y")]) == []


def test_a_misspelt_name_is_refused_before_any_search(chain):
    asked, known = [], hw.Knowledge(required=[("incme", "Y")])
    with pytest.raises(hw.HeadwaterError, match="Did you mean 'income'"):
        frame = chain.rename(columns={"X": "income"})
        hw.discover(frame, "order", knowledge=known, score=lambda *family: asked.append(family))
    assert not asked


@pytest.mark.parametrize(
    ("knowledge", "words"),
    [
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, r"cycle: (\w) -> \w -> \w -> \1"),
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "both required and forbidden"),
        ({"required": [("a", "b")], "no_edge": [("b", "a")]}, "both required and forbidden"),
        ({"tiers": [["a"], ["b"]], "required": [("b", "c"), ("c", "a")]}, "later tier"),
        ({"tiers": [["a"], ["a", "b"]]}, "More than one tier holds 'a'"),
        ({"required": ("a", "b")}, "not a pair"),
        ({"forbidden": [("a", "a")]}, "not a pair"),
        ({"tiers": "ab"}, "as a list"),
    ],
)
def test_contradictory_or_malformed_knowledge_is_refused(knowledge, words):
    with pytest.raises(hw.HeadwaterError, match=words):
        hw.Knowledge(**knowledge)


def test_required_edges_must_fit_max_parents(chain):
    known = hw.Knowledge(required=[("X", "Z"), ("Y", "Z")])
    with pytest.raises(hw.HeadwaterError, match="'Z' has 2 required parents"):
        hw.discover(chain, "order", knowledge=known, max_parents=1)


def test_knowledge_of_an_excluded_column_is_noted(chain):
    result = hw.discover(chain, knowledge=hw.Knowledge(required=[("Y", "Z")]), exclude=["Z"])
    assert any("'Z' was not used" in note for note in result.notes)


def test_forbidden_pairs_are_never_scored():
    frame = twins.linear_table(0, 30, rows=100, density=0.05)
    values, place = frame.to_numpy(), frame.columns.get_loc
    banned = [pair for at, pair in enumerate(combinations(frame, 2)) if at % 10]

    def families_scored(known):
        asked = []

        def bic(variable, parents):
            asked.append((variable, parents))
            return -twins.gaussian_cost(values, place(variable), list(map(place, parents)), 2) / 2

        hw.discover(frame, "order", knowledge=known, score=bic, restarts=0)
        return asked

    few = families_scored(hw.Knowledge(no_edge=banned))
    pairs = {frozenset([variable, parent]) for variable, parents in few for parent in parents}
    assert pairs.isdisjoint(map(frozenset, banned))
    assert len(few) < len(families_scored(None)) / 5


def test_a_file_gives_the_same_as_the_object(chain, tmp_path):
    path = tmp_path / "known.toml"
    path.write_text('tiers = [["Z"], ["X", "Y"]]\n')
    expected = hw.DAG(["X", "Y", "Z"], [("Z", "Y"), ("Y", "X")])
    assert hw.discover(chain, "order", knowledge=path).graph == expected


@pytest.mark.parametrize(
    ("text", "words"), [("tier = []", "Did you mean 'tiers'"), ("tiers = [", "Cannot read")]
)
def test_a_bad_file_is_refused(chain, tmp_path, text, words):
    (tmp_path / "known.toml").write_text(text)
    with pytest.raises(hw.HeadwaterError, match=words):
        hw.discover(chain, knowledge=tmp_path / "known.toml")
