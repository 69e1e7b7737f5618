"""Knowledge as a search takes it: by column position, in arrays."""

from dataclasses import dataclass

import numpy as np

from headwater.compiled.records import I32, U8Matrix
from headwater.graph.pattern import Pair, Pattern
from headwater.graph.traversal import causes_first

FORBIDDEN, ALLOWED, REQUIRED = range(3)
NO_TIER = -1


@dataclass(frozen=True, eq=False)
class Constraints:
    #: `links[child, parent]`. Where nothing is known, a single row serves every child.
    links: U8Matrix
    tiers: I32
    required: tuple[Pair, ...] = ()

    @classmethod
    def none(cls, size: int) -> "Constraints":
        return cls(np.full((1, size), ALLOWED, np.uint8), np.full(size, NO_TIER, np.int32))

    @property
    def binds_order(self) -> bool:
        """Whether some orders of the variables are ruled out."""
        return bool(self.required) or bool(self.tiers.max() > 0)

    def allows(self, parent: int, child: int) -> bool:
        return bool(self.links[child % len(self.links), parent] != FORBIDDEN)

    def implied_arrows(self, arrows: list[Pair], fixed: list[Pair]) -> list[Pair]:
        """A DAG's open arrows whose reverse would lead, through untiered variables, back a tier."""
        if self.tiers.max() < 1 or self.tiers.min() != NO_TIER:
            return []
        pattern, implied = Pattern(len(self.tiers), arrows).completed(), []
        for tail, head in fixed:
            pattern.orient(tail, head)
        pattern.apply_meek_rules()
        for tail, head in arrows:
            if head in pattern.neighbours[tail]:
                reversed_ = pattern.copy()
                reversed_.orient(head, tail)
                reversed_.apply_meek_rules()
                if self._leads_back(reversed_):
                    implied.append((tail, head))
        return implied + self.implied_arrows(arrows, fixed + implied) if implied else []

    def _leads_back(self, pattern: Pattern) -> bool:
        latest = self.tiers.tolist()
        for node in causes_first(pattern.parents, pattern.children):
            latest[node] = max([latest[node], *(latest[other] for other in pattern.parents[node])])
        return bool(((self.tiers != NO_TIER) & (self.tiers < latest)).any())

    def required_parents(self) -> list[list[int]]:
        parents: list[list[int]] = [[] for _ in self.tiers]
        for parent, child in sorted(self.required):
            parents[child].append(parent)
        return parents

    def precedences(self) -> list[Pair]:
        """Pairs that every order keeps. Number size + t stands for the end of tier t."""
        size, pairs = len(self.tiers), list(self.required)
        for node in np.flatnonzero(self.tiers != NO_TIER).tolist():
            end = size + int(self.tiers[node])
            pairs += [(node, end), (end - 1, node)] if end > size else [(node, end)]
        return pairs + [(size + tier, size + tier + 1) for tier in range(self.tiers.max())]
