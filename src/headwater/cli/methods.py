"""`headwater methods`."""

from typing import Annotated

import typer

from headwater.methods.registry import METHODS


def methods(
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown table.")] = False,
) -> None:
    """List the methods, with their assumptions and options."""
    if markdown:
        print("| Method | What it is | Assumes | Options |\n| --- | --- | --- | --- |")
    for name, method in METHODS.items():
        if markdown:
            options = ", ".join(f"`{option}`" for option in method.options())
            print(f"| `{name}` | {method.summary} | {method.assumes} | {options} |")
        else:
            flags = " ".join(
                f"--{option.replace('_', '-')}"
                for option in method.options()
                if option != "executor"
            )
            print(f"{name}\n  {method.summary}\n  Assumes: {method.assumes}\n  Options: {flags}")
