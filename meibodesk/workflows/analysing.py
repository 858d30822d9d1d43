"""From picture files straight to the mask layout, with no study."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from meibodesk.errors import FileError
from meibodesk.files import digest, readable_name
from meibodesk.formats.images import read_picture
from meibodesk.lids.raster import Size
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study.cases import Kind
from meibodesk.workflows.drawing import Drawer
from meibodesk.workflows.exporting import open_mask_folder, write_result
from meibodesk.workflows.loose_lids import analyse_picture
from meibodesk.workflows.pictures import find_files
from meibodesk.workflows.registry import PluginError
from meibodesk.workflows.wording import count_of


def analyse(paths: Sequence[Path], out: Path, drawer: Drawer, mm_per_pixel: float | None) -> Iterator[Event]:
    pictures = yield from find_files(paths, [Kind.IMAGE], skip=[out])
    written = 0
    with open_mask_folder(out) as folder:
        for done, path in enumerate(pictures):
            yield Progress("Analysing", done, len(pictures))
            try:
                picture = read_picture(path)
                result = analyse_picture(picture, readable_name(path), drawer, mm_per_pixel)
            except FileError as error:
                yield Failure(str(error))
                continue
            except PluginError as error:
                yield Failure(f"{path}: {error}")
                continue
            write_result(folder, result, digest(path), Size(*picture.pixels.shape))
            written += 1
            yield from (Notice(f"{path}: {note}") for note in picture.notes)
            if result.annotation.no_eyelid:
                yield Notice(f"{path}: no eyelid found")
    yield Finished(f"Wrote the results for {count_of(written, 'image')} to {out}.")
