"""From picture files straight to the mask layout, with no study. Importing this imports torch."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from meibodesk.errors import FileError
from meibodesk.files import digest, folded, free_stem, readable_name, safe_stem
from meibodesk.formats.mask_layout import mask_files
from meibodesk.formats.pictures.images import Picture, read_picture
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.lids.geometry.raster import Size
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.lid_folder import open_mask_folder, write_result
from meibodesk.workflows.importing.finding import find_files, without
from meibodesk.workflows.importing.masks.among_pictures import masks_among
from meibodesk.workflows.lids.bit_depths import LooseDepths
from meibodesk.workflows.lids.drawing import Drawer
from meibodesk.workflows.lids.framed_drawing import SIDES_ON_A_PAGE
from meibodesk.workflows.lids.loose_lids import begin_analysis
from meibodesk.workflows.lids.prefetch import prefetch
from meibodesk.workflows.lids.results import LidResult
from meibodesk.workflows.plugins.registry import PluginError


class _Analysed(NamedTuple):
    """A picture whose lids are ready to be written. `masks` has the content of each lid's mask files."""

    path: Path
    digest: str
    notes: Sequence[str]
    results: list[LidResult]
    masks: list[dict[str, bytes]]


def analyse(
    paths: Sequence[Path], out: Path, drawer: Drawer, mm_per_pixel: float | None, bit_depth: int | None = None
) -> Iterator[Event]:
    """Draws and measures the pictures in `paths`, and writes their masks and tables into the folder `out`.

    `bit_depth` is that of the pictures whose files do not state theirs.
    """
    files = yield from find_files(paths, [Kind.IMAGE], skip=[out])
    if masks := masks_among(files):
        yield Notice(f"Passed over {count_of(len(masks), 'mask')}, such as {masks[0]}.")
        files = without(files, masks)
    depths = LooseDepths(files, bit_depth)
    yield from depths.remarks()
    written = 0
    doubted = 0
    with open_mask_folder(out) as folder, closing(_analyse_each(files, depths, drawer, mm_per_pixel)) as outcomes:
        for done in range(len(files)):
            yield Progress("Analysing", done, len(files))
            outcome = next(outcomes)
            if isinstance(outcome, Failure):
                yield outcome
                continue
            yield from _write(folder, outcome)
            written += 1
            doubted += sum(bool(result.doubt) for result in outcome.results)
    summary = f"Wrote the results for {count_of(written, 'image')} to {out}."
    if doubted:
        summary += f" Check {count_of(doubted, 'lid')}: the column 'doubt' says why."
    yield Finished(summary)


def _analyse_each(
    files: Sequence[Path], depths: LooseDepths, drawer: Drawer, mm_per_pixel: float | None
) -> Generator[_Analysed | Failure, None, None]:
    """Yields the outcome of each file, in order.

    Outlining holds Python's lock, and so sets the pace. While this thread outlines one picture, others run the networks
    on the next pictures, and make the one before ready to write.
    """

    def begin(path: Path) -> Callable[[], tuple[Picture, list[LidResult]]]:
        picture = read_picture(path, depths.white_of(path))
        finish_analysis = begin_analysis(picture, readable_name(path), drawer, mm_per_pixel)
        return lambda: (picture, finish_analysis())

    # A file keeps its own stem, even if it is named like a page's further lid.
    taken_stems = {folded(path.stem) for path in files}
    waiting: deque[Future[_Analysed] | Failure] = deque()
    with ThreadPoolExecutor(1) as helper, closing(prefetch(begin, files, drawer.lids.device)) as finishers:
        for path, finish in zip(files, finishers, strict=True):
            try:
                picture, results = finish()
                waiting.append(helper.submit(_made_ready, path, picture, _with_free_stems(results, taken_stems)))
            except FileError as error:
                waiting.append(Failure(str(error)))
            except PluginError as error:
                waiting.append(Failure(f"{path}: {error}"))
            if len(waiting) > 1:
                yield _outcome_of(waiting.popleft())
        yield from map(_outcome_of, waiting)


def _outcome_of(waiting: Future[_Analysed] | Failure) -> _Analysed | Failure:
    return waiting if isinstance(waiting, Failure) else waiting.result()


def _made_ready(path: Path, picture: Picture, results: list[LidResult]) -> _Analysed:
    """Does the work on pixels that writing a picture's lids needs. It calls no plugin, so any thread may do it."""
    size = Size(*picture.pixels.shape)
    for result in results:
        _ = result.faults, result.suggestion, result.thirds  # each is cached
    masks = [mask_files(result.annotation, size) for result in results]
    return _Analysed(path, digest(path), picture.notes, results, masks)


def _write(folder: ResultFolder, analysed: _Analysed) -> Iterator[Notice]:
    """Writes a picture's lids, and yields what there is to say of it."""
    path = analysed.path
    lids = zip(analysed.results, analysed.masks, strict=True)
    stems = [write_result(folder, result, analysed.digest, masks) for result, masks in lids]
    for note in analysed.notes:
        yield Notice(f"{path}: {note}")
    if analysed.results[0].annotation.no_eyelid:
        yield Notice(f"{path}: no eyelid found")
    if len(stems) > 1:
        yield Notice(f"{path}: a page of {len(stems)} lids ({', '.join(stems)}). {SIDES_ON_A_PAGE}")


def _with_free_stems(results: list[LidResult], taken_stems: set[str]) -> list[LidResult]:
    """Numbers the further lids of a page past the folded stems that are taken, and adds theirs to those."""
    first, *others = results
    renamed = [first]
    for other in others:
        stem = free_stem(first.stem, lambda stem: stem == safe_stem(first.stem) or folded(stem) in taken_stems)
        taken_stems.add(folded(stem))
        renamed.append(replace(other, stem=stem))
    return renamed
