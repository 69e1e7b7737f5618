"""From a skeleton and its colliders to a valid equivalence class, whatever the tests said."""

import heapq
from collections.abc import Iterable
from itertools import combinations

import numpy as np

from headwater.constraints import FORBIDDEN, Constraints
from headwater.graph.pattern import Pair, Pattern
from headwater.search.constraint_watch import Watch
from headwater.search.skeleton import Skeleton, Triple
from headwater.search.subsets import as_ends


class Precedence:
    """What must come before what: the tiers, the required edges, and the arrows drawn so far."""

    def __init__(self, constraints: Constraints) -> None:
        size = len(constraints.tiers) + int(constraints.tiers.max()) + 1
        #: Past the variables, it has a node for the end of each tier.
        self.graph = Pattern(size, constraints.precedences())

    def knots(self, arrows: list[Pair]) -> list[int]:
        """A number for each node, shared by those that these arrows would put on a cycle."""
        from scipy.sparse import coo_array, csgraph

        ends, size = as_ends([*self.graph.arrows(), *arrows]), len(self.graph)
        links = coo_array((np.ones(len(ends[0])), ends), (size, size))
        return list(csgraph.connected_components(links, connection="strong")[1].tolist())

    def leads(self, start: int, end: int) -> bool:
        if not (self.graph.children[start] and self.graph.parents[end]):
            return False
        # Both ends spread, the smaller front first, so the search is over when either is spent.
        links, seen, fronts = (
            (self.graph.children, self.graph.parents),
            ({start}, {end}),
            [[start], [end]],
        )
        while fronts[0] and fronts[1]:
            side = len(seen[1]) < len(seen[0])
            fresh = links[side][fronts[side].pop()] - seen[side]
            if not fresh.isdisjoint(seen[not side]):
                return True
            seen[side].update(fresh)
            fronts[side] += fresh
        return False


class Orientation(Pattern):
    """A skeleton that takes only the arrows that the knowledge allows and that close no cycle."""

    __slots__ = ("_precedence", "_watch", "dropped")

    def __init__(self, skeleton: Skeleton, constraints: Constraints, watch: Watch) -> None:
        super().__init__(len(constraints.tiers))
        self.neighbours = [own.copy() for own in skeleton.neighbours]
        self._watch = watch
        self._precedence = Precedence(constraints)
        #: Edges whose only allowed direction would close a cycle.
        self.dropped: list[Pair] = []
        edges = skeleton.edges() if (constraints.links == FORBIDDEN).any() else []
        known = [*constraints.required, *one_way(edges, constraints)]
        knots = self._precedence.knots(known) if known else []
        for tail, head in known:
            watch.tick()
            if knots[tail] != knots[head] or self._admits(tail, head):
                self.orient(tail, head)
            else:
                self.remove(tail, head)
                self.dropped.append((tail, head))

    def _admits(self, tail: int, head: int) -> bool:
        self._watch.tick()
        return head in self.children[tail] or (
            head in self.neighbours[tail] and not self._precedence.leads(head, tail)
        )

    def orient(self, tail: int, head: int) -> None:
        if head not in self.children[tail]:
            super().orient(tail, head)
            self._precedence.graph.add_arrow(tail, head)

    def is_forced(self, tail: int, head: int) -> bool:
        self._watch.tick()
        return super().is_forced(tail, head) and self._admits(tail, head)

    def add_colliders(self, triples: Iterable[Triple]) -> None:
        """Draw each that agrees with those before it."""
        for a, middle, b in triples:
            drawn = self.parents[middle]
            if a in drawn and b in drawn:
                continue
            if self._admits(a, middle) and self._admits(b, middle):
                self.orient(a, middle)
                self.orient(b, middle)

    def nearest_dag(self) -> list[Pair]:
        """Direct every line, taking each time the sink that adds the fewest colliders.

        Where some DAG adds none, this is Dor and Tarsi's extension. It uses the object up.
        """
        arrows, order = self.arrows(), self._precedence.graph
        waiting = [len(children) for children in order.children]
        ready = [(self._price(node), node) for node, count in enumerate(waiting) if not count]
        heapq.heapify(ready)
        while ready:
            # Prices only fall, so a node's first entry to come up is its current one.
            node = heapq.heappop(ready)[1]
            if waiting[node]:
                continue
            waiting[node], touched = -1, set(order.parents[node])
            for parent in touched:
                waiting[parent] -= 1
            if node < len(self):
                arrows += [(other, node) for other in self.neighbours[node]]
                touched |= self.neighbours[node]
                for other in self.adjacent(node):
                    self.remove(node, other)
            for other in touched:
                if not waiting[other]:
                    heapq.heappush(ready, (self._price(other), other))
        return arrows

    def _price(self, node: int) -> int:
        if node >= len(self) or not self.neighbours[node]:
            return 0
        lines = self.neighbours[node]
        pairs = self._watch.over(combinations(self.adjacent(node), 2))
        return sum((a in lines or b in lines) and not self.joined(a, b) for a, b in pairs)


def one_way(edges: Iterable[Pair], constraints: Constraints) -> list[Pair]:
    """The edges that the knowledge allows in one direction only, in that direction."""
    if (constraints.links != FORBIDDEN).all():
        return []
    a, b = as_ends(edges)
    tails, heads = np.c_[a, b].ravel(), np.c_[b, a].ravel()
    forced = constraints.links[tails % len(constraints.links), heads] == FORBIDDEN
    return list(zip(tails[forced].tolist(), heads[forced].tolist(), strict=True))


def colliders_of(pattern: Pattern) -> list[Triple]:
    return [
        (a, middle, b)
        for middle, parents in enumerate(pattern.parents)
        for a, b in combinations(sorted(parents), 2)
        if not pattern.joined(a, b)
    ]
