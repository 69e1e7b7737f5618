"""The adjacency search of PC, in its order-independent form (Colombo and Maathuis 2014)."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from headwater.arrays import Bools, Floats, Ints
from headwater.compiled.records import I32, I32Matrix
from headwater.constraints import FORBIDDEN, REQUIRED, Constraints
from headwater.control import Control
from headwater.graph.pattern import Pair
from headwater.independence.interface import NOBODY, Test
from headwater.memory import require_memory
from headwater.scores.interface import flatten
from headwater.search.constraint_watch import OverdueError, Watch
from headwater.search.subsets import Pools, Trial, as_ends, set_sizes, try_sets, try_sizes

#: a, middle and b.
Triple = tuple[int, int, int]

_BYTES_PER_CELL = 32
_PATHS_AT_ONCE = 100_000
_NOTHING: frozenset[int] = frozenset()


def as_triples(rows: Ints) -> list[Triple]:
    return list(zip(*rows.T.tolist(), strict=True))


class Skeleton:
    """Which variables are joined, and what separates the others."""

    def __init__(self, independent: Bools) -> None:
        """`independent` marks the pairs that the empty set separates."""
        self.neighbours: list[set[int]] = [set() for _ in independent]
        # Most pairs are separated and few are asked about, so the sets stay in their arrays.
        self._found: list[I32Matrix] = [np.empty((1, 0), np.int32)]
        self._batch, self._row = independent.astype(np.int16), np.zeros(independent.shape, np.int32)

    def separator(self, a: int, b: int) -> frozenset[int] | None:
        """A set that makes the two independent; None if they are joined or none is known.

        A pair that the knowledge bans has one only if the two share a neighbour and the data agree.
        """
        pair = (a, b) if a < b else (b, a)
        batch = self._batch.item(pair)
        if batch <= 1:
            return _NOTHING if batch else None
        return frozenset(self._found[batch - 1][self._row.item(pair)].tolist())

    def edges(self) -> list[Pair]:
        """Each joined pair once, in ascending order."""
        return [(a, b) for a, others in enumerate(self.neighbours) for b in sorted(others) if a < b]

    def separators(self, a: Ints, b: Ints) -> tuple[Bools, Ints]:
        """For pairs with a below b: whether a separator is known, and its members as a row."""
        batches, rows = self._batch[a, b], self._row[a, b]
        members = np.full((len(a), max(found.shape[1] for found in self._found)), NOBODY)
        for batch in np.unique(batches[batches > 1]).tolist():
            found, own = self._found[batch - 1], batches == batch
            members[own, : found.shape[1]] = found[rows[own]]
        return batches > 0, members

    def triples(self, watch: Watch) -> Iterator[Ints]:
        """In blocks of rows, each path a - middle - b whose ends are apart, with a below b."""
        ends, members = self.pools()
        owners = np.repeat(np.arange(len(self.neighbours)), np.diff(ends))
        joined = np.zeros(self._row.shape, bool)
        joined[owners, members] = True
        # Each place in the pools pairs up with the later places of its own pool.
        places = np.arange(len(members))
        later = ends[owners + 1] - places - 1
        for block in np.array_split(places, later.sum() // _PATHS_AT_ONCE + 1):
            watch.look()
            first = np.repeat(block, later[block])
            second = first + 1 + np.arange(len(first)) - np.searchsorted(first, first)
            a, b = members[first], members[second]
            yield np.stack([a, owners[first], b], axis=1)[~joined[a, b]]

    def unshielded(self, watch: Watch) -> Iterator[Triple]:
        """The same, one by one."""
        return watch.over(one for block in self.triples(watch) for one in as_triples(block))

    def pools(self, exhaustive: bool = False) -> Pools:
        """Each variable's neighbours, or all variables, as `try_sets` takes them."""
        everyone = range(len(self.neighbours))
        return flatten([everyone if exhaustive else sorted(own) for own in self.neighbours])

    def record(self, trial: Trial) -> Ints:
        """Keep the separators that a trial found. Returns the places of the other pairs."""
        separated = trial.largest > trial.alpha
        rows = np.flatnonzero(separated)
        cells = trial.x[rows].astype(np.int64) * len(self.neighbours) + trial.y[rows]
        self._found.append(trial.sets)
        self._batch.ravel()[cells], self._row.ravel()[cells] = len(self._found), rows
        return np.flatnonzero(~separated)


def find_skeleton(
    test: Test,
    constraints: Constraints,
    control: Control,
    *,
    alpha: float,
    depth: int | None = None,
    exhaustive: bool = False,
) -> Skeleton:
    """Join the pairs that no set of at most `depth` variables separates.

    The sets come from either end's neighbours, or if `exhaustive` from all variables. Pairs that
    the knowledge requires are joined, and those that it bans are not. Once stopped, the pairs not
    yet separated stay joined.
    """
    size = test.size
    require_memory(
        float(_BYTES_PER_CELL * size * size),
        f"Testing the pairs of {size} columns",
        "Choose fewer with columns or exclude.",
    )
    allowed, required = constraints.links != FORBIDDEN, constraints.links == REQUIRED
    banned, fixed = ~(allowed | allowed.T), required | required.T
    independent = test.surely_independent(alpha) & ~fixed
    skeleton, tiers = Skeleton(independent), constraints.tiers
    x, y = np.divmod(np.flatnonzero(np.triu(~(independent | banned | fixed), 1)), size)
    x, y, largest_p = x.astype(np.int32), y.astype(np.int32), np.zeros(len(x))
    fixed_x, fixed_y = as_ends(constraints.required)
    pools = skeleton.pools(exhaustive)
    for level in set_sizes(size, depth):
        if level and not exhaustive:
            weakness = np.r_[largest_p, np.zeros(len(fixed_x))]
            pools = _strongest_first(np.r_[x, fixed_x], np.r_[y, fixed_y], weakness, size)
        control.stage(f"Testing pairs given {level}", len(x))
        trial = try_sets(test, control, (x, y), pools, tiers, size=level, alpha=alpha)
        kept = skeleton.record(trial)
        x, y, largest_p = x[kept], y[kept], np.maximum(largest_p[kept], trial.largest[kept])
        if control.stopped or not (trial.largest[kept] >= 0).any():
            break
    ends, members = _pools_of(np.stack([np.r_[x, fixed_x], np.r_[y, fixed_y]], axis=1), size)
    # Sets that share their numbers are far quicker to fill, and a stopped search has many edges.
    numbers = np.arange(size, dtype=object)[members].tolist()
    skeleton.neighbours = [set(numbers[start:end]) for start, end in pairwise(ends.tolist())]

    # A ban says nothing of why two variables are apart, and colliders depend on that.
    unknown = np.triu(banned & ~independent, 1)
    if control.stopped or not unknown.any():
        return skeleton
    with suppress(OverdueError):
        asked = np.zeros_like(unknown)
        for block in skeleton.triples(Watch(control)):
            asked[block[:, 0], block[:, 2]] = True
        pairs = as_ends((a, b) for a, b in np.argwhere(asked & unknown).tolist())
        pools = skeleton.pools(exhaustive)
        for trial in try_sizes(test, control, pairs, pools, tiers, depth=depth, alpha=alpha):
            skeleton.record(trial)
    return skeleton


def _strongest_first(x: I32, y: I32, weakness: Floats, size: int) -> Pools:
    """Each variable's neighbours, the surest first: those are the likeliest to separate."""
    return _pools_of(np.stack([x, y], axis=1)[np.argsort(weakness, kind="stable")], size)


def _pools_of(pairs: I32Matrix, size: int) -> Pools:
    """Each variable's neighbours, in the order of the pairs."""
    owners, members = pairs.ravel(), pairs[:, ::-1].ravel()
    # A stable sort of 16-bit numbers is a radix sort.
    by_owner = np.argsort(owners.astype(np.min_scalar_type(size)), kind="stable")
    return np.r_[0, np.bincount(owners, minlength=size).cumsum()], members[by_owner]
