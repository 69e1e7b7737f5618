import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import headwater as hw
from headwater.simulation.plants import FAULTS, Fault, Link, Plant

EDGES = [("a", "b"), ("b", "c"), ("b", "d"), ("c", "e"), ("f", "e")]


def draw(rows, seed=0, **shifts):
    noise = np.random.default_rng(seed).normal(size=(6, rows))
    own = {name: row + shifts.get(name, 0) for name, row in zip("abcdef", noise, strict=True)}
    a, f = own["a"], own["f"]
    b = a + own["b"]
    c, d = 2 * b + own["c"], own["d"] - 2 * b
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": c + f + own["e"], "f": f})


NORMAL = draw(1500)


def causes(ranking):
    return ranking["variable"][ranking["kind"] == "root cause"].tolist()


def row(ranking, name):
    return ranking.set_index("variable").loc[name]


@pytest.mark.parametrize("source", list("abcdef"))
@pytest.mark.parametrize("rows", [1, 8])
def test_only_the_broken_mechanism_is_named(source, rows):
    assert causes(hw.root_causes(NORMAL, draw(rows, 1, **{source: 12}), EDGES)) == [source]


@pytest.mark.parametrize("source", list("abcd"))
def test_undirected_edges_are_settled_by_the_incident(source):
    graph = hw.DAG(NORMAL.columns, EDGES).cpdag()
    assert graph.neighbours(source)
    ranking = hw.root_causes(NORMAL, draw(10, 1, **{source: 4}), graph)
    assert causes(ranking) == [source]


def test_a_learned_graph_and_a_row_as_a_dict():
    incident = draw(1, 2, c=15).iloc[0].to_dict()
    assert causes(hw.root_causes(NORMAL, incident, method="order")) == ["c"]


def test_effects_are_said_to_inherit():
    found = row(hw.root_causes(NORMAL, draw(3, 1, b=12), EDGES), "c")
    assert found["kind"] == "inherited" and "'b'" in found["explanation"]


def test_a_wrong_reading_is_not_blamed_on_its_effects():
    incident = draw(5, 3)
    incident["b"] += 3
    ranking = hw.root_causes(NORMAL, incident, EDGES)
    assert causes(ranking) == ["b"] and "measurement" in ranking["explanation"][0]


def test_two_causes_and_a_target_that_only_one_reaches():
    incident = draw(4, 4, d=30, f=9)
    assert causes(hw.root_causes(NORMAL, incident, EDGES)) == ["d", "f"]
    ranking = hw.root_causes(NORMAL, incident, EDGES, "e")
    assert causes(ranking) == ["f"] and "d" not in ranking["variable"].tolist()


def test_normal_rows_seldom_have_a_root_cause():
    named = [causes(hw.root_causes(NORMAL, draw(1 + s % 5, s + 1), EDGES)) for s in range(25)]
    assert sum(map(bool, named)) <= 1


def test_units_and_column_order_do_not_matter():
    incident = draw(3, 5, c=8)
    plain = hw.root_causes(NORMAL, incident, EDGES)
    other = hw.root_causes(NORMAL * 1e3 + 7, (incident * 1e3 + 7).iloc[:, ::-1], EDGES)
    assert other["score"].tolist() == pytest.approx(plain["score"].tolist(), abs=1e-4)


def test_a_missing_link_is_bridged_and_gaps_are_borne():
    normal = NORMAL.mask(np.random.default_rng(1).random(NORMAL.shape) < 0.1)
    normal.loc[7, "a"] = 1e9
    incident = draw(3, 6, a=10).assign(c=np.nan)
    incident.loc[0, "b"] = np.nan
    ranking = hw.root_causes(normal, incident, EDGES)
    assert causes(ranking) == ["a"] and row(ranking, "c")["kind"] == "not judged"


@pytest.mark.parametrize("usual", [0, "off"])
def test_a_constant_is_a_suspect_only_if_it_changes(usual):
    normal, incident = NORMAL.assign(flag=usual), draw(3, 7)
    assert causes(hw.root_causes(normal, incident.assign(flag=usual), EDGES)) == []
    changed = draw(3, 7, b=9).assign(flag=1)
    assert causes(hw.root_causes(normal, changed, [*EDGES, ("flag", "b")])) == ["flag"]


def test_a_column_outside_the_graph_does_not_displace_one_inside():
    def widened(frame):
        return frame.assign(g=frame["f"] ** 3)

    ranking = hw.root_causes(widened(NORMAL), widened(draw(2, 8, f=7)), EDGES)
    assert causes(ranking) == ["f"] and row(ranking, "g")["kind"] == "unplaced"


PLANT = Plant(list("abcd"), [Link("a", "b", 1), Link("b", "c", 2), Link("b", "d")], seed=1)
STEP = PLANT.run(150, Fault("step", "b", 20, 6), seed=1)[-20:]


def stamped(frame, step="min"):
    return frame.assign(stamp=pd.date_range("2025-03-01", periods=len(frame), freq=step))


@pytest.mark.parametrize("kind", FAULTS)
def test_each_kind_of_fault_in_a_plant(kind):
    incident = PLANT.run(150, Fault(kind, "b", 20, 6), seed=1)[-20:]
    assert hw.root_causes(PLANT.run(1000), incident, PLANT.edges)["variable"][0] == "b"


@pytest.mark.parametrize("graph", [None, PLANT.graph], ids=["learned", "given"])
def test_time_orders_the_rows_and_chooses_the_lag(graph):
    normal = PLANT.run(600)
    shuffled = [stamped(frame).sample(frac=1, random_state=0) for frame in (normal, STEP)]
    ranking = hw.root_causes(*shuffled, graph, time="stamp")
    assert causes(ranking) == ["b"]
    lags = int(re.search(r"(\d+) rows served", " ".join(ranking.attrs["notes"]))[1])
    assert lags >= 2
    pd.testing.assert_frame_equal(ranking, hw.root_causes(normal, STEP, graph, lags=lags))


@pytest.mark.parametrize(("rows", "history"), [(1, "0 rows"), (3, "1 row")])
def test_a_short_incident_gets_a_short_lag(rows, history):
    ranking = hw.root_causes(stamped(PLANT.run(300)), stamped(STEP[:rows]), time="stamp")
    assert f"Of the incident, {history} served only as history." in ranking.attrs["notes"]


def test_no_lag_crosses_a_gap_in_the_incident():
    normal, calm = stamped(PLANT.run(600)), stamped(PLANT.run(400, seed=3))
    pieces = calm[calm.index % 50 < 4]
    assert causes(hw.root_causes(normal, pieces, PLANT.edges, time="stamp")) == []
    assert causes(hw.root_causes(normal, pieces, PLANT.edges)) != []
    with pytest.raises(hw.HeadwaterError, match="1 minute after"):
        hw.root_causes(normal, stamped(STEP, "h"), PLANT.edges, time="stamp")


def test_a_series_without_time_gets_advice():
    def advised(*arguments, **options):
        return "time='stamp'" in " ".join(hw.root_causes(*arguments, **options).attrs["notes"])

    assert advised(stamped(PLANT.run(600)), STEP, PLANT.graph)
    assert not advised(stamped(PLANT.run(600)), STEP, PLANT.graph, lags=2)
    assert not advised(stamped(NORMAL), draw(5), EDGES)


def test_text_among_numbers_is_a_missing_reading():
    holed = [NORMAL.copy(), draw(4, 1, c=12)]
    for frame in holed:
        frame.loc[1, "b"] = np.nan
    ranking = hw.root_causes(*(frame.astype(object).fillna("Bad") for frame in holed), EDGES)
    pd.testing.assert_frame_equal(ranking, hw.root_causes(*holed, EDGES))
    assert sum("'Bad'" in note for note in ranking.attrs["notes"]) == 2


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"graph": [*EDGES, ("e", "a")]}, "cycle"),
        ({"graph": [("a", "b", "bidirected")]}, "hidden cause"),
        ({"graph": [("x", "y")]}, "same names"),
        ({"target": "E"}, "Did you mean 'e'"),
        ({"incident": draw(2).drop(columns="c")}, "no column 'c'"),
        ({"incident": draw(2).assign(e=np.nan), "target": "e"}, "no reading"),
        ({"incident": draw(2) * np.nan}, "empty"),
        ({"incident": draw(0)}, "0 rows"),
        ({"normal": draw(12)}, "12 rows"),
        ({"lags": 2}, "2 rows"),
        ({"alpha": 0.1}, "alpha"),
    ],
)
def test_refusals(changes, said):
    with pytest.raises(hw.HeadwaterError, match=said):
        hw.root_causes(**{"normal": NORMAL, "incident": draw(2), "graph": EDGES} | changes)


def test_the_command(run, tmp_path):
    NORMAL.to_csv(tmp_path / "normal.csv", index=False)
    draw(1, 9, c=12).to_csv(tmp_path / "incident.csv", index=False, sep=";")
    hw.DAG(NORMAL.columns, EDGES).save(tmp_path / "graph.dot")
    words = [
        "root-causes",
        "normal.csv",
        "incident.csv",
        "--graph",
        "graph.dot",
        "--json",
        "-o",
        "out.csv",
    ]
    status, out, _ = run(*words)
    assert status == 0
    assert json.loads(out)[0]["variable"] == "c"
    assert causes(pd.read_csv(tmp_path / "out.csv")) == ["c"]


def test_rows_that_move_as_a_series_are_taken_as_one():
    normal = PLANT.run(600)
    ranking = hw.root_causes(normal, STEP)
    pd.testing.assert_frame_equal(ranking, hw.root_causes(normal, STEP, lags=2))
    assert "lags=0" in " ".join(ranking.attrs["notes"])


@pytest.mark.parametrize(
    ("normal", "incident"),
    [
        (PLANT.run(600), PLANT.run(600, seed=1).sample(20, random_state=0)),
        (stamped(PLANT.run(600))[::-1], STEP),
        (stamped(PLANT.run(600)), stamped(STEP)[::-1]),
        (NORMAL.sort_values("b"), NORMAL.sort_values("b")[700:720]),
    ],
    ids=["scattered", "newest first", "incident newest first", "sorted"],
)
def test_rows_that_only_look_like_a_series_are_not(normal, incident):
    notes = hw.root_causes(normal, incident, [("a", "b")]).attrs["notes"]
    assert "order of rows was not used" in " ".join(notes)


def test_a_shift_shows_in_a_slow_variable_whose_past_is_shifted_too():
    noise = np.random.default_rng(0).normal(size=(3020, 2))
    frame = pd.DataFrame(lfilter([1], [1, -0.995], noise, axis=0), columns=["a", "b"])
    incident = frame[3000:].assign(a=frame["a"] + 7 * frame["a"].std())
    assert causes(hw.root_causes(frame[:3000], incident, hw.DAG(["a", "b"]), lags=2)) == ["a"]


def test_a_variable_is_not_excused_by_its_own_effect():
    plant = Plant(list("ab"), [Link("a", "b")], seed=1)
    edges = pd.DataFrame({"source": ["a", "b"], "target": ["b", "a"], "lag": [0, 1]})
    incident = plant.run(150, Fault("variance", "a", 20, 10), seed=1)[-20:]
    assert causes(hw.root_causes(plant.run(1000), incident, edges))[0] == "a"
