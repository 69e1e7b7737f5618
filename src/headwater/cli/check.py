"""The `check` command."""

import json
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli.discover import _parse_types


def check(
    data: Annotated[Path, typer.Argument(help="The table: CSV, Excel, Parquet and the like.")],
    graph: Annotated[Path, typer.Argument(help="The graph's file.")],
    alpha: Annotated[
        float, typer.Option(help="The highest chance that a true graph fails.")
    ] = 0.05,
    seed: Annotated[int, typer.Option(help="For relabelled graphs and samples of rows.")] = 0,
    learned: Annotated[
        bool, typer.Option("--learned", help="The graph was fitted on these rows.")
    ] = False,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column to use; repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column to leave out; repeatable.")
    ] = None,
    types: Annotated[
        list[str] | None, typer.Option(metavar="NAME=TYPE", help="A column's type; repeatable.")
    ] = None,
    interventions: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The column that names each row's set variables."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Test the independences that a graph implies against a table."""
    from headwater import checking

    outcome = checking.check(
        data,
        graph,
        alpha=alpha,
        seed=seed,
        learned=learned,
        columns=columns or None,
        exclude=exclude or None,
        types=_parse_types(types or []),
        interventions=interventions,
    )
    for note in outcome.notes:
        typer.echo(f"Note: {note}", err=True)
    typer.echo(json.dumps(outcome.to_dict()) if as_json else str(outcome))
