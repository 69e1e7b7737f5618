"""The true PAG by brute force: the marks that all ancestral graphs with these independences share.

It uses no orientation rule and no d-separation. Independences are the vanishing partial
correlations of a linear model with random weights.
"""

from functools import cache
from itertools import combinations, product

import numpy as np

import headwater as hw

KINDS = {"->": "directed", "--": "undirected", ">>": "bidirected", "o>": "partial"}


def random_dag(seed, observed, hidden, density):
    """Arrows over 0..observed+hidden-1, where each hidden node is a cause of two others."""
    rng = np.random.default_rng(seed)
    rank = rng.permutation(observed + hidden).tolist()
    arrows = {pair for pair in combinations(rank, 2) if rng.random() < density}
    for node in range(observed, observed + hidden):
        later = rank[rank.index(node) + 1 :]
        arrows |= {(node, child) for child in rng.permutation(later)[:2].tolist()}
    return sorted(arrows)


def named(size, arrows):
    return hw.DAG(map(str, range(size)), [(str(a), str(b)) for a, b in arrows])


@cache
def _subsets(size):
    inside = np.array(list(product([False, True], repeat=size)))
    return inside[:, :, None] & inside[:, None, :]


@cache
def _weights(size):
    return np.random.default_rng(0).uniform(0.5, 1.0, (size, size))


def independences(observed, arrows, selected=()):
    """`[subset, a, b]`: whether a and b are independent given the rest of the subset."""
    size = max([observed, *(max(arrow) + 1 for arrow in arrows)])
    model = np.eye(size)
    for cause, effect in arrows:
        model[effect, cause] = -_weights(size)[effect, cause]
    kept = [node for node in range(size) if node not in selected]
    covariance = np.linalg.inv((model.T @ model)[np.ix_(kept, kept)])[:observed, :observed]
    inside = _subsets(observed)
    return inside & (abs(np.linalg.inv(np.where(inside, covariance, np.eye(observed)))) < 1e-11)


def _independences_of(size, ends):
    """A hidden cause stands for each bidirected edge, and a selected effect for each line."""
    arrows, selected = [], []
    for extra, ((a, b), marks) in enumerate(ends.items(), start=size):
        ways = {"->": [(a, b)], ">-": [(b, a)], ">>": [(extra, a), (extra, b)]}
        arrows += ways.get(marks, [(a, extra), (b, extra)])
        selected += [extra] * (marks == "--")
    return independences(size, arrows, selected)


def _is_ancestral(size, ends):
    above = np.eye(size)
    heads = []
    for (a, b), marks in ends.items():
        above[a, b], above[b, a] = marks[0] == "-", marks[1] == "-"
        heads += [(a, b)] * (marks[0] == ">") + [(b, a)] * (marks[1] == ">")
    above = np.linalg.matrix_power(above, size)
    lined = {node for pair, marks in ends.items() if marks == "--" for node in pair}
    return not any(above[node, other] or node in lined for node, other in heads)


def true_marks(truth, selection=False):
    """For each joined pair, the marks at its two ends."""
    size, apart = truth.shape[1], truth.any(axis=0)
    pairs = [pair for pair in combinations(range(size), 2) if not apart[pair]]
    holds = _subsets(size)

    def fits(ends, pair):
        # Only to save time: a wrong unshielded collider would fail the full comparison too.
        for other in ends:
            if len(shared := set(pair) & set(other)) == 1:
                [middle], (a, b) = shared, set(pair) ^ set(other)
                heads = ends[pair][pair.index(middle)] + ends[other][other.index(middle)] == ">>"
                if apart[a, b] and heads == opened[a, middle, b]:
                    return False
        return True

    def graphs(ends, rest):
        if not rest:
            yield ends
            return
        for marks in ["->", ">-", ">>", "--"][: 3 + selection]:
            if fits(more := {**ends, rest[0]: marks}, rest[0]):
                yield from graphs(more, rest[1:])

    opened = (truth[:, :, None, :] & holds[:, :, :, None]).any(axis=0)
    seen = set()
    for ends in graphs({}, pairs):
        own = {(pair, end, marks[end]) for pair, marks in ends.items() for end in (0, 1)}
        is_news = not own <= seen and _is_ancestral(size, ends)
        if is_news and np.array_equal(_independences_of(size, ends), truth):
            seen |= own
    spelt = {(True, False): "-", (False, True): ">", (True, True): "o"}
    return {
        pair: "".join(spelt[(pair, end, "-") in seen, (pair, end, ">") in seen] for end in (0, 1))
        for pair in pairs
    }


def true_pag(observed, arrows):
    edges = []
    for pair, marks in true_marks(independences(observed, arrows)).items():
        step = 1 if marks in KINDS else -1
        edges.append((*map(str, pair[::step]), KINDS.get(marks[::step], "nondirected")))
    return hw.PAG(map(str, range(observed)), edges)
