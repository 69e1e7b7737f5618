"""Results through every export, the saved JSON, and the commands that write them."""

import json
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import headwater as hw
from headwater.cli.compare import compare
from headwater.cli.convert import convert
from headwater.export import load
from headwater.graph import as_graph
from headwater.graph.formats.registry import FORMATS

VERSION_1 = Path(__file__).with_name("result_version_1.json")
SIGNATURES = {".svg": b"<svg", ".png": b"\x89PNG", ".pdf": b"%PDF", ".html": b"<html"}


@pytest.fixture(scope="module")
def result():
    a, b, noise, alone = np.random.default_rng(0).normal(size=(4, 500))
    data = {"y": a - b + noise, "a": a, "b": b, "alone": alone, "ones": np.ones(500)}
    known = hw.Knowledge(tiers=[["a"], ["y"]], no_edge=[("a", "alone")])
    return hw.discover(data, "order", knowledge=known, confidence=True, threads=1)


def run(command, *arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize("suffix", [".csv", *FORMATS])
def test_arrows_point_at_the_first_column_in_every_export(result, tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    result.save(path)
    assert {str(edge) for edge in as_graph(path).edges} == {"a --> y", "b --> y"}
    if suffix != ".tetrad":
        assert repr(float(result.edges["strength"][0])) in path.read_text()


def test_attributes_keep_their_types_in_networkx(result, tmp_path):
    result.save(tmp_path / "out.graphml")
    result.save(tmp_path / "out.gml")
    expected = result.edges.set_index(["source", "target"]).loc["b", "y"].to_dict()
    read = [nx.read_graphml(tmp_path / "out.graphml"), nx.read_gml(tmp_path / "out.gml")]
    for network in [result.to_networkx(), *read]:
        assert network.edges["b", "y"] == expected


@pytest.mark.parametrize(
    "change",
    [
        lambda result: result,
        lambda result: result.around("alone"),
        lambda result: replace(result, near_misses=None, cost=np.inf, cut_short=True),
        lambda result: replace(result, edges=result.edges.assign(strength=[np.nan, -np.inf])),
    ],
    ids=["whole", "no edges", "infinite cost", "gaps"],
)
def test_every_field_is_reloaded(result, tmp_path, change):
    saved, path = change(result), tmp_path / "out.json"
    saved.save(path)
    json.loads(path.read_text(), parse_constant=pytest.fail)
    loaded = load(path)
    for name in {field.name for field in fields(saved)} - {"table", "inputs"}:
        before, after = getattr(saved, name), getattr(loaded, name)
        if isinstance(before, pd.DataFrame):
            pd.testing.assert_frame_equal(before, after, check_exact=True)
        else:
            assert before == after, name
    assert type(loaded.graph) is type(saved.graph)
    assert loaded == saved != replace(saved, rows=1)


def test_a_version_1_file_always_opens():
    loaded = load(VERSION_1)
    assert loaded.graph == as_graph(VERSION_1)
    assert loaded.graph.parents("y") == ("a", "b")
    assert loaded.edges["sign"].tolist() == [1, -1]
    assert loaded.knowledge.tiers == (("a",), ("y",))
    assert list(loaded.set_aside) == ["ones"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format_version": 2}, "format_version 2.*Upgrade"),
        ({"format": "headwater-graph"}, "only a graph"),
        ({"notes": 3}, "'notes' is not of type list"),
        ({"dtypes": {}}, "'edges' is missing"),
        ({"nodes": ["a"]}, "Unknown node"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(tmp_path, change, words):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(hw.HeadwaterError, match=words):
        load(tmp_path / "bad.json")


@pytest.mark.parametrize("suffix", SIGNATURES)
def test_a_saved_result_converts_to_pictures_and_a_report(tmp_path, suffix):
    run(convert, VERSION_1, tmp_path / f"out{suffix}")
    assert SIGNATURES[suffix] in (tmp_path / f"out{suffix}").read_bytes()[:1000]


def test_convert_keeps_feedback_and_spares_its_input(tmp_path):
    source = tmp_path / "loop.dot"
    source.write_text("digraph { a -> b -> a }")
    run(convert, source, tmp_path / "loop.csv")
    assert (tmp_path / "loop.csv").read_text().splitlines()[1:] == ["a,b,directed", "b,a,directed"]
    for target, words in [(source, "over the input"), (tmp_path / "a.html", "only a graph")]:
        with pytest.raises(hw.HeadwaterError, match=words):
            run(convert, source, target)


def test_compare_draws_the_differences(tmp_path):
    truth = tmp_path / "truth.dagitty"
    truth.write_text("dag { a -> y -> b  unseen -> y }")
    assert "unseen --> y" in run(compare, VERSION_1, truth, "-o", tmp_path / "out.svg")
    assert "unseen" in (tmp_path / "out.svg").read_text()
    with pytest.raises(hw.HeadwaterError, match="output format"):
        run(compare, VERSION_1, truth, "-o", tmp_path / "out.csv")


def test_notebooks_get_a_picture_unless_the_graph_is_large(result):
    assert "<svg" in result._repr_svg_()
    assert "alone" in result.graph._repr_svg_()
    assert hw.DAG(map(str, range(301)))._repr_svg_() is None


def test_the_commands_import_nothing_heavy():
    code = "import sys, headwater.cli.convert, headwater.cli.compare; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "networkx", "pygraphviz"}.isdisjoint(loaded)
