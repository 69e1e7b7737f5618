import json

import pytest
import typer
from typer.testing import CliRunner

from headwater.cli.compare import compare as compare_command
from headwater.errors import HeadwaterError
from headwater.graph import DAG, as_graph
from headwater.metrics import compare
from headwater.simulation import simulate

CHAIN = as_graph([("a", "b"), ("b", "c")])


@pytest.mark.parametrize("seed", range(5))
def test_the_truth_and_its_class_are_at_distance_zero(seed):
    truth = simulate(12, 2, seed=seed).graph
    same = compare(DAG(truth.nodes[::-1], truth.edges), truth)
    assert (same.shd, same.errors, same.sid, same.aid, same.f1) == (0, 0, 0, 0, 1)
    of_class = compare(truth.cpdag(), truth)
    assert (of_class.shd, of_class.shd_cpdag) == (0, 0)
    assert of_class.errors == sum(edge.kind == "undirected" for edge in truth.cpdag().edges) / 2
    assert compare(truth.cpdag(), truth.cpdag()).aid == 0


@pytest.mark.parametrize("seed", range(5))
def test_shd_counts_the_pairs_on_which_matrices_differ(seed):
    one, other = (simulate(8, 2, seed=seed + shift).graph for shift in (0, 10))
    result = compare(one, other)
    for shd, a, b in [(result.shd, one, other), (result.shd_cpdag, one.cpdag(), other.cpdag())]:
        differs = a.to_matrix() != b.to_matrix()
        assert shd == (differs | differs.T).sum() / 2


def test_each_kind_of_mistake():
    truth = [("a", "c"), ("b", "c"), ("c", "d"), ("d", "e")]
    result = compare([("a", "c"), ("b", "c", "undirected"), ("d", "c"), ("a", "e")], truth)
    assert (result.shd, result.errors, result.f1) == (4, 3.5, 1.5 / 4)
    assert (result.adjacency_f1, result.arrow_precision, result.arrow_recall) == (0.75, 1 / 3, 0.25)
    values = json.loads(json.dumps(result.to_dict()))
    assert values["missing"] == [["d", "e", "directed"]]
    assert values["extra"] == [["a", "e", "directed"]]
    assert values["reversed"] == [["d", "c", "directed"]]
    assert values["sid"] is values["aid"] is None


def test_sid_is_not_symmetric():
    complete = [("a", "b"), ("b", "c"), ("a", "c")]
    assert compare(complete, CHAIN).sid == 0
    assert compare(CHAIN, complete).sid > 0
    assert compare([("b", "a")], [("a", "b")]).sid == 2
    assert compare(DAG(["a", "b"]), [("a", "b")]).sid == 1


@pytest.mark.parametrize(
    ("edge", "errors"),
    [(("a", "b", "partial"), 0.5), (("b", "a", "partial"), 1), (("a", "b", "bidirected"), 1)],
)
def test_the_marks_of_a_pag(edge, errors):
    assert compare([edge], [("a", "b")]).errors == errors


def test_a_truth_with_feedback():
    result = compare(CHAIN, [("a", "b"), ("b", "a"), ("b", "c"), ("c", "a")])
    assert (result.shd, result.shd_cpdag, result.sid) == (2, None, None)
    assert {edge[:2] for edge in result.missing} == {("b", "a"), ("c", "a")}


def test_a_node_on_one_side_is_named():
    result = compare([("a", "b")], CHAIN)
    assert (result.shd, result.only_in_truth) == (1, ("c",))
    assert "isolated in the graph: 'c'" in str(result)


@pytest.mark.parametrize("edges", [[("x", "y")], [("A", "b")]])
def test_mismatched_names_are_refused(edges):
    with pytest.raises(HeadwaterError, match="matched by exact name"):
        compare(edges, CHAIN)


def test_the_two_sachs_graphs(public_data):
    result = compare(public_data / "sachs/truth_17.csv", public_data / "sachs/truth_20.csv")
    assert len(result.missing) - len(result.extra) == 3


def test_the_command_prints_json_and_notes_apart(tmp_path):
    (tmp_path / "graph.csv").write_text("source,target\nb,a\n")
    (tmp_path / "truth.csv").write_text("source,target\na,b\nc,\n")
    app = typer.Typer()
    app.command()(compare_command)
    run = CliRunner().invoke(app, [f"{tmp_path}/graph.csv", f"{tmp_path}/truth.csv", "--json"])
    assert json.loads(run.stdout)["shd"] == 1
    assert "'c'" in run.stderr
