"""What the benchmarks share: the public data, printing a figure, and timing a command.

Run each benchmark from the project's root, as `python -m benchmarks.NAME`. Importing one reads no data.
"""

import compileall
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, SupportsFloat, TypeVar

import psutil

import meibodesk
from meibodesk.arrays import Array
from meibodesk.formats.pictures.images import read_picture
from meibodesk.formats.pictures.masks import read_mask
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.geometry.raster import Size
from meibodesk.starting import collect_rarely
from meibodesk.study.folder import Study

if TYPE_CHECKING:
    from torch import Tensor

    from meibodesk.models.lids.model import LidModel

Result = TypeVar("Result")

DATA = Path(os.environ.get("MEIBODESK_DATA", Path(__file__).parents[2] / "shared" / "data"))
MGD1K = DATA / "mgd1k"

MEMORY_POLL_SECONDS = 0.1


class Cost(NamedTuple):
    """The time that something took by the clock, and the resident memory that it used."""

    seconds: float
    megabytes: float


def graded_lids(split: str) -> list[dict[str, str]]:
    """Returns a row for each of MGD-1K's lids in the split, with its image, subject, eye, lid and grades."""
    with (MGD1K / split / "grades.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def labelled(split: str, name: str) -> tuple[Array, Annotation]:
    """Returns the pixels of one of MGD-1K's images, and its published eyelid and glands."""
    pixels = read_picture(MGD1K / split / "images" / name).pixels
    layers = {}
    for layer in (Layer.EYELID, Layer.GLANDS):
        mask_path = MGD1K / split / layer / f"{Path(name).stem}.png"
        layers[layer] = read_mask(mask_path, layer, Size(*pixels.shape))
    return pixels, Annotation(layers)


def network_inputs(model: "LidModel", pixels: Array) -> list[tuple[str, "Tensor"]]:
    """Draws the picture, and returns each call of the networks: "finder" or "tracer", and the tensor it was given."""
    calls = []

    def record(part: str, _module: object, arguments: tuple["Tensor", ...]) -> None:
        calls.append((part, arguments[0]))

    with ExitStack() as hooks:
        for part in ("finder", "tracer"):
            module = model.drawing_network.get_submodule(part)
            hooks.enter_context(module.register_forward_pre_hook(partial(record, part)))
        model.draw(pixels)
    return calls


def report(name: str, figure: SupportsFloat, at_least: float | None = None, at_most: float | None = None) -> None:
    """Prints a figure with its targets, and marks it if it misses one."""
    value = float(figure)
    targets = []
    missed = False
    if at_least is not None:
        targets.append(f"at least {at_least:g}")
        missed |= value < at_least
    if at_most is not None:
        targets.append(f"at most {at_most:g}")
        missed |= value > at_most

    line = f"{name:62}{value:9.3f}  {', '.join(targets)}"
    if missed:
        line += "  MISSED"
    print(line, flush=True)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Gives an empty folder, and deletes it afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def scratch_study() -> Iterator[Study]:
    """Gives an empty study, and deletes it afterwards, together with any files that were put beside its folder."""
    with scratch_folder() as scratch, Study.open_or_create(scratch / "study") as study:
        yield study


def run_to_end(steps: Generator[object, None, Result]) -> Result:
    """Runs a generator, ignores the progress that it yields, and returns what it returns."""
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value


def run_as_installed() -> None:
    """Makes timings match an installed MeiboDesk's, by compiling its modules and collecting garbage as it does."""
    collect_rarely()
    compileall.compile_dir(Path(meibodesk.__file__).parent, quiet=1)


def run_command(*arguments: object) -> Cost:
    """Runs `meibodesk` with these arguments, as `run_python` does."""
    return run_python("-m", "meibodesk", *arguments)


def run_python(*arguments: object, folder: Path | None = None) -> Cost:
    """Runs Python in a folder, and returns its time and its peak memory, with its helpers'. Exits if it fails."""
    started = time.perf_counter()
    process = psutil.Popen([sys.executable, *map(str, arguments)], cwd=folder, stdout=subprocess.DEVNULL)
    peak_bytes = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in (process, *process.children())))
        with suppress(psutil.TimeoutExpired):
            process.wait(MEMORY_POLL_SECONDS)
    if process.returncode:
        sys.exit(f"python {' '.join(map(str, arguments))} failed")
    return Cost(seconds=time.perf_counter() - started, megabytes=peak_bytes / 1e6)
