import json
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import headwater as hw
from headwater.cli.methods import option_table
from tests import twins

ROOT = Path(__file__).parents[2]
ORCHARD = ROOT / "examples" / "orchard.csv"
MAIN = "from headwater.cli.main import main; main()"
TABLE = twins.linear_table(0, 3, rows=50).to_csv(index=False)
# Says when the restarts begin, so that a signal is sure to arrive during the search.
ANNOUNCE = """
import signal, sys
from headwater.control import Supervisor
signal.signal(signal.SIGINT, signal.default_int_handler)
def stage(self, description, steps=None):
    if steps:
        print("searching", file=sys.stderr, flush=True)
Supervisor.stage = stage
"""


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=600
    )


def test_the_graph_goes_to_standard_output_and_notes_to_standard_error(run):
    pd.read_csv(ORCHARD).assign(ones=1).to_csv("data.csv", index=False)
    status, out, err = run("discover", "data.csv")
    assert (status, out) == (0, f"{hw.discover(ORCHARD)}\n")
    assert "ones" in err


def test_json_and_output_files_agree(run):
    options = ["--method", "order", "--max-parents", 2, "--exclude", "rain"]
    status, out, _ = run("discover", ORCHARD, *options, "--json", "-o", "a.csv", "-o", "a.json")
    document = json.loads(out)
    assert status == 0
    assert document == json.loads(Path("a.json").read_text())
    assert document["options"]["max_parents"] == 2
    assert "rain" not in document["nodes"]
    pd.testing.assert_frame_equal(pd.read_csv("a.csv"), pd.DataFrame(document["edges"]))


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        pytest.param("", [], "empty", id="empty file"),
        pytest.param("a\n1.5\n0.2\n7.1\n3.3\n0.9\n4.4\n", [], "2 columns", id="one column"),
        pytest.param("a,b\n1.5,2.5\n0.2,9.1\n", [], "2 rows", id="two rows"),
        pytest.param(TABLE + "1,inf,2\n", [], "'v1' is infinite", id="infinity"),
        pytest.param(TABLE, ["--method", "ordre"], "'order'", id="unknown method"),
        pytest.param(TABLE, ["--restrats", "3"], "--restrats", id="unknown option"),
        pytest.param(TABLE, ["--threads", "0"], "threads", id="bad option"),
        pytest.param(TABLE, ["--types", "v0"], "NAME=TYPE", id="bad type"),
        pytest.param(TABLE, ["--knowledge", "cycle.toml"], "cycle", id="contradiction"),
        pytest.param(TABLE, ["-o", "data.csv"], "over the input", id="output is input"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(run, text, arguments, words):
    Path("data.csv").write_text(text)
    Path("cycle.toml").write_text('required = [["v0", "v1"], ["v1", "v0"]]')
    status, out, err = run("discover", "data.csv", *arguments)
    assert (status, out) == (2, "")
    assert err.count("Error:") == 1
    assert words in err.splitlines()[-1]
    assert "Traceback" not in err
    assert Path("data.csv").read_text() == text


def imported_by(*arguments):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = python(f"{listing}; {MAIN}", *arguments)
    assert done.returncode == 0
    return set(done.stderr.split())


@pytest.mark.parametrize("arguments", [["--help"], ["discover", "--help"], ["methods"]])
def test_help_imports_nothing_heavy(arguments):
    modules = imported_by(*arguments)
    assert "typer" in modules
    assert not modules & {"numpy", "pandas", "numba", "polars", "scipy"}


def test_a_later_run_loads_neither_the_compiler_nor_scipys_algebra(tmp_path):
    twins.linear_table(3, 5, rows=100, density=0.4).to_csv(tmp_path / "data.csv", index=False)
    imported_by("discover", tmp_path / "data.csv")
    modules = imported_by("discover", tmp_path / "data.csv")
    assert "numba" in modules
    assert not modules & {"numba.np.linalg", "scipy.linalg", "pyarrow.parquet", "networkx"}


def test_a_blas_that_is_imported_during_a_job_has_one_thread():
    done = python(
        "import threadpoolctl; from headwater.blas import single_threaded\n"
        "with single_threaded():\n"
        "    import scipy.linalg\n"
        "    print(max([1, *(pool['num_threads'] for pool in threadpoolctl.threadpool_info())]))",
        OPENBLAS_NUM_THREADS="2",
    )
    assert done.stdout == "1\n"


def test_only_the_first_process_compiles_and_the_second_agrees_with_it(tmp_path):
    twins.linear_table(3, 40, rows=100, density=0.2).to_csv(tmp_path / "data.csv", index=False)
    arguments = ["discover", tmp_path / "data.csv", "--method", "order", "--json", "--threads"]
    first, second = (
        python(MAIN, *arguments, count, HEADWATER_CACHE=str(tmp_path / "c"), PYTHONHASHSEED=count)
        for count in "12"
    )
    assert first.stderr.count("Compiling") == 1
    assert second.stderr == "Columns: 40 continuous.\n"
    edges = [json.loads(done.stdout)["edges"] for done in (first, second)]
    assert edges[0] == edges[1] != []


def interrupt(code, *arguments):
    command = [sys.executable, "-c", ANNOUNCE + code, *map(str, arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            assert "searching\n" in process.stderr
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=30)
        finally:
            process.kill()
    return process.returncode, out, err


def test_ctrl_c_while_streaming_is_no_refusal():
    press = (
        "import signal; from headwater.table.streaming.parts import Runner\n"
        "wait = Runner._await\n"
        "Runner._await = lambda *given: (signal.raise_signal(signal.SIGINT), wait(*given))\n"
    )
    command = [sys.executable, "-c", press + MAIN, "discover", ORCHARD, "--stream"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout) == (130, "")
    assert "before the table had been read" in run.stderr


def test_ctrl_c_prints_the_best_graph_and_keeps_an_older_file(tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text("old")
    options = ["--method", "order", "--restarts", 10**9, "--json", "-o", old, "-o", new]
    status, out, err = interrupt(MAIN, "discover", ORCHARD, *options)
    document = json.loads(out)
    assert (status, document["cut_short"]) == (130, True)
    assert len(document["edges"]) == len(pd.read_csv(new)) > 0
    assert "interrupted" in err
    assert "Traceback" not in err
    assert old.read_text() == "old"


def test_ctrl_c_in_python_raises_keyboard_interrupt():
    code = "import headwater; headwater.discover(sys.argv[1], 'order', restarts=10**9)"
    _, _, err = interrupt(code, ORCHARD)
    assert err.splitlines()[-1] == "KeyboardInterrupt"


def test_the_docs_hold_the_present_table_of_methods(run):
    status, out, _ = run("methods", "--markdown")
    assert status == 0
    page = (ROOT / "docs" / "methods.md").read_text("utf-8")
    assert f"\n\n{out}\n" in page and f"\n\n{option_table()}\n\n" in f"{page}\n", "Run make docs"


def test_the_example_is_what_its_script_makes():
    made = runpy.run_path(ORCHARD.with_name("make_orchard.py"))["orchard"]()
    pd.testing.assert_frame_equal(pd.read_csv(ORCHARD), made)


def test_the_example_with_its_knowledge_gives_the_true_graph(run):
    known = ORCHARD.with_suffix(".toml")
    status, out, _ = run("discover", ORCHARD, "--knowledge", known, "--json")
    causes = {
        "soil_moisture": ["rain", "irrigation"],
        "mildew": ["soil_moisture", "sunshine"],
        "fruit_set": ["hive_density"],
        "harvest": ["soil_moisture", "mildew", "fruit_set"],
        "sugar": ["sunshine"],
        "revenue": ["harvest", "sugar"],
    }
    found = {(edge["source"], edge["target"], edge["kind"]) for edge in json.loads(out)["edges"]}
    assert status == 0
    assert found == {(cause, effect, "directed") for effect in causes for cause in causes[effect]}


def test_hidden_gives_a_pag(run):
    status, out, _ = run("discover", ORCHARD, "--hidden")
    assert (status, out.split()[0]) == (0, "PAG")
    status, _, errors = run("discover", ORCHARD, "--hidden", "--method", "order")
    assert status == 2
    assert "gfci" in errors


def test_sachs(run, public_data):
    status, out, _ = run("discover", public_data / "sachs" / "observational.csv", "--json")
    document = json.loads(out)
    assert (status, len(document["nodes"])) == (0, 11)
    assert len(document["edges"]) >= 5


def test_interventions_context_target_and_confidence(run):
    frame = twins.linear_table(0, 2, rows=600, density=0)
    frame["v1"] += frame["v0"] * (frame.index % 2)
    frame.assign(done=["v1", ""] * 300).to_csv("trial.csv", index=False)

    def edge(*options):
        status, output, _ = run("discover", "trial.csv", "--json", *options)
        assert status == 0
        [found] = json.loads(output)["edges"]
        return found

    found = edge("--interventions", "done", "--target", "v1", "--confidence")
    assert (found["source"], found["target"], found["kind"]) == ("v0", "v1", "directed")
    assert found["direction_confidence"] > 0.9
    found = edge("--exclude", "done", "--context", "v1")
    assert (found["source"], found["target"], found["kind"]) == ("v1", "v0", "directed")
    status, _, errors = run("discover", "trial.csv", "--interventions", "doen")
    assert status == 2
    assert "'done'" in errors
