"""Setting aside the columns that only repeat others: copies, relabellings and sums."""

from collections.abc import Container, Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from headwater.blas import single_threaded
from headwater.errors import listed
from headwater.table import screening
from headwater.table.model import FEWEST_COLUMNS, ColumnType, Table
from headwater.table.relations import Relation, find_relation


def without_redundant_columns(table: Table, wanted: Container[str]) -> Table:
    """The table less one column of each exact relation, unless all its columns are `wanted`."""
    if len(table.columns) < FEWEST_COLUMNS:
        return table
    sieve = _Sieve(table, wanted)
    with single_threaded():
        allowed = cache(lambda: screening.allowances(table))
        sieve.settle(screening.possible_relabellings(table), linear=False)
        sieve.settle(screening.possible_copies(table, allowed))
        while sieve.settle(screening.possible_sums(table, allowed, sieve.kept)):
            pass  # a relation may have been hidden behind a column that has now gone
    if not sieve.notes:
        return table
    rest = table.select(np.flatnonzero(sieve.kept).tolist()) if sieve.reasons else table
    set_aside = {**table.set_aside, **sieve.reasons}
    return replace(rest, notes=(*table.notes, *sieve.notes), set_aside=set_aside)


class _Sieve:
    def __init__(self, table: Table, wanted: Container[str]) -> None:
        self.table, self.wanted = table, wanted
        self.kept = np.ones(len(table.columns), bool)
        self.reasons: dict[str, str] = {}
        self.notes: list[str] = []
        self._settled: set[frozenset[int]] = set()

    def settle(self, leads: Iterable[screening.Members], linear: bool = True) -> bool:
        """Act on the leads that prove true, and say whether a column went."""
        before, unclear = len(self.reasons), []
        for members in leads:
            if not self._is_open(members):
                continue
            if (relation := find_relation(self.table, members, linear)) is None:
                continue
            if len(relation.members) == 2 or relation.total is not None or relation.has_fixed_sum:
                self._resolve(relation)
            else:
                unclear.append(relation)
        # Two sums that share a part make one with no total, which goes when they are resolved.
        if len(self.reasons) == before:
            for relation in unclear:
                self._resolve(relation)
        return len(self.reasons) > before

    def _is_open(self, members: screening.Members) -> bool:
        return bool(self.kept[list(members)].all()) and frozenset(members) not in self._settled

    def _resolve(self, relation: Relation) -> None:
        if not self._is_open(relation.members):
            return
        self._settled.add(frozenset(relation.members))
        names = self.table.names
        spare = max(relation.members, key=lambda member: self._dispensability(member, relation))
        name, formula = names[spare], relation.solved_for(spare, names)
        # To drop a part in favour of a wanted total would hide one of that total's causes.
        explains_total = len(relation.members) > 2 and relation.total not in (None, spare)
        if name in self.wanted or explains_total or self.kept.sum() == FEWEST_COLUMNS:
            self.notes.append(
                f"Columns {listed(names[at] for at in relation.members)} were all kept, "
                f"although {formula}. The data cannot tell their edges apart."
            )
            return
        kind = "a duplicate" if len(relation.members) == 2 else "determined by other columns"
        self.kept[spare], self.reasons[name] = False, f"{kind} ({formula})"
        self.notes.append(f"Column {name!r} was set aside: it is {self.reasons[name]}.")

    def _dispensability(self, member: int, relation: Relation) -> tuple[object, ...]:
        """The rule: of a relation's members, the one that ranks highest here is set aside."""
        column = self.table.columns[member]
        rank = (
            column.name not in self.wanted,
            member == relation.total,
            np.count_nonzero(np.isnan(self.table.values[member])),
        )
        if len(relation.members) > 2:
            return *rank, round(relation.share(member), 6), column.name
        is_code = column.type is not ColumnType.CATEGORICAL
        return *rank, is_code, member
