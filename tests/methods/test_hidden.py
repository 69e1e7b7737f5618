"""FCI, RFCI and GFCI."""

import threading
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

import headwater as hw
from headwater.constraints import Constraints
from headwater.control import Control
from headwater.independence.custom import DSeparation
from headwater.metrics.differences import arrowheads
from headwater.search.hidden.evidence import Evidence
from headwater.search.hidden.fci import fci
from headwater.search.hidden.rfci import rfci
from tests import ancestral_twin as twin

each_method = pytest.mark.parametrize("method", ["fci", "rfci", "gfci"])

# Only {1, 2, 3} separates 0 and 4, and 2 is next to neither.
FAR_SEPARATOR = [(5, 0), (5, 1), (6, 3), (6, 4), (2, 1), (2, 3), (1, 4), (3, 0)]


def by_oracle(search, dag, observed, within=None):
    names, test = dag.nodes[:observed], DSeparation(dag, dag.nodes[:observed])
    evidence = Evidence(test, Constraints.none(observed), Control(), 0.5, None)
    evidence.find_skeleton(within)
    first = len(evidence.skeleton.edges())
    return hw.PAG(names, search(evidence, False).edges(names)), first


def noise(names):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(50, len(names))), columns=list(names))


def drawn(arrows, hidden=(), rows=3000):
    dag = hw.DAG(sorted({*"".join(arrows.split())}), map(tuple, arrows.split()))
    return hw.simulate(rows=rows, graph=dag, hidden=list(hidden), seed=1)


def test_the_oracle_and_the_projection_give_the_brute_force_pag_of_1000_graphs():
    kinds, done, seed = set(), 0, 0
    while done < 1000:
        seed += 1
        observed, hidden = 5 + seed % 2, 1 + seed % 3
        arrows = twin.random_dag(seed, observed, hidden, 0.25)
        dag = twin.named(observed + hidden, arrows)
        projected = dag.pag(hidden=dag.nodes[observed:])
        if 4 <= len(projected.edges) <= 7:  # Fewer are trivial, and more too slow to enumerate.
            truth = twin.true_pag(observed, arrows)
            search = partial(fci, max_p=seed % 4 > 0)
            assert by_oracle(search, dag, observed)[0] == truth == projected, seed
            kinds |= {edge.kind for edge in truth.edges}
            done += 1
    assert kinds == {"directed", "bidirected", "partial", "nondirected"}


def test_possible_d_sep_finds_separators_beyond_the_neighbours():
    needed = 0
    for seed in range(100):
        # The hard case, among random edges that keep its order. The last three nodes are hidden.
        rng = np.random.default_rng(seed)
        rank = [9, 10, 2, 1, 3, 0, 4]
        for extra in (5, 6, 7, 8, 11):
            rank.insert(rng.integers(len(rank) + 1), extra)
        arrows = {(a + 4 * (a > 4), b) for a, b in FAR_SEPARATOR}
        arrows |= {(a, b) for i, a in enumerate(rank) for b in rank[i + 1 :] if rng.random() < 0.1}
        dag = twin.named(12, sorted(arrows))
        truth = dag.pag(hidden=dag.nodes[9:])
        found, first = by_oracle(fci, dag, 9)
        assert found == truth == by_oracle(partial(fci, max_p=True), dag, 9)[0], seed
        needed += first > len(truth.edges)
        quick = by_oracle(rfci, dag, 9)[0]
        assert all(b in quick.adjacent(a) for a, b, _ in truth.edges)
        assert not any(b in dag.ancestors(a) for a, b in arrowheads(quick))
        assert all(a in dag.ancestors(b) for a, b, kind in quick.edges if kind == "directed")
    assert needed > 15


def test_rfci_keeps_an_edge_that_only_possible_d_sep_removes():
    dag = twin.named(7, FAR_SEPARATOR)
    assert by_oracle(fci, dag, 5)[0] == twin.true_pag(5, FAR_SEPARATOR)
    assert "4" in by_oracle(rfci, dag, 5)[0].adjacent("0")


def test_without_hidden_causes_rfci_and_a_start_from_the_dag_give_the_true_pag():
    for seed in range(50):
        dag = twin.named(9, twin.random_dag(seed, 9, 0, 0.3))
        assert by_oracle(rfci, dag, 9)[0] == by_oracle(fci, dag, 9, dag.pattern)[0] == dag.pag()


@each_method
def test_a_hidden_cause_is_found_from_data(method):
    simulation = drawn("ab hb hc dc ce", hidden="h")
    graph = hw.discover(simulation.data, method).graph
    assert graph == simulation.graph.pag(hidden="h")
    assert {("b", "c", "bidirected"), ("c", "e", "directed")} <= {
        e.normalised() for e in graph.edges
    }


def test_gfci_can_start_from_fges():
    simulation = drawn("ab hb hc dc ce", hidden="h")
    result = hw.discover(simulation.data, "gfci", first_search="fges")
    assert result.graph == simulation.graph.pag(hidden="h")


@each_method
def test_an_earlier_tier_puts_an_arrowhead_and_keeps_the_circle(method):
    data, known = drawn("ha hb", hidden="h").data, hw.Knowledge(tiers=[["a"], ["b"]])
    assert hw.discover(data, method, knowledge=known).graph.edges == (("a", "b", "partial"),)


@each_method
def test_a_ban_makes_no_false_collider(method):
    data, known = drawn("ab bc").data, hw.Knowledge(no_edge=[("a", "c")])
    assert hw.discover(data, method, knowledge=known).graph == hw.discover(data, method).graph


@each_method
def test_nothing_follows_from_a_ban_that_the_data_contradict(method):
    known = hw.Knowledge(no_edge=[("a", "c")], forbidden=[("b", "a")])
    oracle = DSeparation((simulation := drawn("ab bc ac")).graph)
    graph = hw.discover(simulation.data, method, knowledge=known, test=oracle).graph
    assert graph == hw.PAG(graph.nodes, [("a", "b", "partial"), ("b", "c", "nondirected")])


def test_selection_bias_explains_a_cycle_without_a_chord():
    dag = hw.DAG([*"abcdewxyz"], map(tuple, ["aw", "bw", "bx", "cx", "cy", "dy", "dz", "az", "ae"]))

    def selected(x, y, given):
        return float(dag.d_separated(x, y, [*given, *"wxyz"]))

    result = hw.discover(noise("abcde"), "fci", test=selected, selection_bias=True)
    assert result.edges.kind.value_counts().to_dict() == {"undirected": 4, "nondirected": 1}
    assert any("a --o e" in note for note in result.notes)
    assert set(hw.discover(noise("abcde"), "fci", test=selected).edges.kind) == {"nondirected"}


@each_method
def test_few_rows_still_give_a_pag_that_keeps_the_tiers(method):
    for seed in range(10):
        data = hw.simulate(12, 80, degree=4, hidden=2, seed=seed).data
        early, late = list(data)[:3], list(data)[-3:]
        known = hw.Knowledge(tiers=[early, late])
        graph = hw.discover(data, method, alpha=0.2, knowledge=known).graph
        assert not any(set(early) & set(graph.descendants(node)) for node in late)


def test_possible_d_sep_stops_when_asked():
    dag, cancel, late = twin.named(7, FAR_SEPARATOR), threading.Event(), []

    def test(x, y, given):
        if {x, y} == {"0", "4"} and "2" in given and len(given) == 2:
            late.append(given)
            cancel.set()
            time.sleep(0.2)
        return float(dag.d_separated(x, y, given))

    result = hw.discover(noise("01234"), "fci", test=test, cancel=cancel)
    assert result.cut_short
    assert len(late) == 1
    assert "4" in result.graph.adjacent("0")
    assert arrowheads(result.graph)


@each_method
def test_the_time_limit_is_obeyed(method):
    def slow(x, y, given):
        time.sleep(0.001)
        return 0.0

    data = hw.simulate(20, 200, degree=8).data
    hw.discover(data.iloc[:, :4], method, test=slow)
    start = time.monotonic()
    assert hw.discover(data, method, test=slow, time_limit=0.2).cut_short
    assert time.monotonic() - start < 3


def test_hidden_picks_a_method_and_its_result_can_be_saved(tmp_path):
    result = hw.discover(drawn("ab hb hc dc ce", hidden="h").data, hidden=True)
    assert (result.method, type(result.graph)) == ("gfci", hw.PAG)
    for extension in ("html", "json", "svg"):
        result.save(tmp_path / f"pag.{extension}")
    assert hw.load(tmp_path / "pag.json") == result
    assert "bidirected" in (tmp_path / "pag.html").read_text("utf-8")
    assert "<svg" in (tmp_path / "pag.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"hidden": True, "method": "order"}, "rfci"),
        ({"hidden": ["h"]}, "True or False"),
        ({"hidden": True, "first_search": "fgs"}, "fges"),
        ({"method": "fci", "colliders": "majority"}, "max-p"),
    ],
)
def test_refusals_name_the_remedy(options, words):
    with pytest.raises(hw.HeadwaterError, match=words):
        hw.discover(noise("ab"), **options)


@pytest.mark.parametrize("network", ["asia", "cancer", "earthquake", "survey", "sachs", "child"])
def test_fci_joins_the_pairs_that_causal_learn_does_and_errs_no_more(public_data, network):
    folder = public_data / "conformance_causal_learn"
    tables = folder / "bnlearn_discrete_10000"
    data = pd.read_csv(tables / "data" / f"{network}.txt.gz", sep=r"\s+")
    names = list(data)
    stored = f"bnlearn_discrete_10000_{network}_fci_chisq_0.05.txt"
    marks = np.array([*" >o-"])[np.loadtxt(folder / "benchmark_returned_results" / stored, int)]
    edges = {
        hw.graph.Edge(names[a], names[b], kind).normalised()
        for a, b in np.argwhere(marks != " ")
        if (kind := {**twin.KINDS, "oo": "nondirected"}.get(marks[a, b] + marks[b, a]))
    }
    theirs = hw.Graph(names, edges)
    lines = (tables / "truth_dag_graph" / f"{network}.graph.txt").read_text().splitlines()
    truth = hw.DAG(names, [line.split()[1::2] for line in lines if "-->" in line]).pag()
    types = dict.fromkeys(names, "categorical")
    ours = hw.discover(data, "fci", test="chi-squared", alpha=0.05, types=types).graph
    assert hw.compare(ours, theirs).adjacency_f1 == 1
    assert hw.compare(ours, truth).errors <= hw.compare(theirs, truth).errors
