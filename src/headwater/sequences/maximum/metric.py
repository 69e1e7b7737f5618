"""Learning a space in which the segments of one node lie together, whatever their sequence."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from headwater.arrays import Floats, Ints
from headwater.control import Control
from headwater.sequences.maximum.geometry import without_style
from headwater.sequences.maximum.nodes import find_centres, match

_DIMENSIONS, _STEPS, _ANCHORS, _RATE = 32, 150, 48, 0.01
_NEIGHBOURS, _MINED = 5, 4000
_ROUNDS = 2

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]
#: The segments of a batch, and which pairs of them are positive and negative.
Batch = tuple[Ints, np.ndarray, np.ndarray]


class Metric:
    """An affine map onto the unit sphere. It starts as the leading components without style."""

    def __init__(self, points: Floats, sequence: Ints, loss: Loss, device: torch.device) -> None:
        points = without_style(points, sequence)
        axes = np.linalg.eigh(points.T @ points)[1][:, ::-1]
        points = points @ axes / np.sqrt(points.var(axis=0).sum())
        # The constant keeps apart, on the sphere, points that lie in one direction from the mean.
        lifted = np.column_stack([np.ones(len(points)), points])
        self._points = torch.tensor(lifted, dtype=torch.float32, device=device)
        self._map = torch.eye(lifted.shape[1], _DIMENSIONS, device=device, requires_grad=True)
        self._loss = loss

    def embedded(self) -> Floats:
        return normalize(self._points @ self._map.detach()).cpu().double().numpy()

    def train(self, draw: Callable[[], Batch], control: Control) -> None:
        optimiser = torch.optim.Adam([self._map], _RATE)
        control.stage("Learning the metric", _STEPS)
        for _ in range(_STEPS):
            rows, *masks = (torch.as_tensor(part, device=self._map.device) for part in draw())
            optimiser.zero_grad()
            torch.autograd.backward(self._loss(normalize(self._points[rows] @ self._map), *masks))
            optimiser.step()
            control.advance()
            control.poll()


def _draws_within(group: Ints, rng: np.random.Generator) -> Callable[[Ints], Ints]:
    """A function that draws, for each given segment, one of the same group."""
    order = np.argsort(group, kind="stable")
    starts, ends = (np.searchsorted(group[order], group, side) for side in ("left", "right"))
    return lambda rows: order[rng.integers(starts[rows], ends[rows])]


def by_group(group: Ints, rng: np.random.Generator) -> Callable[[], Batch]:
    """Positives share a label or a provisional node, and negatives do not. -1 is neither."""
    known, partner = np.flatnonzero(group >= 0), _draws_within(group, rng)

    def draw() -> Batch:
        anchors = rng.choice(known, _ANCHORS)
        rows = np.concatenate([anchors, partner(anchors)])
        same = group[rows, None] == group[rows]
        return rows, same & (rows[:, None] != rows), ~same

    return draw


def by_neighbours(points: Floats, sequence: Ints, rng: np.random.Generator) -> Callable[[], Batch]:
    """A positive is a near segment of another sequence; negatives are of the anchor's own."""
    mined, sibling = rng.permutation(len(points))[:_MINED], _draws_within(sequence, rng)
    similarity = points[mined] @ points[mined].T
    similarity[sequence[mined, None] == sequence[mined]] = -np.inf
    count = min(_NEIGHBOURS, len(mined) - 1)
    nearest = mined[np.argpartition(-similarity, count)[:, :count]]

    def draw() -> Batch:
        chosen = rng.integers(len(mined), size=_ANCHORS // 2)
        pairs = np.concatenate([mined[chosen], nearest[chosen, rng.integers(count)]])
        rows = np.concatenate([pairs, sibling(pairs), sibling(pairs)])
        group = np.concatenate([chosen, chosen, -1 - np.arange(2 * len(pairs))])
        together = sequence[rows, None] == sequence[rows]
        return rows, (group[:, None] == group) & ~together, together & (rows[:, None] != rows)

    return draw


def learn_nodes(
    metric: Metric,
    sequence: Ints,
    label: Ints,
    counts: tuple[int, int],
    rng: np.random.Generator,
    control: Control,
) -> tuple[Ints, Floats]:
    """Each segment's node, or -1, and its distance from it. Labels, if any, are the nodes."""
    if label.max() >= 0:
        metric.train(by_group(label, rng), control)
        points = metric.embedded()
        centres = np.array([points[label == one].mean(axis=0) for one in range(label.max() + 1)])
        node = np.where(label >= 0, label, match(points, centres)[0])
        return node, np.linalg.norm(points - centres[node], axis=1)

    def matched() -> tuple[Ints, Floats]:
        control.stage("Finding the nodes")
        points = metric.embedded()
        return match(points, find_centres(points, *counts, rng))

    metric.train(by_neighbours(metric.embedded(), sequence, rng), control)
    for _ in range(_ROUNDS):
        metric.train(by_group(matched()[0], rng), control)
    return matched()
