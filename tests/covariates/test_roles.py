import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

import headwater as hw
from headwater.covariates.definitions import ROLES

TRUTH = {role: role for role in ROLES}


def table(spare=0, rows=1000):
    """A column for each role, named for it. The independent one descends from the mediator."""
    rng = np.random.default_rng(0)

    def noise():
        return rng.uniform(-1, 1, rows)

    d = pd.DataFrame({name: noise() for name in ("confounder", "cause_of_x", "cause_of_y")})
    d["X"] = 0.8 * d.confounder + 0.7 * d.cause_of_x + noise()
    d["mediator"], d["consequence_of_x"] = 0.9 * d.X + noise(), noise() - 0.6 * d.X
    d["Y"] = 0.6 * d.X + 0.7 * d.mediator + 1.2 * d.confounder - d.cause_of_y + noise()
    d["collider"], d["consequence_of_y"] = d.X - 0.7 * d.Y + noise(), 0.5 * d.Y + noise()
    d["independent"] = d.mediator + noise()
    return d.assign(**{f"spare{number}": noise() for number in range(spare)})


@pytest.mark.parametrize("spare", [0, 15])
def test_every_role_is_found_whatever_the_units_and_the_order(spare):
    data = table(spare, 600)
    found = hw.roles(data, "X", "Y")
    assert found.role[list(ROLES)].to_dict() == TRUTH
    assert set(found.index[found.advice == "adjust"]) == {"confounder", "cause_of_y"}
    assert found.advice["independent"] == "do not adjust"
    assert found[list(ROLES)].sum(axis=1).to_numpy() == pytest.approx(1)
    changed = (data * np.geomspace(0.01, 1000, data.shape[1]) + 5).iloc[:, ::-1]
    again = hw.roles(changed, "X", "Y", threads=1).loc[found.index]
    pd.testing.assert_frame_equal(again, found, atol=0.03)


@pytest.mark.parametrize(("count", "weight"), [(8, 1.5), (20, 0.5)])
def test_confounders_that_show_only_together_are_found(count, weight):
    *causes, a, b = np.random.default_rng(0).uniform(-1, 1, (count + 2, 1000))
    x = weight * sum(causes) + a
    data = pd.DataFrame(np.transpose(causes)).assign(x=x, y=x + 1.2 * weight * sum(causes) + b)
    assert set(hw.roles(data, "x", "y").role) == {"confounder"}


def test_categories_and_missing_cells():
    data = table()[["X", "Y", "confounder", "mediator", "cause_of_y", "consequence_of_y"]]
    data["consequence_of_y"] = pd.cut(data.consequence_of_y, 3, labels=list("bac")).astype(str)
    data = data.mask(np.random.default_rng(1).random(data.shape) < 0.03)
    found = hw.roles(data, "X", "Y")
    assert list(found.role) == list(found.index)
    assert any("Missing cells" in note for note in found.attrs["notes"])


def test_knowledge_settles_what_normal_noise_leaves_unclear():
    z, a, b = np.random.default_rng(2).normal(size=(3, 1000))
    data = {"z": z, "x": z + a, "y": 0.5 * (z + a) + 1.5 * z + b}
    found = hw.roles(data, "x", "y")
    assert found.advice["z"] == "unclear"
    thirds = found.loc["z", ["confounder", "mediator", "collider"]].tolist()
    assert thirds == pytest.approx([1 / 3] * 3, abs=0.1)
    for known in (hw.Knowledge(tiers=[["z"], ["x"]]), hw.Knowledge(required=[("z", "x")])):
        settled = hw.roles(data, "x", "y", knowledge=known)
        assert settled.loc["z", ["role", "advice"]].tolist() == ["confounder", "adjust"]
    assert hw.roles(data, "x", "y", knowledge=hw.Knowledge(no_edge=[("z", "y")])).confounder.z == 0


def test_an_edge_that_the_data_do_not_show_is_noted():
    notes = hw.roles(table()[["cause_of_x", "cause_of_y"]], "cause_of_x", "cause_of_y").attrs
    assert "no sign of the direct edge" in notes["notes"][-1]


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (("X", "X"), {}, "both treatment and outcome"),
        (("x", "Y"), {}, "Unknown treatment 'x'. Did you mean 'X'"),
        (("X", "zzz"), {}, "Unknown outcome 'zzz'"),
        (("flat", "Y"), {}, "treatment 'flat' was set aside: it is constant"),
        (("X", "flat"), {}, "outcome 'flat' was set aside: it is constant"),
        (("X", "Y"), {"exclude": ["Y"]}, "not among the analysed"),
        (("X", "Y"), {"knowledge": hw.Knowledge([["Y"], ["X"]])}, "Roles assume X -> Y"),
        (("X", "Y"), {"graph": [("X", "mediator")]}, "node of the graph: 'Y'"),
    ],
)
def test_refusals(names, options, message):
    with pytest.raises(hw.HeadwaterError, match=message):
        hw.roles(table(rows=50).assign(flat=1.0), *names, **options)


def test_the_command_prints_and_saves(run, tmp_path):
    table(rows=600).rename(columns={"collider": "=a<b>"}).to_csv("data.csv", index=False)

    run = partial(run, "roles")
    status, text, _ = run("data.csv", "X", "Y", "-o", "r.csv", "-o", "r.svg", "-o", "r.json")
    assert status == 0
    assert text.splitlines()[2].split()[:3] == ["confounder", "adjust", "confounder"]
    assert pd.read_csv("r.csv", index_col="variable").role["'=a<b>"] == "collider"
    assert "=a&lt;b&gt; (collider)" in (tmp_path / "r.svg").read_text()
    printed = json.loads(run("--json", "data.csv", "X", "Y")[1])
    assert printed == json.loads((tmp_path / "r.json").read_text())
    assert printed["advice_chances"]["mediator"]["do not adjust"] > 0.9
    (tmp_path / "g.csv").write_text("source,target\nX,Y\nmediator,X\n")
    assert "mediator  harmless  cause_of_x" in run("data.csv", "X", "Y", "--graph", "g.csv")[1]
    assert run("data.csv", "X", "Y", "-o", "data.csv")[0] == 2
    assert run("data.csv", "X", "Y", "-o", "r.docx")[0] == 2


def overconfidence(rows, degree, floor):
    sure, right = [], []
    for seed in range(900, 920):
        data, truth = hw.simulate(7, rows, degree=degree, seed=seed)
        data.iloc[:, ::2] = data.iloc[:, ::2].clip(lower=floor)
        x, y, _ = truth.edges[seed % len(truth.edges)]
        chances = hw.roles(data, x, y, progress=False)[list(ROLES)]
        sure += list(chances.max(axis=1))
        right += list(chances.idxmax(axis=1) == hw.roles(None, x, y, truth).role[chances.index])
    return np.mean(sure) - np.mean(right)


@pytest.mark.parametrize(
    ("rows", "degree", "floor"), [(20, 3, -np.inf), (1000, 5, -np.inf), (1000, 3, 0)]
)
def test_few_rows_dense_graphs_and_floors_widen_the_chances(rows, degree, floor, monkeypatch):
    left = overconfidence(rows, degree, floor)
    monkeypatch.setattr("headwater.covariates.averaging.cautious", lambda pools, *_: pools)
    assert abs(left) < overconfidence(rows, degree, floor) / 2


def test_only_knowledge_tells_a_confounder_whose_paths_cancel_from_a_consequence():
    # Rows give Z, X and Y from three noises: Z -> X -> Y <- Z, and then X -> Y -> Z.
    confounded = np.array([[1, 0, 0], [1, 1, 0], [2, 1, 1]])
    x, y = np.array([2**0.5, 0, 0]), np.array([1.5 * 2**0.5, 1.5**0.5, 0])
    chain = np.array([y / 3 + [0, 0, 3**-0.5], x, y])
    assert chain @ chain.T == pytest.approx(confounded @ confounded.T)
    data = dict(
        zip("ZXY", confounded @ np.random.default_rng(0).normal(size=(3, 1000)), strict=True)
    )
    found = hw.roles(data, "X", "Y", knowledge=hw.Knowledge(tiers=[["Z"], ["X", "Y"]]))
    assert found.loc["Z", ["role", "advice"]].tolist() == ["confounder", "adjust"]


def test_ranked_columns_are_read_by_the_warped_model():
    cases = list(hw.simulate_tables("challenge", 12, seed=3))
    found = [hw.roles(case.table, "X", "Y", threads=1).role for case in cases]
    truth = [case.roles[case.roles >= 0] for case in cases]
    assert np.mean(np.concatenate(found) == np.take(ROLES, np.concatenate(truth))) > 0.8


def test_knowledge_binds_the_warped_model():
    [case] = hw.simulate_tables("challenge", 1, seed=3)
    first, second, *_ = (name for name in case.table.names if name not in "XY")
    known = hw.Knowledge(required=[(first, "X"), (first, "Y")], forbidden=[("X", second)])
    found = hw.roles(case.table, "X", "Y", knowledge=known)
    assert found.confounder[first] == pytest.approx(1)
    assert found.loc[second, ["mediator", "collider", "consequence_of_x"]].sum() < 1e-9


def test_a_long_table_keeps_its_roles_and_its_open_arrows():
    assert hw.roles(table(rows=12_000), "X", "Y").role.to_dict() == TRUTH
    z, a, b = np.random.default_rng(0).normal(size=(3, 12_000))
    found = hw.roles({"z": z, "X": 0.7 * z + a, "Y": 1.6 * z + a + b}, "X", "Y")
    assert found.advice["z"] == "unclear"
    assert "a sample of the DAGs" in str(found.attrs["notes"])
