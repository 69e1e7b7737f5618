"""Every command as a whole process, cold and warm, beside the same call from Python."""

import math
import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

import headwater as hw
from benchmarks.bench import Row, Target
from benchmarks.command_inputs import Inputs
from benchmarks.processes import OVER_CAP
from benchmarks.program import COLD_BOUND, WARM_BOUND, time_program
from benchmarks.worker import _timed
from headwater.export import load_any

#: Columns and rows.
SIZES = {"small": (8, 200), "usual": (20, 2000), "10×": (20, 20_000)}
#: The most that ten times the input may multiply the Python call's time by.
_GROWTH = 15


class Command(NamedTuple):
    #: Braces name an attribute of `Inputs`.
    words: str
    call: Callable[[Inputs], object]


def _method(name: str, data: str = "table", **options) -> Command:
    flags = "".join(f" --{option} {value}" for option, value in options.items())
    return Command(
        f"discover {{{data}}} --method {name}{flags}",
        lambda i: hw.discover(getattr(i, data), name, **options),
    )


def _classifier(inputs: Inputs):
    return import_module("headwater.vision").CIRL.load(inputs.classifier)


COMMANDS = {
    "discover": Command("discover {table}", lambda i: hw.discover(i.table)),
    "discover -o report.html": Command(
        "discover {table} -o {folder}/report.html",
        lambda i: hw.discover(i.table).save(i.folder / "report.html"),
    ),
    **{
        f"discover --method {name}": _method(name)
        for name in ("order", "ges", "mmhc", "prcs", "pc", "fci", "direct-lingam", "notears")
    },
    "discover --method pcmci": _method("pcmci", "healthy", lags=2),
    "simulate": Command(
        "simulate --variables {columns} --rows {rows} -o {folder}/drawn.parquet",
        lambda i: hw.simulate(i.columns, i.rows).data.to_parquet(i.folder / "drawn.parquet"),
    ),
    "compare": Command("compare {rival} {graph}", lambda i: hw.compare(i.rival, i.graph).summary()),
    "convert": Command(
        "convert {graph} {folder}/graph.dot",
        lambda i: load_any(i.graph).save(i.folder / "graph.dot"),
    ),
    "check": Command("check {table} {truth}", lambda i: hw.check(i.table, i.truth)),
    "effect": Command("effect {table} {x} {y}", lambda i: hw.effect(i.table, i.x, i.y)),
    "effect --graph": Command(
        "effect {table} {x} {y} --graph {truth}", lambda i: hw.effect(i.table, i.x, i.y, i.truth)
    ),
    "direction": Command(
        "direction {table} {x} {y}", lambda i: hw.direction(i.x, i.y, data=i.table)
    ),
    "roles": Command("roles {table} {x} {y}", lambda i: hw.roles(i.table, i.x, i.y)),
    "root-causes": Command(
        "root-causes {healthy} {incident}", lambda i: hw.root_causes(i.healthy, i.incident)
    ),
    "monitor fit": Command(
        "monitor fit {healthy} -o {folder}/fitted.json",
        lambda i: hw.Monitor.fit(i.healthy).save(i.folder / "fitted.json"),
    ),
    "monitor run": Command(
        "monitor run {monitor} {faulty} -o {folder}/alarms.html",
        lambda i: hw.Monitor.load(i.monitor).run(i.faulty).save(i.folder / "alarms.html"),
    ),
    "text concepts": Command(
        "text concepts {text}", lambda i: import_module("headwater.text").concept_network(i.text)
    ),
    "sequences augment": Command(
        "sequences augment {gappy} --method em", lambda i: hw.augment(i.gappy, "em").to_csv()
    ),
    "sequences graph": Command(
        "sequences graph {segments} --cells value",
        lambda i: hw.maximum_graph(i.segments, cells="value"),
    ),
    "vision cirl predict": Command(
        "vision cirl predict {classifier} {images}", lambda i: _classifier(i).predict(i.images)
    ),
}


def _arguments(command: Command, inputs: Inputs) -> list[str]:
    return [
        re.sub(r"{(\w+)}", lambda name: str(getattr(inputs, name[1])), word)
        for word in command.words.split()
    ]


def _measure(bench, name: str, command: Command, sizes: dict[str, Inputs]):
    small, rows = sizes["small"], {}
    arguments = _arguments(command, small)
    command.call(small)  # This pays for the imports, and fills the cache for the warm runs.
    if not bench.quick:
        with TemporaryDirectory() as empty:
            cold = Row([time_program(bench, f"{name}: cold", small.seed, arguments, Path(empty))])
        yield Target(f"{name}: seconds, cold", cold.mean("seconds"), "<", COLD_BOUND)
    for size, inputs in sizes.items():
        label, arguments = f"{name}: {size}", _arguments(command, inputs)
        seconds = _timed(lambda inputs=inputs: command.call(inputs))[1]
        whole = time_program(bench, label, inputs.seed, arguments)
        rows[size] = Row([whole, bench.record(label, "python", inputs.seed, {"seconds": seconds})])
    yield Target(f"{name}: seconds, warm", rows["small"].mean("seconds"), "<", WARM_BOUND)
    if not bench.quick:
        growth = rows["10×"].mean("seconds", "python") / rows["usual"].mean("seconds", "python")
        yield Target(f"{name}: growth", growth, "≤", _GROWTH)


def run(bench):
    """Each figure is one run, on the first seed."""
    bench.origin = "`benchmarks/command_inputs.py`"
    with TemporaryDirectory() as folder:
        sizes = {
            size: Inputs(Path(folder, str(SIZES[size][1])), bench.seeds[0], *SIZES[size])
            for size in bench.size(SIZES, ["small"])
        }
        for name, command in COMMANDS.items():
            if re.search(bench.rows, name):
                yield from _measure(bench, name, command, sizes)


def _cell(run) -> str:
    if run.note:
        return "cap" if OVER_CAP in run.note else "failed"
    return "" if math.isnan(run.seconds) else f"{run.seconds:.{2 + (run.seconds >= 1)}g}"


def digest(summary):
    """A line for each command: its seconds at each size, with the Python call's in brackets."""
    lines = {}
    for label, runs in summary.groupby("row", sort=False):
        name, size = label.split(": ")
        whole, *call = map(_cell, runs.itertuples())
        line = lines.setdefault(name, {"Command": f"`{name}`"})
        line[size.capitalize()] = whole + "".join(f" ({seconds})" for seconds in call if seconds)
    return pd.DataFrame(lines.values())
