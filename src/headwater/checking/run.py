"""`check`: from data and a graph to a verdict."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Unpack

import numpy as np
import pandas as pd

from headwater.blas import single_threaded
from headwater.checking.baseline import compare_with_relabellings
from headwater.checking.claims import Claim, local_claims
from headwater.checking.features import Features
from headwater.checking.hidden import one_factor_groups, unexplained_pairs
from headwater.checking.independence import evidence, holm
from headwater.checking.matching import named_columns, one_dag
from headwater.checking.outcome import Check
from headwater.checking.rows import row_findings
from headwater.checking.screen import Screen
from headwater.checking.sortability import sortability_findings
from headwater.errors import HeadwaterError
from headwater.graph import GraphLike, as_graph
from headwater.result import Result, table_choices
from headwater.table import load_table
from headwater.table.options import TableOptions, table_options
from headwater.table.reading import counted
from headwater.window import refuse_lagged

MOST_OTHERS = 100
MOST_ROWS, MOST_CELLS, ALWAYS_ROWS = 10_000, 1_000_000, 1000


def check(
    data: object,
    graph: GraphLike,
    *,
    alpha: float = 0.05,
    seed: int = 0,
    learned: bool = False,
    **reading: Unpack[TableOptions],
) -> Check:
    """Test the independences that a graph implies against data.

    Parameters
    ----------
    data
        A table in any form that `discover` takes.
    graph
        A DAG, PDAG or PAG in any form, or a result. A node with no column is a hidden variable.
    alpha : float
        The highest chance that a true graph fails.
    seed : int
        For the relabelled graphs, and the sample of a long table.
    learned : bool
        Whether the graph was fitted on these rows. A result is taken to be.
    columns, exclude, types, sheet, rows, interventions
        As for `discover`.

    Examples
    --------
    >>> from headwater import simulate
    >>> data, chain = simulate(graph=[("a", "b"), ("b", "c")])
    >>> check(data, chain).passed, check(data, [("a", "b"), ("c", "b")]).passed
    (True, False)
    """
    _refuse_bad_options(alpha, seed, graph)
    drawn = refuse_lagged(as_graph(graph))
    choices = table_choices(graph, data, **table_options(reading))
    loaded = load_table(data, keep=drawn.nodes, **choices)
    left_out = () if choices["exclude"] is None else choices["exclude"]
    whole, notes = named_columns(loaded, drawn, set(map(str, left_out)))
    dag = one_dag(drawn, whole.names)
    notes = [*loaded.notes, *notes]
    linear = whole.from_covariance
    rng = np.random.default_rng(seed)

    table, most = whole, min(MOST_ROWS, max(ALWAYS_ROWS, MOST_CELLS // len(whole.columns)))
    if linear:
        notes.append("The data are a covariance matrix, so only linear dependence was tested.")
    elif whole.n_rows > most:
        table = whole.sample(most, rng)
        notes.append(f"The tests used a random {most:,} of the {whole.n_rows:,} rows.")
    # With interventions, the two sides of a claim are tested on different rows.
    claims = local_claims(dag, table.names, both_ways=table.intervened is not None)
    with single_threaded():
        features = Features.of(table, linear)
        screen = Screen(features, alpha)
        tests = _test(features, screen, claims, table.names, notes)
        baseline = compare_with_relabellings(
            screen, claims if len(tests) else [], dag, table.names, rng
        )
        findings = [
            *sortability_findings(table, drawn, rng),
            unexplained_pairs(tests[tests["adjusted_p_value"] <= alpha], dag),
            one_factor_groups(table, dag),
            *(() if linear else row_findings(whole)),
        ]
    learned = learned or isinstance(graph, Result)
    caveat = " A graph fitted on these rows is expected to do well here."
    return Check(
        tests=tests,
        alpha=float(alpha),
        learned=learned,
        rows=table.n_rows,
        baseline=baseline.text + caveat * (learned and baseline.informative),
        baseline_p_value=baseline.p_value,
        baseline_share=baseline.share,
        permuted_share=baseline.permuted_share,
        baseline_informative=baseline.informative,
        permutations=baseline.permutations,
        findings=findings,
        notes=notes,
    )


def _refuse_bad_options(alpha: object, seed: object, graph: object) -> None:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise HeadwaterError(f"alpha is {alpha!r}. Give a number between 0 and 1, such as 0.05.")
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise HeadwaterError(f"seed is {seed!r}. Give a whole number, 0 or more.")
    if isinstance(graph, Result) and graph.options.get("target") is not None:
        raise HeadwaterError(
            "This result has only the edges at its target, so a missing edge claims nothing. "
            "Check a result found without target."
        )


def _test(
    features: Features,
    screen: Screen,
    claims: Sequence[Claim],
    names: Sequence[str],
    notes: list[str],
) -> pd.DataFrame:
    """The frame of tests. Notes on what was not tested are appended."""
    records: list[tuple[str, str, tuple[str, ...], float, float]] = []
    for claim in claims:
        narrowed = screen.narrowed(claim, MOST_OTHERS)
        given = tuple(names[place] for place in claim.given)
        p_values, strengths = evidence(features, narrowed)
        records += [
            (names[other], names[claim.node], given, p_value, strength)
            for other, p_value, strength in zip(narrowed.others, p_values, strengths, strict=True)
        ]
    tests = pd.DataFrame(records, columns=["x", "y", "given", "p_value", "strength"])
    tests = tests.astype({"p_value": float, "strength": float}).dropna()
    tests = tests.sort_values(["p_value", "strength"], ascending=[True, False], ignore_index=True)
    # The screen chose by the data, so what it passed over still counts towards the family.
    screened = sum(len(claim.others) for claim in claims) - len(records)
    tests.insert(4, "adjusted_p_value", holm(tests["p_value"].to_numpy(), len(tests) + screened))
    if screened:
        notes.append(
            f"Each variable was tested against the {MOST_OTHERS} others that a quick screen "
            f"doubted most, which passed over {counted(screened, 'independence')}."
        )
    if skipped := len(records) - len(tests):
        notes.append(
            f"{counted(skipped, 'independence')} could not be tested: too few complete rows, or "
            "a variable that the conditioning set fixes exactly."
        )
    return tests
