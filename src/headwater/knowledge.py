"""What the user knows before seeing the data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from headwater.errors import HeadwaterError, listed, unknown
from headwater.graph import find_cycle

if TYPE_CHECKING:
    from headwater.constraints import Constraints

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, init=False)
class Knowledge:
    """Background knowledge, which every search keeps to while it searches.

    Parameters
    ----------
    tiers : list of lists of names
        Earliest first. No variable causes one of an earlier tier, directly or through others.
        A variable in no tier may come anywhere.
    required : list of (cause, effect)
        Edges that are in the graph whatever the data say.
    forbidden : list of (cause, effect)
        Edges that are not in the graph. The opposite direction stays possible.
    no_edge : list of (name, name)
        Pairs with no edge in either direction.
    context : list of names
        Variables, such as a site or a batch, that none but other context variables can cause.

    Examples
    --------
    >>> Knowledge(tiers=[["age"], ["income", "spend"]], required=[("age", "income")]).required
    (('age', 'income'),)
    """

    tiers: tuple[tuple[str, ...], ...]
    required: Pairs
    forbidden: Pairs
    no_edge: Pairs
    context: tuple[str, ...]

    def __init__(
        self,
        tiers: Iterable[Iterable[object]] = (),
        required: Iterable[Sequence[object]] = (),
        forbidden: Iterable[Sequence[object]] = (),
        no_edge: Iterable[Sequence[object]] = (),
        context: Iterable[object] = (),
    ) -> None:
        named = tuple(tuple(dict.fromkeys(_names(tier))) for tier in _items("tiers", tiers))
        object.__setattr__(self, "tiers", named)
        object.__setattr__(self, "required", _pairs("required", required))
        object.__setattr__(self, "forbidden", _pairs("forbidden", forbidden))
        object.__setattr__(self, "no_edge", _pairs("no_edge", no_edge))
        object.__setattr__(self, "context", tuple(dict.fromkeys(_names(context))))
        self._refuse_contradictions()

    def __bool__(self) -> bool:
        return any((*self.tiers, self.required, self.forbidden, self.no_edge, self.context))

    @property
    def names(self) -> tuple[str, ...]:
        """Every variable that is mentioned."""
        groups = (*self.tiers, *self.required, *self.forbidden, *self.no_edge, self.context)
        return tuple(dict.fromkeys(name for group in groups for name in group))

    def _banned(self) -> set[tuple[str, str]]:
        return {*self.forbidden, *self.no_edge, *((b, a) for a, b in self.no_edge)}

    def _refuse_contradictions(self) -> None:
        tiered = Counter(name for tier in self.tiers for name in tier)
        if repeated := [name for name, count in tiered.items() if count > 1]:
            raise HeadwaterError(f"More than one tier holds {listed(repeated)}. Keep one of them.")
        if clashes := sorted(self._banned().intersection(self.required)):
            raise HeadwaterError(
                f"The edge {' -> '.join(clashes[0])} is both required and forbidden. Keep one."
            )
        for cause, effect in self.required:
            if effect in self.context and cause not in self.context:
                raise HeadwaterError(
                    f"The edge {cause} -> {effect} is required, but {effect!r} is context, which "
                    "has no causes. Keep one of the two."
                )
        if cycle := find_cycle(self.required):
            raise HeadwaterError(
                f"The required edges form a cycle: {' -> '.join(cycle)}. Remove one of them."
            )
        # A number stands for the border between two tiers.
        steps: list[tuple[str | int, str | int]] = list(self.required)
        for border, (earlier, later) in enumerate(pairwise(filter(None, self.tiers))):
            steps += [(name, border) for name in earlier] + [(border, name) for name in later]
        if loop := find_cycle(steps):
            against = [f"{a} -> {b}" for a, b in pairwise(loop) if (a, b) in self.required]
            raise HeadwaterError(
                f"The required {listed(against)} would lead from a later tier to an earlier one. "
                "Change the tiers, or remove a required edge."
            )

    def check_names(self, columns: Iterable[str]) -> None:
        """Refuse a name that is not among the columns."""
        known = dict.fromkeys(columns)
        for name in self.names:
            if name not in known:
                raise unknown("column in the knowledge:", name, known)

    def constraints(self, names: Sequence[str]) -> "Constraints":
        """This knowledge by position in `names`. What it says of other variables is dropped."""
        import numpy as np

        from headwater.constraints import FORBIDDEN, REQUIRED, Constraints

        free = Constraints.none(len(names))
        if not self:
            return free
        place = {name: position for position, name in enumerate(names)}

        def placed(pairs: Iterable[tuple[str, str]]) -> list[tuple[int, int]]:
            return [(place[a], place[b]) for a, b in pairs if a in place and b in place]

        links, tiers = free.links.repeat(len(names), axis=0), free.tiers
        for level, tier in enumerate(self.tiers):
            tiers[[place[name] for name in tier if name in place]] = level
        links[(tiers[:, None] >= 0) & (tiers[:, None] < tiers)] = FORBIDDEN
        is_context = np.isin(names, self.context)
        links[is_context[:, None] & ~is_context] = FORBIDDEN
        for parent, child in placed(self._banned()):
            links[child, parent] = FORBIDDEN
        required = tuple(sorted(placed(self.required)))
        for parent, child in required:
            links[child, parent], links[parent, child] = REQUIRED, FORBIDDEN
        return Constraints(links, tiers, required)


def _items(option: str, given: object) -> list[object]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise HeadwaterError(f"Give {option} as a list, not {given!r}.")
    return list(given)


def _names(group: object) -> list[str]:
    """The names in a group; a lone name is a group of one."""
    several = isinstance(group, Iterable) and not isinstance(group, str)
    return [str(name) for name in (_items("names", group) if several else [group])]


def _pairs(option: str, given: object) -> Pairs:
    pairs = []
    for item in _items(option, given):
        names = _names(item)
        if len(names) != 2 or names[0] == names[1]:
            raise HeadwaterError(
                f"{item!r} in {option} is not a pair of two names. Give a list like [('a', 'b')]."
            )
        pairs.append((names[0], names[1]))
    return tuple(dict.fromkeys(pairs))


NO_KNOWLEDGE = Knowledge()
