"""Telling the user about missing cells."""

import numpy as np

from headwater.errors import listed
from headwater.table.model import Table


def note_on_gaps(table: Table) -> list[str]:
    if not table.has_gaps:
        return []
    gaps = np.isnan(table.values)
    names = [
        table.names[at] for at in np.argsort(-gaps.sum(axis=1), kind="stable") if gaps[at].any()
    ]
    return [
        f"Missing cells ({gaps.sum()}, {gaps.mean():.1%} of the table, in {listed(names)}) were "
        "drawn from the model as it was learned. No row was dropped. This assumes that whether "
        "a cell is missing does not depend on its own value."
    ]
