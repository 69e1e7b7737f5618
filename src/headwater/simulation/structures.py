"""Random DAGs, and the choice of the nodes to hide."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from headwater.graph import DAG

Pairs = list[tuple[int, int]]


def _erdos_renyi(size: int, edges: int, rng: Generator) -> Pairs:
    # Drawing the numbers of pairs, not a coin per pair, keeps the work linear in the edges.
    chosen = rng.choice(size * (size - 1) // 2, edges, replace=False)
    first_of = np.arange(size) * (np.arange(size) - 1) // 2
    later = np.searchsorted(first_of, chosen, side="right") - 1
    return list(zip((chosen - first_of[later]).tolist(), later.tolist(), strict=True))


def _scale_free(size: int, edges: int, rng: Generator) -> Pairs:
    """Preferential attachment: each new node takes well-connected earlier nodes as causes."""
    pairs: Pairs = []
    urn = [0]  # Each node is in it once, and once more for each of its edges.
    for node in range(1, size):
        # Rounding at random spreads the remaining edges evenly, and ends on the exact total.
        share, rest = divmod(edges - len(pairs), size - node)
        wanted = min(node, share + int(rng.integers(size - node) < rest))
        causes = set(range(node)) if wanted == node else set[int]()
        while len(causes) < wanted:
            causes.update(urn[draw] for draw in rng.integers(len(urn), size=wanted - len(causes)))
        pairs.extend((cause, node) for cause in sorted(causes))
        urn.extend([*sorted(causes), *[node] * (wanted + 1)])
    return pairs


FAMILIES: dict[str, Callable[[int, int, Generator], Pairs]] = {
    "erdos-renyi": _erdos_renyi,
    "scale-free": _scale_free,
}


def random_dag(
    family: str, variables: int, hidden: int, edges: int, rng: Generator
) -> tuple[DAG, tuple[str, ...]]:
    """A DAG over x1, x2, ... and the hidden h1, h2, ..., numbered without regard to its order."""
    size = variables + hidden
    pairs = FAMILIES[family](size, edges, rng)
    draft = DAG(map(str, range(size)), [(str(a), str(b)) for a, b in pairs])
    unseen = choose_hidden(draft, hidden, rng)
    seen = rng.permutation(sorted(set(draft.nodes).difference(unseen), key=int)).tolist()
    names = {node: f"x{number}" for number, node in enumerate(seen, 1)}
    names |= {node: f"h{number}" for number, node in enumerate(unseen, 1)}
    dag = DAG(names.values(), [(names[edge.source], names[edge.target]) for edge in draft.edges])
    return dag, dag.nodes[variables:]


def choose_hidden(dag: DAG, count: int, rng: Generator) -> tuple[str, ...]:
    """Nodes to hide: as far as the graph allows, common causes of two nodes that stay visible."""
    candidates = [dag.nodes[place] for place in rng.permutation(len(dag.nodes))]
    chosen: dict[str, None] = {}
    keep_visible: set[str] = set()
    for node in candidates:
        if len(chosen) == count:
            break
        visible = [child for child in dag.children(node) if child not in chosen]
        if len(visible) >= 2 and node not in keep_visible:
            chosen[node] = None
            keep_visible.update(visible[:2])
    others = sorted(
        (node for node in candidates if node not in chosen), key=keep_visible.__contains__
    )
    return (*chosen, *others[: count - len(chosen)])
