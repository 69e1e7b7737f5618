"""The default method."""

from dataclasses import dataclass

from headwater.methods.order import Order


@dataclass(frozen=True, kw_only=True)
class Auto(Order):
    name = "auto"
    summary = "The default: the order search, with the score chosen from the column types."
