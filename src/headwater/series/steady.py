"""Taking drift out of a table, so that it is not mistaken for causes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from headwater.arrays import Bools, Floats, Ints
from headwater.errors import HeadwaterError, listed
from headwater.series.drift import Drift
from headwater.series.groups import centred, group_means, unsloped
from headwater.series.growth import in_logarithms, on_even_spread, step_sizes
from headwater.series.walks import random_walks
from headwater.table import Column, ColumnType, Table
from headwater.table.model import as_values, rank_codes
from headwater.table.outliers import without_wild_cells
from headwater.table.statistics import standardised
from headwater.table.timeline import Timeline

_MOST_INDICATORS, _BASELINE_LEVELS, _GLANCE = 5, 6, 1000
_NOTHING_LEFT, _ALIKE, _MOST = 1e-12, 0.98, 0.75
_LEAST_SPREAD_OF_SIZES = 0.2  # as a standard deviation of their logarithms

#: A column that follows a drift, with its cells in the frame's rows.
Baseline = tuple[Column, Floats]


@dataclass(frozen=True, eq=False)
class Steady:
    table: Table
    notes: list[str]
    #: By variable, the drift that cannot be subtracted: in a category, or in a spread.
    baselines: dict[str, Baseline]
    walks: frozenset[str] = frozenset()


def steadied(table: Table, timeline: Timeline, detrend: bool, rescale: bool) -> Steady:
    """The table without its drift, and without the columns that are nothing else."""
    ordered = timeline.in_order(table.values)
    if timeline.units.any():
        is_level = _is_nil(np.nansum(centred(ordered, timeline.units) ** 2, axis=1), ordered)
    else:
        is_level = _is_flat(ordered[:, :_GLANCE])
        is_level[is_level] = _is_flat(ordered[is_level])
    table, notes = _without(table, is_level, "constant within each unit")
    if not detrend:
        return Steady(table, notes, {})
    table, on_logs = in_logarithms(table, timeline) if rescale else (table, [])
    table, on_sizes = _on_one_scale(table, timeline)
    table, baselines, on_means = _steady_means(table, timeline)
    table, on_growth = on_even_spread(table, timeline) if rescale else (table, [])
    if on_growth:
        # The first fit followed the noisiest rows, and its errors in the others now stand out.
        table, _, again = _steady_means(table, timeline)
        on_means = on_means or again
    spreads, on_spreads = _drifting_spreads(table, timeline)
    notes += on_logs + on_sizes + on_means + on_growth + on_spreads
    walks = random_walks(table, timeline) if rescale else frozenset()
    return Steady(table, notes, _merged(baselines | spreads), walks)


def _steady_means(table: Table, timeline: Timeline) -> tuple[Table, dict[str, Baseline], list[str]]:
    values, owners = _as_numbers(without_wild_cells(table)[0], timeline.order)
    drift = Drift(values, timeline)
    if not drift.found:
        return table, {}, []
    names, left = np.array(table.names), _residuals(values, drift, timeline)
    fitted = _bridged(values - left - np.nanmean(values, axis=1, keepdims=True))
    drifts = np.isin(np.arange(len(names)), owners[drift.shown])
    cells, columns, baselines = table.values.copy(), list(table.columns), {}
    is_spent = np.zeros(len(names), bool)
    # Every measurement loses the same shapes, or a cause would lose what its effect keeps.
    for at, column in enumerate(table.columns):
        own = owners == at
        if column.type.has_levels and drifts[at]:
            baselines[column.name] = _baseline(column.name, fitted[own], timeline, table)
        elif not column.type.has_levels and (drifts[at] or column.type is ColumnType.CONTINUOUS):
            cells[at, timeline.order] -= fitted[own][0]
            columns[at] = Column(column.name, ColumnType.CONTINUOUS)
            is_spent[at] = _is_nil(np.nansum(left[own] ** 2, axis=1), values[own])[0]
    where = _where(drift, names[owners])
    note = (
        f"Allowed for in every series, so as not to pass for causes: {where}. Edges link the "
        "movements that are left. To keep these in, turn detrend off."
    )
    table = replace(table, columns=tuple(columns), values=cells)
    table, notes = _without(table, is_spent, "a function of time alone")
    return table, baselines, [note, *notes]


def _drifting_spreads(table: Table, timeline: Timeline) -> tuple[dict[str, Baseline], list[str]]:
    """Series that grow noisier together would seem to cause one another's spread."""
    measured = table.select(at for at, one in enumerate(table.columns) if not one.type.has_levels)
    if not measured.columns:
        return {}, []
    sizes = step_sizes(timeline.in_order(measured.values), timeline)
    drift = Drift(sizes, timeline)
    if not drift.found:
        return {}, []
    names, cells = np.array(measured.names), np.full(measured.values.shape, np.nan)
    sizes = _bridged(sizes)
    fitted = sizes - _residuals(sizes, drift, timeline)
    cells[:, timeline.order] = np.log(fitted.clip(0.1 * sizes.mean(axis=1, keepdims=True) + 1e-300))
    baselines = {
        name: (Column(f"spread of {name}", ColumnType.CONTINUOUS), row)
        for name, row in zip(names[drift.shown].tolist(), cells[drift.shown], strict=True)
    }
    return baselines, [f"Allowed for in the size of the noise: {_where(drift, names)}."]


def _on_one_scale(table: Table, timeline: Timeline) -> tuple[Table, list[str]]:
    """Divide by each unit's size, if the measurements agree on one, as for shops large and small.

    One divisor for a whole row leaves linear links as they are.
    """
    measured = [at for at, one in enumerate(table.columns) if not one.type.has_levels]
    if len(measured) < 2 or not timeline.units.any():
        return table, []
    sizes = step_sizes(timeline.in_order(table.values[measured]), timeline)
    means = group_means(sizes, timeline.units)
    logs = 2 * np.log(np.where(means > 0, means, np.nan))
    logs = np.nan_to_num(centred(logs))
    shared, by_chance = logs.mean(axis=0), np.sqrt(np.mean(1 / np.bincount(timeline.units)))
    agree = (logs - shared).var(axis=1) < logs.var(axis=1)
    if shared.std() < _LEAST_SPREAD_OF_SIZES + by_chance or agree.mean() < _MOST:
        return table, []
    values, columns = table.values.copy(), list(table.columns)
    for at in measured:
        values[at, timeline.order] /= np.exp(shared)[timeline.units]
        columns[at] = Column(columns[at].name, ColumnType.CONTINUOUS)
    note = "The units differ in size, so each one's measurements were divided by their spread."
    return replace(table, columns=tuple(columns), values=values), [note]


def _bridged(rows: Floats) -> Floats:
    """Each missing cell takes the next value in its row."""
    return pd.DataFrame(rows.T).bfill().ffill().fillna(0).to_numpy().T


def _where(drift: Drift, names: NDArray[np.str_]) -> str:
    found = drift.found.items()
    return "; ".join(f"{w} (in {listed(dict.fromkeys(names[shown]))})" for w, shown in found)


def _merged(baselines: dict[str, Baseline]) -> dict[str, Baseline]:
    """One column for baselines that are nearly the same, and none for a flat one."""
    kept = {name: own for name, own in baselines.items() if np.nanstd(own[1]) > 1e-9}
    if not kept:
        return {}
    choices, scaled = list(kept.values()), standardised(np.array([c for _, c in kept.values()]))
    first = (np.abs(scaled @ scaled.T) > _ALIKE * (scaled**2).sum(axis=1)).argmax(axis=1)
    return {name: choices[at] for name, at in zip(kept, first.tolist(), strict=True)}


def _is_flat(values: Floats) -> Bools:
    return np.asarray(~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)))


def _is_nil(squares: Floats, values: Floats) -> Bools:
    whole = np.nansum(centred(values) ** 2, axis=1)
    return np.asarray(squares <= _NOTHING_LEFT * whole)


def _without(table: Table, unusable: Bools, reason: str) -> tuple[Table, list[str]]:
    names = [name for name, goes in zip(table.names, unusable, strict=True) if goes]
    if unusable.all():
        raise HeadwaterError(f"Every column is {reason}. Give series that vary from step to step.")
    if not names:
        return table, []
    kept = table.select(np.flatnonzero(~unusable).tolist())
    kept = replace(kept, set_aside={**table.set_aside, **dict.fromkeys(names, reason)})
    return kept, [f"Column {name!r} was set aside: it is {reason}." for name in names]


def _as_numbers(table: Table, order: Ints) -> tuple[Floats, Ints]:
    """The columns in time order, a category as indicators, and the column that each came from."""
    rows, owners = [], []
    for at, column in enumerate(table.columns):
        own = [table.values[at, order]]
        if column.type is ColumnType.CATEGORICAL:
            codes = table.codes(at)[order]
            common = np.argsort(-np.bincount(codes[codes >= 0]))[:_MOST_INDICATORS]
            own = [np.where(codes < 0, np.nan, codes == code) for code in common]
        rows += own
        owners += [at] * len(own)
    return np.array(rows), np.array(owners)


def _residuals(values: Floats, drift: Drift, timeline: Timeline) -> Floats:
    by_unit = drift.levels.any() or drift.slopes.any()
    groups = timeline.units if by_unit else np.zeros_like(timeline.units)

    def within(rows: Floats) -> Floats:
        rows = centred(rows, groups)
        return unsloped(rows, timeline.ticks, groups) if drift.slopes.any() else rows

    left = within(values)
    if drift.shapes:
        terms = np.concatenate([shape.terms(timeline.ticks) for shape in drift.shapes])
        terms = within(np.concatenate([terms, np.ones_like(terms[:1])]))
        whole = terms @ terms.T
        for row in left:
            lost = terms[:, np.isnan(row)]
            inverse = np.linalg.pinv(whole - lost @ lost.T, 1e-11, hermitian=True)
            row -= inverse @ (terms @ np.nan_to_num(row)) @ terms
    return left + _chance_levels(left, groups) if by_unit else left


def _chance_levels(left: Floats, units: Ints) -> Floats:
    """Levels such as chance alone would give the units.

    Rows forced to a mean of zero are negatively correlated, which in short series looks like a
    lagged link (Nickell's bias). Half the difference between the halves of a series varies about
    as its mean would, so each unit borrows that from a distant one.
    """
    lengths = np.bincount(units)
    places = centred(np.arange(len(units), dtype=np.float64), units)
    sides = np.sign(places)
    used = np.sqrt(np.bincount(units, sides**2).clip(1))
    swings = group_means(left * sides, units) * lengths / used
    return np.asarray((np.roll(swings, len(lengths) // 2, axis=1) / np.sqrt(lengths))[:, units])


def _baseline(name: str, shares: Floats, timeline: Timeline, table: Table) -> Baseline:
    """The main direction of a category's fitted shares, cut into a few levels."""
    main = np.linalg.eigh(shares @ shares.T)[1][:, -1] @ shares
    cuts = np.quantile(main, np.linspace(0, 1, _BASELINE_LEVELS + 1)[1:-1])
    codes = np.full(table.n_rows, -1)
    codes[timeline.order] = rank_codes(np.searchsorted(cuts, main).astype(np.float64))
    levels = tuple(map(str, range(codes.max() + 1)))
    return Column(f"drift of {name}", ColumnType.ORDINAL, levels), as_values(codes)
