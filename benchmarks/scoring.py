"""Accuracy: each function gives the figures for one graph, from (graph, truth, data)."""

import math

import numpy as np

import headwater as hw
from headwater.graph import Kind


def _compared(*names: str):
    def score(graph, truth, _data):
        comparison = hw.compare(graph, truth)
        values = {name: getattr(comparison, name) for name in names}
        return {name: math.nan if value is None else value for name, value in values.items()}

    return score


errors = _compared("errors", "f1")
shd = _compared("shd_cpdag")


def lagged_errors(graph, truth, data):
    """The errors among the links from the past, for a peer that seeks none within a step."""
    lagged = [edge for edge in graph.edges if edge.source not in data.columns]
    return errors(hw.Graph(graph.nodes, lagged), truth[truth["lag"] > 0], data)


def bic(graph, _truth, data):
    """The Gaussian BIC at penalty 2, up to a constant; lower is better. Plain least squares."""
    try:
        dag = hw.PDAG(graph.nodes, graph.edges).extension()
    except hw.HeadwaterError:
        return {"bic": math.nan}
    values = data[list(dag.nodes)].to_numpy(float)
    values = values - values.mean(axis=0)
    rows, total = len(values), 0.0
    for node, y in zip(dag.nodes, values.T, strict=True):
        x = values[:, [dag.position(parent) for parent in dag.parents(node)]]
        residual = y - x @ np.linalg.lstsq(x, y)[0]
        total += rows * math.log(residual.var() / y.var()) + 2 * math.log(rows) * x.shape[1]
    return {"bic": total}


def arrows(graph, truth, _data):
    """The arrows drawn along and against the truth's; edges that it lacks do not count."""
    true = {edge[:2] for edge in truth.edges}
    drawn = {edge[:2] for edge in graph.edges if edge.kind is Kind.DIRECTED}
    against = {(target, source) for source, target in drawn - true}
    return {"right_arrows": len(drawn & true), "wrong_arrows": len(against & true)}
