"""PC, SGS, IC and IC*: a skeleton, its colliders, and the arrows that follow."""

from contextlib import suppress
from dataclasses import dataclass
from math import comb

from headwater.control import Control
from headwater.errors import HeadwaterError, listed
from headwater.graph import CPDAG, PAG, PDAG, Graph
from headwater.graph.pattern import Pattern
from headwater.search.colliders import Verdicts, find_colliders
from headwater.search.constraint_problem import ConstraintProblem
from headwater.search.constraint_watch import MOST_HURRIED_PATHS, OverdueError, Watch
from headwater.search.marked_pattern import marked_pattern
from headwater.search.orientation import Orientation, colliders_of
from headwater.search.skeleton import Skeleton, Triple, find_skeleton
from headwater.search.subsets import set_sizes

#: An exhaustive search may need as many tests as this many columns need at full depth.
MOST_EXHAUSTIVE_COLUMNS = 20
_NO_DIRECTIONS = "The tests gave no directions in that time."


def check_exhaustible(size: int, depth: int | None, method: str, alternative: str) -> None:
    """Refuse a search of all sets that would run for hours."""
    most = comb(MOST_EXHAUSTIVE_COLUMNS, 2) * 2 ** (MOST_EXHAUSTIVE_COLUMNS - 2)
    tests = 0
    for level in set_sizes(size, depth):
        tests += comb(size, 2) * comb(size - 2, level)
        if tests > most:
            remedy = f", set depth to {level - 1} or less," if level else ""
            raise HeadwaterError(
                f"The method {method} tests each pair given every set of the other columns, which "
                f"is out of reach for {size} columns; without a depth it takes at most "
                f"{MOST_EXHAUSTIVE_COLUMNS}. Use the method {alternative}{remedy} or choose fewer "
                "columns."
            )


@dataclass(frozen=True)
class ConstraintSearch:
    problem: ConstraintProblem
    control: Control
    alpha: float
    depth: int | None
    #: How colliders are told: see `find_colliders`.
    rule: str = "sepset"
    exhaustive: bool = False

    def equivalence_class(self) -> tuple[Graph, list[str]]:
        """The CPDAG, narrowed by the knowledge, and notes on where it departs from the tests."""
        skeleton = self._skeleton()
        with suppress(OverdueError):
            graph, notes = self._oriented(skeleton)
            return graph, [*self._note_on_depth(), *notes]
        known = Orientation(skeleton, self.problem.constraints, Watch(Control()))
        return self._graph(PDAG, known), [_NO_DIRECTIONS]

    def _oriented(self, skeleton: Skeleton) -> tuple[Graph, list[str]]:
        constraints, verdicts = self.problem.constraints, self._verdicts(skeleton)
        oriented = Orientation(skeleton, constraints, Watch(self.control))
        oriented.add_colliders(verdicts.colliders)
        oriented.apply_meek_rules()
        pattern, narrowed = constraints.equivalence_class(oriented.nearest_dag())
        notes = self._conflicts(verdicts, colliders_of(pattern))
        if oriented.dropped:
            names = self.problem.table.names
            edges = listed(f"{names[a]} -> {names[b]}" for a, b in oriented.dropped)
            notes.append(
                f"The edges {edges} were left out: the knowledge allows only that direction, "
                "which would close a cycle."
            )
        return self._graph(PDAG if narrowed else CPDAG, pattern), notes

    def marked_pattern(self) -> tuple[Graph, list[str]]:
        skeleton, constraints = self._skeleton(), self.problem.constraints
        try:
            colliders, notes = self._verdicts(skeleton).colliders, self._note_on_depth()
            edges = marked_pattern(skeleton, colliders, constraints, Watch(self.control))
        except OverdueError:
            edges = marked_pattern(skeleton, [], constraints, Watch(Control()))
            notes = [_NO_DIRECTIONS]
        return self.problem.graph(PAG, edges), notes

    @property
    def _depth(self) -> int | None:
        """Among all sets, some are too large for the rows, and those would separate every pair."""
        return self.problem.widest_set() if self.exhaustive and self.depth is None else self.depth

    def _note_on_depth(self) -> list[str]:
        if self._depth == self.depth:
            return []
        return [
            f"Sets of more than {self._depth} variables were not tried: the rows are too few for "
            "such a test to find any dependence. Set depth to choose another limit."
        ]

    def _skeleton(self) -> Skeleton:
        return find_skeleton(
            self.problem.test,
            self.problem.constraints,
            self.control,
            alpha=self.alpha,
            depth=self._depth,
            exhaustive=self.exhaustive,
        )

    def _verdicts(self, skeleton: Skeleton) -> Verdicts:
        control = self.control
        if (
            control.stopped
            and sum(comb(len(own), 2) for own in skeleton.neighbours) > MOST_HURRIED_PATHS
        ):
            raise OverdueError
        return find_colliders(
            self.problem.test,
            skeleton,
            self.problem.constraints,
            control,
            rule=self.rule,
            alpha=self.alpha,
            depth=self._depth,
            exhaustive=self.exhaustive,
        )

    def _graph(self, kind: type[PDAG], pattern: Pattern) -> Graph:
        nodes = Graph(self.problem.nodes)
        place = [nodes.position(name) for name in self.problem.table.names]
        return kind.from_pattern(nodes, pattern.renumbered(place))

    def _conflicts(self, verdicts: Verdicts, drawn: list[Triple]) -> list[str]:
        names, found, kept = self.problem.table.names, set(verdicts.colliders), set(drawn)
        kinds = {
            "Colliders that the tests found are left out, as they conflict with better supported "
            "ones or with the knowledge": sorted(found - kept),
            "Colliders that the tests did not find are drawn, as they follow from other arrows or "
            "are needed for a DAG to fit": sorted(kept - found),
            "The tests leave open whether these are colliders, and arrows beyond them take it "
            "that they are not": [triple for triple in verdicts.ambiguous if triple not in kept],
        }
        return [
            f"{text}: {listed(f'{names[a]} -> {names[m]} <- {names[b]}' for a, m, b in triples)}."
            for text, triples in kinds.items()
            if triples
        ]
