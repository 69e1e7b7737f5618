from functools import partial

import pytest


@pytest.fixture
def vision(run, own_cache):
    """Run `headwater vision` in the test's folder. Gives status, output and errors."""
    return partial(run, "vision")
