"""The methods that take directions from the form of the mechanisms and of their noise."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from headwater.errors import HeadwaterError, listed, unknown
from headwater.methods import base

if TYPE_CHECKING:
    from headwater.control import Control
    from headwater.knowledge import Knowledge
    from headwater.result import Result
    from headwater.scores.interface import Score
    from headwater.search.functional.measured import Measured
    from headwater.search.order import Found
    from headwater.table import Table

_ADDITIVE = "No hidden causes, no feedback, independent rows, additive noise."
_REGRESSIONS = ("linear", "trees")
# The least noise, as a share of a column's spread, that the linear and the flexible scores resolve.
_FINEST_LINEAR, _FINEST_FLEXIBLE = 3e-5, 3e-3
# A LiNGAM on fewer cells ends before anyone could stop it.
_BRIEF_CELLS = 50_000
_REORDERED = (
    "Faint noise or few rows can mislead the order, so it was made to keep the colliders of a "
    "sparser graph, which fits better."
)


@dataclass(frozen=True, kw_only=True)
class Functional(base.Method):
    penalty: float | None = base.PENALTY.field()
    max_parents: int | None = base.MAX_PARENTS.field()

    def named_score(self, name: str, data: "Measured", control: "Control") -> "Score":
        from headwater.scores.choice import Recipe
        from headwater.search.learning import Learner

        recipe = Recipe(name, self.penalty, self.max_parents)
        return Learner(recipe, data.problem.constraints, 0, self.seed).score(data.table, control)


@dataclass(frozen=True, kw_only=True)
class Lingam(Functional):
    assumes = "No hidden causes, no feedback, independent rows, linear links, non-Gaussian noise."

    @abstractmethod
    def order(self, data: "Measured", control: "Control") -> tuple[list[int], list[str]]:
        """The variables with causes first, and any reasons not to trust that order."""

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.scores.residuals import EntropyScore
        from headwater.search.functional.measured import Measured, with_weights
        from headwater.search.functional.pruning import cheapest, is_better, prune, second_opinion
        from headwater.search.functional.scouting import linear_reserve

        data = Measured.of(table, knowledge, self.name)
        if data.table.n_rows <= len(table.columns):
            raise HeadwaterError(
                f"The method {self.name} needs more rows than columns, not {data.table.n_rows} "
                f"and {len(table.columns)}. Choose fewer columns, or use the default method."
            )
        score = self.named_score("gaussian", data, control)
        evidence, margin = EntropyScore(data.table, data.regressions), data.likelihood_margin()
        is_brief = data.table.n_rows * score.size < _BRIEF_CELLS
        reserves = [] if is_brief else [linear_reserve(data, score.max_parents, control)]

        def attempt(bound: "Measured") -> tuple[list[int], list[str], "Found"]:
            [(order, doubts)] = control.map(lambda own: self.order(own, control), [bound])
            return order, doubts, prune(data, order, score, control, self.seed, bool(doubts))[0]

        order, doubts, found = attempt(data)
        if not doubts and (bound := second_opinion(data, found, score, control, self.seed)):
            other, other_doubts, rival = attempt(bound)
            if is_better(rival, found, evidence, data.table.n_rows):
                order, doubts, found = other, [_REORDERED, *other_doubts], rival
        if control.stopped and (best := cheapest(score, found, *reserves)) is not found:
            order, doubts, found = best.order.tolist(), [], best
        data.refuse_noiseless(found.families, _FINEST_LINEAR, self.name)
        learned = data.weighed(score, found, evidence, margin, control)
        result = data.result(learned, self.name, self.settings(), order, control)
        result = replace(result, cost=None, notes=result.notes + doubts)
        return with_weights(result, data.regressions, found.families)


@dataclass(frozen=True, kw_only=True)
class DirectLingam(Lingam):
    """Shimizu et al. (2011), with the pairwise measure of Hyvärinen and Smith (2013)."""

    name = "direct-lingam"
    uses_correlations = False
    summary = "Order the variables by their non-Gaussian noise, causes first; gives weights."

    def order(self, data: "Measured", control: "Control") -> tuple[list[int], list[str]]:
        from headwater.search.functional.direct import direct_order

        return direct_order(data.regressions.scaled, control, data.precedes), []


@dataclass(frozen=True, kw_only=True)
class IcaLingam(Lingam):
    """Shimizu et al. (2006)."""

    name = "ica-lingam"
    uses_correlations = False
    summary = "Order the variables by independent component analysis; gives weights."

    def order(self, data: "Measured", control: "Control") -> tuple[list[int], list[str]]:
        from headwater.search.functional.ica import ica_order

        order, is_sound = ica_order(data.regressions, control, data.precedes)
        note = (
            "The independent components did not settle on a causal order, as happens with Gaussian "
            "noise or few rows per column, so the Gaussian score ordered the variables anew."
        )
        return order, [] if is_sound else [note]


@dataclass(frozen=True, kw_only=True)
class AdditiveNoise(Functional):
    name = "anm"
    uses_correlations = False
    summary = "Order the variables by kernel regressions whose residuals test as independent."
    assumes = _ADDITIVE

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.independence.kernel.noise import FEWEST_ROWS, MOST_ROWS
        from headwater.search.functional import additive
        from headwater.search.functional.measured import Measured
        from headwater.search.functional.pruning import prune
        from headwater.search.functional.scouting import Scout

        data = Measured.of(table, knowledge, self.name, FEWEST_ROWS)
        build = partial(self.named_score, "flexible", control=control)
        scout = Scout(data, build, control, self.seed)
        # The kernel regressions take only so many rows, so their regressors are picked on those.
        sample = scout.sample.sampled(MOST_ROWS, self.seed)
        picker = scout.score if sample is data else build(sample)
        if sample is not data:
            data.notes.append(f"The tests of the noise read a sample of {MOST_ROWS:,} rows.")
        evidence = additive.IndependenceScore(sample.table)
        order, undecided = additive.additive_order(evidence, picker, control, data.precedes)
        pruned = prune(scout.sample, order, scout.score, control, self.seed, undecided)
        data, score, found = scout.finish(*pruned)
        if control.stopped:
            order = found.order.tolist()
        data.refuse_noiseless(found.families, _FINEST_FLEXIBLE, self.name)
        learned = data.weighed(score, found, evidence, additive.MARGIN, control)
        result = data.result(learned, self.name, self.settings(), order, control)
        misfits = [data.table.names[node] for node in evidence.misfits(found.families, control)]
        note = (
            f"The residuals of {listed(misfits)} depend on their parents: additive noise does not "
            "fit there, so those edges are less sure. The default method assumes less."
        )
        return replace(result, cost=None, notes=result.notes + [note] * bool(misfits))


@dataclass(frozen=True, kw_only=True)
class Self(Functional):
    name = "self"
    uses_correlations = False
    summary = "Hill climbing on the likelihood of regression residuals under their own density."
    assumes = _ADDITIVE

    regression: str = base.REGRESSION.field("trees")
    tabu: int = base.TABU.field(15)
    restarts: int = base.RESTARTS.field(20)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.regression not in _REGRESSIONS:
            raise unknown("regression", self.regression, _REGRESSIONS)

    def run(self, table: "Table", knowledge: "Knowledge", control: "Control") -> "Result":
        from headwater.scores.penalty import Penalty
        from headwater.scores.residuals import SelfScore
        from headwater.search.climbing import climb
        from headwater.search.functional.measured import Measured, with_weights
        from headwater.search.functional.scouting import Scout

        def build(own: "Measured") -> "Score":
            penalty = Penalty.choose(self.penalty, own.table.n_rows, len(table.columns))
            score = SelfScore(own.table, own.regressions, penalty, self.regression == "trees")
            if self.max_parents is not None:
                score.max_parents = min(score.max_parents, self.max_parents)
            own.problem.constraints.check_room(score.max_parents, own.table.names)
            return score

        scout = Scout(Measured.of(table, knowledge, self.name), build, control, self.seed)
        known = scout.sample.problem.constraints
        found = climb(
            scout.score, known, control, tabu=self.tabu, restarts=self.restarts, seed=self.seed
        )
        data, score, found = scout.finish(found, known)
        data.refuse_noiseless(found.families, _FINEST_LINEAR, self.name)
        learned = data.weighed(score, found, score, data.likelihood_margin(), control)
        result = data.result(learned, self.name, self.settings(), None, control)
        is_linear = self.regression == "linear"
        return with_weights(result, data.regressions, found.families) if is_linear else result
