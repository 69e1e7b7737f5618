"""Control charts on residuals: for sudden changes, sustained shifts and changes of variance."""

from dataclasses import dataclass

import numpy as np

from headwater.arrays import Floats
from headwater.monitor.fading import fading_sums

#: The rows that each pair of moving averages remembers.
MEMORIES = (5, 20, 80)
_CAP = 4.0  # a residual counts for no more in an average, so that one spike does not linger
# With this many swings in the healthy record, a chart's variance is doubled: shifts, then squares.
_UNCERTAINTY = (40.0, 30.0)
# With this many healthy rows, as much wander again as a sensor showed is allowed for.
_WANDER_ROWS, _MOST_WANDER = 1000, 4.0
_HIDDEN_WANDER = 0.01  # the variance that a sensor may have, though it showed none
_TAIL, _NORMAL_TAIL = 0.998, 3.09


@dataclass(frozen=True)
class Charts:
    """What the charts show in health. The last axis of each array is the sensor."""

    #: The mean capped square of the residuals about their moving average.
    power: Floats
    #: The share of rows that have a residual.
    shares: Floats
    #: The deviations of the residuals, then of each average of them, then of each of their squares.
    spreads: Floats

    @classmethod
    def fit(cls, residuals: Floats, record: int) -> "Charts":
        """From out-of-sample residuals, so that their autocorrelation widens the charts.

        `record` counts all healthy rows: a fit to some of them must not get wider charts for
        that, or its scores would understate those of the final fit.
        """
        trust, filled = 1.0 - np.isnan(residuals), np.nan_to_num(residuals)
        count, rows = residuals.shape
        shares = np.maximum(trust.sum(axis=1), 1) / rows
        capped, _, squares = _shifts_and_squares(filled, trust, shares, start(count)[0])
        power = np.maximum(squares.mean(axis=1) / shares, 0.05)
        unscaled = cls(power, shares, np.ones((1 + 2 * len(MEMORIES), count)))
        curves = unscaled.draw(filled, trust, start(count))
        tails = np.quantile(np.abs(curves), _TAIL, axis=2) / _NORMAL_TAIL
        observed = np.sqrt(np.mean(curves[1:] ** 2, axis=2))
        # A short record may by chance be calmer than white noise would be.
        memories = np.tile(MEMORIES, 2)[:, None]
        white = np.maximum(np.std([capped, squares - power[:, None] * trust], axis=2), 0.1)
        white[1] /= 2 * np.maximum(power * shares, 0.1)
        floor = np.repeat(white, len(MEMORIES), axis=0) / np.sqrt(2 * memories - 1)
        # The slower a chart wanders, the fewer of its swings the record holds to go by.
        swings = record / (memories * np.maximum(observed / floor, 1) ** 2)
        doubts = np.repeat(_UNCERTAINTY, len(MEMORIES))[:, None]
        slow = np.maximum(observed, floor) * np.sqrt(1 + doubts / swings)
        spreads = np.vstack([np.ones(count), slow])
        # Wander that outlasts the record lifts the quick charts as much as the slow ones.
        wander = np.maximum(observed[1] ** 2 - floor[1] ** 2, 0) + _HIDDEN_WANDER
        wander *= min((_WANDER_ROWS / record) ** 2, _MOST_WANDER)
        spreads[: 1 + len(MEMORIES)] = np.sqrt(spreads[: 1 + len(MEMORIES)] ** 2 + wander)
        return cls(power, shares, np.maximum(spreads, tails))

    def draw(self, residuals: Floats, trust: Floats, state: Floats) -> Floats:
        """Chart, sensor, row: in healthy deviations. `state` is moved on to the last row.

        `trust` is the share of a residual's healthy variance that is left in it; 0 if missing.
        """
        _, shifts, squares = _shifts_and_squares(residuals, trust, self.shares, state[0])
        excesses = _averages(squares - self.power[:, None] * trust, state[1])
        ratios = np.maximum(1 + excesses / (self.power * self.shares)[:, None], 0)
        curves = np.concatenate([residuals[None], shifts, np.sqrt(ratios) - 1])
        curves /= self.spreads[:, :, None]
        return curves


def _shifts_and_squares(
    residuals: Floats, trust: Floats, shares: Floats, state: Floats
) -> tuple[Floats, Floats, Floats]:
    """The capped residuals, their averages, and their squares about the middle average."""
    capped = np.clip(residuals, -_CAP, _CAP)
    shifts = _averages(capped, state)
    around = residuals - shifts[1] / shares[:, None] * trust
    return capped, shifts, np.minimum(around * around, _CAP**2)


def _averages(values: Floats, state: Floats) -> Floats:
    averages = np.empty((len(MEMORIES), *values.shape))
    for at, memory in enumerate(MEMORIES):
        averages[at] = fading_sums(values, 1 - 1 / memory, 1 / memory, state[at])
    return averages


def start(sensors: int) -> Floats:
    return np.zeros((2, len(MEMORIES), sensors))


def plant_score(evidence: Floats) -> Floats:
    """Pool the sensors' squared deviations, as a likelihood ratio that expects few to be faulty."""
    odds = np.log(len(evidence))
    excess = evidence / 2 - odds
    ratios = np.maximum(excess, 0) + np.log1p(np.exp(-np.abs(excess)))
    return np.asarray(np.sqrt(2 * np.cumsum(ratios, axis=0)[-1]))  # cumsum has one order of adding
