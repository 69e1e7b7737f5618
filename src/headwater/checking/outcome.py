"""What `check` returns."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from headwater.table.reading import counted

_MOST_SHOWN = 10


@dataclass(frozen=True)
class Finding:
    """One diagnostic beside the tests, with the number behind it, which `text` explains."""

    title: str
    text: str
    is_warning: bool
    value: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Check:
    """Which of a graph's claims the data contradict.

    Attributes
    ----------
    tests : pandas.DataFrame
        A row per claim that x and y are independent given some names, most doubtful first: x, y,
        given, p_value, adjusted_p_value (Holm) and strength (a partial correlation, 0 to 1).
    baseline : str
        A sentence on how the graph compares with itself relabelled at random.
    baseline_p_value : float or None
        The share of relabellings that fit at least as well. None if there was nothing to compare.
    baseline_share, permuted_share : float or None
        The share of claims that a quick screen doubts: the graph's, and the relabellings' mean.
    baseline_informative : bool
        False if there is no baseline, or many relabellings make the same claims as the graph.
    findings : list of Finding
        Sortability, signs of hidden causes, and dependence between rows.
    notes : list of str
        What was left out, taken as hidden or sampled.
    """

    tests: pd.DataFrame
    alpha: float
    learned: bool
    rows: int
    baseline: str
    baseline_p_value: float | None
    baseline_share: float | None
    permuted_share: float | None
    baseline_informative: bool
    permutations: int
    findings: list[Finding]
    notes: list[str]

    @property
    def tested(self) -> int:
        return len(self.tests)

    @property
    def violations(self) -> pd.DataFrame:
        """The rows of `tests` that the data contradict."""
        return self.tests[self.tests["adjusted_p_value"] <= self.alpha]

    @property
    def passed(self) -> bool:
        """Whether no claim is contradicted, which also holds if none could be tested."""
        return self.violations.empty

    @property
    def summary(self) -> str:
        """The verdict in one sentence."""
        if not self.tested:
            return "No independence could be tested, so the graph remains an untested hypothesis."
        claims = f"{counted(self.tested, 'independence')} tested (family-wise level {self.alpha:g})"
        if not self.passed:
            return f"The data contradict the graph in {len(self.violations):,} of {claims}."
        caveat = (
            "the graph was fitted on these rows, so that is weak evidence and it remains a "
            "hypothesis"
            if self.learned
            else "other graphs may pass too"
        )
        return f"The data contradict the graph in none of {claims}, but {caveat}."

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain values, ready for JSON."""
        tests = [row | {"given": list(row["given"])} for row in self.tests.to_dict("records")]
        return {
            "passed": self.passed,
            "summary": self.summary,
            "tested": self.tested,
            **vars(self),
            "tests": tests,
            "violations": tests[: len(self.violations)],
            "findings": [asdict(finding) for finding in self.findings],
        }

    def __str__(self) -> str:
        lines, violations = [self.summary], self.violations
        for row in violations.head(_MOST_SHOWN).to_dict("records"):
            given = f" given {', '.join(row['given'])}" if row["given"] else ""
            lines.append(
                f"  {row['x']} and {row['y']} are dependent{given}: strength "
                f"{row['strength']:.2f}, adjusted p {row['adjusted_p_value']:.2g}"
            )
        if len(violations) > _MOST_SHOWN:
            lines.append(f"  and {len(violations) - _MOST_SHOWN:,} more")
        lines += ["", self.baseline]
        for finding in self.findings:
            lines += ["", f"{'Warning: ' * finding.is_warning}{finding.title}. {finding.text}"]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Check: {len(self.violations)} of {counted(self.tested, 'independence')} violated>"
