"""Building a score, by name, for a table."""

from collections.abc import Callable

import numpy as np

from headwater.compiled.records import I32Matrix
from headwater.errors import HeadwaterError, listed, unknown
from headwater.scores.categorical import CategoricalScore
from headwater.scores.custom import CustomScore, ScoreFunction
from headwater.scores.gaussian import GaussianScore
from headwater.scores.interface import Score
from headwater.scores.penalty import Penalty
from headwater.table import ColumnType, Table
from headwater.table.statistics import correlation

_BDEU_PRIOR = 1.0


def _gaussian(table: Table, penalty: Penalty) -> Score:
    if unordered := [c.name for c in table.columns if c.type is ColumnType.CATEGORICAL]:
        raise HeadwaterError(
            f"The gaussian score needs numbers, but {listed(unordered)} hold categories. "
            "Leave the score to its default, or exclude those columns."
        )
    return GaussianScore(correlation(table), table.n_rows, penalty)


def _codes(table: Table) -> I32Matrix:
    if measured := [c.name for c in table.columns if c.type is ColumnType.CONTINUOUS]:
        raise HeadwaterError(
            f"This score needs categories, but {listed(measured)} are continuous. "
            "Leave the score to its default, or declare those columns categorical with types."
        )
    return np.array([table.codes(at) for at in range(len(table.columns))], np.int32)


SCORES: dict[str, Callable[[Table, Penalty], Score]] = {
    "gaussian": _gaussian,
    "categorical": lambda table, penalty: CategoricalScore(_codes(table), penalty),
    "bdeu": lambda table, penalty: CategoricalScore(_codes(table), penalty, _BDEU_PRIOR),
}


def default_score(table: Table) -> str:
    return "bdeu" if all(column.type.has_levels for column in table.columns) else "gaussian"


def build_score(table: Table, score: str | ScoreFunction, penalty: float | None) -> Score:
    if callable(score):
        if penalty is not None:
            raise HeadwaterError("A score function brings its own penalty. Leave penalty out.")
        return CustomScore(score, table.names, table.n_rows)
    if score not in SCORES:
        raise unknown("score", score, SCORES)
    if gaps := np.flatnonzero(np.isnan(table.values.sum(axis=1))).tolist():
        raise HeadwaterError(
            f"{listed(table.names[at] for at in gaps)} have missing cells. Fill them, or exclude "
            "those columns."
        )
    return SCORES[score](table, Penalty.choose(penalty, table.n_rows, len(table.columns)))
