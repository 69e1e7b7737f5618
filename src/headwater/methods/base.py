"""What a method is, and the options that methods share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar

from headwater.errors import HeadwaterError

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.table import Table


@dataclass(frozen=True)
class Option:
    """One idea, under one name in every method. `kind` is how the command line parses it."""

    kind: type
    help: str
    least: float = -math.inf
    most: float = math.inf

    def field(self, default: object = None) -> Any:
        return field(default=default, metadata={"option": self})

    def checked(self, name: str, value: Any) -> object:
        """The value as a plain Python one, or a refusal."""
        if self.kind is bool or self.kind is Executor:
            if isinstance(value, self.kind):
                return value
            wanted = "True or False" if self.kind is bool else "a concurrent.futures.Executor"
            raise HeadwaterError(f"The option {name} is {value!r}. Give {wanted}.")
        if self.kind is str:
            if isinstance(value, str) or callable(value):
                return value
            raise HeadwaterError(f"The option {name} is {value!r}. Give a name.")
        number, noun = (Integral, "a whole number") if self.kind is int else (Real, "a number")
        is_number = isinstance(value, number) and not isinstance(value, bool)
        if not (is_number and self.least <= value <= self.most and value < math.inf):
            upper = f" and at most {self.most:g}" if self.most < math.inf else ""
            raise HeadwaterError(
                f"The option {name} is {value!r}. Give {noun} of at least {self.least:g}{upper}."
            )
        return self.kind(value)


SEED = Option(int, "Seed of the random choices; the same seed gives the same result.", least=0)
THREADS = Option(int, "Threads to use; all cores by default. No result depends on it.", 1, 1024)
TIME_LIMIT = Option(float, "Seconds after which the best graph so far is returned.", least=0.001)
SCORE = Option(
    str,
    "flexible, gaussian, bdeu, dirichlet, k2, mdl, kernel or categorical; chosen by the columns.",
)
PENALTY = Option(
    float,
    "Cost of a parameter, times ln(rows); 1 is the plain BIC. The default grows with the width.",
    least=0,
)
RESTARTS = Option(int, "Perturbed restarts of the search; the default depends on the method.", 0)
TABU = Option(int, "Moves that a climb may take without beating its best graph.", least=0)
MAX_PARENTS = Option(int, "The most direct causes that a variable may have.", least=0)
TURNING = Option(bool, "Also turn edges round, and repeat the phases while the score improves.")
CONFIDENCE = Option(bool, "Add each edge's chance of being there, and of pointing that way.")
EXECUTOR = Option(Executor, "Where restarts and confidence run, in place of the threads.")
TARGET = Option(str, "Find only this column's direct causes and effects.")
ALPHA = Option(float, "Level of each test of independence; a smaller one keeps fewer edges.", 0, 1)
THRESHOLD = Option(float, "The least size of a partial correlation that keeps a pair.", 0, 1)
TEST = Option(str, "The test of independence, such as fisher-z; by default, by the columns.")
COLLIDERS = Option(str, "How colliders are told: sepset, conservative, majority or max-p.")
SELECTION_BIAS = Option(bool, "Allow that the variables affect which rows were recorded.")
RAW_UNITS = Option(bool, "Do not standardise: for columns whose noise has one variance.")
L1 = Option(float, "Cost of the sizes of the weights; a larger one keeps fewer edges.", least=0)
MIN_WEIGHT = Option(float, "The size that a fitted weight must pass to be an edge.", least=0)
ACYCLICITY = Option(str, "The smooth measure of cycles: exponential or log-det.")
STEPS = Option(int, "Steps of training for the networks in each round.", least=1)
DEVICE = Option(str, "Where PyTorch trains: cpu, or a GPU such as cuda.")
FIRST_SEARCH = Option(str, "The search whose graph the tests then thin: order or fges.")
REGRESSION = Option(str, "How a variable is regressed on its parents: linear or trees.")
SOLVER = Option(str, "The method that solves each piece of the variables.")
PIECE_SIZE = Option(int, "Split until pieces have this many variables; rows / 10 by default.", 2)
DEPTH = Option(int, "The most variables that a test may condition on.", least=0)


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A method's options, and its `run`."""

    name: ClassVar[str]
    summary: ClassVar[str]
    assumes: ClassVar[str]
    #: Whether by default it asks for correlations, which streaming then gathers in its first pass.
    uses_correlations: ClassVar[bool] = True
    #: Whether it takes the rows as a time series even with no `time`. Its knowledge is a `Window`.
    needs_time: ClassVar[bool] = False
    #: How far back its lagged table goes, as a multiple of the longest lag.
    reach: ClassVar[int] = 1

    seed: int = SEED.field(0)
    threads: int | None = THREADS.field()
    time_limit: float | None = TIME_LIMIT.field()

    def __post_init__(self) -> None:
        for name, option in self.options().items():
            value, default = getattr(self, name), getattr(type(self), name)
            if value is not default:
                value = default if value is None else option.checked(name, value)
                object.__setattr__(self, name, value)

    @classmethod
    @cache
    def options(cls) -> Mapping[str, Option]:
        return {entry.name: entry.metadata["option"] for entry in fields(cls)}

    def settings(self) -> dict[str, Any]:
        """The options' values, with a function given by its name."""
        values = {name: getattr(self, name) for name in self.options() if name != "executor"}
        return {
            name: getattr(value, "__name__", "function") if callable(value) else value
            for name, value in values.items()
        }

    @abstractmethod
    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        """Discover the graph."""
