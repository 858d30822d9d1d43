"""Measures importing: `python -m benchmarks.importing [IMAGES]`. The target for the time is for 1,000 images.

It times the import of images with their ROI sets, scores the guesses at what each ROI is, and times the refusal of
files that are past a limit.
"""

import sys
import time
import zipfile
from pathlib import Path

import shapely

from benchmarks.common import report, run_command, scratch_folder
from meibodesk.arrays import Array
from meibodesk.errors import MeiboDeskError
from meibodesk.formats import containers
from meibodesk.formats.pictures.images import encode
from meibodesk.layers import Layer
from meibodesk.lids.geometry.raster import Size, polygons
from meibodesk.lids.roles import guess_layers
from meibodesk.lids.synthetic.generated import GeneratedLid, generate_lid
from meibodesk.workflows.plugins.formats import outline_formats
from tests.support.foreign_files import save_roi_set

LID_SEEDS = range(8000, 8050)
TARGET_IMAGE_COUNT = 1000

# A picture's number is stamped on its corner in binary, in squares that are large enough to survive JPEG.
STAMP_BITS = 12
STAMP_SQUARE_PX = 8

EXCESSIVE_DEPTH = 40  # of nested lists or elements
FORMAT_OF_SUFFIX = {".json": "coco", ".xml": "cvat", ".zip": "imagej"}


def polygons_of(lid: GeneratedLid) -> list[tuple[Layer, shapely.Polygon]]:
    """Returns every part of every shape of the lid, with its layer. Each would be one ROI."""
    parts = []
    for layer, shape in lid.annotation.every_shape():
        parts += [(layer, polygon) for polygon in polygons(shape.outline)]
    return parts


def stamped(pixels: Array, number: int) -> Array:
    """Returns a copy of the picture with the number on its corner, so that no two pictures are the same."""
    pixels = pixels.copy()
    for bit in range(STAMP_BITS):
        left = bit * STAMP_SQUARE_PX
        pixels[:STAMP_SQUARE_PX, left : left + STAMP_SQUARE_PX] = 255 * ((number >> bit) & 1)
    return pixels


def time_import(lids: list[GeneratedLid], count: int, folder: Path) -> float:
    """Imports `count` JPEG files, each with a ROI set that has only Fiji's default names. Returns the seconds."""
    for number in range(count):
        lid = lids[number % len(lids)]
        # A slight shift makes each file's outlines its own.
        outlines = [shapely.affinity.translate(polygon, number / 1000) for _, polygon in polygons_of(lid)]
        save_roi_set(folder / "in" / f"lid{number}_RoiSet.zip", outlines)
        (folder / "in" / f"lid{number}.jpg").write_bytes(encode(stamped(lid.pixels, number), ".jpg"))

    cost = run_command("import", folder / "study", folder / "in")
    max_seconds = 60 if count == TARGET_IMAGE_COUNT else None
    report(f"import {count} images with ROI sets, s", cost.seconds, at_most=max_seconds)
    report("  most memory, MB", cost.megabytes)
    return cost.seconds


def score_guesses(lids: list[GeneratedLid]) -> None:
    """Reports how often an unnamed outline's layer is guessed right, and how often a wrong guess goes unflagged."""
    guesses = []
    wrong_guesses = []
    for lid in lids:
        true_layers, outlines = zip(*polygons_of(lid), strict=True)
        its_guesses = guess_layers(outlines, named=[], size=Size(*lid.pixels.shape))
        guesses += its_guesses
        wrong_guesses += [
            guess for guess, true in zip(its_guesses, true_layers, strict=True) if guess.layer is not true
        ]
    report(f"roles guessed right, of {len(guesses)} generated outlines", len(guesses) - len(wrong_guesses))
    report("  listed as doubtful", sum(1 for guess in guesses if guess.doubt))
    report("  wrong and not listed", sum(1 for guess in wrong_guesses if not guess.doubt))


def write_files_past_a_limit(folder: Path) -> None:
    """Writes files that must be refused. Each fault comes as late as it can, in a file as large as is allowed."""
    json_entry = b'{"image_id":1,"segmentation":[[' + b"123.45," * 200 + b'1]],"note":"a\\\\b"},'
    json_filling = json_entry * (containers.MAX_JSON_BYTES // len(json_entry) - 1)
    xml_entry = b'<polygon label="gland" points="' + b"123.45,67.89;" * 100 + b'"/>'
    xml_filling = xml_entry * (containers.MAX_XML_BYTES // len(xml_entry) - 1)
    contents = {
        "large.json": b" " * (containers.MAX_JSON_BYTES + 1),
        "deep.json": b"[" + json_filling + b"[" * EXCESSIVE_DEPTH,
        "many.json": b"[" + b"[]," * (containers.MAX_PARTS + 1),
        "large.xml": b" " * (containers.MAX_XML_BYTES + 1),
        "deep.xml": b"<annotations>" + xml_filling + b"<a>" * EXCESSIVE_DEPTH,
        "many.xml": b"<annotations>" + b"<a/>" * (containers.MAX_PARTS + 1),
        "entities.xml": b'<!DOCTYPE a [<!ENTITY b "c">]><annotations/>',
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    write_zip_of_zeros(folder / "bomb.zip", file_count=10, bytes_each=10**8)
    write_zip_of_zeros(folder / "many.zip", file_count=100_000, bytes_each=1)


def write_zip_of_zeros(path: Path, file_count: int, bytes_each: int) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(file_count):
            archive.writestr(f"{number}.roi", bytes(bytes_each))


def time_refusals(folder: Path) -> None:
    """Times the refusal of each file in the folder, and exits if one is accepted."""
    for path in sorted(folder.iterdir()):
        read = outline_formats()[FORMAT_OF_SUFFIX[path.suffix]].read
        started = time.perf_counter()
        try:
            read(path)
        except MeiboDeskError:
            report(f"refuse {path.name}, s", time.perf_counter() - started, at_most=1)
        else:
            sys.exit(f"{path.name} was not refused")


def main(image_count: int = TARGET_IMAGE_COUNT) -> None:
    lids = [generate_lid(seed) for seed in LID_SEEDS]
    with scratch_folder() as scratch:
        seconds_for_a_tenth = time_import(lids, image_count // 10, scratch / "tenth")
        seconds_for_all = time_import(lids, image_count, scratch / "all")
    report("ten times the files, times as long", seconds_for_all / seconds_for_a_tenth, at_most=12)
    score_guesses(lids)
    with scratch_folder() as scratch:
        write_files_past_a_limit(scratch)
        time_refusals(scratch)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
