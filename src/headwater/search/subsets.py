"""Trying every set of one size as a separator of many pairs, compiled and on threads."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from headwater.compiled import Packed, entry, kernel, load_acquire, unpack
from headwater.compiled.records import F64, I32, I64, U8, F64Matrix, I32Matrix, U8Matrix
from headwater.control import Control
from headwater.graph.pattern import Pair
from headwater.independence.interface import Test, ask

# Columns of `Trial.tally`; add 1 for the sets that hold the middle variable.
SEPARATING, LARGEST_P = 0, 2

#: A pair that is present together in fewer rows is not tested.
FEWEST_SHARED_ROWS = 5

_BATCHES = 64
# With fewer spare rows than this, a test misses even a correlation of 0.5 more often than not.
_ENOUGH_ROWS = 20

#: Variable i draws its sets from `members[ends[i] : ends[i + 1]]`, in that order.
Pools = tuple[I64, I32]


class Trial(NamedTuple):
    x: I32
    y: I32
    #: Empty, to stop at each pair's first separator; else a variable per pair to tally by.
    middle: I32
    ends: I64
    members: I32
    tiers: I32
    observed: U8Matrix
    alpha: float
    stop: I64
    #: Out, per pair: the largest p-value, or -1 if there was no set to try; and its set.
    largest: F64
    sets: I32Matrix
    tally: F64Matrix


def as_ends(pairs: Iterable[Pair]) -> tuple[I32, I32]:
    x, y = np.fromiter(chain.from_iterable(pairs), np.int32).reshape(-1, 2).T.copy()
    return x, y


def set_sizes(variables: int, depth: int | None) -> range:
    return range(variables - 1 if depth is None else min(depth + 1, variables - 1))


def try_sizes(
    test: Test,
    control: Control,
    pairs: tuple[I32, I32],
    pools: Pools,
    tiers: I32,
    *,
    depth: int | None,
    alpha: float,
) -> Iterator[Trial]:
    """A trial per size from fixed pools, each of the pairs that those before did not separate."""
    x, y = pairs
    for size in set_sizes(test.size, depth):
        if control.stopped or not len(x):
            return
        control.stage(f"Seeking separators of size {size}", len(x))
        trial = try_sets(test, control, (x, y), pools, tiers, size=size, alpha=alpha)
        yield trial
        still_open = (trial.largest >= 0) & (trial.largest <= alpha)
        x, y = x[still_open], y[still_open]


def try_sets(
    test: Test,
    control: Control,
    pairs: tuple[I32, I32],
    pools: Pools,
    tiers: I32,
    *,
    size: int,
    alpha: float,
    middle: Sequence[int] | I32 = (),
) -> Trial:
    """Test each pair given the sets of this size from either end's pool; advance once a pair."""
    test, count = test.at_level(alpha), len(pairs[0])
    largest, sets = np.full(count, -1.0), np.zeros((count, size), np.int32)
    middles, tally = np.array(middle, np.int32), np.zeros((len(middle), 4))
    asked = (*pairs, middles, *pools, tiers, test.observed, alpha, control.stop)
    trial = Packed(Trial(*asked, largest, sets, tally))
    step = count // _BATCHES + 1

    def work(starts: Iterator[int]) -> None:
        room, marked = np.empty((3, test.size), np.int32), np.zeros(test.size, np.uint8)
        with test.borrowed() as tester:
            for start in starts:
                end = min(start + step, count)
                if not _try_pairs(trial.address, tester.handle, start, end, room, marked):
                    test.raise_failure()
                control.advance(end - start)

    # The threads share one iterator; each pair has its own place for its answer.
    workers = min(control.threads if test.threadsafe else 1, count)
    control.map(work, [iter(range(0, count, step))] * workers)
    return trial.record


@kernel
def next_subset(picks: I32, size: int, pool: int) -> bool:
    """Step in colexicographic order, which uses up the front of the pool first."""
    for i in range(size):
        if picks[i] + 1 < (picks[i + 1] if i + 1 < size else pool):
            picks[i] += 1
            return True
        picks[i] = i
    return False


@kernel
def _is_starved(observed: U8Matrix, x: int, y: int, given: I32, size: int) -> bool:
    """Whether gaps in the given columns leave the pair few rows, and under half of its own."""
    own, left = 0, 0
    for row in range(observed.shape[1]):
        complete = observed[x, row] & observed[y, row]
        own += complete
        for i in range(size):
            complete &= observed[given[i], row]
        left += complete
        if left >= _ENOUGH_ROWS + size:
            return False
    return own < FEWEST_SHARED_ROWS or 2 * left < own


@kernel
def _try_pool(
    address: int, handle: tuple[int, int, int], at: int, end: int, room: I32Matrix, marked: U8
) -> float:
    """Try one end's sets, but none that is wholly marked. Returns the last p-value."""
    trial = unpack(address, Trial)
    pool, picks, given = room[0], room[1], room[2]
    x, y, size, tiers = trial.x[at], trial.y[at], trial.sets.shape[1], trial.tiers
    # A minimal separator holds only ancestors of the pair, so nothing of a later tier.
    latest = max(tiers[x], tiers[y]) if min(tiers[x], tiers[y]) >= 0 else 1 << 30
    count, p = 0, 0.0
    for place in range(trial.ends[end], trial.ends[end + 1] if size else 0):
        other = pool[count] = trial.members[place]
        count += other != x and other != y and tiers[other] <= latest
    for i in range(size):
        picks[i] = i
    more = count >= size
    while more and not load_acquire(trial.stop, 0):
        fresh = end == x
        for i in range(size):
            given[i] = pool[picks[i]]
            fresh |= not marked[given[i]]
        if fresh and not (len(trial.observed) and _is_starved(trial.observed, x, y, given, size)):
            p = ask(handle, x, y, given, size, trial.largest[at] >= 0 and not len(trial.middle))
            if p > trial.largest[at]:
                trial.largest[at] = p
                for i in range(size):
                    trial.sets[at, i] = given[i]
            if math.isnan(p) or (p > trial.alpha and not len(trial.middle)):
                break
            if len(trial.middle):
                holds = 0
                for i in range(size):
                    holds += given[i] == trial.middle[at]
                trial.tally[at, SEPARATING + holds] += p > trial.alpha
                trial.tally[at, LARGEST_P + holds] = max(trial.tally[at, LARGEST_P + holds], p)
        more = next_subset(picks, size, count)
    return p


@entry
def _try_pairs(
    address: int, handle: tuple[int, int, int], start: int, end: int, room: I32Matrix, marked: U8
) -> bool:
    trial = unpack(address, Trial)
    for at in range(start, end):
        if load_acquire(trial.stop, 0):
            break
        x = trial.x[at]
        p = _try_pool(address, handle, at, x, room, marked)
        if trial.sets.shape[1] and (p <= trial.alpha or (len(trial.middle) and p <= 1)):
            for place in range(trial.ends[x], trial.ends[x + 1]):
                marked[trial.members[place]] = 1
            p = _try_pool(address, handle, at, trial.y[at], room, marked)
            for place in range(trial.ends[x], trial.ends[x + 1]):
                marked[trial.members[place]] = 0
        if math.isnan(p):
            return False
    return True
