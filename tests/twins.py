"""Slow, plain versions of the scores and the search, and seeded tables to try them on."""

import math
from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pandas as pd
from scipy.special import gammaln


def linear_table(seed, size, rows=300, density=0.3, weights=(0.4, 1.0)):
    """Rows of a random linear Gaussian model, with the columns in a random order."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, size))
    for child in range(1, size):
        slopes = rng.uniform(*weights, child) * rng.choice([-1, 1], child)
        values[:, child] += values[:, :child] @ (slopes * (rng.random(child) < density))
    return pd.DataFrame(values[:, rng.permutation(size)], columns=[f"v{i}" for i in range(size)])


def category_codes(seed, levels, rows):
    """A row of codes per variable. Each often copies the one before it, and shows every level."""
    rng = np.random.default_rng(seed)
    codes = np.array([rng.integers(count, size=rows) for count in levels], np.int32)
    for at, count in enumerate(levels):
        if at:
            codes[at] = np.where(rng.random(rows) < 0.6, codes[at - 1] % count, codes[at])
        codes[at, rng.choice(rows, count, replace=False)] = np.arange(count)
    return codes


def residual(values, node, parents):
    design = np.column_stack([np.ones(len(values)), values[:, list(parents)]])
    return values[:, node] - design @ np.linalg.lstsq(design, values[:, node])[0]


def gaussian_cost(values, node, parents, penalty):
    """`penalty` times the BIC's or, for None, the extended BIC with Bartlett's factor."""
    rows, size = values.shape
    fit = rows * math.log(residual(values, node, parents).var() / values[:, node].var())
    if penalty is not None:
        return fit + penalty * math.log(rows) * len(parents)
    price = math.log(rows) + 2 * math.log(size)
    return fit + sum(price * rows / (rows - 2.5 - earlier) for earlier in range(len(parents)))


def _counts(codes, variables):
    return Counter(map(tuple, codes[list(variables)].T.tolist()))


def categorical_likelihood(codes, node, parents):
    groups, cells = _counts(codes, parents), _counts(codes, [*parents, node])
    return sum(count * math.log(count / groups[cell[:-1]]) for cell, count in cells.items())


def bdeu_likelihood(codes, node, parents):
    """The log marginal likelihood, with an equivalent sample size of 1."""

    def terms(variables):
        prior = 1 / math.prod(int(codes[at].max()) + 1 for at in variables)
        counts = np.array(list(_counts(codes, variables).values()))
        return (gammaln(prior + counts) - gammaln(prior)).sum()

    return terms([*parents, node]) - terms(parents)


def categorical_cost(codes, node, parents, penalty, bdeu):
    size, rows = codes.shape
    levels = (codes.max(axis=1) + 1).tolist()
    parameters = math.prod(levels[at] for at in parents) * (levels[node] - 1)
    multiple, per_edge = (1, 2 * math.log(size)) if penalty is None else (penalty, 0)
    fit = (bdeu_likelihood if bdeu else categorical_likelihood)(codes, node, parents)
    return (multiple - bdeu) * math.log(rows) * parameters + per_edge * len(parents) - 2 * fit


def subsets(items):
    items = list(items)
    return [frozenset(s) for count in range(len(items) + 1) for s in combinations(items, count)]


def least_cost(size, costs, may_follow=lambda node, earlier: True):
    """The cost of the best DAG, by dynamic programming over subsets.

    `costs[node, parents]` holds every allowed family.
    """
    best_family, best = {}, {frozenset(): 0.0}
    for chosen in subsets(range(size)):
        for node in set(range(size)) - chosen:
            smaller = [best_family[node, chosen - {other}] for other in chosen]
            best_family[node, chosen] = min([costs.get((node, chosen), math.inf), *smaller])
        if chosen:
            best[chosen] = min(
                best[chosen - {last}] + best_family[last, chosen - {last}]
                if may_follow(last, chosen - {last})
                else math.inf
                for last in chosen
            )
    return best[frozenset(range(size))]


def all_gaussian_costs(values, penalty):
    """Every family's cost, from the determinants of the correlation matrix's blocks."""
    rows, size = values.shape
    matrix, sets = np.corrcoef(values.T), subsets(range(size))
    volume = {s: np.linalg.slogdet(matrix[list(s)][:, list(s)])[1] for s in sets}
    return {
        (node, s): rows * (volume[s | {node}] - volume[s]) + penalty * math.log(rows) * len(s)
        for s in sets
        for node in set(range(size)) - s
    }


def dirichlet_cost(codes, node, parents, penalty):
    """BDeu or, if better by ln(rows), a prior of 1 or 6 rows a line with the child's shares."""
    rows = codes.shape[1]
    shares = np.bincount(codes[node]) / rows
    groups, cells = _counts(codes, parents), _counts(codes, [*parents, node])

    def centred(weight):
        priors = weight * shares[[cell[-1] for cell in cells]]
        gained = (gammaln(priors + list(cells.values())) - gammaln(priors)).sum()
        return gained - sum(gammaln(weight + n) - gammaln(weight) for n in groups.values())

    uniform = bdeu_likelihood(codes, node, parents)
    best = max(uniform, centred(1) - math.log(rows), centred(6) - math.log(rows))
    return categorical_cost(codes, node, parents, penalty, True) - 2 * (best - uniform)


def density_cost(residuals, widths, bins=128):
    """Minus twice the log-density of each residual under normal kernels on all the others.

    The residuals are squashed into (-1, 1) and rounded to bins, the unit of the `widths`.
    """
    rows, scale = len(residuals), 2 * np.abs(residuals).mean()
    places = np.floor((residuals / np.hypot(residuals, scale) + 1) * bins / 2)
    slopes = scale**2 / np.hypot(residuals, scale) ** 3

    def cost(width):
        kernels = np.exp(-0.5 * ((places[:, None] - places) / width) ** 2)
        np.fill_diagonal(kernels, 0)
        # The row that is left out is spread evenly over the bins.
        shares = (kernels.sum(axis=1) / (width * math.sqrt(2 * math.pi)) + 1 / bins) / rows
        return -2 * np.log(shares * bins / 2 * slopes).sum()

    return min(map(cost, widths))


def equivalent_dags(arrows):
    """Every DAG with the same skeleton and unshielded colliders, each as a set of arrows."""

    def colliders(dag):
        meeting = ((a, b, c) for (a, b), (c, d) in permutations(dag, 2) if b == d)
        return {(a, b, c) for a, b, c in meeting if (a, c) not in dag and (c, a) not in dag}

    orders = permutations({node for arrow in arrows for node in arrow})
    dags = {frozenset(tuple(sorted(pair, key=o.index)) for pair in arrows) for o in orders}
    return [dag for dag in dags if colliders(dag) == colliders(arrows)]


def edges_of(result):
    """The edges as text: "a>b" for an arrow, and "a-b", in alphabetical order, for a line."""
    return {
        f"{a}>{b}" if kind == "directed" else "-".join(sorted((a, b)))
        for a, b, kind in result.graph.edges
    }


def skeleton_of(result):
    return {"-".join(sorted(edge[:2])) for edge in result.graph.edges}
