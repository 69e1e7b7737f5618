"""An evaluation as one HTML page, without scripts."""

from typing import TYPE_CHECKING

from headwater.covariates.simulators import SIMULATORS
from headwater.report.template import fill

if TYPE_CHECKING:
    from headwater.covariates.training.evaluation import Evaluation

_MOST_FEATURES = 15


def render_evaluation(evaluation: "Evaluation", method: str) -> str:
    """`method` is the one that is shown in detail."""
    return fill(
        "roles.html",
        ["report.css", "roles.css"],
        [],
        evaluation=evaluation,
        method=method,
        scores=evaluation.scores,
        by_role=evaluation.by_role,
        confusion=evaluation.confusion(method),
        importance=evaluation.importance.head(_MOST_FEATURES),
        simulated=evaluation.source in SIMULATORS,
    )
