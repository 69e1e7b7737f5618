"""One step of an analysis hands its result to the next."""

import numpy as np
import pandas as pd
import pytest

import headwater as hw
from headwater import export


@pytest.fixture
def trial(tmp_path):
    """a -> b -> c with slopes of 1, where b was set by hand in half the rows."""
    a, b, c, dose = np.random.default_rng(0).normal(size=(4, 2000))
    was_set = np.arange(2000) % 2 == 0
    b = np.where(was_set, dose, a + b)
    frame = pd.DataFrame({"a": a, "b": b, "c": b + c, "arm": np.where(was_set, "b", "none")})
    frame.to_csv(tmp_path / "trial.csv", index=False)
    return tmp_path / "trial.csv"


def test_effect_and_check_read_the_table_as_the_result_did(trial):
    result = hw.discover(trial, interventions="arm")
    result.save(saved := trial.with_suffix(".json"))
    assert hw.load(saved) == result
    for graph in (result, hw.load(saved)):
        assert hw.effect(trial, "a", "c", graph).estimate == pytest.approx(1, abs=0.15)
        assert not any("arm" in note for note in hw.check(trial, graph).notes)


def test_a_saved_result_is_never_converted_over_its_table(trial):
    hw.discover(trial, interventions="arm").save(saved := trial.with_suffix(".json"))
    before = trial.read_bytes()
    with pytest.raises(hw.HeadwaterError, match="over the input"):
        export.save(export.load_any(saved), trial)
    assert trial.read_bytes() == before


@pytest.mark.parametrize("typo", ["traind", "Trained"])
def test_a_misspelt_node_is_not_taken_as_hidden(typo):
    age, trained, score = np.random.default_rng(0).normal(size=(3, 200))
    data = {"age": age, "trained": trained, "score": trained + score}
    graph = [("age", "trained"), (typo, "score")]
    with pytest.raises(hw.HeadwaterError, match="Did you mean 'trained'"):
        hw.effect(data, "trained", "score", graph)
    with pytest.raises(hw.HeadwaterError, match="Did you mean 'trained'"):
        hw.check(data, graph)


def test_a_numbered_hidden_node_is_no_misspelling():
    data = hw.simulate(graph=[("x1", "x2")]).data
    assert hw.effect(data, "x1", "x2", [("x12", "x1"), ("x1", "x2")]).identified


def test_the_parts_of_a_total_stay_when_the_total_is_the_outcome():
    q1, q2, other = np.random.default_rng(0).normal(size=(3, 500))
    found = hw.effect({"q1": q1, "q2": q2, "total": q1 + q2, "other": other}, "q1", "total")
    assert found.identified
    assert found.estimate == pytest.approx(1, abs=0.1)
