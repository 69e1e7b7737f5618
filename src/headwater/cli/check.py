"""The `check` command."""

import json
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli import options as shared


def check(
    data: shared.Data,
    graph: Annotated[Path, typer.Argument(help="The graph's file.")],
    alpha: Annotated[
        float, typer.Option(help="The highest chance that a true graph fails.")
    ] = 0.05,
    seed: Annotated[int, typer.Option(help="For relabelled graphs and samples of rows.")] = 0,
    learned: Annotated[
        bool, typer.Option("--learned", help="The graph was fitted on these rows.")
    ] = False,
    columns: shared.Columns = None,
    exclude: shared.Exclude = None,
    types: shared.Types = None,
    sheet: shared.Sheet = None,
    rows: shared.Rows = None,
    interventions: shared.Interventions = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Test the independences that a graph implies against a table."""
    from headwater import checking, export

    outcome = checking.check(
        data,
        export.load_any(graph),
        alpha=alpha,
        seed=seed,
        learned=learned,
        columns=columns or None,
        exclude=exclude or None,
        types=shared.parse_types(types),
        sheet=sheet,
        rows=rows,
        interventions=interventions,
    )
    shared.print_notes(outcome.notes)
    typer.echo(json.dumps(outcome.to_dict()) if as_json else str(outcome))
