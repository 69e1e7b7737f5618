import errno
import json
import pickle
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import headwater as hw
from headwater.graph import as_graph


@pytest.fixture
def source(tmp_path):
    a, b, noise, alone = np.random.default_rng(0).normal(size=(4, 500))
    path = tmp_path / "data.csv"
    pd.DataFrame({"y": a - b + noise, "a": a, "b": b, "alone": alone}).to_csv(path, index=False)
    return path


@pytest.fixture
def result(source):
    return hw.discover(source, "order")


def test_arrows_point_at_the_effect_in_every_format(result, tmp_path):
    for suffix in ("csv", "json", "txt"):
        result.save(tmp_path / f"out.{suffix}")
    expected = [["a", "y", "directed", 1], ["b", "y", "directed", -1]]
    keys = ["source", "target", "kind", "sign"]
    document = json.loads((tmp_path / "out.json").read_text())
    assert [[edge[key] for key in keys] for edge in document["edges"]] == expected
    assert document["nodes"] == ["y", "a", "b", "alone"]
    assert pd.read_csv(tmp_path / "out.csv")[keys].to_numpy().tolist() == expected
    assert as_graph(tmp_path / "out.csv").parents("y") == ("a", "b")
    assert "a --> y" in (tmp_path / "out.txt").read_text()


def test_an_input_is_never_written_over(result, source, tmp_path):
    before, link = source.read_bytes(), tmp_path / "link.csv"
    link.symlink_to(source)
    for path in (source, link):
        with pytest.raises(hw.HeadwaterError, match="over the input"):
            result.save(path)
    assert source.read_bytes() == before


def test_a_failed_write_keeps_the_old_file(result, tmp_path, monkeypatch):
    target = tmp_path / "out.json"
    target.write_text("old")

    def fill_the_disk(path, content):
        path.write_text(content[:10].decode())
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(hw.HeadwaterError, match="No space left"):
        result.save(target)
    assert target.read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"data.csv", "out.json"}


@pytest.mark.parametrize(
    ("name", "words"), [("out.xyz", "output format"), ("absent/out.csv", "create the folder")]
)
def test_a_bad_destination_is_refused(result, tmp_path, name, words):
    with pytest.raises(hw.HeadwaterError, match=words):
        result.save(tmp_path / name)


def test_frames_that_are_built_late_behave_as_fields(result):
    copy = pickle.loads(pickle.dumps(result))
    assert result.edges is result.edges and result.variables is result.variables
    assert copy == result == replace(copy)
    result.edges["mine"] = 1
    assert "mine" in result.edges and "mine" in replace(result, cost=None).edges
    with pytest.raises(FrozenInstanceError):
        result.edges = copy.edges
