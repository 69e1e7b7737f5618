"""Running a method on the lagged table, and putting its answer back in the data's names."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from headwater.control import Control
from headwater.errors import HeadwaterError, listed, unknown
from headwater.knowledge import Knowledge
from headwater.methods.base import Method
from headwater.methods.fci import PagMethod
from headwater.result import Result, revised
from headwater.series.lags import chosen_lags, most_lags
from headwater.series.present import search_window, window_of
from headwater.series.steady import Steady, steadied
from headwater.series.walks import by_steps, hiding_links
from headwater.table import Table
from headwater.table.reading import counted
from headwater.table.timeline import Timeline
from headwater.window import lags_named


def discover_lagged(
    table: Table,
    timeline: Timeline,
    method: Method,
    known: Knowledge,
    control: Control,
    lags: int | None = None,
    detrend: bool = True,
    rescale: bool = False,
) -> Result:
    """Lagged and same-instant edges by any method. `edges` has each one's `lag`.

    The rows of `table` are those of the frame that `timeline` was read from. With `rescale`, a
    series may be searched by its logarithm or its steps, so the edges may not predict its level.
    """
    named = max(lags_named(known, table.names).values(), default=0)
    if lags is not None and named > lags:
        raise HeadwaterError(f"The knowledge names lag {named}, but lags is {lags}. Raise lags.")
    steady = steadied(table, timeline, detrend, rescale)
    # A required edge stays, however weak.
    steady = replace(steady, walks=steady.walks - {effect for _, effect in known.required})
    notes, names = [*timeline.notes, *steady.notes], steady.table.names
    if (target := getattr(method, "target", None)) is not None and str(target) not in names:
        raise unknown("target", target, names)
    # The target's effects come later than it does, so the whole window is searched.
    changes: dict[str, Any] = {"target": None}
    whole = method if target is None else replace(method, **changes)
    search = partial(_within_knowledge, whole, known, control, lags, named)
    result = search(steady, timeline)
    stepped = []
    if len(steady.walks) > 1:
        reach = most_lags(timeline, len(names)) if lags is None else lags
        stepped = hiding_links(steady.table, timeline, steady.walks, result.edges, reach)
    if stepped and not control.stopped:
        steps, shorter = by_steps(steady.table, timeline, stepped)
        second = search(replace(steady, table=steps, walks=steady.walks - {*stepped}), shorter)
        if not control.stopped:
            result = second
            notes.append(
                f"Searched by their steps, not their levels: {listed(stepped)}. They move like "
                "random walks, so each also follows its own last value."
            )
    result = revised(result, rows=len(timeline.order), notes=notes + result.notes)
    if target is None:
        return result
    return replace(result.around(str(target)), options={**result.options, "target": target})


def _within_knowledge(
    method: Method,
    known: Knowledge,
    control: Control,
    lags: int | None,
    least_lags: int,
    steady: Steady,
    timeline: Timeline,
) -> Result:
    """Choose the lag if need be, and search until the knowledge holds over all lags."""
    notes, names = [], steady.table.names
    if lags is None:
        chosen, note = chosen_lags(steady, timeline, known, method, control)
        lags, notes = max(chosen, least_lags), [note]
    window = window_of(steady, timeline, lags * method.reach)
    notes.append(
        f"Causes were sought at the same instant and up to {counted(lags, 'step')} back, on the "
        f"{window.n_rows:,} of {len(timeline.order):,} rows that have enough history."
    )
    modelled = window.has_gaps or isinstance(method, PagMethod)

    # A required edge with no lag may hold at any. It is imposed only if it is found at none.
    loose = [pair for pair in known.required if pair[0] in names]
    firm = [pair for pair in known.required if pair not in loose]
    banned = known.forbidden
    while True:
        held = replace(known, required=tuple(firm), forbidden=banned) if known else known
        result = search_window(method, window, steady, lags, held, modelled, control)
        if not loose and len(known.tiers) < 2:
            break
        arrows = result.edges[result.edges["kind"] == "directed"]
        met = {*zip(arrows["source"], arrows["target"], strict=True), *firm}
        unmet, detours = [pair for pair in loose if pair not in met], _detours(arrows, known)
        if not unmet and set(detours) <= set(banned):
            break
        firm, banned = firm + unmet, (*banned, *detours)
    return revised(result, notes=notes + result.notes)


def _detours(arrows: pd.DataFrame, known: Knowledge) -> list[tuple[str, str]]:
    """The weakest edges to ban so that no path, over any lags, leads to an earlier tier.

    The search sees one window, and such a path can pass an untiered variable in another.
    """
    tiers = {name: level for level, tier in enumerate(known.tiers) for name in tier}
    if len(known.tiers) < 2:
        return []
    free = arrows[~arrows["imposed"]].sort_values("strength", ascending=False, kind="stable")
    ranked = pd.concat([arrows[arrows["imposed"]], free])
    pairs = list(
        dict.fromkeys([*known.required, *zip(ranked["source"], ranked["target"], strict=True)])
    )
    # By variable, those that it leads to.
    reach, banned = {name: {name} for pair in pairs for name in pair}, []
    for cause, effect in pairs:
        above = [name for name, below in reach.items() if cause in below]
        latest = max(tiers.get(name, -1) for name in above)
        leads_back = any(tiers.get(name, latest) < latest for name in reach[effect])
        if leads_back and (cause, effect) not in known.required:
            banned.append((cause, effect))
            continue
        for name in above:
            reach[name] = reach[name] | reach[effect]
    return banned
