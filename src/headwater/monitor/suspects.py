"""Which sensor is to blame, as opposed to those whose residuals it upsets."""

import numpy as np
from scipy.sparse import csr_array

from headwater.arrays import Bools, Floats, Ints
from headwater.monitor.fading import fading_sums
from headwater.monitor.model import Model, Scan

_CHANCE = 12.0  # a squared deviation that healthy sensors often reach
_FADING = 0.98
_MOST_EVIDENCE = 400.0
_LEAK = 10.0  # a cause answers for an effect's case, up to this many times its own


class Blame:
    """A broken mechanism upsets its own residual. A wrong reading also upsets its effects'."""

    def __init__(self, model: Model) -> None:
        count = len(model.sensors)
        self._state = np.zeros(count)
        predictor = model.from_causes
        self._effects, self._causes = np.nonzero(predictor.uses & ~np.eye(count, dtype=bool))
        links = np.arange(len(self._causes))
        ones = np.ones(len(links))
        self._to_causes = csr_array((ones, (self._causes, links)), (count, len(links)))

    def advance(self, scan: Scan, certain: Bools, loud: Ints) -> Floats:
        """The case against each sensor at the rows in `loud`. It builds up, and slowly fades."""
        excess = np.clip(scan.evidence - _CHANCE, 0, _MOST_EVIDENCE)
        case = fading_sums(excess, _FADING, 1.0, self._state)
        case = case[:, loud] + certain[:, loud] * _MOST_EVIDENCE / (1 - _FADING)
        explained = np.minimum(case[self._effects], _LEAK * case[self._causes])
        return np.asarray(case + self._to_causes @ explained + scan.evidence[:, loud])
