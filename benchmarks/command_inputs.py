"""The files that the `commands` suite gives to each command, written when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import headwater as hw
from benchmarks.planted import planted
from benchmarks.tables import with_gaps
from headwater.simulation.plants import random_plant

_SENTENCES = ("{} causes {}.", "Some say that {} leads to {}.", "We saw {} and {} last week.")
_SYLLABLES = [first + second for first in "bdklmprt" for second in "aiou"]


@dataclass
class Inputs:
    folder: Path
    seed: int
    columns: int
    rows: int

    def __post_init__(self):
        self.folder.mkdir()

    def _csv(self, name, frame):
        frame.to_csv(path := self.folder / f"{name}.csv", index=False, float_format="%.6g")
        return path

    def _saved(self, name, thing):
        thing.save(path := self.folder / name)
        return path

    @cached_property
    def _drawn(self):
        return hw.simulate(self.columns, self.rows, noise="non-gaussian", seed=self.seed)

    @cached_property
    def table(self):
        return self._csv("table", self._drawn.data)

    @cached_property
    def gappy(self):
        return self._csv("gappy", with_gaps(lambda _: self._drawn, 0.1)(self.seed)[0])

    @cached_property
    def truth(self):
        return self._saved("truth.json", self._drawn.graph)

    @property
    def x(self):
        return self._drawn.graph.edges[0].source

    @property
    def y(self):
        return self._drawn.graph.edges[0].target

    def _random_graph(self, name, seed):
        return self._saved(name, hw.simulate(self.rows // 20, 10, seed=seed).graph)

    @cached_property
    def graph(self):
        return self._random_graph("graph.json", self.seed)

    @cached_property
    def rival(self):
        return self._random_graph("rival.json", self.seed + 1)

    @cached_property
    def _plant(self):
        return random_plant(self.columns, seed=self.seed)

    @cached_property
    def healthy(self):
        return self._csv("healthy", self._plant.run(self.rows, seed=self.seed))

    @cached_property
    def faulty(self):
        fault = self._plant.random_fault(self.rows // 2, "step", self.seed)
        return self._csv("faulty", self._plant.run(self.rows, fault, self.seed + 1))

    @cached_property
    def incident(self):
        return self._csv("incident", pd.read_csv(self.faulty).tail(self.rows // 20))

    @cached_property
    def monitor(self):
        return self._saved("monitor.json", hw.Monitor.fit(self.healthy, progress=False))

    @cached_property
    def text(self):
        rng = np.random.default_rng(self.seed)
        words = ["".join(parts) for parts in rng.choice(_SYLLABLES, (self.rows // 20, 3))]
        lines = [rng.choice(_SENTENCES).format(*pair) for pair in rng.choice(words, (self.rows, 2))]
        (path := self.folder / "notes.txt").write_text("\n".join(map(str.capitalize, lines)))
        return path

    @cached_property
    def segments(self):
        sequences = planted("value", max(self.rows // 10, 50), self.seed).sequences
        owners = np.repeat(np.arange(len(sequences)), [*map(len, sequences)])
        frame = pd.DataFrame(np.vstack(sequences)).add_prefix("e")
        return self._csv("segments", frame.assign(sequence=owners))

    @cached_property
    def images(self):
        """Noise, as DOMAIN/CLASS/image."""
        from PIL import Image

        rng = np.random.default_rng(self.seed)
        for number in range(self.rows // 10):
            path = self.folder / f"images/{number % 2}/{number // 2 % 2}/{number}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(256, size=(32, 32, 3), dtype=np.uint8)).save(path)
        return self.folder / "images"

    @cached_property
    def classifier(self):
        """Barely trained, since a prediction takes as long whatever the weights."""
        from headwater.vision import CIRL

        return self._saved("cirl.safetensors", CIRL.train(self.images, steps=1, progress=False))
