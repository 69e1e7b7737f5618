"""Orienting edges between variables whose mechanisms change."""

import math
from collections.abc import Callable
from functools import cache

from headwater.constraints import Constraints
from headwater.control import Control
from headwater.graph.pattern import Pattern

#: `dependence(causes, effect)`: how far their mechanisms change together, or NaN if unknown.
Dependence = Callable[[tuple[int, ...], int], float]


def orient_by_changes(
    pattern: Pattern,
    context: set[int],
    dependence: Dependence,
    constraints: Constraints,
    control: Control,
) -> Pattern:
    """Make a sink of the variable that changes most independently of its causes, and repeat."""
    changing = {node for source in context for node in pattern.adjacent(source)} - context

    @cache
    def measure(family: tuple[tuple[int, ...], int]) -> float:
        return math.nan if control.stopped else dependence(*family)

    while True:
        options = {
            (tuple(sorted(after.parents[node] - context)), node): after
            for node in sorted(changing)
            if pattern.neighbours[node] & changing
            and (after := _with_sink(pattern, node, constraints))
        }
        measured = dict(zip(options, control.map(measure, options), strict=True))
        known = [family for family in options if not math.isnan(measured[family])]
        # One value alone is no evidence: it has nothing to be smaller than.
        if len(known) < 2 or control.stopped:
            return pattern
        pattern = options[min(known, key=measured.__getitem__)]


def _with_sink(pattern: Pattern, node: int, constraints: Constraints) -> Pattern | None:
    """The pattern with the node's lines pointing at it, unless the tests or knowledge object."""
    after = pattern.copy()
    for other in sorted(pattern.neighbours[node]):
        rest = (pattern.neighbours[node] | pattern.parents[node]) - {other}
        if (
            not all(pattern.joined(other, third) for third in rest)
            or not constraints.allows(other, node)
            or constraints.leads_back(after, other, node)
        ):
            return None
        after.orient(other, node)
    after.apply_meek_rules()
    return after if after.extension() else None
