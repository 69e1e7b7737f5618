"""The cache of an operator's moves (Ramsey et al. 2017), which finds the best valid one."""

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count, filterfalse
from typing import Generic

from headwater.control import Control
from headwater.graph.pattern import Pair
from headwater.search.equivalence.operators import Move, Operator, Site
from headwater.search.equivalence.state import Edit, EquivalenceClass, pair
from headwater.search.order.memo import TOLERANCE

_MOST_BARREN = 1 << 18
_SPENT: Iterator[Move] = iter(())


def plan(state: EquivalenceClass, move: Move) -> Edit | None:
    """The edit that makes a move, unless no allowed DAG of the class lets it be made."""
    edit = state.member_with(move.before())
    if edit is None:
        return None
    edit |= move.after()
    return None if state.leads_back(edit) else edit


class Agenda(Generic[Site]):
    """A heap holds each site's best move that has not been tried.

    Only variables near a change are looked at again. A move that proves invalid waits until an
    edge of its obstacle changes, so the choice is the one that valuing every move anew would make.
    """

    def __init__(self, operator: Operator[Site], control: Control) -> None:
        self.operator, self._state, self._control = operator, operator.state, control
        size = len(self._state.families)
        #: Per variable, each site's serial number. Entries with a number not `_live` are stale.
        self._sites: list[dict[Site, int]] = [{}] * size
        self._live: set[int] = set()
        #: Sites with no move that pays. Most are, and a search comes back to them often.
        self._barren: set[Site] = set()
        self._serials = count()
        #: The change, then tie-breakers; the site's number; the move; the site's later moves.
        self._heap: list[tuple[float, int, int, int, int, Move, Iterator[Move]]] = []
        #: The moves that wait, with their sites, by ticket; and each edge's tickets.
        self._waiting: dict[int, tuple[int, Move]] = {}
        self._tickets: dict[Pair, tuple[int, ...]] = {}
        self._stale = set(range(size))

    def bookmark(self) -> Callable[[], None]:
        """Once no move is left: a way back to here, for when the class has been put back too."""
        kept = self._sites.copy(), self._live.copy(), self._waiting.copy(), self._tickets.copy()

        def restore() -> None:
            self._sites, self._live, self._waiting, self._tickets = kept
            self._heap, self._stale = [], set()

        return restore

    def notice(self, changed: Iterable[Pair]) -> None:
        """Take note of the edges that have changed."""
        lines = self._state.pattern.neighbours
        for ends in changed:
            self._stale.update(ends, lines[ends[0]] & lines[ends[1]])
            for ticket in self._tickets.pop(ends, ()):
                if (waiting := self._waiting.pop(ticket, None)) and waiting[0] in self._live:
                    self._push(*waiting, _SPENT)

    def best(self) -> Edit | None:
        """The edit of the valid move that lowers the cost most. The caller must make it."""
        if self._stale:
            self._refresh()
        while self._heap:
            _, _, _, _, site, move, later = heappop(self._heap)
            if site not in self._live:
                continue
            if self._control.stopped:
                break
            self._push(site, next(later, None), later)
            obstacle = self.operator.obstacle(move)
            if obstacle:
                self._wait(site, move, obstacle)
            elif (edit := plan(self._state, move)) and self._pays(move, edit):
                self._wait(site, move, [pair(move.x, move.y)])
                return edit
            else:
                lines = self._state.pattern.neighbours
                nodes = self._state.component(move.before())
                self._wait(site, move, [(a, b) for a in nodes for b in lines[a] if a < b])
        return None

    def _pays(self, move: Move, edit: Edit) -> bool:
        """Under a score that tells equivalent DAGs apart, the way to a move has a cost too.

        Counting it makes every step lower the cost of the DAG, so no search goes in a circle.
        """
        families = self._state.families
        if all(families[node] == parents for node, parents in move.before().items()):
            return True
        return self.operator.costs.of_edit(families, edit) < -TOLERANCE

    def _wait(self, site: int, move: Move, obstacle: list[Pair]) -> None:
        ticket, tickets = next(self._serials), self._tickets
        self._waiting[ticket] = site, move
        for ends in obstacle:
            tickets[ends] = (*tickets.get(ends, ()), ticket)

    def _push(self, site: int, move: Move | None, later: Iterator[Move]) -> None:
        if move is not None and move.change < -TOLERANCE:
            entry = (move.change, move.y, move.x, next(self._serials), site, move, later)
            heappush(self._heap, entry)

    def _refresh(self) -> None:
        stale, self._stale, stop = self._stale, set(), self._control.stop
        if self.operator.reads_children:
            stale = stale.union(*(self._state.pattern.parents[node] for node in stale))
        new, barren = dict[Site, int](), self._barren
        if len(barren) > _MOST_BARREN:
            barren.clear()
        for node in sorted(stale):
            old, sites = self._sites[node], {}
            for site in filterfalse(barren.__contains__, self.operator.sites(node)):
                if (number := old.get(site)) is None:
                    if stop[0]:  # A clique of lines has exponentially many sites.
                        break
                    number = new[site] = next(self._serials)
                sites[site] = number
            self._sites[node] = sites
            if old:
                self._live.difference_update(old.values())
            self._live.update(sites.values())
        for (site, number), moves in zip(new.items(), self.operator.moves(list(new)), strict=True):
            if stop[0]:
                break
            if (move := next(moves, None)) and move.change < -TOLERANCE:
                self._push(number, move, moves)
            else:
                barren.add(site)
