"""Choosing the longest lag, by a quick search of a long window."""

import threading
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np

from headwater.control import Control, supervise
from headwater.knowledge import Knowledge
from headwater.methods.auto import Auto
from headwater.methods.base import Method
from headwater.methods.order import Order
from headwater.series.present import search_window, window_of
from headwater.series.steady import Steady
from headwater.table.timeline import Timeline

_LONGEST_TRIED, _FEWEST_TRIED = 12, 3
_WIDEST_TRIAL, _ROWS_PER_LAG, _TRIAL_ROWS = 400, 15, 4000
_SHARE_OF_TIME = 0.4
# Roughly what one core takes to prepare the flexible score.
_SECONDS_A_CELL, _SECONDS_A_PRODUCT = 6e-7, 2e-9


def most_lags(timeline: Timeline, width: int) -> int:
    history, most = (
        timeline.history,
        min(_LONGEST_TRIED, max(_FEWEST_TRIED, _WIDEST_TRIAL // width)),
    )
    return max(1, min(most, len(history) // _ROWS_PER_LAG, int(np.median(history))))


def chosen_lags(
    steady: Steady, timeline: Timeline, known: Knowledge, method: Method, control: Control
) -> tuple[int, str]:
    """The longest lag of an edge in a quick search of a long window, and a note on it."""
    most = most_lags(timeline, len(steady.table.columns))
    window, bans = window_of(steady, timeline, most, _TRIAL_ROWS), replace(known, required=())
    # Nothing can stop the default's score while it is being prepared.
    width, limit = len(window.columns), method.time_limit
    seconds = window.n_rows * width * (_SECONDS_A_CELL + _SECONDS_A_PRODUCT * width)
    is_hurried = limit is not None and 2 * seconds > _SHARE_OF_TIME * limit
    scout = (Order if is_hurried else Auto)(restarts=0, seed=method.seed)
    with _share_of(control, limit) as own:
        found = search_window(scout, window, steady, most, bans, False, own).edges["lag"]
    longest = int(found.to_numpy().max(initial=0))
    reason = "the longest at which a first search found an edge" if longest else "the least"
    advice = "Longer lags may matter too: give lags." if longest == most else "Give lags to set it."
    if is_hurried or own.stopped:
        advice = "That search was short of time, so the lag may be wrong: give lags, or more time."
    lags = max(longest, 1)
    return lags, f"The lag was chosen: {lags}, {reason}, of the lags up to {most}. {advice}"


def _share_of(control: Control, time_limit: float | None) -> AbstractContextManager[Control]:
    """A control that stops with the job's, or while there is still time for the search itself."""
    if time_limit is None:
        return nullcontext(control)
    control.stage("Choosing the lag")
    return supervise(control.threads, _SHARE_OF_TIME * time_limit, _Stopped(control), False)


class _Stopped(threading.Event):
    """Set once a job has stopped. Asking also keeps that job's clock and progress bar going."""

    def __init__(self, control: Control) -> None:
        super().__init__()
        self._control = control

    def is_set(self) -> bool:
        self._control.poll()
        return self._control.stopped
