"""The types of causal graph: PDAG, CPDAG, DAG and PAG."""

from collections.abc import Iterable
from functools import cached_property

from headwater.errors import HeadwaterError, listed
from headwater.graph.ancestral_projection import project
from headwater.graph.base import Graph
from headwater.graph.edge import Kind
from headwater.graph.pattern import Pattern
from headwater.graph.traversal import d_connected

Arrows = Iterable[tuple[str, str]]
Names = str | Iterable[str]


class _Markov(Graph):
    """A graph that stands for one or more DAGs with the same independences."""

    _allows_cycles = False

    @cached_property
    def _member(self) -> Pattern:
        if not any(self.pattern.neighbours):
            return self.pattern
        member = self.pattern.extension()
        if member is None:
            raise HeadwaterError(
                "No DAG fits this graph: every way to direct its undirected edges makes a cycle "
                "or a new collider. Direct or remove some of those edges."
            )
        return member

    def extension(self) -> "DAG":
        """One DAG that keeps every arrow and adds no collider (Dor and Tarsi 1992).

        Examples
        --------
        >>> PDAG(["a", "b", "c"], [("a", "b"), ("b", "c", "undirected")]).extension().parents("c")
        ('b',)
        """
        return DAG.from_pattern(self, self._member)

    def cpdag(self) -> "CPDAG":
        """The Markov equivalence class: an edge is directed if all its DAGs agree on it.

        Examples
        --------
        >>> print(DAG(["a", "b"], [("a", "b")]).cpdag())
        CPDAG with 2 nodes and 1 edge
          a --- b
        """
        return CPDAG.from_pattern(self, self._member.completed())

    def d_separated(self, x: Names, y: Names, given: Names = ()) -> bool:
        """Whether `given` blocks every path between `x` and `y`, each a name or several.

        Examples
        --------
        >>> collider = DAG(["a", "b", "c"], [("a", "c"), ("b", "c")])
        >>> collider.d_separated("a", "b"), collider.d_separated("a", "b", given="c")
        (True, False)
        """
        starts, ends, observed = (
            {self.position(name) for name in ([names] if isinstance(names, str) else names)}
            for names in (x, y, given)
        )
        if shared := starts & ends | (starts | ends) & observed:
            raise HeadwaterError(
                f"x, y and given overlap in {listed(self._named(shared))}. Put each node in one."
            )
        dag = self._member
        return ends.isdisjoint(d_connected(dag.parents, dag.children, starts, observed))


class PDAG(_Markov):
    """A graph of directed and undirected edges, with no directed cycle.

    Examples
    --------
    >>> PDAG(["a", "b", "c"], [("a", "b"), ("b", "c", "undirected")]).neighbours("b")
    ('c',)
    """

    _kinds = (Kind.DIRECTED, Kind.UNDIRECTED)

    def orient(self, arrows: Arrows = ()) -> "PDAG":
        """Direct the given (source, target) edges, and all that then follow by Meek's rules.

        The graph itself comes back if nothing changes. Arrows that no DAG of this graph has
        together are refused.

        Examples
        --------
        >>> chain = DAG(["a", "b", "c"], [("a", "b"), ("b", "c")]).cpdag()
        >>> chain.orient([("c", "b")]).ancestors("a")
        ('b', 'c')
        """
        colliders = self.cpdag()
        pattern = self.pattern.copy()
        asked = []
        for source, target in arrows:
            tail, head = self.position(source), self.position(target)
            if head not in pattern.neighbours[tail] and head not in pattern.children[tail]:
                state = "it points the other way" if pattern.joined(tail, head) else "it is absent"
                raise HeadwaterError(
                    f"Cannot direct the edge {source} -> {target}: {state}. Leave that arrow out."
                )
            pattern.orient(tail, head)
            asked.append(f"{source} -> {target}")
        member = pattern.extension()
        if member is None or member.completed().parents != colliders.pattern.parents:
            raise HeadwaterError(
                f"The arrows {listed(asked)} lead to a cycle or a new collider. Leave some out."
            )
        pattern.apply_meek_rules()
        if pattern.parents == self.pattern.parents:
            return self
        return PDAG.from_pattern(self, pattern)


class CPDAG(PDAG):
    """A Markov equivalence class of DAGs, as `DAG.cpdag` gives it.

    The constructor checks what `PDAG` checks; ``graph == graph.cpdag()`` tells whether edges
    from elsewhere really are a whole class.

    Examples
    --------
    >>> CPDAG(["a", "b"], [("a", "b", "undirected")]) == DAG(["a", "b"], [("b", "a")]).cpdag()
    True
    """


class DAG(_Markov):
    """A directed acyclic graph.

    Examples
    --------
    >>> DAG(["mud", "rain"], [("rain", "mud")]).topological_order()
    ('rain', 'mud')
    """

    _kinds = (Kind.DIRECTED,)

    def equivalence_class(self, fixed: Arrows = ()) -> PDAG:
        """What all Markov-equivalent DAGs that keep the `fixed` arrows of this one share.

        Returns
        -------
        PDAG
            A `CPDAG` when the fixed arrows add nothing to the class.

        Examples
        --------
        >>> chain = DAG(["a", "b", "c"], [("a", "b"), ("b", "c")])
        >>> print(chain.equivalence_class(fixed=[("b", "c")]))
        PDAG with 3 nodes and 2 edges
          a --- b
          b --> c
        """
        pattern, narrowed = self.pattern.completed(), False
        for source, target in fixed:
            tail, head = self.position(source), self.position(target)
            if head not in self.pattern.children[tail]:
                raise HeadwaterError(
                    f"Cannot fix {source} -> {target}: the DAG has no such arrow. Leave it out."
                )
            if head in pattern.neighbours[tail]:
                pattern.orient(tail, head)
                narrowed = True
        if not narrowed:
            return CPDAG.from_pattern(self, pattern)
        pattern.apply_meek_rules()
        return PDAG.from_pattern(self, pattern)

    def pag(self, hidden: Names = ()) -> "PAG":
        """All that independences among the other nodes can tell, if `hidden` are not observed.

        Examples
        --------
        >>> print(DAG(["a", "b", "c", "h"], [("a", "b"), ("h", "b"), ("h", "c")]).pag(hidden="h"))
        PAG with 3 nodes and 2 edges
          a o-> b
          c o-> b
        """
        unseen = {self.position(name) for name in ([hidden] if isinstance(hidden, str) else hidden)}
        observed = [name for place, name in enumerate(self.nodes) if place not in unseen]
        return PAG(observed, project(self.pattern, unseen).edges(self.nodes))


class PAG(Graph):
    """A partial ancestral graph: what data can tell when some causes are hidden.

    Examples
    --------
    >>> print(PAG(["a", "b"], [("a", "b", "partial")]).edges[0])
    a o-> b
    """

    _allows_cycles = False
