import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which is not part of the project."""
    folder = os.environ.get("HEADWATER_DATA")
    if not folder:
        pytest.skip("HEADWATER_DATA does not name the folder of public data sets")
    return Path(folder)
