"""What the benchmarks share. Run each from the project's root: `python -m benchmarks.NAME`."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from meibodesk.arrays import Array
from meibodesk.formats.images import read_picture
from meibodesk.formats.masks import read_mask
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.raster import Size

DATA = Path(os.environ.get("MEIBODESK_DATA", Path(__file__).parents[2] / "shared" / "data"))
MGD1K = DATA / "mgd1k"


def graded_lids(split: str) -> list[dict[str, str]]:
    with (MGD1K / split / "grades.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def labelled(split: str, name: str) -> tuple[Array, Annotation]:
    pixels = read_picture(MGD1K / split / "images" / name).pixels
    masks = {layer: MGD1K / split / layer / f"{Path(name).stem}.png" for layer in (Layer.EYELID, Layer.GLANDS)}
    return pixels, Annotation({layer: read_mask(path, layer, Size(*pixels.shape)) for layer, path in masks.items()})


def report(name: str, value: float, at_least: float | None = None, at_most: float | None = None) -> None:
    target = f"at least {at_least:g}" if at_least is not None else "" if at_most is None else f"at most {at_most:g}"
    missed = (at_least is not None and value < at_least) or (at_most is not None and value > at_most)
    print(f"{name:62}{value:9.3f}  {target}{'  MISSED' if missed else ''}", flush=True)


def run_command(*arguments: object) -> tuple[float, float]:
    """Runs `meibodesk`, and gives its seconds and its most memory in MB."""
    started, most = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "meibodesk", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        most = max(most, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"meibodesk {arguments[0]} failed")
    return time.perf_counter() - started, most / 1e6
