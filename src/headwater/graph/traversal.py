"""Walks over nodes numbered 0..n-1, given for each node the set of nodes one step away."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

Links = Sequence[set[int]]
Node = TypeVar("Node", bound=Hashable)


def reachable(links: Links, starts: Iterable[int]) -> set[int]:
    """The starts and every node that the links lead to from them."""
    seen = set(starts)
    pending = list(seen)
    while pending:
        fresh = links[pending.pop()] - seen
        seen |= fresh
        pending.extend(fresh)
    return seen


def causes_first(parents: Links, children: Links) -> list[int]:
    """A topological order (Kahn). Nodes on or below a cycle are left out."""
    waiting = [len(own) for own in parents]
    order = [node for node, count in enumerate(waiting) if not count]
    for node in order:  # The list grows as it is read: it is its own queue.
        for child in children[node]:
            waiting[child] -= 1
            if not waiting[child]:
                order.append(child)
    return order


def find_cycle(arrows: Iterable[tuple[Node, Node]]) -> list[Node] | None:
    """Find a directed cycle among (source, target) pairs.

    Returns
    -------
    list or None
        The nodes along one cycle, with the first repeated at the end; None if there is no cycle.

    Examples
    --------
    >>> find_cycle([("a", "b"), ("b", "c"), ("c", "a")])
    ['a', 'b', 'c', 'a']
    >>> find_cycle([("a", "b")]) is None
    True
    """
    number: dict[Node, int] = {}
    pairs = [
        (number.setdefault(source, len(number)), number.setdefault(target, len(number)))
        for source, target in arrows
    ]
    parents: list[set[int]] = [set() for _ in number]
    children: list[set[int]] = [set() for _ in number]
    for tail, head in pairs:
        parents[head].add(tail)
        children[tail].add(head)
    stuck = set(number.values()).difference(causes_first(parents, children))
    if not stuck:
        return None
    # Every stuck node has a stuck parent, so a climb through them must come round.
    step_of: dict[int, int] = {}
    node = min(stuck)
    while node not in step_of:
        step_of[node] = len(step_of)
        node = min(parents[node] & stuck)
    names = list(number)
    return [names[member] for member in reversed([*list(step_of)[step_of[node] :], node])]


def d_connected(parents: Links, children: Links, starts: set[int], given: set[int]) -> set[int]:
    """The nodes of a DAG that an open path joins to a start (Shachter's Bayes ball)."""
    climbed, descended = set(starts), set[int]()
    pending = [(node, True) for node in starts]
    while pending:
        node, from_child = pending.pop()
        observed = node in given
        # An observed node stops the ball from below and sends back the one from above.
        if from_child != observed:
            pending.extend((parent, True) for parent in parents[node] - climbed)
            climbed |= parents[node]
        if not observed:
            pending.extend((child, False) for child in children[node] - descended)
            descended |= children[node]
    return (climbed | descended) - given
