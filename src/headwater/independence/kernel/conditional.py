"""The kernel-based conditional independence test (Zhang et al. 2011)."""

import copy
import math

import numpy as np

from headwater.arrays import Floats
from headwater.independence.interface import Test
from headwater.independence.kernel import screen
from headwater.independence.kernel.base import WIDTH, KernelTest, Variables
from headwater.independence.kernel.ridge import Ridge, SpectralRidge, regressors
from headwater.independence.kernel.statistics import hsic_of, kci
from headwater.scores.gram import Points, centred


class KCI(KernelTest):
    """On low-rank factors, so that the work grows about as the rows do."""

    name = "kci"
    _block = 125
    #: A screen's score above this settles that a pair is dependent.
    _plain = math.inf

    def at_level(self, alpha: float) -> Test:
        screened = copy.copy(self)
        screened._plain = screen.threshold(alpha)
        return screened

    def _test(self, x: int, y: int, given: Variables, gappy: Variables) -> tuple[float, float]:
        if not given:
            return hsic_of(self._features(x, gappy), self._features(y, gappy))
        for step in screen.steps(len(self._rows(gappy))) if self._plain < math.inf else ():
            score = screen.score(*(self._probe(at, given, gappy, step) for at in (x, y)))
            if score > self._plain:
                # About what all the rows would give, so that the strongest links still come first.
                return math.nan, math.erfc(score * math.sqrt(step / 2))
        ridge = self._ridge(given, gappy)

        def joint() -> Floats:
            # With the given variables in its kernel, x shows links that cancel out over them.
            widths = WIDTH * np.array([1.0] + [2 * math.sqrt(len(given))] * len(given))
            points = self._points.take((x, *given), widths, self._rows(gappy))
            return ridge.residuals(centred(self._factor(points)))

        left = self._memo.get(("joint", x, given, gappy), joint)
        right = self._memo.get(
            ("alone", y, given, gappy), lambda: ridge.residuals(self._features(y, gappy).rows)
        )
        return kci(left, right, ridge.inflation, self._block)

    def _probe(self, variable: int, given: Variables, gappy: Variables, step: int) -> screen.Probe:
        def compute() -> screen.Probe:
            curves = self._memo.get(
                ("curves", variable, gappy, step),
                lambda: screen.curves(self._points.values[variable, self._rows(gappy)[::step]]),
            )
            return screen.probe(curves, self._ridge(given, gappy, step))

        return self._memo.get(("probe", variable, given, gappy, step), compute)

    def _ridge(self, given: Variables, gappy: Variables, step: int = 1) -> Ridge:
        return self._memo.get(
            ("ridge", given, gappy, step),
            lambda: self._regression(self._given(given, self._rows(gappy)[::step])),
        )

    def _regression(self, given: Points) -> Ridge:
        return Ridge(regressors(given))


class ExactKCI(KCI):
    """On whole Gram matrices, and with no screen."""

    name = "kci-exact"
    most_rows = _block = 3000
    instead = "Use the test 'kci'."

    def at_level(self, alpha: float) -> Test:
        return self

    def _factor(self, points: Points) -> Floats:
        return points.exact_factor()

    def _regression(self, given: Points) -> Ridge:
        return SpectralRidge(given.exact_factor())
