"""Knowledge for a lagged table: what time itself rules out, and the user's at every lag."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from headwater.constraints import FORBIDDEN, REQUIRED, Constraints
from headwater.errors import HeadwaterError
from headwater.graph import Graph
from headwater.knowledge import Knowledge
from headwater.table.lagged import lagged_name

_LAGGED = re.compile(r"(.+)\[t-([1-9]\d{0,5})\]", re.DOTALL)


class Window(Knowledge):
    """The past is the first tier. A ban on a pair of the data's names holds at every lag.

    Nothing points into the past unless it is `modelled`. Methods that fill missing cells, or
    that allow for hidden causes, need the links within it.
    """

    present: tuple[str, ...]
    lags: int
    #: By variable, a column that stands for its drift, and so is a parent like any in the past.
    baselines: dict[str, str]
    modelled: bool
    _bans: Knowledge

    def __init__(
        self,
        present: Sequence[str],
        lags: int,
        known: Knowledge,
        baselines: dict[str, str],
        modelled: bool,
    ) -> None:
        past = [lagged_name(name, lag) for lag in range(1, lags + 1) for name in present]
        past += dict.fromkeys(baselines.values())
        super().__init__(
            tiers=[past, *(known.tiers or [present])],
            required=known.required,
            forbidden=known.forbidden,
            no_edge=known.no_edge,
            context=[*past, *known.context],
        )
        self.present, self.lags, self.baselines = tuple(present), lags, baselines
        self.modelled = modelled
        self._bans = replace(known, required=()) if known.required else known

    def constraints(self, names: Sequence[str]) -> Constraints:
        constraints, width = super().constraints(names), len(self.present)
        series = {
            lagged_name(name, lag): place
            for lag in range(self.lags + 1)
            for place, name in enumerate(self.present)
        }
        banned = np.zeros((width + 1, width + 1), bool)
        banned[:width, :width] = self._bans.constraints(self.present).links == FORBIDDEN
        origin = np.array([series.get(name, width) for name in names])
        is_present = np.array([name in self.present for name in names])
        links = constraints.links
        links[banned[np.ix_(origin, origin)] & is_present[:, None] & (links != REQUIRED)] = (
            FORBIDDEN
        )
        if not self.modelled:
            links[~is_present] = FORBIDDEN
        return constraints


def lags_among(names: Iterable[str], columns: Iterable[str]) -> dict[str, tuple[str, int]]:
    """The names such as rain[t-2], each with its column and its lag."""
    plain = set(columns)
    matches = [_LAGGED.fullmatch(name) for name in names if name not in plain]
    return {match[0]: (match[1], int(match[2])) for match in matches if match and match[1] in plain}


def lags_named(known: Knowledge, columns: Iterable[str]) -> dict[str, int]:
    """The names such as rain[t-2] in the knowledge, with their lags. Each must be a cause."""
    found = {name: lag for name, (_, lag) in lags_among(known.names, columns).items()}
    effects = [effect for _, effect in (*known.required, *known.forbidden)]
    for name in (*effects, *known.context, *(name for tier in known.tiers for name in tier)):
        if name in found:
            raise HeadwaterError(
                f"The knowledge has {name!r} in a tier, as context or as an effect. Give a lag "
                "only to the cause of a required or forbidden edge."
            )
    return found


def refuse_lagged(graph: Graph) -> Graph:
    """The graph, unless it has lags: for jobs that take each row as a separate case."""
    nodes = set(graph.nodes)
    for match in filter(None, map(_LAGGED.fullmatch, graph.nodes)):
        if match[1] in nodes and not graph.parents(match[0]):
            raise HeadwaterError(
                f"The graph is of a time series, with lagged causes such as {match[0]!r}, and "
                "here each row counts as a separate case. Give a graph without lags."
            )
    return graph
