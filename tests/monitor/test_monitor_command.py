import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.monitor.loop import readings

FAULTY = readings(260, seed=1, fault=lambda noise: noise + 4)


@pytest.fixture
def run(run, monitor, monkeypatch):
    monitor.save("plant.json")
    FAULTY.to_csv("today.csv", index=False)

    def with_input(*arguments, text=""):
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode(errors="surrogateescape")))
        )
        return run("monitor", *arguments)

    return with_input


def test_fit_and_run_write_scores_and_alarms(run):
    readings(600).rename(columns={"flow": "=flow"}).to_csv("healthy.csv", index=False)
    FAULTY.rename(columns={"flow": "=flow"}).to_csv("today.csv", index=False)
    assert run("fit", "healthy.csv", "-o", "new.json", "--time", "stamp", "--seed", "1")[0] == 0
    status, _, errors = run("run", "new.json", "today.csv", "-o", "s.csv", "--alarms", "a.csv")
    assert status == 0
    assert "suspects: =flow" in errors
    assert pd.read_csv("s.csv").columns.tolist() == ["row", "stamp", "score", "alarm", "suspect"]
    assert pd.read_csv("a.csv")["suspect"].iloc[-1] == "'=flow"


@pytest.mark.parametrize(
    "text",
    [
        FAULTY.to_csv(index=False),
        FAULTY.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n"),
        "\ufeffBoiler 2\n\n" + FAULTY.to_csv(index=False, sep="\t").rstrip(),
    ],
    ids=["plain", "european", "titled"],
)
def test_a_pipe_gives_what_the_file_gives(run, monkeypatch, text):
    monkeypatch.setattr("headwater.monitor.lines._BYTES_AT_ONCE", 997)
    _, printed, errors = run("run", "plant.json", "today.csv")
    status, piped, said = run("run", "plant.json", text=text)
    assert (status, piped) == (0, printed)
    assert said.splitlines()[-1] == errors.splitlines()[-1]


def mishaps(separator):
    """The lines of a log, spoilt and as they should be read."""
    decimal = "," if separator == ";" else "."
    header, *lines = FAULTY[:44].to_csv(index=False, sep=separator, decimal=decimal).splitlines()

    def with_cell(row, at, text):
        cells = lines[row].split(separator)
        return separator.join([*cells[:at], text, *cells[at + 1 :]])

    nothing = separator.join(["", *["nan"] * 8])
    changes = {
        0: (lines[0][:30], nothing),
        3: (with_cell(3, 3, "Bad"), with_cell(3, 3, "")),
        6: (with_cell(6, 8, "I/O Timeout"), with_cell(6, 8, "")),
        9: (lines[9][:40] + lines[10], nothing),
        13: (f"{header}\n{lines[13]}", lines[13]),
        16: (with_cell(16, 7, '"pe'), nothing),
        19: ("\0\0" + lines[19], nothing),
        22: (with_cell(22, 2, "1\udcff2"), with_cell(22, 2, "")),
        25: (with_cell(25, 0, "Shutdown"), with_cell(25, 0, "")),
        28: (with_cell(28, 0, "2025-13-45 10:00:00"), with_cell(28, 0, "")),
        31: (lines[20], with_cell(20, 0, "")),
        35: ("Logger restarted", nothing),
    }
    pairs = [(header, header), *(changes.get(at, (one, one)) for at, one in enumerate(lines))]
    return ["\n".join(side) + "\n" for side in zip(*pairs, strict=True)]


@pytest.mark.parametrize(("separator", "size"), [(",", 64), (";", 64), ("\t", 1 << 20)])
def test_a_spoilt_log_is_read_to_its_end_alike_by_file_and_pipe(run, monkeypatch, separator, size):
    def numbers(printed):
        return pd.read_csv(io.StringIO(printed)).drop(columns="stamp").to_csv()

    monkeypatch.setattr("headwater.monitor.lines._BYTES_AT_ONCE", size)
    spoilt, meant = mishaps(separator)
    Path("spoilt.csv").write_text(spoilt, "utf-8", "surrogateescape")
    Path("meant.csv").write_text(meant)
    expected = numbers(run("run", "plant.json", "meant.csv")[1])
    by_file, by_pipe = run("run", "plant.json", "spoilt.csv"), run("run", "plant.json", text=spoilt)
    assert by_file[:2] == by_pipe[:2]
    assert numbers(by_pipe[1]) == expected
    for said in (by_file[2], by_pipe[2]):
        for words in ("'Bad'", "being line 2", "repeat of the header", "not one step"):
            assert words in said


def test_each_row_is_answered_before_the_next_is_sent(run):
    expected = run("run", "plant.json", "today.csv")[1].splitlines(keepends=True)
    header, *lines = FAULTY.to_csv(index=False).splitlines(keepends=True)
    command = [sys.executable, "-c", "from headwater.cli.main import main; main()", "monitor"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with subprocess.Popen([*command, "run", "plant.json"], env=buffered, **pipes) as process:
        process.stdin.write(header + lines[0])
        answers = [process.stdout.readline(), process.stdout.readline()]
        for line in lines[1:12]:
            process.stdin.write(line)
            answers.append(process.stdout.readline())
    assert answers == expected[:13]


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (["run", "plant.json"], "", "empty"),
        (["run", "plant.json"], "stamp,feed\n1,2\n", "no column 'flow'"),
        (["run", "plant.json"], "a,b\n1,2\nb,a\n2,1\n", "later header"),
        (["run", "plant.json"], "\udcb0C,b\n1,2\n", "not UTF-8"),
        (["run", "plant.json", "-o", "out.csv"], "", "Redirect"),
        (["run", "today.csv", "today.csv"], "", "not a saved monitor"),
        (["run", "plant.json", "today.csv", "-o", "today.csv"], "", "over the input"),
        (["fit", "today.csv", "-o", "today.csv"], "", "over the input"),
    ],
)
def test_refusals(run, arguments, text, message):
    status, _, errors = run(*arguments, text=text)
    assert status == 2
    assert message in errors
