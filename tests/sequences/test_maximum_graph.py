import math

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import headwater as hw
from headwater.cli.main import app
from headwater.sequences.maximum.presence import LENGTH
from headwater.sequences.maximum.reading import read_segments

torch = pytest.importorskip("torch")
losses = pytest.importorskip("headwater.sequences.maximum.losses")


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr("headwater.sequences.maximum.metric._STEPS", 30)


def plain_n_pair(s, i, positives, negatives):
    return [
        math.log(1 + sum(math.exp(10 * (s[i][k] - s[i][j])) for k in negatives[i]))
        for j in positives[i]
    ]


def plain_lifted(s, i, positives, negatives):
    def distance(a, b):
        return math.sqrt(2 - 2 * s[a][b])

    def nearest(j):
        return min(distance(end, k) for end in (i, j) for k in negatives[end])

    return [max(0, 1 - nearest(j) + distance(i, j)) ** 2 / 2 for j in positives[i]]


def plain_circle(s, i, positives, negatives):
    total = sum(
        math.exp(16 * (max(s[i][k] + 0.25, 0) * (s[i][k] - 0.25)))
        * math.exp(-16 * max(1.25 - s[i][j], 0) * (s[i][j] - 0.75))
        for j in positives[i]
        for k in negatives[i]
    )
    return [math.log(1 + total)] if positives[i] else []


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "twin"), [("n-pair", plain_n_pair), ("lifted", plain_lifted), ("circle", plain_circle)]
)
def test_each_loss_equals_its_plain_twin(name, twin, seed):
    rng = np.random.default_rng(seed)
    points = torch.nn.functional.normalize(torch.tensor(rng.normal(size=(12, 4)))).requires_grad_()
    group = np.append(rng.integers(3, size=11), 3)
    same = group[:, None] == group
    masks = same & ~np.eye(12, dtype=bool), ~same
    lists = [[np.flatnonzero(row).tolist() for row in mask] for mask in masks]
    terms = [term for i in range(12) for term in twin((points @ points.T).tolist(), i, *lists)]
    loss = losses.LOSSES[name](points, *map(torch.tensor, masks))
    assert loss.item() == pytest.approx(np.mean(terms))
    assert torch.autograd.grad(loss, points)[0].isfinite().all()


def wet_grass(count=300):
    """Rain and a hose each wet the grass. A speaker's style outweighs what is said."""
    rng = np.random.default_rng(0)
    rain, hose = rng.random((2, count)) < 0.4
    wet = rng.random(count) < np.where(rain | hose, 0.9, 0.1)
    happened = np.column_stack([rain, hose, wet, rng.random(count) < 0.5, np.ones(count, bool)])
    sequence, node = rng.permutation(np.argwhere(happened)).T
    points = np.eye(8)[node] + rng.normal(0, 0.1, (len(node), 8))
    points[:, 6:] += rng.normal(0, 2, (count, 2))[sequence]
    kinds = np.array(["rain", "hose", "wet", "bird", "hello"])
    return pd.DataFrame(points).add_prefix("e").assign(sequence=sequence, kind=kinds[node])


def arrows(found):
    return {tuple(edge) for edge in found.result.graph.edges}


COLLIDER = {("rain", "wet", "directed"), ("hose", "wet", "directed")}


@pytest.mark.parametrize("loss", losses.LOSSES)
def test_a_collider_of_events_is_found_and_named_by_exemplars(loss):
    found = hw.maximum_graph(wet_grass(), name="kind", loss=loss)
    assert arrows(found) == COLLIDER
    assert (found.segments["node"] == found.segments["name"]).mean() > 0.98


def test_a_few_labels_become_the_nodes():
    frame = wet_grass()
    found = hw.maximum_graph(frame.assign(kind=frame["kind"][:60]), label="kind")
    assert arrows(found) == COLLIDER
    assert (found.segments["node"] == frame["kind"]).mean() > 0.98


@pytest.mark.parametrize("given", [False, True])
def test_with_values_an_absent_node_is_missing(given):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 4))
    values[:, 2] = (values[:, :3]).sum(axis=1) / 3**0.5
    seen = [rng.permutation(4)[:3] for _ in values]
    lists = [row[nodes] for row, nodes in zip(values, seen, strict=True)]
    sequences = [
        np.hstack([5 * np.eye(4)[nodes], np.diag(row)[nodes]]) + rng.normal(0, 0.1, (3, 8))
        for row, nodes in zip(values, seen, strict=True)
    ]
    names = [np.array(["rain", "hose", "wet", "bird"])[nodes] for nodes in seen]
    found = hw.maximum_graph(sequences, cells="value", value=lists if given else None, name=names)
    assert arrows(found) == COLLIDER
    assert found.table.isna().mean(axis=None) == pytest.approx(0.25, abs=0.02)


def test_long_sequences_do_not_join_unrelated_nodes():
    rng = np.random.default_rng(0)
    sequences = [np.eye(6)[rng.integers(6, size=rng.choice([3, 6, 20]))] for _ in range(400)]
    found = hw.maximum_graph(sequences)
    assert len(found.nodes) == 6
    assert set(found.result.edges["source"]) == {LENGTH}


def test_a_sequence_in_which_nothing_happened_is_a_row():
    happened = np.random.default_rng(0).random((400, 3)) < 0.3
    found = hw.maximum_graph([np.eye(3)[row] for row in happened])
    assert len(found.table) == 400
    assert found.result.edges.empty


def test_lost_segments_do_not_join_the_ends_of_a_chain():
    rng = np.random.default_rng(0)
    middle = rng.random(2000) < 0.5
    happened = middle[:, None] ^ (rng.random((2000, 3)) < [0.1, 0, 0.1])
    seen = happened & (rng.random((2000, 3)) > 0.2)
    names = [np.array(list("abc"))[row] for row in seen]
    found = hw.maximum_graph([np.eye(3)[row] for row in seen], name=names)
    assert {"".join(sorted(edge[:2])) for edge in arrows(found)} == {"ab", "bc"}
    assert len(hw.discover(found.table).edges) == 3


def test_two_wordings_of_one_event_are_one_node():
    rng = np.random.default_rng(0)
    events = [np.flatnonzero(row) for row in rng.random((200, 3)) < 0.6]
    sequences = [np.eye(9)[e] + 0.6 * np.eye(9)[3 + 2 * e + rng.integers(2)] for e in events]
    found = hw.maximum_graph(sequences)
    assert len(found.nodes) == 3
    assert found.result.edges.empty


def test_the_nodes_are_bounded_and_the_seed_fixes_them():
    first, again = (hw.maximum_graph(wet_grass(), name="kind", max_nodes=4) for _ in range(2))
    assert len(first.nodes) <= 4
    assert first.segments.equals(again.segments)


def test_the_command_reads_a_folder_of_texts(tiny_encoder, tmp_path):
    (folder := tmp_path / "diary").mkdir()
    sentences = {"rain": "It rained.", "hose": "The hose ran.", "wet": "The grass was wet."}
    for day, kinds in wet_grass(200).groupby("sequence")["kind"]:
        text = " ".join(sentences.get(kind, "Nothing else!") for kind in kinds if kind != "bird")
        (folder / f"{day}.txt").write_text(text)
    command = ["sequences", "graph", folder, "--encoder", tiny_encoder]
    command += ["--table", tmp_path / "table.csv", "-o", tmp_path / "graph.json"]
    outcome = CliRunner().invoke(app, list(map(str, command)))
    assert "It rained. --> The grass was wet." in outcome.stdout
    assert hw.discover(tmp_path / "table.csv").graph == hw.load(tmp_path / "graph.json").graph
    (folder / "blank.txt").touch()
    table = hw.maximum_graph(folder, encoder=tiny_encoder).table
    assert len(table) == len(list(folder.iterdir()))
    assert not table.loc["blank.txt"].any()


def test_a_table_of_texts_needs_no_options():
    table = {"Sequence": [1, 1, 2, 3], "turn": [1, 2, 1, 1], "said": ["Hi", "Go", None, "No"]}
    read = read_segments(table, {}, None, None)
    assert read.frame["text"].tolist() == ["Hi", "Go", "No"]
    assert read.sequences.tolist() == [1, 2, 3]
    assert read.notes == ["Kept 1 sequence with no segment."]


@pytest.mark.parametrize(
    "data",
    [
        [["Hi", "Go"], [" "], ["No", "Oh", "Ah"]],
        [np.eye(2), [], np.ones((3, 2))],
        {
            "sequence": [0, 0, 1, 2, 2, 2],
            "x": [0.5, 2, None, 1, 9, 4],
            "y": [3.5, 1, None, 0, 7, 2],
        },
    ],
)
def test_a_sequence_in_which_nothing_happened_is_kept(data):
    read = read_segments(data, {}, None, None)
    assert read.frame["sequence"].tolist() == [0, 0, 2, 2, 2]
    assert read.sequences.tolist() == [0, 1, 2]
    assert read.points is None or read.points.shape == (5, 2)


@pytest.mark.parametrize(("cell", "lack"), [(None, "is empty"), (-999, "has -999, a code.*")])
def test_a_half_empty_segment_is_refused_by_its_row(cell, lack):
    x, y = [0.5, None, 2.5, cell, 1, 8, 3], [3.5, None, 1.5, 0.2, 7, 2, 6]
    table = {"sequence": [*"abcdefg"], "x": x, "y": y}
    with pytest.raises(hw.HeadwaterError, match=f"'x' {lack} in data row 4"):
        read_segments(table, {}, None, None)


@pytest.mark.parametrize("names", [["7", "8"], ["1234567890123456781", "1234567890123456782"]])
def test_numbered_sequences_keep_their_names(names, tmp_path):
    (path := tmp_path / "t.csv").write_text(f"sequence,text\n{names[0]},Hi\n{names[1]},Go\n")
    assert [*map(str, read_segments(path, {}, None, None).sequences)] == names


def test_two_outputs_cannot_share_a_file(tmp_path):
    same = str(tmp_path / "same.csv")
    outcome = CliRunner().invoke(app, ["sequences", "graph", "t.csv", "-o", same, "--table", same])
    assert "Two outputs" in f"{outcome.output}{outcome.exception}"


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "0 segments"),
        ([[""]] * 20, {}, "0 segments"),
        (pd.DataFrame(columns=["sequence", "text"]), {}, "no rows"),
        ([np.eye(3)] * 3, {}, "at least 10 sequences"),
        ([np.eye(3), np.eye(4)], {}, "Sequence 1 has shape"),
        ([np.eye(2) * np.nan], {}, "missing or infinite"),
        ([np.ones((3, 2))] * 20, {}, "alike"),
        ([np.eye(3)] * 20, {}, "cells='value'"),
        ([np.eye(3)] * 20, {"label": [[1]]}, "a list for each sequence"),
        (wet_grass(20), {}, "Say what a segment is"),
        (wet_grass(20), {"sequence": "sequense"}, "Did you mean"),
        (wet_grass(20), {"value": "kind"}, "not a number"),
        (wet_grass(20), {"loss": "triplet"}, "Unknown loss"),
        (wet_grass(20), {"nodes": 1}, "at least 2"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.maximum_graph(data, **options)
