"""How a variable comes from its causes: one method for each mechanism."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_lowercase

import numpy as np
from numpy.random import Generator

from headwater.arrays import Floats
from headwater.errors import HeadwaterError
from headwater.simulation.columns import Column, standardised
from headwater.simulation.links import curve, level_effects, network, weights
from headwater.simulation.noise import DISTRIBUTIONS, NOISES

Causes = Sequence[Column]

_MIXED_SHARES = {
    "continuous": 0.35,
    "skewed": 0.15,
    "binary": 0.15,
    "categorical": 0.15,
    "ordinal": 0.1,
    "count": 0.1,
}
_LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class Sampler:
    """Draws one column at a time.

    Parameters come from `model` and rows from `chance`, so that a seed gives the same model
    whatever the number of rows.
    """

    rows: int
    noise: str
    standardise: bool
    model: Generator
    chance: Generator

    def linear(self, causes: Causes) -> Column:
        return self._continuous(self._weighted([cause.values for cause in causes]) + self._noise())

    def additive(self, causes: Causes) -> Column:
        curves = [curve(standardised(cause.values), self.model) for cause in causes]
        return self._continuous(self._weighted(curves) + self._noise())

    def neural(self, causes: Causes) -> Column:
        if not causes:
            return self.linear(causes)
        signal = network([standardised(cause.values) for cause in causes], self.model)
        strength = np.linalg.norm(weights(self.model, len(causes)))
        return self._continuous(strength * signal + self._noise())

    def heteroscedastic(self, causes: Causes) -> Column:
        drive = standardised(self._signal(causes))
        # The spread is bounded, so that a few rows do not carry all the variance.
        spread = np.exp(self.model.uniform(0.6, 1.2) * np.tanh(drive))
        return self._continuous(self._signal(causes) + spread * self._noise())

    def categorical(self, causes: Causes) -> Column:
        levels = int(self.model.integers(2, 5))
        logits = self._logits(causes, levels)
        # Main effects and pairwise terms, since a full table grows exponentially with the causes.
        for one, other in pairwise(causes):
            table = self.model.normal(0, 0.7, (len(one.levels), len(other.levels), levels))
            logits += table[one.values, other.values]
        return self._category(logits)

    def mixed(self, causes: Causes) -> Column:
        type_ = str(self.model.choice(list(_MIXED_SHARES), p=list(_MIXED_SHARES.values())))
        if type_ == "categorical":
            return self._category(self._logits(causes, int(self.model.integers(3, 6))))
        signal = self._signal(causes)
        if type_ == "count":
            log_rate = self.model.uniform(0.3, 2.0) + 1.5 * np.tanh(standardised(signal) / 2)
            return Column(type_, self.chance.poisson(np.exp(log_rate)))
        total = signal + self._noise()
        if type_ == "continuous":
            return self._continuous(total)
        latent = standardised(total)
        if type_ == "skewed":
            skewed = np.exp(self.model.uniform(0.5, 0.9) * latent)
            return Column(type_, skewed / skewed.std() if self.standardise else skewed)
        # Effects see the rounded value, not the latent one, or the DAG would not be the truth.
        if type_ == "binary":
            return Column(type_, (latent > self.model.uniform(-0.7, 0.7)).astype(np.int64))
        cuts = np.linspace(-1.2, 1.2, self.model.integers(3, 7)) + self.model.uniform(-0.4, 0.4)
        return Column(type_, np.searchsorted(cuts, latent) + 1)

    def _noise(self) -> Floats:
        choices = NOISES[self.noise]
        distribution = DISTRIBUTIONS[choices[int(self.model.random() * len(choices))]]
        return self.model.uniform(0.6, 1.4) * distribution(self.chance, self.rows)

    def _weighted(self, terms: Sequence[Floats]) -> Floats:
        total = np.zeros(self.rows)
        for weight, term in zip(weights(self.model, len(terms)), terms, strict=True):
            total += weight * term
        return total

    def _signal(self, causes: Causes) -> Floats:
        return self._weighted([self._link(cause) for cause in causes])

    def _link(self, cause: Column) -> Floats:
        """An effect per level for a category; otherwise a line or a curve, at even odds."""
        if cause.levels:
            effects: Floats = level_effects(len(cause.levels), self.model)[cause.values]
            return effects
        values = standardised(cause.values)
        # A curve through two values is a line at best, and flat at worst.
        if cause.type == "binary" or self.model.random() < 0.5:
            return values
        return curve(values, self.model)

    def _logits(self, causes: Causes, levels: int) -> Floats:
        logits = np.tile(self.model.normal(0, 0.4, levels), (self.rows, 1))
        for cause in causes:
            strength = self.model.uniform(0.7, 1.4)
            logits += strength * np.outer(self._link(cause), level_effects(levels, self.model))
        return logits

    def _category(self, logits: Floats) -> Column:
        # The largest logit after Gumbel noise is a draw from the softmax.
        codes = np.argmax(logits + self.chance.gumbel(size=logits.shape), axis=1)
        return Column("categorical", codes, tuple(ascii_lowercase[: logits.shape[1]]))

    def _continuous(self, values: Floats) -> Column:
        # Scaling before the effects are drawn keeps variance and R² from growing with depth.
        if self.standardise:
            return Column("continuous", standardised(values))
        if np.abs(values).max() > _LARGEST_VALUE:
            raise HeadwaterError("The values grow without bound. Standardise, or lower the degree.")
        return Column("continuous", values)


MECHANISMS: dict[str, Callable[[Sampler, Causes], Column]] = {
    "linear": Sampler.linear,
    "additive": Sampler.additive,
    "neural": Sampler.neural,
    "heteroscedastic": Sampler.heteroscedastic,
    "categorical": Sampler.categorical,
    "mixed": Sampler.mixed,
}
