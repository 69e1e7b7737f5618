"""The chances of each role and each advice, over the DAGs that hold X -> Y."""

import math
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import default_rng

from headwater.arrays import Floats
from headwater.constraints import Constraints
from headwater.control import Control
from headwater.covariates.caution import cautious
from headwater.covariates.definitions import ROLES, UNCLEAR, advice_in, roles_in
from headwater.covariates.exact import MOST_VARIABLES, Posterior
from headwater.covariates.families import calibrated
from headwater.covariates.pools import Pool, draw_dags, pools_around, whole_pools
from headwater.covariates.sampling import sample_orders
from headwater.covariates.warped import completed, warped_costs, wary
from headwater.scores.choice import Recipe
from headwater.scores.interface import Score
from headwater.search.learning import Learner, default_restarts
from headwater.search.order import Found, search_orders
from headwater.table import ColumnType, Table

_EXACT_DRAWS, _CHAIN_DRAWS, _SCOUTING_DRAWS = 1000, 2000, 20
# One filling of the gaps would pass its own luck off as evidence.
_FILLINGS = 4
# Past this, a family is dear to value, and an edge that the best DAG lacks has next to no chance.
_MANY_ROWS = 10_000
# The warped model reads ranks alone, and its outermost pieces hold one row in 160.
_WARPED_ROWS, _WARPED_TIES = 160, 0.02
# Chosen for calibration on simulated tables.
_WARPED_TEMPERATURE = 4.0


class Chances(NamedTuple):
    #: `[variable, role]` and `[variable, advice]`.
    roles: Floats
    advice: Floats
    #: 1 if the score would rather do without X -> Y; between 0 and 1 if the fillings disagree.
    needless: float


def average(
    table: Table,
    recipe: Recipe,
    constraints: Constraints,
    ends: tuple[int, int],
    seed: int,
    control: Control,
) -> Chances:
    """The constraints must require the edge between the ends."""
    learner = Learner(recipe, constraints, default_restarts(recipe, table), seed)
    solve = exactly if is_exact(table, recipe) else by_sampling
    seeds = range(seed, seed + (_FILLINGS if table.has_gaps else 1))
    parts = [solve(table, replace(learner, seed=own), ends, control) for own in seeds]
    return Chances(*(np.mean(values, axis=0) for values in zip(*parts, strict=True)))


def is_exact(table: Table, recipe: Recipe) -> bool:
    return len(table.columns) <= MOST_VARIABLES and not _is_long(table, recipe)


def _is_long(table: Table, recipe: Recipe) -> bool:
    return recipe.reads_rows and recipe.rows_scored(table) > _MANY_ROWS


def exactly(table: Table, learner: Learner, ends: tuple[int, int], control: Control) -> Chances:
    """The roles are exact. The advice depends on whole paths, and comes from exact draws."""
    rng, constraints = default_rng(learner.seed), learner.constraints
    filled = learner.filled(table, control)
    score = learner.score(filled, control)
    pools = whole_pools(score, constraints, control)
    warped = None
    if _suits_warping(filled):
        [warped] = control.map(partial(_warped_if_likelier, filled, score, constraints), [pools])
    if warped:
        pools = warped
    else:
        # These draws are the same for every seed, since the roles depend on them.
        scouted = _posterior(pools, constraints).orders(*ends, _SCOUTING_DRAWS, default_rng(0))
        pools = cautious(pools, scouted, table)
    posterior = _posterior(pools, constraints)
    places = posterior.orders(*ends, _EXACT_DRAWS, rng)
    return _tally(score, pools, places, ends, rng)._replace(roles=posterior.roles(*ends))


def _posterior(pools: list[Pool], constraints: Constraints) -> Posterior:
    costs = np.array([pool.dense_costs(len(pools)) for pool in pools])
    return Posterior(costs, constraints.tiers.astype(np.int64))


def _suits_warping(table: Table) -> bool:
    if table.intervened is not None or table.n_rows < _WARPED_ROWS:
        return False
    return all(
        column.type is not ColumnType.CATEGORICAL
        and np.unique(cells, return_counts=True)[1].max() <= _WARPED_TIES * table.n_rows
        for column, cells in zip(table.columns, table.values, strict=True)
    )


def _warped_if_likelier(
    table: Table, score: Score, constraints: Constraints, pools: list[Pool]
) -> list[Pool] | None:
    """The pools under the warped model, if that gains more over no edges than they do."""

    def priced(costs: Floats) -> list[Pool]:
        return [replace(pool, costs=costs[v, pool.parent_sets()]) for v, pool in enumerate(pools)]

    warped = completed(warped_costs(table.values).spread, table.n_rows)
    empty = calibrated(score.costs([(node, []) for node in range(score.size)])[:, None]).sum()
    own = _posterior(pools, constraints).log_weight() + empty / 2
    # A free warp gains by luck, so each variable pays a parameter's price for it.
    price = score.size * math.log(table.n_rows) / 2
    if _posterior(priced(calibrated(warped)), constraints).log_weight() - price <= own:
        return None
    return priced(wary(warped, table.n_rows) / _WARPED_TEMPERATURE)


def by_sampling(table: Table, learner: Learner, ends: tuple[int, int], control: Control) -> Chances:
    rng, constraints = default_rng(learner.seed), learner.constraints
    best = learner.learn(table, control)
    found = _with_joint_confounders(best.score, best.found, learner, ends, control)
    widen = not _is_long(table, learner.recipe)
    pools = pools_around(best.score, found, ends, constraints, control, widen)
    pools = cautious(pools, np.argsort(found.order)[None].astype(float), table)

    def sample(_: None) -> Chances:
        places = sample_orders(pools, constraints, found.order, _CHAIN_DRAWS, rng, control)
        return _tally(best.score, pools, places, ends, rng)

    return control.map(sample, [None])[0]


def _with_joint_confounders(
    score: Score, found: Found, learner: Learner, ends: tuple[int, int], control: Control
) -> Found:
    """Search again with all causes of x as causes of y, and keep the cheaper DAG.

    Where confounders are many, x stands in for their sum, and no one of them helps y by itself.
    """
    (x, y), constraints, families = ends, learner.constraints, list(found.families)
    extra = [z for z in families[x] if constraints.allows(z, y) and z not in families[y]]
    families[y] = sorted([*families[y], *extra][: score.max_parents])
    start = Found(found.order, families)
    rival = search_orders(score, constraints, control, restarts=0, seed=learner.seed, start=start)
    return min(found, rival, key=lambda dag: score.costs(list(enumerate(dag.families))).sum())


def _tally(
    score: Score, pools: list[Pool], places: Floats, ends: tuple[int, int], rng: np.random.Generator
) -> Chances:
    (x, y), others = ends, np.delete(np.arange(score.size), ends)
    roles, advice = np.zeros((score.size, len(ROLES))), np.zeros((score.size, UNCLEAR))
    families = Counter[frozenset[int]]()
    for adjacency, count in draw_dags(pools, places, rng):
        roles[others, roles_in(adjacency, x, y)[others]] += count
        advice[others, advice_in(adjacency, x, y)[others]] += count
        families[frozenset(np.flatnonzero(adjacency[:, y]).tolist())] += count
    [(usual, _)] = families.most_common(1)
    needless = score.cost(y, usual - {x}) < score.cost(y, usual)
    return Chances(roles / len(places), advice / len(places), float(needless))
