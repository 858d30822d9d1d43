"""Rendering a mesh's training views into a file, as a job that can be sent to another process."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from meibodesk.arrays import Array, write_array
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces


@dataclass(frozen=True)
class RenderViews:
    """So many random views of a mesh. `function` is given it, whether it is an upper jaw, and the `count`."""

    function: Callable[[ScanWithPlaces, bool, int, Generator], Array]
    count: int


@dataclass(frozen=True)
class Render:
    """The job of rendering one mesh's views. Calling it writes them to `path`."""

    views: RenderViews
    mesh: ScanWithPlaces
    is_upper: bool
    seed: int
    path: Path

    def __call__(self) -> None:
        rng = np.random.default_rng(self.seed)
        write_array(self.path, self.views.function(self.mesh, self.is_upper, self.views.count, rng))
