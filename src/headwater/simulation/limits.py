"""Checks on the numbers asked of a simulation, made before any work."""

from numbers import Integral, Real

from headwater.errors import HeadwaterError

DEFAULT_DEGREE = 3
_MOST = {"variables": 200_000, "edges": 2_000_000, "cells": 200_000_000}


def whole_number(option: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise HeadwaterError(f"{option} is {value!r}. Give a whole number of at least {least}.")
    return int(value)


def check_size(**counts: int) -> None:
    """Refuse more variables, edges or cells than fit in a few gigabytes."""
    for what, count in counts.items():
        if count > _MOST[what]:
            raise HeadwaterError(
                f"That is {count:,} {what}, and a simulation has at most {_MOST[what]:,}. "
                "Ask for fewer variables or rows, or a lower degree."
            )


def edge_count(size: int, degree: object) -> int:
    """The number of edges that gives `size` nodes this mean degree."""
    if degree is None:
        degree = min(DEFAULT_DEGREE, size - 1)
    if not isinstance(degree, Real) or not 0 <= float(degree) <= size - 1:
        raise HeadwaterError(
            f"degree is {degree!r}. With {size} variables, give a number from 0 to {size - 1}."
        )
    edges = round(size * float(degree) / 2)
    check_size(edges=edges)
    return edges
