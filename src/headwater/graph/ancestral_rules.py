"""The ten orientation rules of Zhang (2008), which complete a PAG from its colliders."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import combinations, pairwise

from headwater.graph.ancestral import CIRCLE, HEAD, TAIL, Marks

#: For a discriminating path [start, ..., node, end], whether `node` is a collider on it, or None
#: if that is not known.
Judge = Callable[[list[int]], bool | None]


def apply_rules(marks: Marks, judge: Judge, selection_bias: bool = False) -> None:
    """Replace every circle that a rule settles. Rules 5 to 7 bear only on selection bias."""

    def discriminate(marks: Marks, a: int, b: int) -> bool:
        return _rule_4(marks, a, b, judge)

    # The cheap rules run dry before each search for paths.
    groups: list[list[Callable[[Marks, int, int], bool]]] = [
        [_rule_1, _rule_2, _rule_3],
        [discriminate],
        [_rule_5, _rules_6_and_7] if selection_bias else [],
        [_rule_8, _rule_9, _rule_10],
    ]
    while any(_sweep(marks, rules) for rules in groups):
        pass


def _sweep(marks: Marks, rules: list[Callable[[Marks, int, int], bool]]) -> bool:
    """Offer each rule each circle, as the one at a on the edge between a and b."""
    changed = False
    for a, own in enumerate(marks.at):
        for b in marks.having(CIRCLE, a):
            for rule in rules:
                changed |= own[b] is CIRCLE and rule(marks, a, b)
    return changed


def _rule_1(marks: Marks, a: int, b: int) -> bool:
    """c *-> a o-* b, with c and b apart, gives a -> b."""
    return any(marks.apart(c, b) for c in marks.having(HEAD, a)) and marks.direct(a, b)


def _rule_2(marks: Marks, a: int, b: int) -> bool:
    """b -> c *-> a or b *-> c -> a gives b *-> a."""
    at = marks.at
    return (
        any(at[a].get(c) is HEAD for c in marks.children[b])
        or any(at[c].get(b) is HEAD for c in marks.parents[a])
    ) and marks.put(HEAD, a, b)


def _rule_3(marks: Marks, a: int, b: int) -> bool:
    """c *-> a <-* d and c *-o b o-* d, with c and d apart, give b *-> a."""
    sides = [c for c in marks.having(HEAD, a) if marks.at[b].get(c) is CIRCLE]
    return any(marks.apart(c, d) for c, d in combinations(sides, 2)) and marks.put(HEAD, a, b)


def _rule_4(marks: Marks, a: int, b: int, judge: Judge) -> bool:
    """A discriminating path for a that ends at b tells whether a is a collider on it."""
    for path in _discriminating_paths(marks, a, b):
        is_collider = judge(path)
        if is_collider:
            return marks.put_collider(path[-3], a, b) | marks.put(HEAD, b, a)
        if is_collider is not None:
            return marks.direct(a, b)
    return False


def _discriminating_paths(marks: Marks, node: int, end: int) -> Iterator[list[int]]:
    """A shortest path from each start apart from `end`, through colliders that are its parents."""
    at, seen = marks.at, {node, end}
    paths = deque([[node, end]])
    while paths:
        path = paths.popleft()
        first = path[0]
        for other in at[first] if first == node else marks.having(HEAD, first):
            if other in seen:
                continue
            if other in marks.parents[end] and at[other][first] is HEAD:
                seen.add(other)
                paths.append([other, *path])
            elif marks.apart(other, end) and first != node:
                seen.add(other)
                yield [other, *path]


def _rule_5(marks: Marks, a: int, b: int) -> bool:
    """A cycle of o-o edges in which every triple is unshielded has tails throughout."""
    at = marks.at

    def is_open(one: int, other: int) -> bool:
        return at[one][other] is CIRCLE and at[other][one] is CIRCLE

    if is_open(a, b):
        for path in _uncovered(marks, [b, a], is_open):
            if path[-1] == b and marks.apart(a, path[-2]):
                for one, other in pairwise(path):
                    marks.put(TAIL, one, other)
                    marks.put(TAIL, other, one)
                return True
    return False


def _rules_6_and_7(marks: Marks, a: int, b: int) -> bool:
    """c --- a o-* b, or c --o a o-* b with c and b apart, gives a tail at a."""
    at = marks.at
    return any(
        own is TAIL or (own is CIRCLE and marks.apart(c, b))
        for c, own in at[a].items()
        if c != b and at[c][a] is TAIL
    ) and marks.put(TAIL, a, b)


def _rule_8(marks: Marks, a: int, b: int) -> bool:
    """a o-> b, with a -> c -> b or a --o c -> b, gives a -> b."""
    at = marks.at
    return (
        at[b][a] is HEAD
        and any(at[a].get(c) is TAIL and at[c][a] is not TAIL for c in marks.parents[b])
        and marks.put(TAIL, a, b)
    )


def _rule_9(marks: Marks, a: int, b: int) -> bool:
    """a o-> b, with an uncovered, possibly directed path a, c, ..., b with c and b apart."""
    return (
        marks.at[b][a] is HEAD
        and any(path[-1] == b for path in _onward(marks, [b, a]))
        and marks.put(TAIL, a, b)
    )


def _rule_10(marks: Marks, a: int, b: int) -> bool:
    """a o-> b, with such paths from a to two parents of b, whose first steps are apart."""
    at, parents = marks.at, marks.parents[b]
    if at[b][a] is not HEAD or len(parents) < 2:
        return False
    reached = {
        c: parents.intersection([c, *(path[-1] for path in _onward(marks, [a, c]))])
        for c in at[a]
        if c != b and _may_point(marks, a, c)
    }
    return any(
        marks.apart(c, d) and reached[c] and reached[d] and len(reached[c] | reached[d]) > 1
        for c, d in combinations(reached, 2)
    ) and marks.put(TAIL, a, b)


def _may_point(marks: Marks, tail: int, head: int) -> bool:
    return marks.at[tail][head] is not HEAD and marks.at[head][tail] is not TAIL


def _onward(marks: Marks, start: list[int]) -> Iterator[list[int]]:
    return _uncovered(marks, start, lambda tail, head: _may_point(marks, tail, head))


def _uncovered(
    marks: Marks, start: list[int], may_step: Callable[[int, int], bool]
) -> Iterator[list[int]]:
    """Paths that go on from `start` with every triple unshielded, or come round to its first node.

    Each step is taken once, by the shortest path to it: listing all paths is exponential.
    """
    at, paths, taken = marks.at, deque([start]), set()
    while paths:
        path = paths.popleft()
        before, last = path[-2:]
        for step in at[last]:
            if (last, step) in taken or step in path[1:] or not marks.apart(before, step):
                continue
            if may_step(last, step):
                taken.add((last, step))
                yield [*path, step]
                if step != path[0]:
                    paths.append([*path, step])
