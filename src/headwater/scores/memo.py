"""A cache that is bounded in bytes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")

_MOST_BYTES = 200e6


class Memo:
    """Keeps the values used last. Each has `nbytes`, and must depend on its key alone."""

    def __init__(self) -> None:
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._bytes, self._lock = 0, threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                found: Value = self._values[key]
                return found
        value = compute()
        with self._lock:
            if key not in self._values:
                self._values[key] = value
                self._bytes += self._values[key].nbytes
            while self._bytes > _MOST_BYTES:
                self._bytes -= self._values.popitem(last=False)[1].nbytes
        return value
