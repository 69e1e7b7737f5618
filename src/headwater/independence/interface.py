"""What a search sees of a test of conditional independence."""

import ctypes
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from headwater.arrays import Bools, Floats, Ints
from headwater.compiled import Callback, Packed, call, entry, kernel, load_acquire, unpack
from headwater.compiled.records import F64, I32, I64, F64Matrix, U8Matrix
from headwater.control import Control
from headwater.scores.interface import flatten

# Places in `Question.head`.
X, Y, COUNT, FOLLOWS = range(4)
# Places in `Question.answer`.
STATISTIC, STRENGTH, SIGN = range(3)

#: x, y and the variables given.
Claim = tuple[int, int, Sequence[int]]
NOBODY = -1

_Signature = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64)


class Question(NamedTuple):
    """One question to a test, which returns the p-value, and the room for the rest."""

    head: I64
    #: The first `head[COUNT]` are the variables given, in any order.
    given: I32
    #: The statistic; a strength from 0 to 1, or NaN if the test has none; a sign, or 0.
    answer: F64


def new_question(size: int) -> Packed[Question]:
    answer = np.array([0.0, math.nan, 0.0])
    return Packed(Question(np.zeros(4, np.int64), np.zeros(size, np.int32), answer))


def padded(lists: Sequence[Sequence[int]]) -> Ints:
    """A row for each list, filled up with `NOBODY`."""
    ends, members = flatten(lists)
    lengths = np.diff(ends)
    rows = np.full((len(lists), lengths.max(initial=0)), NOBODY)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = members
    return rows


class Tester(NamedTuple):
    """A test made ready for one thread. Keep it alive while compiled code holds its `handle`."""

    function: int
    data: int
    question: Packed[Question]
    owners: tuple[object, ...]

    @property
    def handle(self) -> tuple[int, int, int]:
        """What a kernel takes, to pass to `ask`."""
        return self.function, self.data, self.question.address


@kernel
def ask(
    handle: tuple[int, int, int], x: int, y: int, given: I32, count: int, follows: bool
) -> float:
    """The p-value given the first `count` of `given`. After NaN, call `Test.raise_failure`.

    A question that `follows` others of its pair and size seeks the largest p-value among them, so
    a test may answer 0 where it can tell that this is not it.
    """
    question = unpack(handle[2], Question)
    question.head[X], question.head[Y], question.head[COUNT] = x, y, count
    question.head[FOLLOWS] = follows
    for i in range(count):
        question.given[i] = given[i]
    return call(handle[0], handle[1], handle[2])


class Outcome(NamedTuple):
    statistic: float
    p_value: float


class Outcomes(NamedTuple):
    statistic: Floats
    strength: Floats
    sign: Floats
    p_value: Floats


class Test(ABC):
    """A test over the variables 0 to `size` - 1. A small p-value speaks against independence."""

    # Its name would otherwise make pytest collect it.
    __test__ = False

    size: int
    #: Whether several threads may call the test at once.
    threadsafe = True
    #: What the user should know of how the test treats this table.
    notes: Sequence[str] = ()
    #: Empty, or per variable 1 for each row that has it; a search then skips sets with few rows.
    observed: U8Matrix = np.empty((0, 0), np.uint8)
    _failure: BaseException = FloatingPointError("the p-value is not a number")

    @abstractmethod
    def tester(self) -> Tester:
        """The compiled function, with working space of its own."""

    @contextmanager
    def borrowed(self) -> Iterator[Tester]:
        """A tester that nobody else is using. Making one takes longer than many tests."""
        idle: list[Tester] = vars(self).setdefault("_idle", [])
        try:
            tester = idle.pop()
        except IndexError:
            tester = self.tester()
        yield tester
        # One that refers back to the test would keep its memory until a garbage collection.
        if not isinstance(self, PythonTest):
            idle.append(tester)

    def _compiled(self, answer: Callback, data: Any) -> Tester:
        packed = Packed(data)
        return Tester(answer.address, packed.address, new_question(self.size), (packed,))

    def surely_independent(self, alpha: float) -> Bools:
        """A matrix of the pairs whose p-value given nothing is known at a glance to pass alpha."""
        return np.zeros((self.size, self.size), bool)

    def at_level(self, alpha: float) -> "Test":
        """The test for a search that compares with alpha: far smaller p-values may be rough."""
        return self

    def raise_failure(self) -> None:
        """Raise what made the test answer NaN."""
        raise self._failure

    def outcomes(self, claims: Sequence[Claim], control: Control | None = None) -> Outcomes:
        """Many tests in one call, which is far quicker. Once stopped, the rest are all 0."""
        pairs = np.array([claim[:2] for claim in claims], np.int64).ravel()
        return self._answers(pairs, *flatten([claim[2] for claim in claims]), control or Control())

    def outcomes_of(self, x: Ints, y: Ints, given: Ints, control: Control) -> Outcomes:
        """The same from arrays. `given` has a row per test, in which `NOBODY` fills spare cells."""
        used = given != NOBODY
        pairs, ends = np.stack([x, y], axis=1, dtype=np.int64), np.zeros(len(x) + 1, np.int64)
        used.sum(axis=1).cumsum(out=ends[1:])
        return self._answers(pairs.ravel(), ends, given[used].astype(np.int32), control)

    def _answers(self, pairs: I64, ends: I64, members: I32, control: Control) -> Outcomes:
        found, stop = np.zeros((4, len(ends) - 1)), control.stop
        with self.borrowed() as tester:
            control.map(
                lambda own: _ask_each(own, pairs, ends, members, found, stop), [tester.handle]
            )
        if np.isnan(found[-1]).any():
            self.raise_failure()
        return Outcomes(*found)

    def outcome(self, x: int, y: int, given: Iterable[int] = ()) -> Outcome:
        found = self.outcomes([(x, y, sorted(given))])
        return Outcome(found.statistic.item(), found.p_value.item())

    def p_value(self, x: int, y: int, given: Iterable[int] = ()) -> float:
        return self.outcome(x, y, given).p_value


class PythonTest(Test):
    """A test in plain Python. A subclass sets `size` and implements `compute`."""

    threadsafe = False

    @abstractmethod
    def compute(self, x: int, y: int, given: tuple[int, ...]) -> tuple[float, float]:
        """The statistic and the p-value. `x` is below `y`, and `given` ascends."""

    def outcome(self, x: int, y: int, given: Iterable[int] = ()) -> Outcome:
        return Outcome(*self.compute(min(x, y), max(x, y), tuple(sorted(given))))

    def tester(self) -> Tester:
        packed = new_question(self.size)
        question = packed.record

        def answer(_data: int, _question: int) -> float:
            # No exception can cross compiled code, so NaN halts it and the exception waits here.
            try:
                x, y, count, _ = question.head.tolist()
                question.answer[STATISTIC], p = self.outcome(x, y, question.given[:count].tolist())
                return float(p)
            except BaseException as failure:
                self._failure = failure
                return math.nan

        native = _Signature(answer)
        return Tester(ctypes.cast(native, ctypes.c_void_p).value or 0, 0, packed, (native,))


@entry
def _ask_each(
    handle: tuple[int, int, int], pairs: I64, ends: I64, members: I32, found: F64Matrix, stop: I64
) -> None:
    answer = unpack(handle[2], Question).answer
    for at in range(len(ends) - 1):
        if load_acquire(stop, 0):
            return
        x, y, count = pairs[2 * at], pairs[2 * at + 1], ends[at + 1] - ends[at]
        found[3, at] = ask(handle, x, y, members[ends[at] :], count, False)
        if math.isnan(found[3, at]):
            return
        for i in range(3):
            found[i, at] = answer[i]
