"""Sharing array work among threads, so that it rounds alike on any number of them."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Real = TypeVar("Real", np.float32, np.float64)
Outcome = TypeVar("Outcome")

_TILE = 512
_lock = threading.Lock()
#: For each open `single_threaded` block, the libraries that it holds and their own threads.
_limits: list[list[tuple[Any, int]]] = []
_allowance = threading.local()


@cache
def _libraries() -> Any:
    """Only loaded libraries are found, and a job may come to import SciPy's own BLAS later.

    Opening a module that links to it takes a tenth of the time of importing `scipy.linalg`.
    """
    import scipy

    linked: Any = PathFinder.find_spec("cython_blas", [str(Path(scipy.__file__).parent / "linalg")])
    ctypes.CDLL(linked.origin)
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _hold() -> list[tuple[Any, int]]:
    """`ThreadpoolController.limit` would first describe each library in full."""
    held = [(one, threads) for one in _libraries() if (threads := one.get_num_threads()) != 1]
    for library, _ in held:
        library.set_num_threads(1)
    return held


@contextmanager
def single_threaded() -> Iterator[None]:
    """Hold BLAS to one thread, until the last of any overlapping blocks ends."""
    with _lock:
        _limits.append(_limits[0] if _limits else _hold())
    try:
        yield
    finally:
        with _lock:
            held = _limits.pop()
            for library, threads in () if _limits else held:
                library.set_num_threads(threads)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def allow_threads(threads: int) -> None:
    """Let the calling thread `spread` work over so many threads."""
    _allowance.threads = threads


@contextmanager
def threads_allowed(threads: int) -> Iterator[None]:
    before = getattr(_allowance, "threads", 1)
    allow_threads(threads)
    try:
        yield
    finally:
        allow_threads(before)


def spread(work: Callable[[int], Outcome], starts: Sequence[int]) -> Iterator[Outcome]:
    """The outcomes in order, from as many threads as the calling one is allowed."""
    threads = min(getattr(_allowance, "threads", 1), len(starts))
    if threads < 2:
        yield from map(work, starts)
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, starts)


def gram(rows: NDArray[Real]) -> NDArray[Real]:
    """`rows @ rows.T`, in tiles that do not depend on who computes them."""
    if len(rows) <= 2 * _TILE:
        return rows @ rows.T
    products = np.empty((len(rows), len(rows)), rows.dtype)

    def fill(start: int) -> None:
        tile = slice(start, start + _TILE)
        products[tile, tile] = rows[tile] @ rows[tile].T
        np.matmul(rows[tile], rows[:start].T, out=products[tile, :start])
        products[:start, tile] = products[tile, :start].T

    list(spread(fill, range(0, len(rows), _TILE)[::-1]))
    return products
