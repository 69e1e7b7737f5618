"""`headwater effect`."""

from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from headwater.cli import options as shared


def effect(
    data: shared.Data,
    treatment: Annotated[str, typer.Argument(help="The column that is changed.")],
    outcome: Annotated[str, typer.Argument(help="The column that responds.")],
    graph: Annotated[Path | None, typer.Option(help="A graph; by default it is learned.")] = None,
    knowledge: shared.KnowledgeFile = None,
    level: Annotated[str | None, typer.Option(help="The treatment's level to try.")] = None,
    baseline: Annotated[str | None, typer.Option(help="The level to compare it with.")] = None,
    outcome_level: Annotated[
        str | None, typer.Option(help="The outcome's level whose probability is measured.")
    ] = None,
    estimator: Annotated[str, typer.Option(help="auto, linear or flexible.")] = "auto",
    alpha: Annotated[float, typer.Option(help="One minus the interval's level.")] = 0.05,
    columns: shared.Columns = None,
    exclude: shared.Exclude = None,
    types: shared.Types = None,
    sheet: shared.Sheet = None,
    rows: shared.Rows = None,
    interventions: shared.Interventions = None,
    seed: Annotated[int, typer.Option(help="The seed of every random choice.")] = 0,
    threads: Annotated[int | None, typer.Option(help="Threads for the search.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the effect as JSON.")] = False,
) -> None:
    """Estimate the effect of one column on another."""
    from headwater import effects
    from headwater.export import load_any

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
        types=shared.parse_types(types),
        sheet=sheet,
        rows=rows,
        interventions=interventions,
        seed=seed,
        threads=threads,
    )
    shared.print_notes(found.notes)
    print(dumps(found.to_dict(), indent=1) if json else found)
