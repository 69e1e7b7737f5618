"""The progress bar on standard error."""

import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


class ProgressBar:
    """Shows only once a job has proved slow, and by default only on a terminal."""

    def __init__(self, wanted: bool | None) -> None:
        self.done = 0
        self._silent = wanted is False
        self._shown = sys.stderr.isatty() if wanted is None else wanted
        self._next_draw = time.monotonic() + _QUIET_SECONDS
        self._stage: tuple[str, int | None] = ("Preparing", None)
        self._drawn_stage: tuple[str, int | None] | None = None
        self._display: Progress | None = None

    def stage(self, description: str, steps: int | None) -> None:
        self._stage, self.done = (description, steps), 0

    def say(self, message: str) -> None:
        if not self._silent:
            print(message, file=sys.stderr, flush=True)

    def refresh(self) -> None:
        if not self._shown or time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + _REDRAW_SECONDS
        display = self._display = self._display or _start_display()
        if self._drawn_stage != self._stage:
            for task in display.task_ids:
                display.remove_task(task)
            self._drawn_stage = self._stage
            display.add_task(self._stage[0], total=self._stage[1])
        display.update(display.task_ids[0], completed=self.done, refresh=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._display:
            self._display.stop()


def _start_display() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    display = Progress(
        *Progress.get_default_columns()[:-1],
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )
    display.start()
    return display
