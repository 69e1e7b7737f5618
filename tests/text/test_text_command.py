import json

import pandas as pd
import pytest

from headwater.graph import as_graph
from tests.text.test_tagger import labelled


@pytest.fixture
def run(run, tmp_path):
    (tmp_path / "=notes.txt").write_text("The rain caused\nthe fire. Heat does not cause frost.")
    return lambda arguments: run("text", *arguments.split())


def test_train_evaluate_and_find(run, tiny_encoder):
    labelled([("rain", "fire"), ("heat", "frost")]).to_csv("labels.csv", index=False)
    assert run(f"train labels.csv -o model --encoder {tiny_encoder} --epochs 20")[0] == 0
    assert json.loads(run("evaluate labels.csv --model model --json")[1])["spans"]["f1"] == 1
    models = f"--model model --event-encoder {tiny_encoder}"
    status, out, _ = run(f"=notes.txt {models} -o g.dot -o g.svg --pairs pairs.csv")
    assert status == 0
    assert "The rain --> the fire\n    =notes.txt:1: The rain caused the fire." in out
    assert [edge[:2] for edge in as_graph("g.dot").edges] == [("The rain", "the fire")]
    assert pd.read_csv("pairs.csv")["file"][0] == "'=notes.txt"
    status, _, errors = run("=notes.txt --model model --encoder .")
    assert (status, "Cannot load the model" in errors) == (2, True)


def test_concepts(run):
    status, out, errors = run("concepts =notes.txt -o net.bif --json")
    assert (status, errors) == (0, "Note: No arrow for 1 pair denied or questioned.\n")
    assert [pair["stance"] for pair in json.loads(out)] == ["asserted", "denied"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("=notes.txt -o =notes.txt", "over the input"),
        ("=notes.txt -o net.bif", "Unknown output format"),
        ("=notes.txt -o a.csv --pairs a.csv", "Two outputs"),
        ("=notes.txt --threshold 2", "threshold from"),
        ("=notes.txt --model =notes.txt", "not a text tagger"),
        ("concepts =notes.txt --min-count 2", "No relation"),
        ("train =notes.txt -o model --layers 2", "Name an encoder"),
    ],
)
def test_refusals(run, arguments, message):
    status, out, errors = run(arguments)
    assert (status, out) == (2, "")
    assert message in errors
