"""Refusing a job that would not fit in memory, before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil

from headwater.errors import HeadwaterError

_NOT_WORTH_ASKING = 200e6


def available_bytes() -> int:
    """The least of free memory, a container's allowance and the process's address limit."""
    process = psutil.Process()
    room = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):
        room.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - process.memory_info().rss)
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(limit - process.memory_info().vms)
    return int(min(room))


def require_memory(needed: float, job: str, advice: str) -> None:
    if needed > _NOT_WORTH_ASKING and needed > (free := available_bytes()):
        raise HeadwaterError(
            f"{job} needs about {needed / 1e9:.1f} GB of memory, and {max(free, 0) / 1e9:.1f} GB "
            f"are free. {advice}"
        )
