import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import headwater as hw
from headwater.control import Control
from headwater.covariates.definitions import ROLES, roles_in
from headwater.covariates.training import trees
from headwater.covariates.training.evaluation import assign_folds
from headwater.covariates.training.examples import gather
from headwater.covariates.training.sources import open_source

HERE = Path(__file__).parent
QUICK = {"features": ["notebook", "linear"], "threads": 1}


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(trees, "_ROUNDS", 8)


@pytest.fixture(scope="module")
def model():
    return hw.RoleModel.train("notebook", tables=50, **QUICK)


@pytest.fixture(scope="module")
def fresh():
    return {f"{n:05}": item for n, item in enumerate(hw.simulate_tables("notebook", 30, seed=9))}


@pytest.fixture
def frame(fresh):
    return fresh["00000"].frame


@pytest.fixture
def run(run):
    return lambda arguments: run("roles", *arguments.split())


def dictionaries(tables):
    return {n: t.frame for n, t in tables.items()}, {n: t.adjacency for n, t in tables.items()}


def test_a_submission_holds_the_true_roles_of_fresh_tables(model, fresh):
    submission = model.submission(dictionaries(fresh)[0])
    assert list(submission) == ["example_id", "prediction"]
    assert len(submission) == sum(item.graph.size for item in fresh.values())
    cells, right = submission.set_index("example_id")["prediction"], []
    for name, item in fresh.items():
        names = item.table.names
        graph = np.array([[cells[f"{name}_{a}_{b}"] for b in names] for a in names])
        assert graph[item.x, item.y] == 1
        right.extend(np.delete(roles_in(graph, item.x, item.y) == item.roles, [item.x, item.y]))
    assert np.mean(right) > 0.95


def test_a_saved_model_answers_alike(model, frame, tmp_path):
    model.save(tmp_path / "m.json")
    loaded = hw.RoleModel.load(tmp_path / "m.json")
    pd.testing.assert_frame_equal(loaded.predict(frame), model.predict(frame))


def test_a_model_of_version_1_opens_and_answers_as_it_did():
    found = hw.RoleModel.load(HERE / "model_version_1.json").predict(HERE / "model_table.csv")
    then = pd.read_csv(HERE / "model_answers.csv", index_col="variable")
    pd.testing.assert_frame_equal(found, then, atol=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "is not a model"),
        (lambda text: "[]", "is not a model"),
        (lambda text: json.dumps(json.loads(text) | {"version": 2}), "later Headwater"),
        (lambda text: text.replace("leaf_value=", "leaf=", 1), "was changed"),
    ],
)
def test_a_damaged_model_is_refused(change, message, tmp_path):
    (tmp_path / "m.json").write_text(change((HERE / "model_version_1.json").read_text()))
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.RoleModel.load(tmp_path / "m.json")


@pytest.mark.parametrize(
    ("change", "trait"),
    [
        (lambda f: f / f.std(), "ratio of the extreme variances"),
        (lambda f: f * 100, "median variance"),
        (lambda f: f.head(100), "number of rows"),
        (lambda f: f.assign(X=np.exp(f.X / f.X.std())), "greatest skewness"),
        (lambda f: f.assign(X=-f.X), "lowest correlation"),
        (lambda f: f.assign(X=f.X > 0), "distinct values"),
    ],
)
def test_a_table_unlike_the_training_tables_gets_a_note(model, frame, change, trait):
    assert model.predict(frame).attrs["notes"] == []
    assert trait in model.predict(change(frame)).attrs["notes"][-1]


@pytest.mark.parametrize(
    ("change", "ends", "message"),
    [
        (lambda f: f, "XX", "both treatment and outcome"),
        (lambda f: f, "xY", "Did you mean 'X'"),
        (lambda f: f.assign(Y=1.0), "XY", "outcome 'Y' was set aside"),
        (lambda f: f[["X", "Y"]], "XY", "3 to 12 columns"),
        (lambda f: f.assign(X=f.X * 1e200), "XY", "'X': too large or small"),
        (lambda f: f.head(20), "XY", "20 complete rows"),
        (lambda f: f.assign(k=list("abcd") * 250), "XY", "'k' hold categories"),
    ],
)
def test_a_bad_question_is_refused(model, frame, change, ends, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        model.predict(change(frame), *ends)


def test_gaps_and_ties_still_get_probabilities(frame):
    messy = frame.round().assign(X=frame.X > 0, Y=frame.Y.mask(frame.index < 7))
    found = hw.RoleModel.load(HERE / "model_version_1.json").predict(messy)
    assert found[list(ROLES)].sum(axis=1).to_numpy() == pytest.approx(1)
    assert "Rows with a missing cell (7) were left out." in found.attrs["notes"]


def test_no_table_spans_two_folds_even_as_a_rescaled_copy(fresh):
    data, graphs = dictionaries(fresh)
    data |= {f"copy {name}": 2 * frame.iloc[:, ::-1] for name, frame in data.items()}
    graphs |= {f"copy {name}": graph for name, graph in graphs.items()}
    examples = gather(open_source((data, graphs), 0, 0, "X", "Y"), ["notebook"], Control())
    fold = pd.Series(assign_folds(examples, 3, seed=0))
    assert fold.groupby(examples.tables).nunique().tolist() == [1] * len(fresh)
    assert len(fold) == 2 * sum(t.graph.sum() * (len(t.graph) - 2) for t in fresh.values())
    counts = pd.crosstab(fold[examples.asked], examples.roles[examples.asked])
    assert counts.shape == (3, 8) and (counts > 0).to_numpy().mean() > 0.9


def test_bad_labels_name_their_table(fresh):
    data, graphs = dictionaries(fresh)
    for graph, message in [
        (graphs["00000"].T, "lacks the edge X -> Y"),
        ([("X", "Y"), ("X", "typo")], "names 'typo'"),
    ]:
        with pytest.raises(hw.HeadwaterError, match=f"Table '00000': Its graph {message}"):
            hw.RoleModel.train((data, graphs | {"00000": graph}))
    with pytest.raises(hw.HeadwaterError, match="No graph is named '00001'"):
        hw.RoleModel.train((data, {"00000": graphs["00000"]}))


def test_an_evaluation_and_its_report(model, tmp_path):
    found = hw.evaluate_roles("notebook", tables=25, folds=2, transfer=12, model=model, **QUICK)
    answers = found.answers
    for method, score in found.scores["overall"].items():
        assert score == pytest.approx(balanced_accuracy_score(answers["truth"], answers[method]))
    assert found.scores.loc["trained model", "overall"] > 0.85
    assert found.confusion().sum(axis=1).tolist() == [(answers["truth"] == r).sum() for r in ROLES]
    assert found.by_role["share"].tolist() == [(answers["truth"] == r).mean() for r in ROLES]
    assert found.importance["mean"].sum() == pytest.approx(1)
    from_raw = found.transfer["trained model"].loc["notebook"]
    assert from_raw["notebook"] > from_raw["challenge"] + 0.2
    found.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert f"{found.scores.loc['PC', 'fold 2']:.1%}" in page
    assert found.importance.index[0] in page and 'id="transfer"' in page


def test_a_saved_model_is_not_scored_on_its_training_tables(model):
    with pytest.raises(hw.HeadwaterError, match="trained on 3 of these tables"):
        hw.evaluate_roles("notebook-standardised", tables=3, seed=0, model=model, **QUICK)


def test_the_commands_on_a_folder(run, fresh, tmp_path):
    for part, frames in zip(("data", "graphs"), dictionaries(fresh), strict=True):
        (tmp_path / "own" / part).mkdir(parents=True)
        for name in list(frames)[:12]:
            frames[name].to_csv(tmp_path / "own" / part / f"{name}.csv", index=part == "graphs")
    assert run("train own -o m.json --features linear --threads 1")[0] == 0
    status, printed, _ = run("predict m.json own/data/00000.csv -o roles.csv")
    truth = [ROLES[role] for role in fresh["00000"].roles if role >= 0]
    assert status == 0 and truth[0] in printed
    assert pd.read_csv("roles.csv")["role"].tolist() == truth
    assert "00003_X_Y,1\n" in run("predict m.json own/data")[1]
    Path("X_train.pickle").write_bytes(b"\x80\x04.")
    for command, message in {
        "predict m.json own/data -o own/data/00001.csv": "write over the input",
        "train X_train.pickle -o n.json": "Pickles are never opened",
        "train chalenge -o n.json": "Did you mean 'challenge'",
        "evaluate notebook --tables 2 --features pc": "too few",
    }.items():
        status, _, error = run(command)
        assert status == 2 and message in error


def test_the_official_sample_looks_like_the_simulated_tables(public_data):
    sample = public_data / "adia_sample" / "data.csv"
    trained = hw.RoleModel.train("challenge", tables=30, features=["notebook"], threads=1)
    assert trained.predict(sample).attrs["notes"] == []


def test_a_handful_of_tables_is_refused():
    with pytest.raises(hw.HeadwaterError, match=r"from 7 tables\. Give at least 8"):
        hw.RoleModel.train("notebook", tables=7, **QUICK)
