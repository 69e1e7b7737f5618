import numpy as np
import pandas as pd
import pytest

import headwater as hw
from headwater.table import load_table

RNG = np.random.default_rng(0)
COLUMNS = {
    "continuous": RNG.normal(size=200),
    "count": RNG.poisson(4, 200),
    "ordinal": RNG.integers(1, 6, 200),
    "binary": RNG.integers(0, 2, 200),
}


def beside_noise(cells):
    return pd.DataFrame({"x": cells, "noise": np.random.default_rng(1).normal(size=200)})


@pytest.mark.parametrize("codes", [[-999], [99], [-9999, 9999], [9999, -999], [-99, 999]])
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_table_with_codes_is_the_table_with_empty_cells(kind, codes):
    cells = COLUMNS[kind].astype(float)
    cells[:20] = np.nan
    empty = load_table(beside_noise(cells))
    cells[:20] = np.resize(codes, 20)
    frame = beside_noise(cells)
    coded = load_table(frame)
    np.testing.assert_array_equal(coded.values, empty.values)
    assert (coded.columns[0].type, coded.columns[0].levels) == (kind, empty.columns[0].levels)
    [note] = coded.notes
    assert all(f" {code} in 'x'" in note for code in codes)
    assert frame.x.notna().all()


def test_nines_that_are_values_stay():
    ages = np.append(RNG.integers(18, 99, 198), [99, 999])
    assert load_table(beside_noise(ages)).columns[0].gap_codes == (999,)
    assert not load_table(beside_noise(99 * COLUMNS["binary"])).has_gaps
    answers = beside_noise(np.append(COLUMNS["ordinal"][1:], 99))
    assert load_table(answers, types={"x": "categorical"}).columns[0].levels[-1] == "99"


@pytest.mark.parametrize("method", ["pc", "ges"])
def test_codes_do_not_change_the_graph(method):
    data = hw.simulate(6, 1000, degree=2, seed=100).data
    gaps = np.random.default_rng(0).random(data.shape) < 0.02
    coded, empty = (hw.discover(data.mask(gaps, cell), method) for cell in (-999, np.nan))
    assert coded.graph == empty.graph and len(coded.edges)
    assert sum("Codes were treated as missing: -999 in" in note for note in coded.notes) == 1


def test_a_refusal_of_gaps_names_the_code():
    frame = beside_noise(np.where(np.arange(200) < 150, -999, COLUMNS["continuous"]))
    with pytest.raises(hw.HeadwaterError, match=r"complete rows.*-999 in 'x'"):
        hw.discover(frame, "direct-lingam")
