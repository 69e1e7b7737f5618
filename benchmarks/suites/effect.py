"""Effects: how often the 95% intervals cover, with the true graph and with learned ones."""

import time

import numpy as np
import pandas as pd

from benchmarks.bench import Target
from headwater.effects import effect

GRAPH = [("a", "x"), ("b", "x"), ("c", "x"), ("a", "y"), ("b", "y"), ("d", "y"), ("x", "y")]
MODELS = ("linear", "nonlinear confounding", "heteroscedastic", "binary, varying effect")


def draw(model, rows, seed):
    """A table from GRAPH in which the effect of x on y is 1."""
    rng = np.random.default_rng([seed, MODELS.index(model)])
    a, b, c, d, u, v = rng.normal(size=(6, rows))
    x = 0.8 * a - 0.6 * b + 0.5 * c + u
    y = x + a + b + 0.5 * d + v
    if model == "nonlinear confounding":
        x = np.sin(2 * a) + np.abs(b) + 0.5 * a * b + 0.5 * c + u
        y = x + 2 * np.tanh(2 * a) + 0.5 * b**2 + 0.5 * a * b + 0.5 * d + v
    elif model == "heteroscedastic":
        y += v * (np.abs(x) - 0.7)
    elif model == "binary, varying effect":
        x = 1.0 * (rng.logistic(size=rows) < 0.6 * a + np.cos(1.5 * b) - 0.3 + 0.5 * c)
        y = x * (0.5 + a + 0.5 * b**2) + a + np.abs(b) + 0.5 * d + v
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "x": x, "y": y})


def _coverage(bench, label, model, graph, repeats):
    start, first = time.perf_counter(), bench.seeds[0] * repeats
    low, high = np.transpose(
        [
            effect(draw(model, 1000, seed), "x", "y", graph, threads=1, progress=False).interval
            for seed in range(first, first + repeats)
        ]
    )
    seconds = (time.perf_counter() - start) / repeats
    covered = float(np.mean((low <= 1) & (high >= 1)))
    figures = {"seconds": seconds, "coverage": covered, "width": float(np.median(high - low))}
    bench.record(f"{model}, {label}, {repeats} tables", "headwater", bench.seeds[0], figures)
    return covered


def run(bench):
    effect(draw(MODELS[1], 200, 0), "x", "y", progress=False)
    for model, repeats in zip(MODELS, (2000, 1000, 2000, 800), strict=True):
        covered = _coverage(bench, "true graph", model, GRAPH, bench.size(repeats, 5))
        yield Target(f"Coverage with the true graph, {model}", covered, "≥", 0.93)
        yield Target(f"Coverage with the true graph, {model}", covered, "≤", 0.97)
    for model in MODELS:
        _coverage(bench, "learned graph", model, None, bench.size(50, 1))
