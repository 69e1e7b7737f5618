"""One measurement in a process of its own: `python -m benchmarks.worker FOLDER`."""

import gc
import json
import re
import sys
import time
from contextlib import nullcontext, suppress
from pathlib import Path

from benchmarks import adapters
from benchmarks.exchange import labelled, read_table


def _peak_megabytes() -> float:
    # Linux's ru_maxrss starts at the parent's size, whereas VmHWM is this program's own.
    with suppress(OSError):
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    with suppress(ImportError):
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return float("nan")


def _timed(call):
    """The answer and its seconds; timed again if it needed a kernel that the warm-up missed."""
    events = sys.modules.get("numba.core.event")
    for _ in range(2):
        with events.install_recorder("numba:compiler_lock") if events else nullcontext() as seen:
            gc.collect()  # Or the warm-up's garbage is charged to the call.
            start = time.perf_counter()
            answer = call()
            seconds = time.perf_counter() - start
        if seen is None or not seen.buffer:
            break
    return answer, seconds


def measure(folder: Path) -> dict:
    job = json.loads((folder / "job.json").read_text())
    adapter, frame = getattr(adapters, job["adapter"]), read_table(folder)
    corner = frame[list(dict.fromkeys([*frame.columns[:8], *labelled(frame)[:2]]))].head(500)
    # A corner can be unusable where the whole table is not; a real fault comes again below.
    with suppress(Exception):
        adapter(corner, **job["options"] | job["warm_up"])[0]()
    try:
        call, edges_of = adapter(frame, **job["options"])
        answer, seconds = _timed(call)
    except Exception as error:
        verb = "refused" if type(error).__name__ == "HeadwaterError" else "failed"
        return {"status": f"{verb}: {str(error) or type(error).__name__}"}
    return {"seconds": seconds, "peak_mb": _peak_megabytes(), "edges": edges_of(answer)}


if __name__ == "__main__":
    place = Path(sys.argv[1])
    (place / "answer.json").write_text(json.dumps(measure(place)))
