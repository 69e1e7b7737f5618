"""The default method on six families of mechanisms, against the best peer for each."""

from benchmarks.bench import Target
from benchmarks.contenders import DAGMA, DEFAULT, GENERAL_PEERS
from benchmarks.tables import FAMILIES, family

_NONLINEAR = ("additive", "neural", "hetero", "mixed")


def _errors(bench, variables, rows, specialist=False):
    """Our errors and the best peer's, by family."""
    ours, best = {}, {}
    for name in bench.size(FAMILIES, ["gauss", "mixed"]):
        peers = [*GENERAL_PEERS, *[DAGMA] * (specialist and name in _NONLINEAR)]
        label = f"{name}, {variables} variables, {rows:,} rows"
        row = bench.row(label, family(name, variables, 3, rows), [DEFAULT, *peers])
        ours[name], best[name] = row.mean("errors"), row.best_peer("errors")
    return ours, best


def run(bench):
    narrow, wide = bench.size((20, 100), (6, 10))
    # dagma is slow at any size, so a quick run leaves it to the `adapters` suite.
    ours, best = _errors(bench, narrow, 1000, specialist=not bench.quick)
    yield Target(f"{narrow} variables: errors in sum", sum(ours.values()), "≤", 9)
    for name in ours:
        yield Target(f"{name}: errors, to the best peer's", ours[name], "≤", best[name])
    for label, variables, rows, share in [
        (f"{wide} variables: errors in sum, to half the best peers'", wide, 1000, 0.5),
        ("200 rows: errors in sum, to the best peers'", narrow, 200, 1),
    ]:
        ours, best = _errors(bench, variables, rows)
        yield Target(label, sum(ours.values()), "≤", share * sum(best.values()))
