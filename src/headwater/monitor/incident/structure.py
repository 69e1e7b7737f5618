"""A given or learned graph, narrowed to the variables that an incident shows."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice

from headwater.errors import HeadwaterError
from headwater.graph import DAG, PDAG, Graph, GraphLike, Kind, as_graph
from headwater.window import lags_among

_MOST_ORIENTATIONS = 32

#: A variable and a lag.
Cause = tuple[str, int]


@dataclass(frozen=True)
class Structure:
    #: The edges within a row.
    graph: PDAG
    #: Each variable's causes in earlier rows; empty if the graph has no lags.
    delayed: dict[str, set[Cause]]

    @cached_property
    def member(self) -> DAG:
        return self.graph.extension()

    @property
    def longest_lag(self) -> int:
        return max((lag for causes in self.delayed.values() for _, lag in causes), default=0)

    @property
    def feedback(self) -> set[tuple[str, str]]:
        """The pairs that cause each other, in both orders."""
        arrows = {
            (parent, name) for name in self.graph.nodes for parent in self.graph.parents(name)
        }
        arrows |= {(cause, name) for name, causes in self.delayed.items() for cause, _ in causes}
        return {(a, b) for a, b in arrows if (b, a) in arrows}

    def causes(self, name: str, parents: Collection[str], lags: int) -> tuple[Cause, ...]:
        """Where the graph does not say when a parent acts, it may do so at any lag."""
        if not self.delayed:
            return tuple(sorted((parent, lag) for parent in parents for lag in range(lags + 1)))
        return tuple(sorted({(parent, 0) for parent in parents} | self.delayed[name]))

    def parent_sets(self, name: str) -> Iterator[tuple[str, ...]]:
        """The parents that `name` can take without a new collider at itself."""
        parents, adjacent = self.graph.parents(name), self.graph.adjacent
        able = [one for one in self.graph.neighbours(name) if {*adjacent(one)} >= {*parents}]
        yield parents
        if not able:
            return
        import networkx as nx

        joined = nx.Graph([(a, b) for a, b in combinations(able, 2) if b in adjacent(a)])
        joined.add_nodes_from(able)
        for clique in islice(nx.enumerate_all_cliques(joined), _MOST_ORIENTATIONS):
            yield (*parents, *clique)

    def with_parents(self, name: str, parents: Collection[str]) -> "Structure | None":
        """With the undirected edges at `name` directed, if a DAG of the graph has them so."""
        arrows = [(n, name) if n in parents else (name, n) for n in self.graph.neighbours(name)]
        with suppress(HeadwaterError):
            return replace(self, graph=self.graph.orient(arrows)) if arrows else self
        return None

    def sources(self, name: str) -> set[str]:
        """The variables that may be direct causes of `name`, at any lag."""
        earlier = {cause for cause, _ in self.delayed.get(name, ())}
        return {*self.graph.parents(name), *self.graph.neighbours(name), *earlier} - {name}

    def upstream(self, target: str, passable: Collection[str]) -> set[str]:
        """The target, and what may reach it through the `passable` variables alone."""
        found, queue = {target}, [target]
        for name in queue:
            fresh = self.sources(name) - found
            found |= fresh
            queue += fresh.intersection(passable)
        return found

    def joined_by(self, loners: Collection[str]) -> "Structure":
        delayed = self.delayed and self.delayed | {name: set() for name in loners}
        return Structure(PDAG([*self.graph.nodes, *loners], self.graph.edges), delayed)

    def among(self, names: Collection[str]) -> "Structure":
        """Without the other variables, whose causes become causes of their effects."""
        kept = [node for node in self.graph.nodes if node in names]
        if len(kept) == len(self.graph.nodes):
            return self
        causes = {name: self._causes_among(name, names) for name in kept}
        arrows = [(cause, name) for name in kept for cause, lag in causes[name] if not lag]
        known = {name: set(self.graph.ancestors(name)) for name in kept}
        graph = DAG(kept, arrows).equivalence_class([(a, b) for a, b in arrows if a in known[b]])
        delayed = {name: {cause for cause in causes[name] if cause[1]} for name in kept}
        return Structure(graph, delayed if self.delayed else {})

    def _causes_among(self, name: str, names: Collection[str]) -> set[Cause]:
        found: set[Cause] = set()
        queue, longest = [(name, 0)], self.longest_lag
        for effect, so_far in queue:
            instant = {(parent, 0) for parent in self.member.parents(effect)}
            direct = instant | self.delayed.get(effect, set())
            fresh = {(cause, min(so_far + lag, longest)) for cause, lag in direct} - found
            found |= fresh
            queue += [cause for cause in fresh if cause[0] not in names]
        return {cause for cause in found if cause[0] in names}


def as_structure(given: GraphLike, names: Sequence[str]) -> Structure:
    """A node such as ``rain[t-2]`` is an earlier value of one of the `names`."""
    graph = _plain(as_graph(given))
    earlier = lags_among(graph.nodes, names)
    if not earlier:
        return Structure(graph, {})
    present = [node for node in graph.nodes if node not in earlier]
    nodes = dict.fromkeys([*present, *(name for name, _ in earlier.values())])
    delayed: dict[str, set[Cause]] = {node: set() for node in nodes}
    for node in present:
        delayed[node] |= {earlier[one] for one in graph.adjacent(node) if one in earlier}
    instant = [edge for edge in graph.edges if earlier.keys().isdisjoint(edge[:2])]
    return Structure(PDAG(nodes, instant), delayed)


def _plain(graph: Graph) -> PDAG:
    for edge in graph.edges:
        if edge.kind not in (Kind.DIRECTED, Kind.UNDIRECTED):
            raise HeadwaterError(
                f"The edge {edge} allows a hidden cause, which cannot be ranked. Give a graph "
                "with directed and undirected edges only."
            )
    return PDAG(graph.nodes, graph.edges)
