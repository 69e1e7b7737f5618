"""PC against outputs stored by causal-learn. Those are snapshots, so differences are explained.

The skeletons are always the same. The tests on these tables find colliders that contradict one
another, and every difference in direction lies in how that is settled.
"""

import numpy as np
import pytest

import headwater as hw

# Per snapshot: our test and rule, and the edges whose direction differs.
CASES = {
    # Ranks colliders as we do, by the dependence that the middle opens.
    "linear_10_pc_fisherz_0.05_stable_0_3": ("fisher-z", "sepset", 0),
    # A later collider overwrites an earlier one.
    "linear_10_pc_fisherz_0.05_stable_0_0": ("fisher-z", "sepset", 6),
    # Conflicts become bidirected edges, which no CPDAG has.
    "linear_10_pc_fisherz_0.05_stable_0_1": ("fisher-z", "sepset", 12),
    # The first collider in the order of the columns wins.
    "linear_10_pc_fisherz_0.05_stable_0_2": ("fisher-z", "sepset", 13),
    # Ranks by the p-value without the middle.
    "linear_10_pc_fisherz_0.05_stable_0_4": ("fisher-z", "sepset", 7),
    # We find and draw the collider X8 -> X9 <- X3; it has X9 -> X8, and so X8 -> X18.
    "linear_10_pc_fisherz_0.05_stable_1_-1": ("fisher-z", "max-p", 2),
    # Draws X1 -> X9 <- X3, which the conservative rule leaves open, and two arrows that follow.
    "linear_10_pc_fisherz_0.05_stable_2_-1": ("fisher-z", "conservative", 4),
    # Colliders conflict over X3 - X10; we keep X3 -> X10, and two arrows at X10 come with it.
    "discrete_10_pc_chisq_0.05_stable_0_-1": ("chi-squared", "sepset", 3),
    "discrete_10_pc_gsq_0.05_stable_0_-1": ("g-squared", "sepset", 3),
}


@pytest.mark.parametrize("snapshot", CASES)
def test_only_contested_directions_differ(public_data, snapshot):
    folder, (test, rule, differing) = public_data / "conformance_causal_learn", CASES[snapshot]
    data = folder / f"data_{snapshot.split('_')[0]}_10.txt.gz"
    graph = hw.discover(data, "pc", alpha=0.05, test=test, colliders=rule).graph
    # The mark at the row's end of an edge: -1 is a tail and 1 a head.
    theirs = np.loadtxt(folder / "benchmark_returned_results" / f"{snapshot}.txt")
    ours = np.zeros_like(theirs)
    for source, target, kind in graph.edges:
        a, b = graph.position(source), graph.position(target)
        ours[a, b], ours[b, a] = -1, 1 if kind == "directed" else -1
    assert np.array_equal(ours != 0, theirs != 0)
    assert np.triu((ours != theirs) | (ours != theirs).T).sum() == differing
