"""Insert and Delete (Chickering 2002) and Turn (Hauser and Bühlmann 2012).

Each changes the edge between x and y in a DAG of the class, and is named by the parents that y
has there: its arrows and a clique of its lines. For Insert that clique is Chickering's NA with T;
for Delete it is NA without H, and x if that is a neighbour. What a move saves depends on those
parents alone, so it holds for as long as y can have them. Whether it is valid is asked only once
it is the best.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence, Set
from typing import Generic, NamedTuple, TypeVar

from headwater.constraints import FORBIDDEN
from headwater.graph.pattern import Pair, Pattern
from headwater.search.equivalence.costs import Costs, Family, Parents
from headwater.search.equivalence.state import Edit, EquivalenceClass, pair

Site = TypeVar("Site", bound=Hashable)


class Move(NamedTuple):
    #: In the cost; below zero is better.
    change: float
    x: int
    y: int
    #: Before the move, the parents of y and, for a turn, those of x.
    parents: Parents
    x_parents: Parents | None = None

    def before(self) -> Edit:
        if self.x_parents is None:
            return {self.y: self.parents}
        return {self.y: self.parents, self.x: self.x_parents}

    def after(self) -> Edit:
        if self.x_parents is None:
            return {self.y: self.parents ^ {self.x}}
        return {self.y: self.parents | {self.x}, self.x: self.x_parents - {self.y}}


class Operator(ABC, Generic[Site]):
    """A *site* holds all that the changes in cost of a group of moves depend on."""

    #: Whether a variable's sites depend on its children's parents.
    reads_children = False

    def __init__(self, state: EquivalenceClass, costs: Costs) -> None:
        self.state, self.costs = state, costs

    @abstractmethod
    def sites(self, y: int) -> Iterator[Site]:
        """Where the operator may apply, at this variable."""

    @abstractmethod
    def moves(self, sites: Sequence[Site]) -> list[Iterator[Move]]:
        """Each site's moves, best first. Those that raise the cost may be left out."""

    def obstacle(self, move: Move) -> list[Pair]:
        """Edges of which one must change before the move is valid; none if it is."""
        return []


class Insert(Operator[Family]):
    #: An arrow that may not be inserted for now.
    banned: Pair | None = None

    def sites(self, y: int) -> Iterator[Family]:
        most = self.costs.max_parents
        return ((y, parents) for parents in self.state.possible_parents(y) if len(parents) < most)

    def moves(self, sites: Sequence[Family]) -> list[Iterator[Move]]:
        def at(y: int, parents: Parents, changes: list[float], xs: list[int]) -> Iterator[Move]:
            for change, x in zip(changes, xs, strict=True):
                yield Move(change, x, y, parents)

        found = self.costs.additions(sites)
        return [at(*site, *additions) for site, additions in zip(sites, found, strict=True)]

    def obstacle(self, move: Move) -> list[Pair]:
        ends = pair(move.x, move.y)
        if self.state.pattern.joined(*ends) or (move.x, move.y) == self.banned:
            return [ends]
        # This covers the rule that the clique holds every neighbour of y that is adjacent to x.
        return semi_directed_path(self.state.pattern, move.y, move.x, move.parents)


class Delete(Operator[Family]):
    def sites(self, y: int) -> Iterator[Family]:
        return ((y, parents) for parents in self.state.possible_parents(y) if parents)

    def moves(self, sites: Sequence[Family]) -> list[Iterator[Move]]:
        def at(y: int, parents: Parents) -> Iterator[Move]:
            cost, free = self.costs.of, (x for x in parents if (x, y) not in self.state.required)
            yield from sorted(
                Move(cost(y, parents - {x}) - cost(y, parents), x, y, parents) for x in free
            )

        return [at(*site) for site in sites]


#: x, y, and the parents of y and of x.
TurnSite = tuple[int, int, Parents, Parents]


class Turn(Operator[TurnSite]):
    """Makes y -> x into x -> y. Without `lines` this is Nazaret and Blei's Reverse."""

    reads_children = True

    def __init__(self, state: EquivalenceClass, costs: Costs, *, lines: bool) -> None:
        super().__init__(state, costs)
        self._lines = lines
        self._allowed = [row.tobytes() for row in state.constraints.links != FORBIDDEN]

    def sites(self, y: int) -> Iterator[TurnSite]:
        pattern, compelled = self.state.pattern, self.state.compelled
        allowed = self._allowed[y % len(self._allowed)]
        heads = [x for x in pattern.children[y] if allowed[x]]
        others = [x for x in pattern.neighbours[y] if allowed[x]] if self._lines else []
        for parents in self.state.possible_parents(y) if heads or others else ():
            if len(parents) >= self.costs.max_parents:
                continue
            for x in heads:
                yield x, y, parents, compelled[x]
            for x in others:
                shared = parents & pattern.adjacent(x)
                # Were all of y's parents shared, turning the edge would stay in the class.
                if x not in parents and shared != parents:
                    yield x, y, parents, shared | {y}

    def moves(self, sites: Sequence[TurnSite]) -> list[Iterator[Move]]:
        def at(x: int, y: int, parents: Parents, x_parents: Parents) -> Iterator[Move]:
            cost = self.costs.of
            at_y = cost(y, parents | {x}) - cost(y, parents)
            yield Move(
                at_y + cost(x, x_parents - {y}) - cost(x, x_parents), x, y, parents, x_parents
            )

        return [at(*site) for site in sites]

    def obstacle(self, move: Move) -> list[Pair]:
        pattern = self.state.pattern
        if move.x in pattern.neighbours[move.y]:
            return []  # It is valid if a DAG has both families, which taking the move finds out.
        closed = move.parents | pattern.neighbours[move.x]
        return semi_directed_path(pattern, move.y, move.x, closed)


def semi_directed_path(pattern: Pattern, start: int, end: int, closed: Set[int]) -> list[Pair]:
    """A path of two or more edges that goes against no arrow and avoids `closed`; or nothing."""
    last_steps = (pattern.parents[end] | pattern.neighbours[end]) - closed - {start}
    if not last_steps:
        return []
    children, neighbours = pattern.children, pattern.neighbours
    came_from = dict.fromkeys((*closed, start, end), start)
    reached = [start]
    for node in reached:
        for onward in children[node] | neighbours[node]:
            if onward in came_from:
                continue
            came_from[onward] = node
            if onward in last_steps:
                path, at = [pair(onward, end)], onward
                while at != start:
                    path.append(pair(came_from[at], at))
                    at = came_from[at]
                return path
            reached.append(onward)
    return []
