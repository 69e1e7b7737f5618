"""Completion and augmentation behind one call."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from headwater import extras
from headwater.api import discover
from headwater.arrays import Floats
from headwater.control import supervise
from headwater.errors import HeadwaterError, listed, unknown
from headwater.graph import DAG, PDAG, GraphLike, as_graph
from headwater.memory import require_memory
from headwater.methods.base import SEED, Option
from headwater.search.imputation import Imputer
from headwater.sequences.sampling.coding import Coding
from headwater.sequences.sampling.em import expected
from headwater.table import Table, load_table, read_frame
from headwater.table.generated import GENERATED, REAL, marked

COMPLETING = ("em", "gibbs")
GENERATING = ("autoencoder", "vae", "gan", "diffusion")
_FACTOR = Option(float, "Rows in all, for each real one.", 1, 1000)
_WIDEST, _SWEEPS = 1000, 20


def augment(
    data: object,
    method: str = "diffusion",
    *,
    factor: float | None = None,
    graph: "GraphLike | None" = None,
    columns: Iterable[object] | None = None,
    exclude: Iterable[object] | None = None,
    types: Mapping[Any, str] | None = None,
    sheet: str | None = None,
    device: str = "cpu",
    seed: int = 0,
    progress: bool | None = None,
) -> pd.DataFrame:
    """The table with its missing cells filled, or with generated rows below the real ones.

    The column ``headwater_generated`` marks what was added. Every analysis leaves that out, so it
    gives the same answer as on the original table. ``attrs["notes"]`` has the notes.

    Parameters
    ----------
    method
        ``em`` or ``gibbs`` fill cells; ``autoencoder``, ``vae``, ``gan`` or ``diffusion`` add rows.
    factor
        How many times as many rows the table gets; 2 by default.
    graph
        For ``gibbs`` and ``gan``, the graph to draw along; by default, what `discover` finds.
    columns, exclude, types, sheet
        As for `discover`. Columns that are not modelled stay, and nothing is generated in them.

    Examples
    --------
    >>> doses = {"dose": [1.5, 2.5, 3.1, 4.5, 5.5, 6.5], "level": [2.1, 4.0, None, 9.1, 11.2, 12.9]}
    >>> augment(doses, "em")["headwater_generated"].tolist()[1:4]
    ['no', '["level"]', 'no']
    """
    if method not in COMPLETING + GENERATING:
        raise unknown("method", method, COMPLETING + GENERATING)
    if method in GENERATING:
        extras.require("neural", f"The method {method}")
    if factor is not None and method in COMPLETING:
        raise HeadwaterError(f"The method {method} fills cells and adds no rows. Leave factor out.")
    if graph is not None and method not in ("gibbs", "gan"):
        raise HeadwaterError("Only the methods gibbs and gan follow a graph. Leave graph out.")
    factor = 2 if factor is None else factor
    _FACTOR.checked("factor", factor)
    SEED.checked("seed", seed)
    frame = read_frame(data, sheet)
    table = load_table(frame, columns=columns, exclude=exclude, types=types, keep=frame.columns)
    frame = frame.reset_index(drop=True)
    if table.from_covariance:
        raise HeadwaterError("A covariance matrix has no rows to fill or imitate. Give the rows.")
    coding = Coding(table)
    if sum(coding.widths) > _WIDEST:
        raise HeadwaterError(
            f"The table has {sum(coding.widths):,} numeric columns and levels of labels, and the "
            f"limit is {_WIDEST:,}. Exclude some columns."
        )
    count = round((factor - 1) * len(frame)) if method in GENERATING else 0
    cells = (len(frame) + count) * sum(coding.widths)
    require_memory(48.0 * cells, "The augmented table", "Give fewer rows or a smaller factor.")

    follows = method == "gan" or (method != "em" and table.has_gaps)
    families = _families(table, graph, seed, progress) if follows else {}
    with supervise(progress=progress) as control:
        values = table.values
        if table.has_gaps and method == "em":
            values = coding.decode(expected(coding.encode(values), control))
        elif table.has_gaps:
            imputer = Imputer(table, np.random.default_rng(seed))
            control.stage("Filling the missing cells", _SWEEPS)
            for _ in range(_SWEEPS):
                control.map(imputer.sweep, [[families[node] for node in sorted(families)]])
                control.advance()
            values = imputer.completed().values
        if count:
            from headwater.sequences.sampling.generators import generate

            coded = coding.encode(values)
            drawn = generate(method, coded, coding.widths, families, count, device, seed, control)
            values = coding.decode(drawn)

    if method in COMPLETING:
        frame, done = _filled(frame, table, values)
    else:
        added = [_as_cells(frame, table, values)] if count else []
        marks = [REAL] * len(frame) + [GENERATED] * count
        frame = marked(pd.concat([frame, *added], ignore_index=True), marks)
        done = f"Rows generated: {count:,}."
    frame.attrs["notes"] = [*table.notes, f"{done} Analyses leave them out: they are not evidence."]
    return frame


def _families(
    table: Table, graph: "GraphLike | None", seed: int, progress: bool | None
) -> dict[int, list[int]]:
    """Each column's parents in one DAG of the graph's class, with parents listed first."""
    import networkx as nx

    if graph is None:
        graph = discover(replace(table, notes=()), seed=seed, progress=progress)
    drawn = as_graph(graph)
    if not isinstance(drawn, DAG | PDAG):
        raise HeadwaterError("The graph allows for hidden causes. Give a DAG or a CPDAG.")
    if strangers := [node for node in drawn.nodes if node not in table.names]:
        raise HeadwaterError(f"The graph has {listed(strangers)}, which is no modelled column.")
    place = {name: at for at, name in enumerate(table.names)}
    dag: nx.DiGraph[int] = nx.empty_graph(len(place), nx.DiGraph)
    dag.add_edges_from((place[edge.source], place[edge.target]) for edge in drawn.extension().edges)
    return {node: sorted(dag.predecessors(node)) for node in nx.topological_sort(dag)}


def _as_cells(frame: pd.DataFrame, table: Table, values: Floats) -> pd.DataFrame:
    """The values as the frame spells them: each is copied from a cell that has it."""
    cells = {}
    for name, observed, wanted in zip(table.names, table.values, values, strict=True):
        order = np.argsort(observed, kind="stable")
        cells[name] = frame[name].array[order[np.searchsorted(observed[order], wanted)]]
    return pd.DataFrame(cells)


def _filled(frame: pd.DataFrame, table: Table, values: Floats) -> tuple[pd.DataFrame, str]:
    cells, gaps, names = _as_cells(frame, table, values), np.isnan(table.values), table.names
    for name, missing in zip(names, gaps, strict=True):
        frame[name] = frame[name].mask(missing, cells[name])
    lists = ([names[at] for at in np.flatnonzero(row)] for row in gaps.T)
    marks = [json.dumps(filled, ensure_ascii=False) if filled else REAL for filled in lists]
    return marked(frame, marks), f"Cells filled: {gaps.sum():,}."
