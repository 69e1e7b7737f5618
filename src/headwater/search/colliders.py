"""Deciding which unshielded triples are colliders."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from headwater.arrays import Bools, Floats, Ints
from headwater.constraints import REQUIRED, Constraints
from headwater.control import Control
from headwater.independence.interface import NOBODY, Test
from headwater.search.constraint_watch import MOST_HURRIED_PATHS, OverdueError, Watch
from headwater.search.skeleton import Skeleton, Triple, as_triples
from headwater.search.subsets import LARGEST_P, SEPARATING, set_sizes, try_sets


class Verdicts(NamedTuple):
    #: The best supported come first.
    colliders: list[Triple]
    ambiguous: list[Triple]


def _conservative(tally: Floats) -> tuple[Bools, Bools]:
    """Ramsey, Zhang and Spirtes (2006): the middle is in no separator, or in every one."""
    without, holding = tally[:, SEPARATING] > 0, tally[:, SEPARATING + 1] > 0
    return without & ~holding, without == holding


def _more_without(tally: Floats, column: int) -> tuple[Bools, Bools]:
    return tally[:, column] > tally[:, column + 1], tally[:, column] == tally[:, column + 1]


#: From a tally of all sets to which triples are colliders, and which are ambiguous.
RULES: dict[str, Callable[[Floats], tuple[Bools, Bools]]] = {
    "conservative": _conservative,
    "majority": lambda tally: _more_without(tally, SEPARATING),
    "max-p": lambda tally: _more_without(tally, LARGEST_P),
}


def are_hollow(
    test: Test, constraints: Constraints, triples: Ints, separators: Ints, alpha: float
) -> Bools:
    """Whether the ends' separator also breaks an edge that only the knowledge holds in place.

    The ends are then apart whether or not the middle is a collider.
    """
    hollow, middle = np.zeros(len(triples), bool), triples[:, 1]
    for end in (triples[:, 0], triples[:, 2]) if constraints.required else ():
        links = constraints.links
        held = np.flatnonzero((links[end, middle] == REQUIRED) | (links[middle, end] == REQUIRED))
        if len(held):
            given = np.where(separators[held] == middle[held, None], NOBODY, separators[held])
            hollow[held] |= (
                test.outcomes_of(end[held], middle[held], given, Control()).p_value > alpha
            )
    return hollow


def find_colliders(
    test: Test,
    skeleton: Skeleton,
    constraints: Constraints,
    control: Control,
    *,
    rule: str,
    alpha: float,
    depth: int | None = None,
    exhaustive: bool = False,
) -> Verdicts:
    """Judge the triples by one of `RULES` or, for "sepset" or once stopped, by the separators.

    May raise `OverdueError`.
    """
    watch, blocks = Watch(control), []
    for triples in skeleton.triples(watch):
        known, given = skeleton.separators(triples[:, 0], triples[:, 2])
        rows = np.c_[triples, given][known]
        blocks.append(rows[~are_hollow(test, constraints, rows[:, :3], rows[:, 3:], alpha)])
    triples, given = np.hsplit(np.concatenate(blocks), [3])

    if rule in RULES and not control.stopped:
        (x, middle, y), pools = triples.T.astype(np.int32), skeleton.pools(exhaustive)
        tally, live = np.zeros((len(triples), 4)), np.arange(len(triples))
        for size in set_sizes(test.size, depth):
            if control.stopped or not len(live):
                break
            control.stage(f"Testing colliders given {size}", len(live))
            pairs, tiers = (x[live], y[live]), constraints.tiers
            trial = try_sets(
                test, control, pairs, pools, tiers, size=size, alpha=alpha, middle=middle[live]
            )
            tally[live, :LARGEST_P] += trial.tally[:, :LARGEST_P]
            tally[live, LARGEST_P:] = np.maximum(tally[live], trial.tally)[:, LARGEST_P:]
            live = live[trial.largest >= 0]
        if not control.stopped:
            is_collider, is_ambiguous = RULES[rule](tally)
            order = np.argsort(tally[:, LARGEST_P + 1] - tally[:, LARGEST_P], kind="stable")
            ranked = triples[order[is_collider[order]]]
            return Verdicts(_listed(ranked, watch), _listed(triples[is_ambiguous], watch))
    is_collider = (given != triples[:, 1:2]).all(axis=1)
    triples, given = triples[is_collider], given[is_collider]
    if not control.stopped:
        # A true collider, once it is given too, makes its parents dependent.
        control.stage("Ranking colliders")
        x, middle, y = triples.T
        opened = test.at_level(alpha).outcomes_of(x, y, np.c_[given, middle], control)
        triples = triples[np.argsort(opened.p_value, kind="stable")]
    if control.stopped and len(triples) > MOST_HURRIED_PATHS:
        raise OverdueError
    return Verdicts(_listed(triples, watch), [])


def _listed(triples: Ints, watch: Watch) -> list[Triple]:
    found: list[Triple] = []
    for start in range(0, len(triples), MOST_HURRIED_PATHS):
        watch.look()
        found += as_triples(triples[start : start + MOST_HURRIED_PATHS])
    return found
