"""`headwater effect`."""

import sys
from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.discover import _parse_types


def effect(
    data: Annotated[Path, typer.Argument(help="The table: CSV, Excel, Parquet and the like.")],
    treatment: Annotated[str, typer.Argument(help="The column that is changed.")],
    outcome: Annotated[str, typer.Argument(help="The column that responds.")],
    graph: Annotated[Path | None, typer.Option(help="A graph; by default it is learned.")] = None,
    knowledge: Annotated[Path | None, typer.Option(help="A file of tiers and edges.")] = None,
    level: Annotated[str | None, typer.Option(help="The treatment's level to try.")] = None,
    baseline: Annotated[str | None, typer.Option(help="The level to compare it with.")] = None,
    outcome_level: Annotated[
        str | None, typer.Option(help="The outcome's level whose probability is measured.")
    ] = None,
    estimator: Annotated[str, typer.Option(help="auto, linear or flexible.")] = "auto",
    alpha: Annotated[float, typer.Option(help="One minus the interval's level.")] = 0.05,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column to use; repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column to leave out; repeatable.")
    ] = None,
    types: Annotated[
        list[str] | None, typer.Option(metavar="NAME=TYPE", help="A column's type; repeatable.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet.")] = None,
    rows: Annotated[
        int | None, typer.Option(metavar="N", help="The sample size of a covariance matrix.")
    ] = None,
    interventions: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The column that names each row's set variables."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of every random choice.")] = 0,
    threads: Annotated[int | None, typer.Option(help="Threads for the search.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the effect as JSON.")] = False,
) -> None:
    """Estimate the effect of one column on another."""
    from headwater import effects
    from headwater.export.result_json import load_any

    found = effects.effect(
        data,
        treatment,
        outcome,
        graph and load_any(graph),
        knowledge=knowledge,
        level=level,
        baseline=baseline,
        outcome_level=outcome_level,
        estimator=estimator,
        alpha=alpha,
        columns=columns or None,
        exclude=exclude or None,
        types=_parse_types(types or []),
        sheet=sheet,
        rows=rows,
        interventions=interventions,
        seed=seed,
        threads=threads,
    )
    for note in found.notes:
        print(f"Note: {note}", file=sys.stderr)
    print(dumps(found.to_dict(), indent=1) if json else found)
