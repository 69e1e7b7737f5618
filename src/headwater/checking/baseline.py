"""How a graph compares with itself relabelled at random (after Eulig et al.)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from headwater.checking.claims import Claim
from headwater.checking.screen import Screen
from headwater.graph import DAG

_MOST_CLAIMS = 100
# Past this share of equivalent relabellings, even the true graph could not stand out.
_LEVEL = 0.05


class Baseline(NamedTuple):
    text: str
    p_value: float | None = None
    share: float | None = None
    permuted_share: float | None = None
    informative: bool = False
    permutations: int = 0


def compare_with_relabellings(
    screen: Screen, claims: Sequence[Claim], dag: DAG, observed: Sequence[str], rng: Generator
) -> Baseline:
    if not claims:
        return Baseline("There is no baseline of relabelled graphs, since nothing was tested.")
    count = 199 if len(observed) <= 50 else 39
    labels = np.tile(np.arange(len(observed)), (count + 1, 1))
    labels[1:] = rng.permuted(labels[1:], axis=1)
    chosen = [claims[place] for place in rng.permutation(len(claims))[:_MOST_CLAIMS]]
    doubted = np.sum([(screen.doubts(claim, labels) > 1).sum(axis=1) for claim in chosen], axis=0)
    shares = doubted / sum(len(claim.others) for claim in chosen)
    as_good = int((shares[1:] <= shares[0]).sum())
    p_value = (as_good + 1) / (count + 1)

    pattern = dag.cpdag().to_matrix().astype(bool)
    places = np.array([dag.position(name) for name in observed])
    moves = np.tile(np.arange(len(pattern)), (count, 1))
    moves[:, places] = places[labels[1:]]
    tails, heads = np.nonzero(pattern)
    equivalent = float(pattern[moves[:, tails], moves[:, heads]].all(axis=1).mean())

    figures = (
        f"a quick screen doubts {shares[0]:.0%} of its claims, against {shares[1:].mean():.0%} "
        f"for {count} random relabellings, of which {as_good} do as well (p = {p_value:.2g})"
    )
    if equivalent > _LEVEL:
        text = (
            f"The baseline of relabelled graphs is uninformative: {equivalent:.0%} of random "
            "relabellings make the same claims as this graph, which is too small or symmetric."
        )
    elif p_value <= _LEVEL:
        text = f"The graph fits better than with its names shuffled: {figures}."
    else:
        text = f"The graph does not fit clearly better than with its names shuffled: {figures}."
    return Baseline(
        text, p_value, float(shares[0]), float(shares[1:].mean()), equivalent <= _LEVEL, count
    )
