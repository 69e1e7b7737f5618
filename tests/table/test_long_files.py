"""A long file takes a path with fewer copies, and must give the same table."""

import numpy as np
import pandas as pd
import pytest

from headwater.table import load_table


@pytest.mark.parametrize("with_text", [False, True])
def test_a_long_file_gives_the_table_of_its_frame(tmp_path, with_text):
    rng = np.random.default_rng(0)
    rows = 100_500
    frame = pd.DataFrame({"a": rng.normal(size=rows).round(4), "n": rng.poisson(3, rows)})
    frame["b"] = (frame.a + rng.normal(size=rows)).round(4).mask(rng.random(rows) < 0.1)
    frame["row"] = np.arange(rows)
    if with_text:
        frame["c"] = rng.choice(["north", "south", "west"], rows)
    frame.to_csv(tmp_path / "long.csv", index=False)
    read, expected = load_table(tmp_path / "long.csv"), load_table(frame)
    assert (read.columns, read.set_aside) == (expected.columns, {"row": "a row number"})
    np.testing.assert_array_equal(read.values, expected.values)
