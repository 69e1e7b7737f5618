"""The default method on public data: light tunnel, Sachs, SynTReN, DWD and sets with tiers."""

from statistics import fmean

from benchmarks.bench import Target
from benchmarks.contenders import DEFAULT, EMPTY, GENERAL_PEERS, headwater
from benchmarks.public_data import TIERED, sachs_with_interventions, with_graph, with_tiers
from benchmarks.scoring import arrows, errors

_TUNNEL = "causal_chamber_light_tunnel"


def run(bench):
    def row(label, make, score=errors, others=()):
        peers = bench.size(GENERAL_PEERS, GENERAL_PEERS[:1])
        return bench.row(label, make, [DEFAULT, *peers, *others], [score], once=True)

    tunnel = with_graph(f"{_TUNNEL}/uniform_reference.csv.gz", f"{_TUNNEL}/truth.csv")
    yield Target("Light tunnel: F1", row("light tunnel", tunnel).mean("f1"), "≥", 0.75)
    sachs = with_graph("sachs/observational.csv", "sachs/truth_17.csv")
    yield Target("Sachs: errors", row("Sachs", sachs).mean("errors"), "≤", 11)
    told = [headwater(interventions="set")]
    bench.row("Sachs, with interventions", sachs_with_interventions, told, once=True)

    sets = []
    for i in range(1, bench.size(10, 1) + 1):
        make = with_graph(f"syntren/data{i}.csv.gz", f"syntren/truth{i}.csv")
        sets.append(row(f"SynTReN {i}", make, others=[EMPTY]))
    ours, empty = (fmean(s.mean("errors", who.name) for s in sets) for who in (DEFAULT, EMPTY))
    yield Target("SynTReN: mean errors, to the empty graph's", ours, "<", empty)

    # These truths are partial: an absent edge is unknown, so only the arrows are judged.
    row("DWD, six known directions", with_graph("dwd/data.csv", "dwd/truth.csv"), arrows)
    for name in bench.size(TIERED, ["auto-mpg"]):
        row(f"{name}, tiers", with_tiers(name), arrows)
