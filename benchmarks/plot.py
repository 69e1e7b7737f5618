"""A suite's means as bars, a panel for each figure: `python -m benchmarks.plot SUITE.csv`."""

import sys
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

_PANELS = {
    "seconds": "Seconds",
    "peak_mb": "Peak memory, MB",
    "errors": "Errors",
    "shd_cpdag": "SHD between CPDAGs",
}


def plot(path: Path) -> None:
    means = pd.read_csv(path).dropna(subset="seconds")
    panels = [name for name in _PANELS if name in means]
    rows, contenders = means["row"].unique(), means["contender"].unique()
    height = 1.5 + len(rows) * (0.2 + 0.1 * len(contenders))
    figure = Figure(figsize=(4 + 3 * len(panels), height), layout="constrained")
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axis, name in zip(axes, panels, strict=True):
        bars = means.pivot(index="row", columns="contender", values=name).loc[rows, contenders]
        bars.plot.barh(ax=axis, legend=False, width=0.8, logx=name == "seconds")
        axis.set(title=_PANELS[name], ylabel="")
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path.with_suffix(".png"), dpi=120)


if __name__ == "__main__":
    plot(Path(sys.argv[1]))
