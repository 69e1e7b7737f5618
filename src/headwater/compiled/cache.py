"""Machine code kept on disk, which spares later runs the compilation.

Numba's own cache will not do. It misses a change to a helper in another file, fails on a full
disk or a damaged file, and numbers its files, so that two processes can take the same number for
different code. Here each version of a function has a file of its own, named for what it holds.
"""

import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from headwater.errors import HeadwaterError
from headwater.files import atomic_write, cache_folder


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _folder() -> Path:
    """Named for the source of all kernels."""
    sources = [
        source
        for path in sorted(Path(__file__).parents[1].rglob("*.py"))
        for source in [path.read_bytes()]
        if path.parent.name == "compiled" or b"from headwater.compiled" in source
    ]
    return cache_folder() / _digest(b"".join(sources))


class DiskCache(NullCache):  # type: ignore[misc]
    """What cannot be read is compiled again, and what cannot be written is not kept."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder, self._name = _folder(), f"{function.__module__}.{function.__name__}"
        # The function may lie outside the package, as a test's does.
        self._source = _digest(Path(function.__code__.co_filename).read_bytes())
        self._line = function.__code__.co_firstlineno

    def _path(self, signature: Any, codegen: Any) -> Path:
        machine = sys.implementation.cache_tag, numba.__version__, codegen.magic_tuple()
        key = repr((self._source, self._line, signature, machine))
        return self._folder / f"{self._name}-{_digest(key.encode())}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would ready its compiler first, which is slow. Only code that allocates needs that.
        try:
            content = zlib.decompress(self._path(signature, context.codegen()).read_bytes())
        except (OSError, zlib.error):
            return None
        saved_signature, parts = pickle.loads(content)
        # Two types of record may print alike.
        return CompileResult._rebuild(context, *parts) if saved_signature == signature else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # It holds addresses of this process.
            return
        # At level 0, zlib only adds the checksum that tells a damaged file.
        content = zlib.compress(dumps((signature, compiled._reduce())), level=0)
        with suppress(OSError, HeadwaterError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._path(signature, compiled.codegen)) as scratch:
                scratch.write_bytes(content)
