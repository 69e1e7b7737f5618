import numpy as np
import pandas as pd
import pytest

import headwater as hw
from headwater.table import load_table
from tests import twins

NAMES = ["rain", "hose", "wet"]
MATRIX = pd.DataFrame([[2, 0.1, 0.9], [0.1, 1, 0.6], [0.9, 0.6, 1.5]], NAMES, NAMES)
LOWER = MATRIX.where(np.tri(3, dtype=bool))
TRIANGLE = "rain hose wet\n2\n .1\t1\n.9 .6 1.5\n"


def assert_stands_for_the_matrix(table):
    assert (table.names, table.n_rows, table.from_covariance) == (tuple(NAMES), 90, True)
    np.testing.assert_allclose(np.cov(table.values), MATRIX, atol=1e-12)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("90\n" + TRIANGLE, None),
        ("/covariance\r\n90\r\n\r\n" + TRIANGLE.replace("\n", "\r\n"), None),
        ("90\n" + MATRIX.to_csv(sep="\t", index=False), None),
        ("500\n" + TRIANGLE, 90),
        (TRIANGLE, 90),
        ("name,rain,hose,wet\nrain,2\nhose,.1,1\nwet,.9,.6,1.5\n", 90),
        (MATRIX.to_csv(), 90),
        (MATRIX.to_csv(index=False), 90),
        (MATRIX[::-1].to_csv(), 90),
        (MATRIX.assign(name=NAMES).to_csv(index=False), 90),
        (MATRIX.rename(index=str.upper).to_csv(), 90),
        (LOWER.to_csv(), 90),
        (LOWER.T.to_csv(), 90),
        (LOWER.fillna(0).to_csv(), 90),
        (LOWER.to_csv(sep=";", decimal=","), 90),
    ],
)
def test_files(tmp_path, text, rows):
    (tmp_path / "m.txt").write_bytes(text.encode())
    assert_stands_for_the_matrix(load_table(tmp_path / "m.txt", rows=rows))


def test_a_triangle_that_lacks_a_row_is_refused(tmp_path):
    (tmp_path / "m.txt").write_text("90\nsun " + TRIANGLE)
    with pytest.raises(hw.HeadwaterError, match="3 rows under the names 'sun'"):
        load_table(tmp_path / "m.txt")


@pytest.mark.parametrize("frame", [MATRIX, LOWER, LOWER.T, MATRIX.reset_index(), MATRIX[::-1]])
def test_frames(frame):
    table = load_table(frame, rows=90)
    assert_stands_for_the_matrix(table)
    assert_stands_for_the_matrix(load_table(table, columns=NAMES))


@pytest.mark.parametrize("method", ["auto", "order"])
def test_the_matrix_gives_the_graph_of_its_rows(method):
    frame = twins.linear_table(0, 12, rows=400)
    expected = hw.discover(frame, "order", score="gaussian").graph
    for matrix in (frame.cov(), frame.corr()):
        result = hw.discover(matrix, method, rows=400)
        assert (result.graph, result.options["score"]) == (expected, "gaussian")
        assert "covariance matrix of 400 rows" in result.notes[0]


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (MATRIX, {}, "sample size is unknown.*--rows"),
        (MATRIX, {"rows": 3}, "above 3"),
        (MATRIX, {"rows": 9.5}, "whole number"),
        (MATRIX, {"rows": 10**13}, "GB of memory"),
        (MATRIX, {"rows": 90, "score": "flexible"}, "needs the rows"),
        (MATRIX, {"rows": 90, "types": {"wet": "binary"}}, "only continuous"),
        (MATRIX, {"rows": 90, "columns": ["wet"]}, "only one usable column"),
        (MATRIX.replace(0.9, 1.9), {"rows": 90}, "not positive definite.*'wet'"),
        (twins.linear_table(0, 3, rows=50), {"rows": 50}, "not a symmetric matrix"),
    ],
)
def test_refusals(data, options, words):
    with pytest.raises(hw.HeadwaterError, match=words):
        hw.discover(data, **options)
