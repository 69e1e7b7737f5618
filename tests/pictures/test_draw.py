import io
import time
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import pandas as pd
import pytest

import headwater as hw
from headwater.graph import Kind
from headwater.pictures import draw
from headwater.pictures.rendering import MOST_NODES

NAMES = ["<b>x</b>", "=1+1", 'a"b', r"a\N", "&amp;", "</script>", "end\\", "a--b", "größe", "n1"]


def groups(picture, kind):
    """The nodes or edges of an SVG by their tooltips; the legend's have none."""
    found = ElementTree.parse(io.BytesIO(picture)).iterfind(f".//{{*}}g[@class='{kind}']")
    return {g.findtext("{*}title"): g for g in found if g.find("{*}title") is not None}


def texts(element):
    return [text.text for text in element.iterfind(".//{*}text")]


def line(edge):
    return edge.find("{*}path").attrib


def height(node):
    return float(node.find("{*}text").get("y"))


def result_with(**columns):
    graph = hw.DAG(list("abcd"), [("a", "b"), ("a", "c"), ("a", "d")])
    bare = hw.Result(
        graph=graph, edges=graph.to_frame(), variables=pd.DataFrame(), rows=9, method="", options={}
    )
    return replace(bare, edges=bare.edges.assign(**columns))


@pytest.mark.parametrize(
    ("format", "start"), [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
@pytest.mark.parametrize("nodes", [[], ["alone"], NAMES])
def test_every_format_needs_no_program(format, start, nodes, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    assert draw(hw.DAG(nodes, pairwise(nodes)), format).startswith(start)
    assert capfd.readouterr().err == ""


def test_a_png_shows_its_text():
    assert draw(hw.DAG(["12"]), "png") != draw(hw.DAG(["21"]), "png")


def test_names_stay_text():
    nodes = groups(draw(hw.DAG(NAMES, [NAMES[:2]])), "node")
    assert {name: texts(node) for name, node in nodes.items()} == {name: [name] for name in NAMES}


def test_control_characters_and_long_names_are_tamed():
    nodes = groups(draw(hw.DAG(["a\x00\nb", "word " * 5000])), "node")
    assert texts(nodes["a  b"])[0].split() == ["a", "b"]
    assert len(texts(nodes["word " * 5000])) == 4


def test_causes_come_above_their_effects():
    nodes = groups(draw(hw.DAG(["y", "a", "b"], [("a", "y"), ("b", "y")])), "node")
    assert height(nodes["a"]) == height(nodes["b"]) < height(nodes["y"])


@pytest.mark.parametrize(
    ("kind", "marks"),
    [
        ("directed", {("b", "arrow")}),
        ("undirected", set()),
        ("bidirected", {("a", "arrow"), ("b", "arrow")}),
        ("partial", {("a", "circle"), ("b", "arrow")}),
        ("nondirected", {("a", "circle"), ("b", "circle")}),
    ],
)
def test_end_marks(kind, marks):
    picture = draw(hw.Graph(["a", "b"], [("a", "b", kind)]))
    nodes, edge = groups(picture, "node"), groups(picture, "edge")[f"a {Kind(kind).symbol} b"]
    drawn = [(float(circle.get("cy")), "circle") for circle in edge.iterfind("{*}ellipse")]
    for arrow in edge.iterfind("{*}polygon"):
        drawn.append((float(arrow.get("points").split()[0].split(",")[1]), "arrow"))
    assert {(min(nodes, key=lambda n: abs(height(nodes[n]) - y)), m) for y, m in drawn} == marks


def test_strength_sign_and_confidence_show():
    picture = draw(result_with(strength=[0.9, 0.5, 0.2], sign=[1, -1, 0], confidence=[1, 0.7, 0.2]))
    b, c, d = (line(groups(picture, "edge")[f"a --> {end}"]) for end in "bcd")
    assert float(b["stroke-width"]) > float(c["stroke-width"]) > float(d["stroke-width"])
    assert 1 > float(c["stroke-opacity"]) > float(d["stroke-opacity"])
    assert len({stroke["stroke"] for stroke in (b, c, d)}) == 3
    assert len({stroke.get("stroke-dasharray") for stroke in (b, c, d)}) == 3
    captions = texts(ElementTree.fromstring(picture))
    assert {"causes", "move oppositely", "strong", "confidence under 0.5"} <= set(captions)


def test_a_comparison_is_coloured():
    picture = draw(result_with(), truth=[("a", "b"), ("c", "a"), ("b", "e")])
    assert {title: line(edge)["stroke"] for title, edge in groups(picture, "edge").items()} == {
        "a --> b": "#009e73",
        "a --> c": "#cc79a7",
        "a --> d": "#d55e00",
        "b --> e": "#8b8b8b",
    }
    assert {"right", "reversed", "extra", "missing"} <= set(texts(ElementTree.fromstring(picture)))


def test_feedback_keeps_both_arrows():
    assert set(groups(draw([("a", "b"), ("b", "a")]), "edge")) == {"a --> b", "b --> a"}


def test_a_large_graph_is_repeatable_and_has_no_overlaps():
    graph = hw.simulate(300, 10).graph
    picture = draw(graph)
    assert picture == draw(graph)
    labels = [node.find("{*}text") for node in groups(picture, "node").values()]
    centres = [(float(label.get("x")), float(label.get("y"))) for label in labels]
    assert len(centres) == 300
    for place, (x, y) in enumerate(centres):
        assert all(abs(x - u) > 28 or abs(y - v) > 24 for u, v in centres[:place])


def test_refusals():
    with pytest.raises(hw.HeadwaterError, match="picture format 'jpeg'"):
        draw([("a", "b")], "jpeg")
    graph, start = hw.DAG(map(str, range(MOST_NODES + 1))), time.perf_counter()
    with pytest.raises(hw.HeadwaterError, match=r"1,001 nodes.*Draw a part"):
        draw(graph)
    assert time.perf_counter() - start < 2
