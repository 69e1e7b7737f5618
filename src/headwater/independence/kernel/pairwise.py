"""Tests of two variables, which take a conditioning set by regressing it out."""

from headwater.errors import HeadwaterError
from headwater.independence.kernel.base import SEED, WIDTH, KernelTest, Variables, noise_of
from headwater.independence.kernel.lsmi import lsmi
from headwater.independence.kernel.ridge import SpectralRidge, regressors
from headwater.independence.kernel.statistics import hsic, hsic_of
from headwater.scores.factors import factor_of
from headwater.scores.gram import Points


class _OnResiduals(KernelTest):
    """Given other variables, the test is right if their effect on x and y is additive."""

    def _left_of(self, variable: int, given: Variables, gappy: Variables) -> Points:
        points = self._points.take([variable], WIDTH, self._rows(gappy))
        if not given:
            return points
        if (column := self._columns[variable]).type.has_levels:
            raise HeadwaterError(
                f"The test {self.name!r} conditions by taking residuals, which the {column.type} "
                f"column {column.name!r} does not have. Use the test 'kci'."
            )
        ridge = self._memo.get(
            ("ridge", given, gappy),
            lambda: SpectralRidge(regressors(self._given(given, self._rows(gappy)))),
        )
        return noise_of(points, ridge)


class HSIC(_OnResiduals):
    """The Hilbert-Schmidt independence criterion (Gretton et al. 2008)."""

    name = "hsic"

    def _test(self, x: int, y: int, given: Variables, gappy: Variables) -> tuple[float, float]:
        if not given:
            return hsic_of(self._features(x, gappy), self._features(y, gappy))
        return hsic(*(factor_of(self._left_of(at, given, gappy)) for at in (x, y)))


class LSMI(_OnResiduals):
    """Least-squares mutual information (Suzuki et al. 2009)."""

    name = "lsmi"
    most_rows = 10_000
    instead = "Use the test 'kci'."

    def _test(self, x: int, y: int, given: Variables, gappy: Variables) -> tuple[float, float]:
        return lsmi(self._left_of(x, given, gappy), self._left_of(y, given, gappy), SEED)
