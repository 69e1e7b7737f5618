"""The main job: from a table to a causal graph."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from headwater.cluster import client_of, connect
from headwater.control import supervise
from headwater.errors import HeadwaterError, listed
from headwater.files import PathLike, as_path
from headwater.knowledge import NO_KNOWLEDGE, Knowledge
from headwater.knowledge_files import as_knowledge
from headwater.methods.base import Method
from headwater.methods.hidden import method_for
from headwater.methods.registry import configure
from headwater.reproduce import plain, reproducing_command
from headwater.result import Result, revised
from headwater.series.request import Request
from headwater.table import Table, read_frame
from headwater.table.gaps import note_on_codes
from headwater.table.load import table_of
from headwater.table.options import TABLE_OPTIONS, table_options
from headwater.table.streaming.source import Stream, parts_of
from headwater.table.streaming.spread import placed
from headwater.window import lags_named

# Reasons to set a column aside that do not hold once it is named as context.
_CLOCKS = ("a date or time", "a row number")


def discover(
    data: object,
    method: str = "auto",
    *,
    hidden: bool = False,
    knowledge: Knowledge | PathLike | None = None,
    context: Iterable[object] | None = None,
    time: object = None,
    lags: int | None = None,
    unit: object = None,
    detrend: bool | None = None,
    scheduler: object = None,
    stream: bool | None = None,
    progress: bool | None = None,
    cancel: threading.Event | None = None,
    **options: Any,
) -> Result:
    """Find a causal graph for a table.

    Parameters
    ----------
    data
        A file's path, a pandas, Polars or Dask frame, an Arrow table or a 2-D array.
        It is not changed.
    method
        One of the names that ``headwater methods`` lists.
    hidden
        Allow for hidden common causes and return a `PAG`, by default with the method ``gfci``.
    knowledge
        A `Knowledge`, or the path of a knowledge file.
    columns, exclude
        The columns to use, or to leave out.
    types
        Column types by name, in place of the inferred ones.
    sheet
        The sheet of a workbook; by default, the largest.
    rows
        The sample size, if the data are a covariance or correlation matrix.
    interventions
        A column whose cells name the variables that were set in that row, or are empty.
    context
        Columns, such as a site or a batch, that may cause the others but that no other causes.
    time, lags, unit
        Any of these makes the rows a time series, and adds `lag` to the edges: the column of
        dates or numbers (by default, the rows are in order), the longest lag in steps (by
        default, chosen), and the column that tells several series apart.
    detrend
        False leaves trends, cycles and the levels of units in a time series.
    scheduler
        A Dask scheduler's address, or a Dask client, whose workers stream, restart and resample.
    stream
        Whether to read a file or folder in batches, and keep a sample; by default, if it is large.
    progress
        Whether to show progress on standard error; by default, on a terminal.
    cancel
        Once this event is set, the search stops and returns the best graph so far.
    **options
        The method's options, such as `confidence`, `target`, `seed`, `threads` and `time_limit`.

    Examples
    --------
    >>> import numpy as np
    >>> rain, hose, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> print(discover({"rain": rain, "hose": hose, "wet": rain + hose + noise}, progress=False))
    CPDAG with 3 nodes and 2 edges
      rain --> wet
      hose --> wet
    """
    choices = table_options({name: options.pop(name, None) for name in TABLE_OPTIONS})
    sheet = choices.pop("sheet")
    method = method_for(method, hidden)
    configured = configure(method, options)
    timing: dict[str, Any] = {"time": time, "lags": lags, "unit": unit, "detrend": detrend}
    series = Request.of(configured, stream, **timing)
    inputs = [Path(given) for given in (data, knowledge) if isinstance(given, str | os.PathLike)]
    watch = partial(supervise, configured.threads, configured.time_limit, cancel, progress)
    with ExitStack() as stack:
        cluster = stack.enter_context(connect(client_of(data) if scheduler is None else scheduler))
        streamed = control = None
        if parts := parts_of(data, stream) if sheet is None and not series else None:
            control = stack.enter_context(watch())  # streaming counts towards the time limit
            source = as_path(data) if isinstance(data, str | os.PathLike) else None
            readers = placed(parts, control, cluster)
            streamed = Stream(
                *readers, configured.seed, _wants_moments(configured, options), source
            )
        frame = streamed.frame if streamed else read_frame(data, sheet)
        known = NO_KNOWLEDGE if knowledge is None else as_knowledge(knowledge, frame.columns)
        if context is not None:
            known = replace(known, context=(*known.context, *Knowledge(context=context).context))
        if series:
            timeline, narrowed = series.split(frame, choices)
            table, notes = _typed(frame, known, options.get("target"), narrowed, lagged=True)
            notes += series.notes(frame, table, timeline)
        else:
            with streamed.numbering_rows() if streamed else nullcontext():
                table, notes = _typed(frame, known, options.get("target"), choices)
        if streamed and _can_use_all_rows(table, method, options):
            table = streamed.attach(table)
        control = control or stack.enter_context(watch())
        control.spread_over(cluster)
        if on_codes := note_on_codes(table):
            stack.enter_context(_refusing_with(*on_codes))
        if series:
            from headwater.series.discovery import discover_lagged  # It is slow to import.

            result = discover_lagged(
                table,
                timeline,
                configured,
                known,
                control,
                series.lags,
                series.detrend,
                rescale=True,
            )
            table = result.table or table
        else:
            result = configured.run(table, known, control)
    if streamed:
        notes += streamed.notes(table)
        if table.whole and table.whole.measured:
            result = revised(result, rows=table.total_rows)
        table = replace(table, whole=None)
    notes += result.notes
    if control.stopped:
        notes.append(f"The search was cut short: {control.why_stopped}. This is its best so far.")
    kept = tuple(as_path(path).resolve() for path in inputs)
    choices["sheet"] = sheet
    # A switch that is off by default has no flag that turns it off.
    chosen = {k: v for k, v in options.items() if v is not False or getattr(type(configured), k)}
    return revised(
        result,
        notes=notes,
        cut_short=control.stopped,
        inputs=kept,
        set_aside=table.set_aside,
        knowledge=known,
        reading={name: plain(value) for name, value in choices.items() if value is not None},
        command=reproducing_command(
            data,
            method,
            knowledge,
            {**choices, **timing, "context": context, "stream": stream, **chosen},
        ),
        table=table,
    )


def _typed(
    frame: pd.DataFrame,
    known: Knowledge,
    target: object,
    choices: dict[str, Any],
    lagged: bool = False,
) -> tuple[Table, list[str]]:
    """The table and the notes so far. `choices` gains the types that the context implies."""
    keep = [*known.names, *([] if target is None else [str(target)])]
    table = table_of(frame, keep=keep, **choices)
    if clocks := [name for name in known.context if table.set_aside.get(name) in _CLOCKS]:
        choices["types"] = {**dict.fromkeys(clocks, "continuous"), **(choices["types"] or {})}
        table = table_of(frame, keep=keep, **choices)
    notes = list(table.notes)
    if known:
        past = lags_named(known, table.names) if lagged else {}
        known.check_names([*frame.columns, *table.set_aside, *past])
        if unused := sorted(set(known.names).difference(table.names, past)):
            notes.append(f"The knowledge of {listed(unused)} was not used: it is not in the graph.")
    return table, notes


@contextmanager
def _refusing_with(note: str) -> Iterator[None]:
    """A refusal of too many gaps would puzzle a user whose file has none."""
    try:
        yield
    except HeadwaterError as error:
        raise HeadwaterError(f"{error} {note}") from None


def _wants_moments(method: Method, options: Mapping[str, Any]) -> bool:
    """A guess that the method will ask for correlations. A wrong one costs only time."""
    model = options.get("score") or options.get("test")
    return model in ("gaussian", "fisher-z") if model else method.uses_correlations


def _can_use_all_rows(table: Table, method: str, options: Mapping[str, Any]) -> bool:
    """Confidence and interventions score subsets of the rows, which only the sample has."""
    # The flexible score sees only the sample, and does better to fill gaps than to lose rows.
    model = options.get("score") or options.get("test") or method
    fills_gaps = table.has_gaps and model in ("auto", "flexible")
    return not (options.get("confidence") or table.intervened is not None or fills_gaps)
