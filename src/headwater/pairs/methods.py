"""The methods of `direction`. Each gives a log-odds that x causes y, which a swap negates."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from headwater.arrays import Floats
from headwater.independence.kernel.statistics import hsic
from headwater.pairs import ncc, panel
from headwater.pairs.measures import entropy, unit_range
from headwater.pairs.regression import location_scale, process_on, spline_on
from headwater.pairs.sample import Variable
from headwater.pairs.warp import Warp
from headwater.scores.entropy import likelihood_ratio
from headwater.scores.factors import factor_of
from headwater.scores.gram import Points, in_median_distances

# Only `auto` is calibrated. The others reach 80% at twice the HSIC, or at two standard errors.
_PER_LOG_RATIO, _PER_STANDARD_ERROR = 2.0, math.log(2)
_MISFIT = 1e-3
_LEAST_RANK_CORRELATION = 0.95


class Finding(NamedTuple):
    log_odds: float
    #: The method's own measure for x → y and for y → x, by name.
    scores: panel.Scores
    #: How the data contradict the method's model in both directions, if they do.
    misfit: str = ""


class PairMethod(NamedTuple):
    run: Callable[[Variable, Variable], Finding]
    assumes: str


def _auto(x: Variable, y: Variable) -> Finding:
    return Finding(*panel.vote(x, y))


def _by_independence(pair: tuple[Variable, Variable], noises: Sequence[Floats]) -> Finding:
    """From the noise that a model leaves in each direction."""

    def test(cause: Variable, noise: Floats) -> tuple[float, float]:
        columns = in_median_distances(cause.values), in_median_distances(noise)
        return hsic(*(factor_of(Points(column[None] / 0.7, (False,))) for column in columns))

    sizes, p_values = zip(*map(test, pair, noises), strict=True)
    log_odds = _PER_LOG_RATIO * (math.log(sizes[1] + 1e-9) - math.log(sizes[0] + 1e-9))
    misfit = "The noise depends on the cause in both directions" * (max(p_values) < _MISFIT)
    return Finding(log_odds, {"hsic": sizes, "p_value": p_values}, misfit)


def _anm(x: Variable, y: Variable) -> Finding:
    def noise(cause: Variable, effect: Variable) -> Floats:
        return process_on(cause.values, effect.values).fit(effect.values).residuals

    return _by_independence((x, y), (noise(x, y), noise(y, x)))


def _pnl(x: Variable, y: Variable) -> Finding:
    def noise(cause: Variable, effect: Variable) -> Floats:
        smoother = spline_on(cause)
        return smoother.fit(Warp(smoother, effect.values).for_any_noise()).residuals

    return _by_independence((x, y), (noise(x, y), noise(y, x)))


def _by_smaller_mean(name: str, forward: Floats, backward: Floats, misfit: str) -> Finding:
    gaps = backward - forward
    z = gaps.mean() * math.sqrt(len(gaps)) / (gaps.std() + 1e-9)
    means = float(forward.mean()), float(backward.mean())
    return Finding(float(_PER_STANDARD_ERROR * z), {name: means}, misfit)


def _fom(x: Variable, y: Variable) -> Finding:
    forward, backward = (
        location_scale(process_on(cause, effect), effect, robust=False)
        for cause, effect in ((x.values, y.values), (y.values, x.values))
    )
    powers = forward.mean.residuals**4, backward.mean.residuals**4
    misfit = _by_independence((x, y), (forward.noise, backward.noise)).misfit
    return _by_smaller_mean("fourth_moment", *powers, misfit)


def _off_a_curve(x: Variable, y: Variable) -> str:
    closeness = abs(float(np.corrcoef(x.ranks, y.ranks)[0, 1]))
    return "The rows lie far from a rising or falling curve" * (closeness < _LEAST_RANK_CORRELATION)


def _igci_slope(x: Variable, y: Variable) -> Finding:
    def log_slopes(cause: Floats, effect: Floats) -> Floats:
        rise, run = (np.abs(np.diff(unit_range(v)[cause.argsort()])) for v in (effect, cause))
        logs: Floats = np.log(rise + 1e-15) - np.log(run + 1e-15)
        return logs

    slopes = log_slopes(x.values, y.values), log_slopes(y.values, x.values)
    return _by_smaller_mean("log_slope", *slopes, _off_a_curve(x, y))


def _igci_entropy(x: Variable, y: Variable) -> Finding:
    forward, backward = entropy(unit_range(x.values)), entropy(unit_range(y.values))
    # A log spacing has a variance of about 1, and there is one for each row of each column.
    z = (forward - backward) * math.sqrt(len(x.values) / 2)
    scores = {"entropy_of_cause": (forward, backward)}
    return Finding(_PER_STANDARD_ERROR * z, scores, _off_a_curve(x, y))


def _lingam(x: Variable, y: Variable) -> Finding:
    ratio = (likelihood_ratio(x.values, y.values) - likelihood_ratio(y.values, x.values)) / 2
    z = math.copysign(math.sqrt(2 * len(x.values) * abs(ratio)), ratio)
    slope = x.values @ y.values / len(x.values)
    noises = y.values - slope * x.values, x.values - slope * y.values
    misfit = _by_independence((x, y), noises).misfit
    return Finding(_PER_STANDARD_ERROR * z, {"likelihood_ratio": (ratio, -ratio)}, misfit)


def _ncc(x: Variable, y: Variable) -> Finding:
    log_odds = ncc.log_odds(x.recorded, y.recorded)
    return Finding(log_odds, {"log_odds": (log_odds, -log_odds)})


_IGCI = "a rising or falling curve with little noise, whose slope is unrelated to the cause's law"
METHODS = {
    "auto": PairMethod(_auto, "that one causes the other, with no strong hidden cause of both"),
    "anm": PairMethod(_anm, "that the effect is a curve of the cause plus independent noise"),
    "pnl": PairMethod(_pnl, "that the effect is a rising map of a curve plus independent noise"),
    "igci": PairMethod(_igci_slope, _IGCI),
    "igci-entropy": PairMethod(_igci_entropy, _IGCI),
    "fom": PairMethod(_fom, "that the noise has the smaller fourth moment in the true direction"),
    "lingam": PairMethod(_lingam, "a straight line plus independent noise that is not Gaussian"),
    "ncc": PairMethod(_ncc, "that the pair resembles the simulated ones that the network learned"),
}
