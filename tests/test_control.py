import threading
import time

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import headwater as hw
from headwater import blas
from headwater.control import supervise


def is_caller(seconds):
    time.sleep(seconds)
    return threading.current_thread() is threading.main_thread()


@pytest.fixture
def long_moment(monkeypatch):
    monkeypatch.setattr("headwater.control._BRIEF_SECONDS", 0.3)


def test_brief_work_stays_on_the_calling_thread_until_it_proves_slow(long_moment):
    with supervise(2) as control:
        with control.briefly(True):
            assert control.map(is_caller, [0, 0.3, 0, 0]) == [True, True, False, False]
        with control.briefly(True):
            assert control.map(is_caller, [0]) == [True]
        assert control.map(is_caller, [0]) == [False]
        with control.briefly(False):
            assert control.map(is_caller, [0]) == [False]


@pytest.mark.parametrize("watched", [{"time_limit": 60}, {"cancel": threading.Event()}])
def test_the_caller_stays_free_to_watch_a_limit_or_an_event(watched, long_moment):
    with supervise(1, **watched) as control, control.briefly(True):
        assert control.map(is_caller, [0]) == [False]


@pytest.mark.parametrize("method", ["order", "hill-climb", "pc", "fci"])
def test_a_small_table_starts_no_thread(method, monkeypatch):
    monkeypatch.setattr("headwater.control._BRIEF_SECONDS", 1000)
    data = hw.simulate(6, 200, seed=1).data
    watched = hw.discover(data, method, cancel=threading.Event())
    monkeypatch.delattr("headwater.control.ThreadPoolExecutor")
    assert hw.discover(data, method) == watched


def test_blas_gets_its_threads_back_after_the_outermost_block():
    def threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    blas._libraries.cache_clear()
    with threadpool_limits(2, "blas"):
        before = threads()
        with blas.single_threaded():
            with blas.single_threaded():
                assert threads() <= {1}
            assert threads() <= {1}
        assert threads() == before
