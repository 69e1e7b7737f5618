"""Every method on awkward shapes, beside the fastest peer that has the method."""

from functools import cache, lru_cache
from typing import NamedTuple

import pandas as pd

from benchmarks import scoring
from benchmarks.bench import Target
from benchmarks.contenders import (
    ANDREY_CLIMB,
    GES,
    LINGAM,
    PC,
    Contender,
    andrey,
    flopsearch,
    headwater,
)
from benchmarks.processes import OVER_CAP
from benchmarks.shapes import shapes


class Entry(NamedTuple):
    options: dict = {}  # noqa: RUF012
    peer: Contender | None = None
    columns: int = 30
    noise: str = "gaussian"


def _peer(method: str, **options) -> Contender:
    return andrey(f"andrey-{method}", method, options)


_LAGS = 2
_TESTED = {"alpha": 0.01}
# The peers take out no drift.
_SERIES = {"lags": _LAGS, "detrend": False}
# Random features make this the quickest of the peer's kernel tests.
_KERNEL = {**_TESTED, "indep_test": "rcot"}
_DAGMA = Contender("dagma", "dagma_linear", {"lambda1": 0.02}, "dagma", {"T": 1, "max_iter": 10})
_SCREENED = ("prcb", "prcs", "pcb", "pcs", "rcs", "l1mb", "tc", "two-phase")
METHODS = {
    "auto": Entry(),
    "order": Entry({"penalty": 2, "restarts": 20}, flopsearch(20)),
    "hill-climb": Entry({"penalty": 1}, ANDREY_CLIMB),
    "exact": Entry({"penalty": 1}, _peer("exact_search"), 12),
    "mmhc": Entry(),
    "ges": Entry({"penalty": 2}, GES),
    "fges": Entry({"penalty": 2}, GES),
    "xges": Entry({"penalty": 2}, _peer("xges", lambda_value=2.0)),
    **dict.fromkeys(_SCREENED, Entry()),
    "pc": Entry(_TESTED, PC),
    **dict.fromkeys(("sgs", "ic", "ic-star"), Entry(columns=10)),
    "kpc": Entry(_TESTED, _peer("pc", **_KERNEL), 10),
    "cd-nod": Entry(_TESTED, _peer("cdnod", **_KERNEL), 10),
    "fci": Entry(_TESTED, _peer("fci", **_TESTED)),
    "rfci": Entry(),
    "gfci": Entry(
        {**_TESTED, "penalty": 2, "first_search": "fges"},
        _peer("gfci", lambda_value=2.0, **_TESTED),
    ),
    "ica-lingam": Entry({}, _peer("ica_lingam", random_state=0), noise="non-gaussian"),
    "direct-lingam": Entry({}, LINGAM, noise="non-gaussian"),
    **dict.fromkeys(("anm", "self"), Entry(columns=10, noise="non-gaussian")),
    "sada": Entry(noise="non-gaussian"),
    "notears": Entry({}, _DAGMA, 20),
    "dag-gnn": Entry(columns=10),
    "pcmci": Entry(
        _SERIES | _TESTED, _peer("pcmci", tau_max=_LAGS, pc_alpha=0.01, alpha_level=0.01), 15
    ),
    "pcmci-plus": Entry(_SERIES | _TESTED, _peer("pcmciplus", tau_max=_LAGS, pc_alpha=0.01), 15),
    "var-lingam": Entry(
        _SERIES, _peer("varma_lingam", order=(_LAGS, 0), prune=True), 15, "non-gaussian"
    ),
}
#: No peer takes empty cells, and only some take labels.
_OURS_ALONE = ("100 levels", "30% missing")


@cache
def _makers(columns: int, noise: str, lags: int) -> dict:
    """Methods share the latest seed's tables, as the long one takes seconds to draw."""
    makers = shapes(columns, 5_000_000, noise, lags)
    return {shape: lru_cache(1)(make) for shape, make in makers.items()}


def run(bench):
    bench.origin = "`headwater.simulate`, in the shapes of `benchmarks/shapes.py`"
    for method, entry in METHODS.items():
        ours = headwater(method=method, **entry.options)
        makers = _makers(entry.columns, entry.noise, entry.options.get("lags", 0))
        # The peer's PCMCI seeks no links within a step.
        scores = [scoring.lagged_errors if method == "pcmci" else scoring.errors]
        for shape in bench.size(makers, ["small"]):
            peers = [entry.peer] if entry.peer and shape not in _OURS_ALONE else []
            row = bench.row(label := f"{method}: {shape}", makers[shape], [ours, *peers], scores)
            refused = any(record["status"].startswith("refused") for record in row.records)
            if peers and row.records and not refused:
                ratio = row.best_peer("seconds") / row.mean("seconds")
                yield Target(f"{label}: times faster", ratio, "≥", 1)


def _cell(ours, peer) -> str:
    if ours.note:
        return "cap" if OVER_CAP in ours.note else ours.note.split()[0].rstrip(":")
    if peer is None:
        return f"{ours.seconds:.2g}"
    if peer.note:
        return f"{ours.seconds:.2g} (peer {'cap' if OVER_CAP in peer.note else 'failed'})"
    ratio = f"{peer.time_ratio:.{int(peer.time_ratio < 10)}f}×"
    return f"{ours.seconds:.2g} ({ratio if peer.time_ratio >= 1 else f'**{ratio}**'})"


def digest(summary):
    """A line for each method and a column for each shape, in place of hundreds of lines."""
    lines = {}
    for label, runs in summary.groupby("row", sort=False):
        method, shape = label.split(": ")
        ours, peer, *_ = *runs.itertuples(), None
        line = lines.setdefault(method, {"Method": f"`{method}`"})
        line[shape] = _cell(ours, peer)
        if peer and not (ours.note or peer.note):
            line["Errors"] = line.get("Errors", 0) + ours.errors
            line["Peer's"] = line.get("Peer's", 0) + peer.errors
    table = pd.DataFrame(lines.values())
    return table[sorted(table, key=lambda name: name in ("Errors", "Peer's"))]
