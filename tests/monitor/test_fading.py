import subprocess
import sys

import numpy as np
from scipy.signal import lfilter

from headwater.monitor.fading import fading_sums


def test_sums_taken_in_parts_are_those_of_a_filter():
    values, state = np.random.default_rng(0).normal(size=(50, 3)).T, np.zeros(3)
    parts = [fading_sums(part, 0.8, 0.2, state) for part in np.split(values, [0, 1, 20], axis=1)]
    np.testing.assert_allclose(np.hstack(parts), lfilter([0.2], [1, -0.8], values), atol=1e-14)


def test_the_monitor_imports_none_of_scipys_slow_packages():
    code = "import sys, headwater.monitor.incident; print(*sys.modules)"
    slow = {"scipy.stats", "scipy.optimize", "networkx"}
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "headwater.monitor.charts" in modules and not modules & slow
