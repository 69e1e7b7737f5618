from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from headwater.cli.simulate import simulate as simulate_command
from headwater.errors import HeadwaterError
from headwater.graph import as_graph
from headwater.simulation import simulate
from headwater.simulation.mechanisms import MECHANISMS
from headwater.simulation.noise import DISTRIBUTIONS

BIF = """
network lawn { }
variable rain { type discrete [ 2 ] { no, yes }; property note; }  // a comment
variable wet { type discrete [ 3 ] { <1, 1-2, 2+ }; }
probability ( rain ) { table 0.7, 0.3; }
probability ( wet | rain ) { %s }
"""


def dependence(one, other):
    """Cramér's V of two columns cut into bins."""
    bins = [pd.qcut(c, 6) if c.dtype == float else c for c in (one, other)]
    shares = pd.crosstab(*bins, normalize=True).to_numpy()
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    return np.sqrt(((shares - expected) ** 2 / expected).sum() / (min(shares.shape) - 1))


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_a_seed_fixes_the_table(mechanism):
    one, again, other = (simulate(15, 50, mechanism=mechanism, seed=seed) for seed in (1, 1, 2))
    assert one.data.equals(again.data)
    assert one.graph == again.graph != other.graph
    assert not simulate(30, 2, mechanism=mechanism).data.isna().any(axis=None)


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_dependence_follows_the_graph(mechanism):
    data, truth = simulate(rows=4000, graph=[("a", "c"), ("b", "c")], mechanism=mechanism)
    for x, y in combinations(truth.nodes, 2):
        assert (dependence(data[x], data[y]) < 0.06) == truth.d_separated(x, y)


@pytest.mark.parametrize("family", ["erdos-renyi", "scale-free"])
@pytest.mark.parametrize(("variables", "degree"), [(1, 0), (6, 5), (10, 8), (40, 1), (40, 3)])
def test_the_degree_is_exact(family, variables, degree):
    assert len(simulate(variables, 2, degree=degree, graph=family).graph.edges) == (
        variables * degree // 2
    )


def test_scale_free_graphs_have_hubs():
    matrix = simulate(500, 2, graph="scale-free").graph.to_matrix()
    assert matrix.sum(axis=1).max() > 15


def test_neither_variance_nor_position_gives_the_order_away():
    data, truth = simulate(300, 100)
    assert np.allclose(data.var(ddof=0), 1)
    forward = [truth.position(edge.source) < truth.position(edge.target) for edge in truth.edges]
    assert 0.4 < np.mean(forward) < 0.6
    raw, _ = simulate(300, 100, standardise=False)
    assert np.mean([raw[a].var() < raw[b].var() for a, b, _ in truth.edges]) > 0.8


def test_more_rows_come_from_the_same_model():
    few, many = (simulate(6, rows).data.corr() for rows in (3000, 9000))
    assert np.allclose(few, many, atol=0.08)


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_noise_is_standard(name):
    values = DISTRIBUTIONS[name](np.random.default_rng(0), 100_000)
    assert (values.mean(), values.var()) == pytest.approx((0, 1), abs=0.04)


def test_mixed_tables_have_every_type():
    assert len(set(simulate(80, 50, mechanism="mixed").types.values())) == 6


def test_hidden_nodes_confound():
    drawn = simulate(20, 10, hidden=3)
    assert (len(drawn.data.columns), drawn.hidden) == (20, ("h1", "h2", "h3"))
    assert all(len(set(drawn.graph.children(h)) & set(drawn.data)) >= 2 for h in drawn.hidden)
    assert set(simulate(graph=[("u", "a"), ("u", "b")], hidden="u").data) == {"a", "b"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": 1}, "rows"),
        ({"variables": 2.5}, "whole number"),
        ({"seed": -1}, "seed"),
        ({"degree": 20}, "0 to 19"),
        ({"degree": float("nan")}, "degree"),
        ({"rows": 10**12}, "cells"),
        ({"variables": 10**4, "degree": 5000}, "edges"),
        ({"graph": "scalefree"}, "Did you mean 'scale-free'"),
        ({"graph": "absent.bif"}, "Cannot read"),
        ({"mechanism": "nueral"}, "Did you mean 'neural'"),
        ({"graph": [("a", "b", "undirected")]}, "Direct every edge"),
        ({"graph": [("a", "b")], "variables": 5}, "Leave them out"),
        ({"graph": [("a", "b")], "hidden": 5}, "No column"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(HeadwaterError, match=message):
        simulate(**options)


@pytest.mark.parametrize(
    "entries",
    [
        "(yes) 0, 0.2, 0.8; (no) 0.9, 0.1, 0;",
        "(yes) 0, 0.2, 0.8; default 0.9, 0.1, 0;",
        "table 0.9 0 0.1 0.2 0 0.8;",
    ],
)
def test_a_bif_file_is_sampled_from_its_tables(tmp_path, entries):
    (tmp_path / "lawn.bif").write_text(BIF % entries)
    data, _ = simulate(rows=20_000, graph=tmp_path / "lawn.bif")
    shares = pd.crosstab(data["rain"], data["wet"], normalize="index")
    assert np.allclose(shares, [[0.9, 0.1, 0], [0, 0.2, 0.8]], atol=0.02)


@pytest.mark.parametrize("entries", ["(yes) 0, 0.2, 0.8;", "(maybe) 1, 0, 0;", "default 1, 1, 1;"])
def test_a_bad_table_is_refused(tmp_path, entries):
    (tmp_path / "lawn.bif").write_text(BIF % entries)
    with pytest.raises(HeadwaterError, match="'wet'"):
        simulate(graph=tmp_path / "lawn.bif")


def test_the_public_networks(public_data):
    paths = sorted(public_data.glob("bnlearn/*.bif.gz"))
    assert paths
    for path in paths:
        truth = as_graph(path.with_name(path.name.replace(".bif.gz", ".truth.csv")))
        assert set(simulate(rows=20, graph=path).graph.edges) == set(truth.edges)


@pytest.mark.parametrize(("name", "read"), [("t.csv", pd.read_csv), ("t.parquet", pd.read_parquet)])
def test_the_command_writes_the_table_and_spares_its_input(tmp_path, name, read):
    app = typer.Typer()
    app.command()(simulate_command)
    table, truth = str(tmp_path / name), str(tmp_path / "truth.csv")
    CliRunner().invoke(app, ["--rows", "9", "--degree", "1", "-o", table, "--truth", truth])
    expected = simulate(rows=9, degree=1)
    pd.testing.assert_frame_equal(read(table), expected.data)
    assert "over the input" in str(
        CliRunner().invoke(app, ["--graph", truth, "-o", truth]).exception
    )
    assert as_graph(truth) == expected.graph
    assert len(CliRunner().invoke(app, ["--rows", "9"]).stdout.splitlines()) == 10
