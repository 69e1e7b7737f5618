import gzip
import pickle
import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import headwater as hw
from headwater.control import supervise
from headwater.table import load_table
from headwater.table.statistics import correlation
from headwater.table.streaming import parquet, survey, text, whole
from headwater.table.streaming.parts import Runner
from headwater.table.streaming.source import Stream, parts_of

ROWS, SAMPLE = 6000, 400


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(survey, "MOST_SAMPLED_ROWS", SAMPLE)
    monkeypatch.setattr(parquet, "_PART_CELLS", 5000)
    monkeypatch.setattr(parquet, "BATCH_CELLS", 2000)
    monkeypatch.setattr(text, "PIECE_CHARACTERS", 60_000)


@pytest.fixture
def frame():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, ROWS))
    columns = {"a": a, "b": 1e9 + b, "c": (a + b + c).round(1), "weak": 0.08 * a + d}
    return pd.DataFrame(columns | {"wet": np.where(b + d[::-1] > 0, "yes", "no")})


def write(frame, folder, form):
    path = folder / form
    if form == "t.parquet":
        frame.to_parquet(path, row_group_size=700)
    elif form == "folder":
        path.mkdir()
        for at, start in enumerate(range(0, ROWS, 2500)):
            frame[start : start + 2500].to_parquet(path / f"{at}.parquet", index=False)
        (path / "_SUCCESS").touch()
    elif form == "german.csv":
        body = frame.to_csv(sep=";", decimal=",", index=False)
        path.write_text(f"Größen 2024\n\n{body}\nQuelle: ein Amt\n", "cp1252", newline="\r\n")
    else:
        frame.to_csv(path, index=False, sep=" " if form == "t.txt" else ",")
    return path


def streamed(path, threads=2, with_moments=False):
    with supervise(threads, progress=False) as control:
        stream = Stream(parts_of(path, True), Runner(control), 0, with_moments)
        return stream.attach(load_table(stream.frame))


FORMS = ["t.parquet", "folder", "t.csv", "t.csv.gz", "german.csv", "t.txt"]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_sample_and_the_statistics_of_all_rows(frame, tmp_path, form):
    table, full = streamed(write(frame, tmp_path, form)), load_table(frame)
    frame.to_parquet(tmp_path / "one.parquet")
    np.testing.assert_array_equal(table.values[0], streamed(tmp_path / "one.parquet", 1).values[0])
    assert (table.columns, table.total_rows) == (full.columns, ROWS)
    assert table.n_rows == SAMPLE
    np.testing.assert_allclose(correlation(table), correlation(full), atol=1e-7)
    np.testing.assert_allclose(correlation(table, True), correlation(full, True), atol=1e-12)


@pytest.mark.parametrize("form", ["t.parquet", "t.csv"])
def test_codes_are_gaps_in_all_rows(frame, tmp_path, form):
    frame["rating"] = frame.a.clip(-2, 2).round() + 3
    frame.loc[::40, "a"], frame.loc[::40, "rating"] = -999, 99
    table = streamed(write(frame, tmp_path, form), with_moments=True)
    complete = load_table(frame[(frame.a != -999) & (frame.rating != 99)])
    assert table.total_rows == complete.n_rows
    np.testing.assert_allclose(correlation(table), correlation(complete), atol=1e-7)


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_moments_of_the_first_pass_on_any_threads(frame, tmp_path, scale):
    frame = frame.drop(columns="wet").assign(a=frame.a * scale)
    path = write(frame, tmp_path, "t.parquet")
    one, three = (correlation(streamed(path, threads, True)) for threads in (1, 3))
    np.testing.assert_array_equal(one, three)
    np.testing.assert_allclose(one, correlation(load_table(frame)), atol=1e-7)


def test_sketched_ranks_keep_their_bound(frame, tmp_path, monkeypatch):
    monkeypatch.setattr(whole, "MOST_ROWS_RANKED_EXACTLY", 0)
    table = streamed(write(frame, tmp_path, "t.parquet"))
    sketched = correlation(table, ranked=True)
    bound = float(table.whole.measured[0].split("than ")[1].split("%")[0]) / 100
    assert 0 < np.abs(sketched - correlation(load_table(frame), True)).max() < bound < 0.02
    pickle.dumps((table.whole.parts, table.whole.coder))


@pytest.mark.parametrize("form", ["t.parquet", "t.csv"])
def test_rarities_outside_the_sample(frame, tmp_path, form):
    frame["flag"] = 0
    frame.loc[5001, "flag"], frame.loc[5002, "wet"], frame.loc[5003, "a"] = 1, "YES", np.nan
    table = streamed(write(frame, tmp_path, form))
    full = load_table(frame.dropna())
    assert (table.columns, table.total_rows) == (full.columns, ROWS - 1)
    for ranked in (False, True):
        np.testing.assert_allclose(correlation(table, ranked), correlation(full, ranked), atol=1e-7)


@pytest.mark.parametrize("cell", ["inf", "oops"])
@pytest.mark.parametrize("form", ["t.csv", "german.csv"])
def test_a_late_fault_is_refused_with_its_row(frame, tmp_path, cell, form):
    frame["a"] = [f"{a:.6f}".replace(".", "." if form == "t.csv" else ",") for a in frame.a]
    frame.loc[5500, "a"] = cell
    with pytest.raises(hw.HeadwaterError, match=r"'a' .* data row 5501"):
        hw.discover(write(frame, tmp_path, form), stream=True)


@pytest.mark.parametrize("form", ["t.parquet", "folder", "t.csv", "t.csv.gz"])
def test_a_truncated_file_is_named(frame, tmp_path, form):
    path = write(frame, tmp_path, form)
    broken = path / "1.parquet" if path.is_dir() else path
    broken.write_bytes(broken.read_bytes()[:-30])
    with pytest.raises(hw.HeadwaterError, match=f"Cannot read .*{broken.name}"):
        hw.discover(path, stream=True)


@pytest.mark.parametrize("stream", [True, None])
def test_a_partition_with_other_columns_is_named(frame, tmp_path, stream):
    path = write(frame, tmp_path, "folder")
    for other, fault in [(frame.drop(columns="c"), "lacks 'c'"), (frame.assign(c="x"), "text")]:
        other.to_parquet(path / "2.parquet")
        with pytest.raises(hw.HeadwaterError, match=rf"2\.parquet differ.*{fault}"):
            hw.discover(path, stream=stream)


def test_folders_named_for_a_value_are_a_column(frame, tmp_path):
    frame.to_parquet(tmp_path / "hive", partition_cols=["wet"], index=False)
    expected = correlation(load_table(frame), True)
    for table in (streamed(tmp_path / "hive"), load_table(tmp_path / "hive")):
        np.testing.assert_allclose(correlation(table, True), expected, atol=1e-12)


@pytest.mark.parametrize(
    "options", [{"method": "order"}, {"method": "pc"}, {"method": "pc", "test": "spearman"}]
)
def test_methods_on_correlations_use_all_rows(frame, tmp_path, options):
    path = write(frame, tmp_path, "t.parquet")
    result, expected = hw.discover(path, stream=True, **options), hw.discover(path, **options)
    pd.testing.assert_frame_equal(result.edges, expected.edges)
    assert "weak" in {*result.edges.source, *result.edges.target}
    assert result.rows == ROWS
    assert "All 6,000 rows went into" in result.notes[0]
    assert "--stream" in result.command


def test_confidence_and_common_gaps_use_the_sample_alone(frame, tmp_path):
    path = write(frame, tmp_path, "t.parquet")
    results = [hw.discover(path, "order", stream=True, confidence=True)]
    frame.loc[::3, "a"] = np.nan
    results.append(hw.discover(write(frame, tmp_path, "t.csv"), "pc", stream=True))
    for result in results:
        assert result.rows == result.table.n_rows == SAMPLE
        assert "learnt from a random sample of 400" in result.notes[0]
    assert ["Over 5% of the rows have a gap" in str(one.notes) for one in results] == [False, True]


def test_the_default_says_that_it_learnt_from_the_sample(frame, tmp_path):
    result = hw.discover(write(frame, tmp_path, "t.parquet"), stream=True)
    assert result.rows == SAMPLE
    assert "sample of 400 of them. It lacks links too weak" in result.notes[0]


def test_a_small_file_gives_the_same_result_streamed(frame, tmp_path):
    path = tmp_path / "t.csv.gz"
    path.write_bytes(gzip.compress(b"A title\n" + frame[:300].to_csv().encode()))
    result, expected = (hw.discover(path, "order", stream=stream) for stream in (True, False))
    pd.testing.assert_frame_equal(result.edges, expected.edges)
    assert result.notes == expected.notes
    assert "--no-stream" in expected.command


def test_the_pieces_of_a_sample_do_not_multiply_with_the_batches(monkeypatch):
    monkeypatch.setattr(survey, "MOST_SAMPLED_ROWS", 2000)
    batch = pa.record_batch({"a": np.arange(500.0), "b": np.arange(500.0)})
    found = survey.Survey(survey.Plan(0, 200 * len(batch), with_moments=False))
    for _ in range(200):
        found.add(batch, found.rows)
    sample, places = found.sample()
    assert sample["a"].num_chunks <= 25
    assert sample["a"].to_pylist() == (places % 500).tolist()


def test_stopping_while_reading_is_a_refusal(frame, tmp_path):
    (cancel := threading.Event()).set()
    with pytest.raises(hw.HeadwaterError, match="before the table had been read"):
        hw.discover(write(frame, tmp_path, "t.csv"), stream=True, cancel=cancel)


def test_rank_correlations_of_a_wide_table(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_CELLS", 200_000)
    rows = np.random.default_rng(1).normal(size=(3000, 100)).cumsum(axis=1)
    frame = pd.DataFrame(rows).add_prefix("x")
    table = streamed(write(frame, tmp_path, "t.parquet"))
    np.testing.assert_allclose(correlation(table, True), frame.corr("spearman"), 0, 1e-5)


@pytest.mark.parametrize("form", ["t.parquet", "t.csv"])
def test_row_numbers_are_set_aside(frame, tmp_path, form):
    frame = frame.assign(row=np.arange(ROWS), step=np.arange(ROWS) + 1)
    set_aside = streamed(write(frame, tmp_path, form)).set_aside
    assert set_aside == {"row": "a row number", "step": "a row number"}
