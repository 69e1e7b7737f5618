"""Makers, as in `tables`, for the public data under HEADWATER_DATA."""

import re

import pandas as pd

import headwater as hw
from benchmarks.tables import data_path
from headwater.graph import as_graph

# The sets that have rows, and tiers that name their columns; Sachs has a row of its own.
TIERED = {
    "airfoil-self-noise": "*",
    "apple-watch-fitbit": "*",
    "auto-mpg": "*",
    "covertype": "*",
    "htru2": "*",
    "pima-diabetes": "*",
    "wine-quality": "*red-white*",
    "adult": "*.txt.gz",
}


def with_graph(data_file: str, truth_file: str):
    """The graph's columns that vary, and the true edges among them."""

    def make(_seed):
        data = pd.read_csv(data_path(data_file))
        truth = as_graph(data_path(truth_file), allow_cycles=True)
        names = [name for name in data if name in truth.nodes and data[name].nunique() > 1]
        return data[names], hw.Graph(names, [e for e in truth.edges if {*e[:2]} <= {*names}])

    return make


def sachs_with_interventions(_seed):
    """All nine conditions, with a column `set` that names the protein each reagent acts on."""
    targets = {
        "aktinhib": "akt",
        "g0076": "pkc",
        "psitect": "pip2",
        "u0126": "mek",
        "ly": "pip3",
        "pma": "pkc",
        "b2camp": "pka",
    }
    data = pd.read_csv(data_path("sachs/all_conditions.csv.gz"))
    reagents = data.pop("condition").str.removeprefix("cd3_cd28+")
    data["set"] = reagents.map(targets).fillna("none")
    return data, as_graph(data_path("sachs/truth_17.csv"))


def with_tiers(name: str):
    """In place of a true graph, an arrow from every column to each one of a later tier."""

    def make(_seed):
        folder = data_path(f"example_causal_datasets/real/{name}")
        data = pd.read_csv(next(folder.glob(f"data/{TIERED[name]}")), sep="\t")
        text = next(folder.glob("ground.truth/*knowledge.txt")).read_text()
        lines = re.findall(r"^\d+\*? +(.*)", text, re.MULTILINE)
        tier = {n: level for level, line in enumerate(lines) for n in line.split() if n in data}
        return data, hw.DAG(data.columns, [(a, b) for a in tier for b in tier if tier[a] < tier[b]])

    return make
