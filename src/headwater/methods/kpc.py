"""PC with a kernel test."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from headwater.methods import base
from headwater.methods.pc import PC

if TYPE_CHECKING:
    from headwater.independence.custom import TestFunction


@dataclass(frozen=True, kw_only=True)
class KernelPC(PC):
    name = "kpc"
    summary = "PC with a kernel test, which sees dependence of any shape; returns the CPDAG."
    assumes = "No hidden causes, no feedback, independent rows, and faithfulness."

    test: "str | TestFunction | None" = base.TEST.field("kci")  # noqa: RUF009
