"""From picture files straight to the mask layout, with no study. Importing this imports torch."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from meibodesk.files import folded, free_stem, safe_stem
from meibodesk.formats.result_folder import ResultFolder
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study.terms import Kind
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.lid_folder import open_mask_folder, write_result
from meibodesk.workflows.importing.finding import find_files, without
from meibodesk.workflows.importing.masks.among_pictures import masks_among
from meibodesk.workflows.lids.batch_analysis import Analysed, Order, analyse_each
from meibodesk.workflows.lids.bit_depths import LooseDepths
from meibodesk.workflows.lids.drawing import Drawer
from meibodesk.workflows.lids.framed_drawing import SIDES_ON_A_PAGE
from meibodesk.workflows.lids.results import LidResult


def analyse(
    paths: Sequence[Path],
    out: Path,
    device: str = "auto",
    model: Path | None = None,
    mm_per_pixel: float | None = None,
    bit_depth: int | None = None,
) -> Iterator[Event]:
    """Draws and measures the pictures in `paths`, and writes their masks and tables into the folder `out`.

    `bit_depth` is that of the pictures whose files do not state theirs.
    """
    drawer = Drawer.load(device, model)
    files = yield from find_files(paths, [Kind.IMAGE], skip=[out])
    if masks := masks_among(files):
        yield Notice(f"Passed over {count_of(len(masks), 'mask')}, such as {masks[0]}.")
        files = without(files, masks)
    depths = LooseDepths(files, bit_depth)
    yield from depths.remarks()
    orders = [Order(path, depths.white_of(path), mm_per_pixel) for path in files]
    # A file keeps its own stem, even if it is named like a page's further lid.
    taken_stems = {folded(path.stem) for path in files}
    written = 0
    doubted = 0
    with open_mask_folder(out) as folder, closing(analyse_each(orders, drawer, model)) as outcomes:
        for done in range(len(files)):
            yield Progress("Analysing", done, len(files))
            outcome = next(outcomes)
            if isinstance(outcome, Failure):
                yield outcome
                continue
            yield from _write(folder, outcome._replace(results=_with_free_stems(outcome.results, taken_stems)))
            written += 1
            doubted += sum(bool(result.doubt) for result in outcome.results)
    summary = f"Wrote the results for {count_of(written, 'image')} to {out}."
    if doubted:
        summary += f" Check {count_of(doubted, 'lid')}: the column 'doubt' says why."
    yield Finished(summary)


def _write(folder: ResultFolder, analysed: Analysed) -> Iterator[Notice]:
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
