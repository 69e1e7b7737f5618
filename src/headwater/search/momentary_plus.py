"""PCMCI+ (Runge 2020): momentary tests given same-instant neighbours too, then orientation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, compress, islice

import numpy as np

from headwater.graph.pattern import Pair, Pattern
from headwater.search.momentary import Momentary, Trial
from headwater.search.orientation import Precedence
from headwater.search.skeleton import Triple

_LARGEST_BATCH, _TRIALS_AT_ONCE = 256, 8192


def skeleton(tests: Momentary) -> list[Pair]:
    """The links that no set of the effect's same-instant neighbours removes."""
    width = tests.width
    asked = np.tri(width, tests.size, -1, dtype=bool) | tests.selected
    tests.control.stage("Testing each link")
    links = set(tests.dependent(asked))
    links |= {(b, a) for a, b in links if a < width}
    for count in range(1, tests.depth + 1):
        if tests.control.stopped:
            break
        near = _neighbours(links, width)
        waiting = {
            (node, effect): combinations([other for other in near[effect] if other != node], count)
            for node, effect in sorted(links)
            if len(near[effect]) - (node < width) >= count
        }
        if not waiting:
            break
        batch = 1
        while waiting and not tests.control.stopped:
            trials = [(*pair, given) for pair in waiting for given in islice(waiting[pair], batch)]
            p_values = tests.outcomes(trials).p_value.tolist()
            for (node, effect, _), p in zip(trials, p_values, strict=True):
                if p > tests.alpha:
                    links -= {(node, effect), (effect, node)}
            waiting = {(a, b): waiting[a, b] for a, b, _ in trials if (a, b) in links}
            batch = min(2 * batch, _LARGEST_BATCH)
    return sorted((a, b) for a, b in links if a >= width or a < b)


def _neighbours(links: set[Pair], width: int) -> list[list[int]]:
    near: list[list[int]] = [[] for _ in range(width)]
    for node, effect in sorted(links):
        if node < width:
            near[effect].append(node)
    return near


class Directions:
    """Links as arrows and lines. An edge that the tests direct both ways stays a line."""

    def __init__(self, tests: Momentary, links: list[Pair]) -> None:
        self._tests, self._links, self.conflicts = tests, links, set[Pair]()
        kept = [(a, b) for a, b in links if tests.possible[b, a]]
        lines = [(a, b) for a, b in kept if a < tests.width]
        self.pattern = Pattern(tests.size, [(a, b) for a, b in kept if a >= tests.width], lines)
        for arrow in tests.constraints.required:
            self.pattern.orient(*arrow)
        # `allowed[a, b]` is of b -> a.
        forced = [way for a, b in lines for way in ((a, b), (b, a)) if not tests.allowed[way]]
        if not forced:
            return
        order = self._order()
        for tail, head in forced:
            if order.leads(head, tail):
                self.pattern.remove(tail, head)
            else:
                self.pattern.orient(tail, head)
                order.graph.add_arrow(tail, head)

    def _order(self, more: Iterable[Pair] = ()) -> Precedence:
        order = Precedence(self._tests.constraints)
        for arrow in (*self.pattern.arrows(), *more):
            order.graph.add_arrow(*arrow)
        return order

    def _draw_all(self, arrows: set[Pair]) -> bool:
        """Draw together those that neither oppose one another nor close a cycle."""
        fresh = {(a, b) for a, b in arrows if self._is_open(a, b)}
        if not fresh:
            return False
        trial = self._order(fresh - {(b, a) for a, b in fresh})
        for tail, head in sorted(fresh):
            if (head, tail) in fresh or trial.leads(head, tail):
                self.conflicts.add((min(tail, head), max(tail, head)))
            else:
                self.pattern.orient(tail, head)
        return True

    def _is_open(self, a: int, b: int) -> bool:
        return b in self.pattern.neighbours[a] and (min(a, b), max(a, b)) not in self.conflicts

    def orient(self) -> None:
        """Colliders by the majority of the separating sets, then Meek's first three rules."""
        shares = self._shares()
        colliders = [triple for triple, share in shares.items() if share < 0.5]
        self._draw_all({(end, middle) for a, middle, b in colliders for end in (a, b)})
        chains = {triple for triple, share in shares.items() if share > 0.5}
        rules = (self._no_new_collider, self._no_cycle, self._two_chains)
        while sum(self._draw_all(set(rule(chains))) for rule in rules):
            pass

    def _shares(self) -> dict[Triple, float]:
        """For each unshielded triple, the share of its ends' separating sets with the middle."""
        tests, graph = self._tests, self.pattern
        dependent = {*self._links, *((b, a) for a, b in self._links if a < tests.width)}
        near = _neighbours(dependent, tests.width)
        middles = defaultdict(set)
        triples = (
            [
                (a, middle, b)
                for middle in range(tests.width)
                for b in graph.neighbours[middle]
                for a in graph.neighbours[middle] | graph.parents[middle]
                if a != b and (a, b) not in dependent and not graph.joined(a, b)
            ]
            if not tests.control.stopped
            else []
        )
        # Lagged nodes have the higher numbers, and two present ones have one test either way.
        for a, middle, b in triples:
            middles[max(a, b), min(a, b)].add(middle)

        def trials() -> Iterator[Trial]:
            for a, b in middles:
                yield from ((a, b, given) for given in _subsets(near[b], tests.depth))
                if a < tests.width:
                    sets, tried = _subsets(near[a], tests.depth), set(near[b])
                    yield from ((a, b, given) for given in sets if not tried.issuperset(given))

        apart, holding, waiting = Counter[Pair](), Counter[Triple](), trials()
        tests.control.stage("Directing the edges")
        while batch := list(islice(waiting, _TRIALS_AT_ONCE)):
            separates = tests.outcomes(batch).p_value > tests.alpha
            if tests.control.stopped:
                return {}
            for a, b, given in compress(batch, separates.tolist()):
                apart[a, b] += 1
                for middle in middles[a, b].intersection(given):
                    holding[a, middle, b] += 1
        return {
            (a, middle, b): holding[max(a, b), middle, min(a, b)] / count
            for a, middle, b in triples
            if (count := apart[max(a, b), min(a, b)])
        }

    def _no_new_collider(self, chains: set[Triple]) -> Iterator[Pair]:
        return ((middle, b) for a, middle, b in chains if a in self.pattern.parents[middle])

    def _no_cycle(self, _: set[Triple]) -> Iterator[Pair]:
        graph = self.pattern
        for a, b in graph.lines():
            for tail, head in ((a, b), (b, a)):
                if graph.children[tail] & graph.parents[head]:
                    yield tail, head

    def _two_chains(self, chains: set[Triple]) -> Iterator[Pair]:
        graph = self.pattern
        for a, tail, b in chains:
            if {a, b} <= graph.neighbours[tail]:
                yield from ((tail, head) for head in graph.children[a] & graph.children[b])


def _subsets(pool: list[int], most: int) -> Iterator[tuple[int, ...]]:
    return chain.from_iterable(combinations(pool, n) for n in range(min(len(pool), most) + 1))
