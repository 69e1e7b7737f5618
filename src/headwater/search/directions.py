"""Which arrows of a DAG the score really prefers to their reverse."""

from collections.abc import Callable, Iterator
from functools import cache

from headwater.constraints import Constraints
from headwater.control import Control
from headwater.graph.pattern import Pair, Pattern
from headwater.scores.interface import Score
from headwater.search.order import Found

Changes = dict[int, frozenset[int]]


def supported_arrows(
    score: Score,
    found: Found,
    constraints: Constraints,
    control: Control,
    margin: Callable[[int, float], float],
) -> list[Pair]:
    """The arrows that the equivalence class leaves open, but the score settles.

    An arrow stays open if an equivalent DAG that reverses it costs at most `margin` more. The
    DAGs tried are the nearest ones, reached by reversing covered edges (Chickering 1995).
    """
    families = [frozenset(parents) for parents in found.families]
    arrows = found.arrows()
    pattern = Pattern(len(families), arrows).completed()
    rank = {node: place for place, node in enumerate(found.order.tolist())}
    candidates = [(a, b) for a, b in arrows if b in pattern.neighbours[a]]
    reversible = {(a, b) for a, b in candidates if constraints.allows(b, a)}
    cost = cache(score.costing())

    open_arrows: set[Pair] = set()
    # Late arrows go first: reversing one often reverses, and so clears, a chain of earlier ones.
    for arrow in sorted(reversible, key=lambda pair: (-rank[pair[1]], rank[pair[0]])):
        rivals = (
            []
            if arrow in open_arrows or control.stopped
            else list(_reversals(arrow, families, reversible))
        )
        if not rivals:
            open_arrows.add(arrow)
        for rival in rivals:
            gap, forms = 0.0, 0
            for node, parents in rival.items():
                theirs, (ours, our_form) = cost(node, parents)[0], cost(node, families[node])
                gap, forms = gap + theirs - ours, forms | our_form
            tail, head = arrow
            gain = cost(head, families[head] - {tail})[0] - cost(head, families[head])[0]
            if gap <= margin(forms, gain):
                open_arrows.update((a, b) for b in rival for a in families[b] - rival[b])
    return [arrow for arrow in candidates if arrow not in open_arrows]


def _reversals(
    arrow: Pair, families: list[frozenset[int]], reversible: set[Pair]
) -> Iterator[Changes]:
    """Equivalent DAGs in which the arrow is reversed, each as the families that differ."""
    for from_tail in (True, False):
        changed: Changes = {}
        pending, chose = [arrow], False
        while pending:
            tail, head = pending[-1]
            of_tail, of_head = changed.get(tail, families[tail]), changed.get(head, families[head])
            if tail not in of_head:
                pending.pop()
                continue
            if (tail, head) not in reversible:
                break
            if above := of_tail - of_head:
                pending.append((min(above), tail))
            elif between := of_head - of_tail - {tail}:
                # tail -> other -> head: one of those two edges must turn first.
                other, chose = min(between), True
                first, second = ((tail, other), (other, head))[:: 1 if from_tail else -1]
                if tail not in changed.get(other, families[other]):
                    break
                pending.append(first if first in reversible else second)
            else:
                changed[tail], changed[head] = of_tail | {head}, of_head - {tail}
        else:
            yield changed
        if not chose:
            return
