"""Building a score, by name, for a table."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from headwater.errors import HeadwaterError, listed, unknown
from headwater.scores import forms
from headwater.scores.categorical import CENTRED, K2, LIKELIHOOD, UNIFORM, CategoricalScore
from headwater.scores.custom import CustomScore, ScoreFunction
from headwater.scores.flexible import FlexibleScore
from headwater.scores.gaussian import GaussianScore
from headwater.scores.interface import Score
from headwater.scores.kernel import KernelScore
from headwater.scores.penalty import Penalty
from headwater.scores.regimes import RegimeScore
from headwater.table import ColumnType, Table
from headwater.table.statistics import correlation
from headwater.table.streaming.counts import all_codes, counted_rows


def _gaussian(table: Table, penalty: Penalty) -> Score:
    if unordered := [c.name for c in table.columns if c.type is ColumnType.CATEGORICAL]:
        raise HeadwaterError(
            f"The gaussian score needs numbers, but {listed(unordered)} hold categories. "
            "Use the default method and score, or exclude those columns."
        )
    return GaussianScore(correlation(table), table.total_rows, penalty)


def _tables(kind: int, table: Table, penalty: Penalty) -> Score:
    if measured := [c.name for c in table.columns if c.type is ColumnType.CONTINUOUS]:
        raise HeadwaterError(
            f"This score needs categories, but {listed(measured)} are continuous. "
            "Use the default method and score, or declare those columns categorical with types."
        )
    return CategoricalScore(all_codes(table), penalty, kind)


def _description_length(table: Table, penalty: Penalty) -> Score:
    """Lam and Bacchus (1994): whatever a parameter costs, naming a parent takes log p."""
    naming = penalty.per_edge or penalty.discount * 2 * math.log(len(table.columns))
    return _tables(LIKELIHOOD, table, replace(penalty, per_edge=naming))


SCORES: dict[str, Callable[[Table, Penalty], Score]] = {
    "gaussian": _gaussian,
    "bdeu": partial(_tables, UNIFORM),
    "categorical": partial(_tables, LIKELIHOOD),
    "dirichlet": partial(_tables, CENTRED),
    "k2": partial(_tables, K2),
    "mdl": _description_length,
    "flexible": FlexibleScore,
    "kernel": KernelScore,
}
_COUNTING = ("bdeu", "categorical", "dirichlet", "k2", "mdl")


def classic_score(table: Table) -> str:
    """The textbook score that suits the columns, or the flexible one where none does."""
    if all(column.type.has_levels for column in table.columns):
        return "bdeu"
    return (
        "flexible" if any(c.type is ColumnType.CATEGORICAL for c in table.columns) else "gaussian"
    )


@dataclass(frozen=True)
class Recipe:
    """How to build a score, for a table or for any part of it."""

    score: str | ScoreFunction
    penalty: float | None = None
    max_parents: int | None = None
    #: The width that the default penalty allows for, if not the table's own.
    variables: int | None = None
    #: Scales the whole penalty.
    discount: float = 1.0

    def __post_init__(self) -> None:
        if not callable(self.score) and self.score not in SCORES:
            raise unknown("score", self.score, SCORES)
        if callable(self.score) and self.penalty is not None:
            raise HeadwaterError("A score function brings its own penalty. Leave penalty out.")

    @property
    def reads_table(self) -> bool:
        """A user's function does not: it holds its own data."""
        return not callable(self.score)

    @property
    def reads_rows(self) -> bool:
        """Whether each family takes a pass over the rows."""
        return self.reads_table and self.score != "gaussian"

    @property
    def scouting_rows(self) -> int:
        """Past twice this many rows, restarts see a sample of this size; one descent sees all."""
        return 2000 if self.is_flexible else 5000

    @property
    def ordering_rows(self) -> float:
        """Past twice this many rows, a sample of this size settles the order but for weak edges.

        An arrow must gain `arrow_margin`, which grows with the rows: one that does shows there.
        """
        return 10_000 if self.is_flexible else math.inf

    @property
    def is_flexible(self) -> bool:
        """Whether the score's preference among Markov-equivalent DAGs is evidence."""
        return self.score == "flexible"

    @property
    def quick_score(self) -> str | ScoreFunction:
        """The score for rough first searches."""
        return "bdeu" if self.score == "dirichlet" else self.score

    @property
    def has_stand_in(self) -> bool:
        return self.quick_score != self.score

    @property
    def exhaustible(self) -> int:
        """Up to this many variables, trying every family takes no longer than restarts do."""
        return 5 if self.is_flexible else 8

    def is_brief(self, table: Table) -> bool:
        """Whether each step of a local search is over in a moment."""
        return self.score == "gaussian" and table.is_small

    def rows_scored(self, table: Table) -> int:
        """Of a streamed table: all rows for correlations and counts, and else the sample."""
        if self.score in _COUNTING:
            return counted_rows(table)
        return table.n_rows if self.reads_rows else table.total_rows

    def arrow_margin(self, rows: int, form: int, gain: float) -> float:
        """How much more its reversal must cost for an arrow to be drawn.

        No model is exact, and its misfit grows with the rows and with the link's own `gain`:
        more so for discrete variables, and most where little but misfit is left, or where labels
        were placed on a scale so as to suit their links.
        """
        share = 0.3 if form & forms.SCALED_LABELS else 0.04 if form & forms.DISCRETE else 0.01
        per_row = 0.5 if form & forms.NEARLY_EXACT else 0.002
        return self.discount * math.log(rows) + per_row * rows + share * max(gain, 0.0)

    def build(self, table: Table, checkpoint: Callable[[], None] = lambda: None) -> Score:
        """The flexible score, which takes long to build, calls `checkpoint` between its steps."""
        named = partial(self._build_named, checkpoint)
        if callable(self.score):
            score: Score = CustomScore(self.score, table.names, table.n_rows)
        elif table.intervened is None:
            score = named(table)
        else:
            score = RegimeScore(table, named)
        if self.max_parents is not None:
            score.max_parents = min(score.max_parents, self.max_parents)
        return score

    def _build_named(self, checkpoint: Callable[[], None], table: Table) -> Score:
        rows = self.rows_scored(table)
        penalty = Penalty.choose(self.penalty, rows, self.variables or len(table.columns))
        if self.is_flexible:
            return FlexibleScore(table, penalty.times(self.discount), checkpoint)
        return SCORES[str(self.score)](table, penalty.times(self.discount))
