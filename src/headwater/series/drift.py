"""Finding what moves the series from outside: the levels of units, trends and cycles.

A shape counts if it predicts some series beyond what that series' own recent past does. So a
random walk, which its last value predicts, is left as it is.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import fdtrc

from headwater.arrays import Bools, Floats, Ints
from headwater.series.groups import centred, unsloped
from headwater.table.timeline import Timeline
from headwater.table.times import DAY

_OWN_LAGS = 3
_MOST_ROWS = 5000
_FEWEST_ROWS, _FEWEST_ROWS_FOR_SLOPE = 15, 8
_ROWS_PER_TERM = 12
_MOST_SHAPES, _MOST_SHIFTS_TRIED, _FEWEST_REPEATS = 8, 3, 2
_CURVE_TERMS = (3, 6, 12, 24)
_HARMONICS = (1, 2, 3, 6, 12)
# What a shape must gain in twice the log-likelihood: more than a random walk's wandering gives.
_SHAPE_COST, _TERM_COST = 12.0, 5.0
_UNIT_LEVEL = 1e-4
# In units shorter than this, the earlier rows must bear a level out by this many standard errors.
_SHORT_UNIT, _BORNE_OUT = 40, 2.8
_CALENDAR = {"a daily cycle": DAY, "a weekly cycle": 7 * DAY, "a yearly cycle": 365.25 * DAY}

#: From times to a row for each term of a shape. Most shapes are only ever needed at a sample.
Terms = Callable[[Floats], Floats]
#: A shape in words, its terms, and what it must gain.
Offer = tuple[str, Terms, float]


@dataclass(frozen=True, eq=False)
class Shape:
    words: str
    terms: Terms
    #: The series that show it.
    shown: Bools


class Drift:
    """The shapes in some series, which are in the timeline's order with NaN where missing."""

    def __init__(self, values: Floats, timeline: Timeline) -> None:
        self._timeline, self.shapes = timeline, list[Shape]()
        #: The series whose level differs between units, and those whose slope does.
        self.levels = self.slopes = np.zeros(len(values), bool)
        lags = max(1, min(_OWN_LAGS, int(np.median(timeline.history)) // 2))
        self._rows = _thinned(timeline.with_history(lags), timeline.units)
        self._ticks, self._last = timeline.ticks[self._rows], timeline.ticks.max()
        if len(self._rows) < _FEWEST_ROWS:
            return
        values = centred(values)
        past = np.stack([values[:, self._rows - lag] for lag in range(lags + 1)], axis=1)
        # By series, lag and row. A missing cell takes the value of its neighbour in time.
        for lag in (*range(1, lags + 1), *range(lags - 1, -1, -1)):
            past[:, lag] = np.where(np.isnan(past[:, lag]), past[:, lag - 1], past[:, lag])
        self._past = np.nan_to_num(past)
        self._floor = 1e-12 * (self._past[:, 0] ** 2).sum(axis=1) + 1e-300
        self._basis = np.zeros((0, len(self._rows)))
        self._groups = np.zeros(len(self._rows), np.int64)
        self._past = centred(self._past, self._groups)
        if timeline.units.any():
            self._try_levels(values)
        self._try_steady_rise(values)
        for _ in range(_MOST_SHAPES):
            if not self._take([*self._trends(), *self._cycles(), *self._shifts()]):
                break
        if timeline.units.any():
            self._try_slopes()

    @property
    def found(self) -> dict[str, Bools]:
        """Each kind of drift in words, with the series that show it."""
        found = {"a level for each unit": self.levels, "a slope for each unit": self.slopes}
        for shape in self.shapes:
            found[shape.words] = found.get(shape.words, False) | shape.shown
        return {words: shown for words, shown in found.items() if shown.any()}

    @property
    def shown(self) -> Bools:
        """The series that drift in any way."""
        return np.asarray(np.any([self.levels, *self.found.values()], axis=0))

    def _left(self, past: Floats) -> Floats:
        """Each series' residuals, given its own past."""
        own = past[:, 1:]
        slopes = np.linalg.pinv(own @ own.mT, hermitian=True) @ (own @ past[:, 0, :, None])
        return np.asarray(past[:, 0] - (slopes.mT @ own)[:, 0])

    def _gain(self, past: Floats) -> Floats:
        before, after = ((self._left(one) ** 2).sum(axis=1) for one in (self._past, past))
        return np.asarray(np.log((before + self._floor) / (after + self._floor)))

    def _try_levels(self, values: Floats) -> None:
        groups = np.unique(self._timeline.units[self._rows], return_inverse=True)[1]
        past, count = centred(self._past, groups), int(groups.max()) + 1
        terms, spare = max(count - 1, 1), max(len(groups) - count - past.shape[1], 1)
        # Centring a short series makes its past predict it by this much, with no level at all.
        chance = -np.log1p(-min((past.shape[1] - 1) * (count / len(groups)) ** 2, 0.5))
        ratio = np.expm1(self._gain(past) - chance).clip(0) * spare / terms
        self.levels = fdtrc(terms, spare, ratio) < _UNIT_LEVEL
        if len(groups) < _SHORT_UNIT * count and not self._remembers(values):
            self.levels = np.zeros_like(self.levels)
        if self.levels.any():
            self._past, self._groups = past, groups

    def _remembers(self, values: Floats) -> bool:
        """Whether the mean of a unit's earlier rows predicts the series, beyond the last few.

        A short stretch of a persistent series seems to have a level of its own, but fails this.
        """
        units, rows = self._timeline.units, self._rows
        sums = np.pad(np.nan_to_num(values).cumsum(axis=1), ((0, 0), (1, 0)))
        starts = np.searchsorted(units, units[rows])
        means = centred((sums[:, rows] - sums[:, starts]) / (rows - starts), self._groups)
        left = self._left(self._past)
        fresh = self._left(np.concatenate([means[:, None], self._past[:, 1:]], axis=1))
        products = left * fresh
        errors = products.sum(axis=1) / np.sqrt((products**2).sum(axis=1) + 1e-300)
        return bool(max(errors.max(), errors.sum() / np.sqrt(len(errors))) > _BORNE_OUT)

    def _try_slopes(self) -> None:
        groups = np.unique(self._timeline.units[self._rows], return_inverse=True)[1]
        count, level = int(groups.max()) + 1, centred(self._past, groups)
        if len(groups) < _FEWEST_ROWS_FOR_SLOPE * count:
            return
        past = unsloped(level, self._ticks, groups)
        self._past = level
        # Short series of a persistent variable seem to have slopes, so the bar is a shape's.
        self.slopes = len(groups) * self._gain(past) > _SHAPE_COST + _TERM_COST * count

    def _try_steady_rise(self, values: Floats) -> None:
        """A rising random walk is predicted by its past, yet others could use it as a clock."""
        steps = values[:, self._rows] - values[:, self._rows - 1]
        rises = np.nansum(steps, axis=1) ** 2 > (_SHAPE_COST + _TERM_COST) * np.nansum(steps**2, 1)
        if rises.any():
            words, terms, _ = next(self._trends())
            self._take([(words, terms, -np.inf)])
            self.shapes = [Shape(words, terms, rises)]

    def _take(self, offers: list[Offer]) -> bool:
        """Adopt the offered shape that pays best in any one series, if one pays at all."""
        best, most = None, 0.0
        for words, terms, cost in offers:
            fresh = centred(terms(self._ticks), self._groups)
            fresh -= fresh @ self._basis.T @ self._basis
            sizes, axes = np.linalg.eigh(fresh @ fresh.T)
            kept = sizes > 1e-6 * len(self._rows)
            basis = (axes[:, kept] / np.sqrt(sizes[kept])).T @ fresh
            past = self._past - self._past @ basis.T @ basis
            profit = len(self._rows) * self._gain(past) - cost - _TERM_COST * len(basis)
            if profit.max() > most:
                best, most = (Shape(words, terms, profit > 0), basis, past), profit.max()
        if best is not None:
            self.shapes.append(best[0])
            self._basis, self._past = np.concatenate([self._basis, best[1]]), best[2]
        return best is not None

    def _trends(self) -> Iterator[Offer]:
        last = self._last
        yield "a trend", lambda ticks: ticks[None] / last, _SHAPE_COST
        for count in _CURVE_TERMS:
            if count * _ROWS_PER_TERM <= len(self._rows) and 2 * count <= last:
                yield "a trend", partial(_curves, count, last), _SHAPE_COST

    def _shifts(self) -> Iterator[Offer]:
        """Steps in level, at the times that best split a series in two."""
        ticks, count = self._ticks, len(self._rows)
        order = np.argsort(ticks, kind="stable")
        values, before = self._past[:, 0, order], np.arange(1, count)
        splits = values.cumsum(axis=1)[:, :-1] ** 2 / (before * (count - before))
        splits /= ((values**2).sum(axis=1) + self._floor)[:, None]
        for series in np.argsort(-splits.max(axis=1))[:_MOST_SHIFTS_TRIED]:
            last = ticks[order[splits[series].argmax()]]
            words = f"a shift of level after step {last + 1:,.0f}"
            yield words, partial(_step, last), _SHAPE_COST + 2 * np.log(count)

    def _cycles(self) -> Iterator[Offer]:
        step = self._timeline.seconds
        periods = [(w, span / step, _SHAPE_COST) for w, span in _CALENDAR.items()] if step else []
        # Any period could have been the strongest by chance, so a found one must gain more.
        found, cost = self._strongest_period(), _SHAPE_COST + 2 * np.log(len(self._rows))
        periods.append((f"a cycle of {found:.3g} steps", found, cost))
        for words, period, cost in periods:
            if not 1.9 <= period <= self._last / _FEWEST_REPEATS + 1:
                continue
            most = min(round(period) // 2, len(self._rows) // _ROWS_PER_TERM)
            for count in sorted({min(count, max(most, 1)) for count in _HARMONICS}):
                yield words, partial(_waves, count, period), cost

    def _strongest_period(self) -> float:
        """The highest peak in the spectrum of any series' residuals."""
        from scipy.optimize import minimize_scalar

        ticks, left = self._ticks, self._left(self._past)
        left /= np.sqrt((left**2).sum(axis=1) + self._floor)[:, None]
        length = 2 << int(min(np.ptp(ticks) + 1, 16 * _MOST_ROWS)).bit_length()
        places = np.rint(ticks).astype(np.int64) % length
        power = np.abs(np.fft.rfft([np.bincount(places, one, length) for one in left]))
        power[:, : int(_FEWEST_REPEATS * length / (np.ptp(ticks) + 1)) + 1] = 0
        series, peak = np.unravel_index(power.argmax(), power.shape)
        best = minimize_scalar(
            lambda at: -abs(left[series] @ np.exp(2j * np.pi * at / length * ticks)),
            bounds=(max(peak - 1, 0.5), min(peak + 1, length / 2)),
        )
        return float(length / best.x)


def _curves(count: int, last: float, ticks: Floats) -> Floats:
    from scipy.interpolate import BSpline  # Slow to import, and scoring a monitor needs none.

    knots = np.pad(np.linspace(0, 1, count - 1), 3, mode="edge")
    return np.asarray(BSpline(knots, np.eye(count + 1), 3)(ticks / last).T)


def _step(last: float, ticks: Floats) -> Floats:
    return (ticks > last)[None].astype(np.float64)


def _waves(count: int, period: float, ticks: Floats) -> Floats:
    angles = np.outer(np.arange(1, count + 1), 2 * np.pi * ticks / period)
    return np.concatenate([np.sin(angles), np.cos(angles)])


def _thinned(rows: Ints, units: Ints) -> Ints:
    """A sample of a long table: whole units if they are many and short, or else any rows."""
    if len(rows) <= _MOST_ROWS:
        return rows
    rng, count = np.random.default_rng(0), int(units.max()) + 1
    if count * _ROWS_PER_TERM**2 > len(rows):
        return rows[rng.permutation(count)[units[rows]] < count * _MOST_ROWS / len(rows)]
    return np.sort(rng.choice(rows, _MOST_ROWS, replace=False))
