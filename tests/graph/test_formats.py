"""Graphs to and from files, in our own spelling and in other tools'."""

import json
import re

import networkx as nx
import pandas as pd
import pygraphviz
import pytest

import headwater as hw
from headwater.graph import CPDAG, DAG, PAG, PDAG, Graph, Kind, as_graph
from headwater.graph.formats.registry import FORMATS

SUFFIXES = [".csv", *FORMATS]
MIXED = PAG(["y", *"abcde", "alone"], list(zip("abcde", "yyyyy", Kind, strict=True)))
LINE = [("a", "b", "undirected")]
NAMES = ["<b>x</b>", "=1+1", 'a"b', "a\\", "a b", "é", "001", "a\\b", 'a\\"b', "a\\\\", "a;b"]
NAMES += ["&amp;", "two\nlines", "node", "o-o", "{x}", "[]", "\\N", "<a\\", "%1", "a:b", "NA", "温"]
NAMES += [" a ", "' a '"]
REFUSED = {
    "Tetrad text": {"a b", " a ", "' a '", "a;b", "&amp;", "two\nlines"},
    "dagitty text": {"a\\", "a\\\\", "<a\\", "two\nlines", "node"},
    "DOT": {"<a\\", "%1"},
}


@pytest.fixture
def reread(tmp_path):
    def run(graph, suffix):
        graph.save(tmp_path / f"graph{suffix}")
        return as_graph(tmp_path / f"graph{suffix}", allow_cycles=True)

    return run


@pytest.fixture
def parse(tmp_path):
    def run(suffix, text):
        (tmp_path / f"typed{suffix}").write_text(text, encoding="utf-8", newline="")
        return as_graph(tmp_path / f"typed{suffix}", allow_cycles=True)

    return run


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "graph",
    [
        MIXED,
        DAG(["y", "a", "b"], [("a", "y"), ("b", "y")]),
        DAG(["2", "1", "0"], [("2", "0")]),
        CPDAG(["b", "a"], LINE),
        PDAG(["a", "b"], LINE),
        PAG(["a", "b"], [("b", "a")]),
        CPDAG(["alone"]),
        DAG([]),
        Graph(["a", "b"], [("a", "b"), ("b", "a")]),
    ],
    ids=repr,
)
def test_a_graph_round_trips(reread, graph, suffix):
    again = reread(graph, suffix)
    assert again == graph
    if suffix != ".csv":
        assert (type(again), again.nodes) == (type(graph), graph.nodes)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_names_stay_text_or_are_refused(reread, suffix):
    refused = REFUSED.get(FORMATS[suffix].name, set()) if suffix in FORMATS else set()
    for name in NAMES:
        graph = DAG([name, "x", "y"], [("x", name), (name, "y")])
        if name in refused:
            with pytest.raises(hw.HeadwaterError, match="cannot hold a name"):
                reread(graph, suffix)
        else:
            assert reread(graph, suffix) == graph


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_graph_is_at_distance_zero_from_itself_reordered(reread, suffix):
    comparison = hw.compare(reread(PAG(MIXED.nodes[::-1], MIXED.edges), suffix), MIXED)
    assert (comparison.shd, comparison.errors) == (0, 0)


def test_other_tools_never_see_a_symmetric_edge_as_one_arrow(tmp_path):
    readers = {"graphml": nx.read_graphml, "gml": nx.read_gml, "dot": pygraphviz.AGraph}
    seen = [MIXED.to_networkx()]
    for suffix, read in readers.items():
        MIXED.save(tmp_path / f"graph.{suffix}")
        seen.append(read(str(tmp_path / f"graph.{suffix}")))
    for network in seen:
        assert " ".join(sorted(a + b for a, b in network.edges())) == "ay by cy dy ey yb yc ye"


def test_dot_is_drawn_as_its_kinds_say(parse):
    drawing_only = re.sub(r'kind="\w+",? ?', "", FORMATS[".dot"].text(MIXED, {}))
    assert "kind" not in drawing_only
    assert parse(".dot", drawing_only) == MIXED


def test_networkx_and_adjacency_frames():
    assert as_graph(MIXED.to_networkx()) == MIXED
    assert as_graph(nx.Graph([(1, 2)])).edges == (("1", "2", "undirected"),)
    graph = PDAG(["target", "source", "a", "b"], [("source", "target"), *LINE])
    assert graph.to_adjacency().loc["source", "target"] == 1
    assert as_graph(graph.to_adjacency()) == graph
    with pytest.raises(hw.HeadwaterError, match="y <-> c"):
        MIXED.to_adjacency()
    with pytest.raises(hw.HeadwaterError, match="marks at the ends"):
        as_graph(pd.DataFrame([[0, -1], [1, 0]], columns=["a", "b"]))


@pytest.mark.parametrize(
    ("suffix", "text", "edges"),
    [
        (".dot", "digraph { // c\n subgraph s { a -> {b c} } }", "a --> b, a --> c"),
        (".dot", "digraph { edge [dir=back] a:n -> b; a -> c [style=invis] }", "b --> a"),
        (".gv", "strict graph { a -- b }", "a --- b"),
        (".dot", "digraph { 0 [label=a] 1 [label=b] 1 -> 0 }", "b --> a"),
        (".dot", 'digraph { a [label="Age"] b [label="BMI"] a -> b }', "a --> b"),
        (
            ".gml",
            "graph [ directed 1 node [ id 7 ] node [ id 8 ] edge [ source 8 target 7 ] ]",
            "8 --> 7",
        ),
        (
            ".gml",
            'graph [ node [ id 0 label "é" ] node [ id 1 label "b" ] edge [ source 0 target 1 ] ]',
            "é --- b",
        ),
        (".dagitty", 'dag { bb="0,0,1,1" a [pos="]"] {a b}->c<-d }', "a --> c, b --> c, d --> c"),
        (
            ".dagitty",
            "pag{a<-@b@-@c; c -> {d <-> e}}",
            "b o-> a, b o-o c, c --> d, c --> e, d <-> e",
        ),
        (".dagitty", "a%20b E @1,2\nc O\nd 1\n\na%20b c @3,4 d\nd a%20b", "a b --> c, a b <-> d"),
        (".dagitty", "a E\nb O\n\n0 0\n1 0\n", "b --> a"),
        (".csv", "source, target, kind\na, b, directed\nb, c, \nd, , \n", "a --> b, b --> c"),
        (".csv", ", a, b\na, 0, 0\nb, 1, 0\n", "b --> a"),
        (".txt", "dag {\na -> b\n}", "a --> b"),
        (".txt", "from\tto\na\tb\n", "a --> b"),
        (
            ".txt",
            "\ufeffGraph Nodes:\r\na,b,c\r\n\r\nGraph Edges:\r\n"
            "1. a <-o b\r\n2. b --> c dd nl\r\n\r\nGraph Attributes:\r\nBIC: 1\r\n",
            "b o-> a, b --> c",
        ),
        (".tetrad", "Graph Nodes:\nA a;B b\n\nGraph Edges:\nA a --> B b\n", "A a --> B b"),
    ],
)
def test_other_spellings_are_read(parse, suffix, text, edges):
    assert ", ".join(map(str, parse(suffix, text).edges)) == edges


DEEP = 20_000
BAD = {
    "entities": (".graphml", '<!DOCTYPE g [<!ENTITY a "aa">]><graphml>&a;</graphml>', "entities"),
    "deep XML": (".graphml", "<a>" * DEEP + "</a>" * DEEP, "malformed"),
    "deep GML": (".gml", "graph [" + "a [" * DEEP, "nested too deeply"),
    "deep JSON": (".json", "[" * DEEP, "nested too deeply"),
    "deep dagitty": (".dagitty", "dag" + "{" * DEEP, "nested too deeply"),
    "deep DOT": (".dot", "digraph" + "{" * DEEP + "}" * DEEP, "nested"),
    "closed early": (".dot", "digraph { a -> b } c -> d }", "matching braces"),
    "leading digit": (".dot", "digraph { 5HT -> mood }", "split the name 5HT"),
    "open quote": (".dot", 'digraph { a -> "b }', "DOT"),
    "foreign JSON": (".json", '{"nodes": []}', "did not save it"),
    "hyphen": (".dagitty", "dag {\na-b -> c }", "Line 2 has an unexpected '-'"),
    "circle and tail": (".dagitty", "pag { a @-- b }", "circle at one end"),
    "two edges": (".dagitty", "dag { a -> b a <-> b }", "Two edges"),
    "bad arrow": (".tetrad", "Graph Nodes:\na;b\nGraph Edges:\n1. a => b", "not an edge"),
    "unlisted": (".tetrad", "Graph Nodes:\na\nGraph Edges:\n1. a --> b", "Unknown node 'b'"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_files_are_refused(parse, reread, case):
    suffix, text, words = BAD[case]
    with pytest.raises(hw.HeadwaterError, match=words):
        parse(suffix, text)
    assert reread(MIXED, suffix) == MIXED  # No parser is left in a broken state.


@pytest.mark.parametrize("suffix", FORMATS)
def test_missing_empty_cut_and_binary_files_are_refused(tmp_path, suffix):
    path = tmp_path / f"graph{suffix}"
    with pytest.raises(hw.HeadwaterError, match="No such file"):
        as_graph(path)
    for content in (b"", b"\xff\x00\x81", FORMATS[suffix].text(MIXED, {}).encode()[:-4]):
        path.write_bytes(content)
        with pytest.raises(hw.HeadwaterError, match=f"Cannot read .*graph{suffix}"):
            as_graph(path)


def test_dagittys_own_graphs(public_data, parse, reread):
    examples = json.loads((public_data / "dagitty/examples.json").read_text())
    texts = json.loads((public_data / "dagitty/graph_strings.json").read_text())
    texts += [
        e.get("dagitty") or f"{e['legacy_vertices']}\n\n{e['legacy_edges']}" for e in examples
    ]
    refusals = []
    for text in texts:
        try:
            graph = parse(".dagitty", text)
        except hw.HeadwaterError as error:
            refusals.append(str(error))
        else:
            assert graph.edges
            assert reread(graph, ".dagitty") == graph
    assert len(texts) > 60
    assert ["to itself" in refusal for refusal in refusals] == [True]


def test_tetrads_own_graphs(public_data):
    paths = (public_data / "conformance_causal_learn").rglob("*graph*.txt")
    texts = {path: path.read_text() for path in paths}
    assert len(texts) > 40
    for path, text in texts.items():
        arrows = {edge[:2] for edge in as_graph(path).edges if edge.kind == "directed"}
        assert arrows == set(re.findall(r"(\S+) --> (\S+)", text))
        assert len(as_graph(path).edges) == len(arrows) + text.count(" --- ")
