"""An equivalence class, held as one of its DAGs and as its CPDAG, and updated locally."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from headwater.constraints import NO_TIER, Constraints
from headwater.graph.pattern import Pair, Pattern
from headwater.graph.traversal import causes_first
from headwater.search.equivalence.costs import Parents

#: New parents for some variables.
Edit = dict[int, Parents]

_NONE: Parents = frozenset()


def pair(a: int, b: int) -> Pair:
    return (a, b) if a < b else (b, a)


class EquivalenceClass:
    """Starts from the required edges. The DAG in `families` always obeys the knowledge."""

    def __init__(self, constraints: Constraints) -> None:
        size, tiers = len(constraints.tiers), constraints.tiers
        self.constraints, self.required = constraints, frozenset(constraints.required)
        self.families, self.pattern = [_NONE] * size, Pattern(size)
        self._children: list[set[int]] = [set() for _ in range(size)]
        #: The parents that all DAGs of the class share.
        self.compelled = [_NONE] * size
        self._has_detours = bool(tiers.max() > 0 and tiers.min() == NO_TIER)
        self.edit(dict(enumerate(map(frozenset, constraints.required_parents()))))

    def order(self) -> list[int]:
        return list(causes_first([set(parents) for parents in self.families], self._children))

    def watch(self, changed: set[Pair]) -> Callable[[], bool]:
        """A test of whether the class is the present one, if only `changed` have changed since."""
        was, now = (self.families.copy(), self.compelled.copy()), (self.families, self.compelled)

        def mark(a: int, b: int, families: list[Parents], compelled: list[Parents]) -> object:
            return a in families[b] or b in families[a], a in compelled[b], b in compelled[a]

        return lambda: all(mark(*ends, *was) == mark(*ends, *now) for ends in changed)

    def possible_parents(self, node: int) -> Iterator[Parents]:
        """The node's parents in each DAG of the class: its arrows, and any clique of its lines."""
        lines = self.pattern.neighbours
        if not lines[node]:
            yield self.compelled[node]
            return
        pending = [(self.compelled[node], sorted(lines[node]))]
        while pending:
            parents, candidates = pending.pop()
            yield parents
            for at, other in enumerate(candidates):
                joined = [later for later in candidates[at + 1 :] if later in lines[other]]
                pending.append((parents | {other}, joined))

    def component(self, nodes: Iterable[int]) -> set[int]:
        """Whatever lines connect to these nodes."""
        reached = set(nodes)
        pending = list(reached)
        while pending:
            new = self.pattern.neighbours[pending.pop()] - reached
            reached |= new
            pending += new
        return reached

    def member_with(self, wanted: Mapping[int, Parents]) -> Edit | None:
        """The way to an allowed DAG of the class that has these families, if there is one.

        Lines are directed by taking away sinks, as Dor and Tarsi (1992) do.
        """
        if all(self.families[node] == parents for node, parents in wanted.items()):
            return {}
        lines = {node: set(self.pattern.neighbours[node]) for node in self.component(wanted)}
        edit, pending = {}, sorted(lines)
        while pending:
            node = pending.pop()
            if (others := lines.get(node)) is None:
                continue
            parents = self.compelled[node] | others
            if (
                wanted.get(node, parents) == parents
                and not any(child in others and node in kept for child, kept in wanted.items())
                and all(len(others & lines[other]) == len(others) - 1 for other in others)
                and all(self.constraints.allows(other, node) for other in others)
            ):
                del lines[node]
                if parents != self.families[node]:
                    edit[node] = parents
                for other in others:
                    lines[other].remove(node)
                pending += sorted(others)
        return None if lines else edit

    def leads_back(self, edit: Edit) -> bool:
        """Whether the edit makes a path to an earlier tier, by way of untiered variables."""
        if not self._has_detours:
            return False
        tiers = self.constraints.tiers.tolist()
        latest = [NO_TIER] * len(tiers)
        families = [edit.get(node, parents) for node, parents in enumerate(self.families)]
        dag = Pattern(len(tiers), ((a, b) for b, parents in enumerate(families) for a in parents))
        for node in causes_first(dag.parents, dag.children):
            latest[node] = max([tiers[node], *(latest[parent] for parent in families[node])])
        return any(NO_TIER < tier < late for tier, late in zip(tiers, latest, strict=True))

    def edit(self, edit: Edit) -> set[Pair]:
        """Change the DAG. Gives the pairs whose edge in the CPDAG is no longer what it was."""
        families, children, compelled = self.families, self._children, self.compelled
        before = {node: (families[node], compelled[node]) for node in edit}
        for node, parents in edit.items():
            for parent in families[node] - parents:
                children[parent].remove(node)
            for parent in parents:
                children[parent].add(node)
            families[node] = parents
        pending = set(edit).union(*(children[node] for node in edit))
        while pending:
            node = pending.pop()
            if (arrows := self._compelled_parents(node)) != compelled[node]:
                before.setdefault(node, (families[node], compelled[node]))
                compelled[node] = arrows
                pending |= children[node]
        suspects = {
            pair(node, other)
            for node, (parents, arrows) in before.items()
            for other in (parents ^ families[node]) | (arrows ^ compelled[node])
        }
        return {ends for ends in suspects if self._redraw(*ends)}

    def _compelled_parents(self, node: int) -> Parents:
        """Chickering's (1995) rule. Only the last parent can be a child of all the others."""
        parents = self.families[node]
        for last in parents:
            if len(parents & self.families[last]) == len(parents) - 1:
                inherited = self.compelled[last]
                return inherited if inherited <= parents else parents
        return parents

    def _redraw(self, a: int, b: int) -> bool:
        """Bring one edge of the CPDAG up to date, and say whether it changed."""
        pattern = self.pattern
        forward, backward = a in self.compelled[b], b in self.compelled[a]
        line = not (forward or backward) and (a in self.families[b] or b in self.families[a])
        drawn = (a in pattern.parents[b], b in pattern.parents[a], b in pattern.neighbours[a])
        if drawn == (forward, backward, line):
            return False
        if any(drawn):
            pattern.remove(a, b)
        if line:
            pattern.add_line(a, b)
        elif forward or backward:
            pattern.add_arrow(*((a, b) if forward else (b, a)))
        return True
