"""The graphs that a search might as well have found, and an interval that allows for them."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from headwater.control import Control
from headwater.effects.estimation import Estimate
from headwater.graph import PDAG
from headwater.knowledge import Knowledge
from headwater.methods.scored import ready_for
from headwater.result import Result
from headwater.scores.choice import SCORES, Recipe
from headwater.search import confidence
from headwater.search.learning import Learner
from headwater.search.order import Found
from headwater.search.problem import Problem
from headwater.table import Table

_MOST_ROWS = 50_000


def rival_graphs(
    result: Result,
    graph: PDAG,
    table: Table,
    knowledge: Knowledge,
    control: Control,
    notes: list[str],
) -> list[PDAG]:
    """The order search on halves of the rows, from the result's graph and under its score.

    None if the result has no named score, or the rows are too few.
    """
    options, table = result.options, result.table or table
    repeatable = options.get("score") in SCORES and set(graph.nodes) <= set(table.names)
    if not repeatable or table.n_rows < confidence.FEWEST_ROWS:
        return []
    table = table.select(map(table.names.index, graph.nodes))
    recipe = Recipe(options["score"], options["penalty"], options["max_parents"], len(graph.nodes))
    table = _sample(table, options["seed"], notes) if recipe.reads_rows else table
    problem = Problem.of(ready_for(recipe, table)[0], knowledge)
    names, dag = problem.table.names, graph.extension()
    place = {name: position for position, name in enumerate(names)}
    start = Found(
        np.array([place[name] for name in dag.topological_order()], np.int32),
        [sorted(place[parent] for parent in dag.parents(name)) for name in names],
    )
    restarts = options.get("restarts", confidence.RESTARTS)
    learner = Learner(recipe, problem.constraints, restarts, options["seed"])
    halves = confidence.search_halves(learner, problem.table, start, control)
    like = PDAG(names)
    return [PDAG.from_pattern(like, half) for half in halves]


def _sample(table: Table, seed: int, notes: list[str]) -> Table:
    if table.n_rows > _MOST_ROWS:
        notes.append(
            f"The graph's uncertainty was judged from {_MOST_ROWS:,} of the rows, which errs "
            "towards a wider interval."
        )
    return table.sample(_MOST_ROWS, seed)


def mixed_interval(graphs: Sequence[Sequence[Estimate]], alpha: float) -> tuple[float, float]:
    """Quantiles of a mixture over graphs, in which the first weighs as much as all the others.

    A graph that allows several effects gives its most extreme one to each end.
    """
    weights = np.array([len(graphs) - 1, *[1] * (len(graphs) - 1)]) / (2 * len(graphs) - 2)

    def upper_end(sign: int) -> float:
        extremes = [max(own, key=lambda e: sign * e.interval(alpha)[sign > 0]) for own in graphs]
        values = sign * np.array([extreme.value for extreme in extremes])
        errors = np.array([extreme.error for extreme in extremes])
        low, high = (values - 10 * errors).min(), (values + 10 * errors).max()
        spread = errors > 0
        for _ in range(60):
            middle = (low + high) / 2
            below = (values <= middle) * 1.0
            below[spread] = ndtr((middle - values[spread]) / errors[spread])
            low, high = (middle, high) if weights @ below < 1 - alpha / 2 else (low, middle)
        # An end that falls on the weight at zero is exactly zero.
        return 0.0 if low <= 0 <= high else sign * float(high)

    return upper_end(-1), upper_end(1)
