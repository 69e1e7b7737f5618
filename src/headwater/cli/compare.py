"""The `compare` command."""

import json
from pathlib import Path
from typing import Annotated

import typer


def compare(
    graph: Annotated[Path, typer.Argument(help="The estimate: a CSV of edges or a matrix.")],
    truth: Annotated[Path, typer.Argument(help="The true graph, in either form.")],
    distances: Annotated[
        bool | None, typer.Option(help="Compute SID and AID. By default, up to 1,000 nodes.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure a graph against the truth, matching nodes by name."""
    from headwater import metrics

    comparison = metrics.compare(graph, truth)
    for note in comparison.notes:
        typer.echo(note, err=True)
    if as_json:
        typer.echo(json.dumps(comparison.to_dict(distances)))
    else:
        typer.echo(comparison.summary(distances))
