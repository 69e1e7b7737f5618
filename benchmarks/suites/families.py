"""The default method on six families of mechanisms, against the best peer for each."""

from benchmarks.bench import Target
from benchmarks.contenders import DEFAULT, GENERAL_PEERS, LINGAM
from benchmarks.tables import FAMILIES, family


def _errors(bench, variables, rows):
    """Our errors and the best peer's, by family."""
    ours, best = {}, {}
    for name in bench.size(FAMILIES, ["gauss", "mixed"]):
        # LiNGAM is slow on wide tables, and far from the best outside its own family.
        idle = LINGAM if variables > 20 and name != "nongauss" else None
        peers = [peer for peer in GENERAL_PEERS if peer is not idle]
        label = f"{name}, {variables} variables, {rows:,} rows"
        row = bench.row(label, family(name, variables, 3, rows), [DEFAULT, *peers])
        ours[name], best[name] = row.mean("errors"), row.best_peer("errors")
    return ours, best


def run(bench):
    narrow, wide = bench.size((20, 100), (6, 10))
    ours, best = _errors(bench, narrow, 1000)
    yield Target(f"{narrow} variables: errors in sum", sum(ours.values()), "≤", 9)
    for name in ours:
        yield Target(f"{name}: errors, to the best peer's", ours[name], "≤", best[name])
    for label, variables, rows, share in [
        (f"{wide} variables: errors in sum, to half the best peers'", wide, 1000, 0.5),
        ("200 rows: errors in sum, to the best peers'", narrow, 200, 1),
    ]:
        ours, best = _errors(bench, variables, rows)
        yield Target(label, sum(ours.values()), "≤", share * sum(best.values()))
