"""Telling a graph's hidden variables from its misspelt ones."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from headwater.errors import HeadwaterError

_LIKENESS = 0.8


def refuse_misspelt(hidden: Iterable[str], columns: Collection[str]) -> None:
    """Refuse a node with no column whose name is close to a column's.

    Taking it as hidden would give a confident answer about a graph that nobody meant.
    """
    by_folded = {name.casefold(): name for name in columns}
    for node in hidden:
        for near in get_close_matches(node.casefold(), by_folded, cutoff=_LIKENESS):
            # x1 and x12 are members of a series, not spellings of one name.
            if near == node.casefold() or _letters(near) != _letters(node.casefold()):
                raise HeadwaterError(
                    f"The graph's node {node!r} is not a column. Did you mean "
                    f"{by_folded[near]!r}? If it is a hidden variable, name it less like a column."
                )


def _letters(name: str) -> str:
    return "".join(character for character in name if not character.isdigit())
