"""From scan files straight to their labels, with no study. Importing this imports torch."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from meibodesk.errors import FileError
from meibodesk.files import digest, readable_name
from meibodesk.formats.model_files import Task
from meibodesk.formats.scans.files import Units, read_scan
from meibodesk.jaws.doubts import doubt_on_jaw
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw
from meibodesk.models.core.devices import choose_device
from meibodesk.models.teeth.model import TeethModel
from meibodesk.progress import Event, Failure, Finished, Notice, Progress
from meibodesk.study.terms import Kind, Status
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.scan_folder import add_rows, open_scan_folder, scan_files
from meibodesk.workflows.importing.finding import find_files
from meibodesk.workflows.importing.scans import question_about_units
from meibodesk.workflows.jobs.model_folders import model_folder
from meibodesk.workflows.scans.results import JawResult


def load_teeth_model(device_name: str, chosen: Path | None) -> TeethModel:
    """Loads the model that labels scans from the folder `chosen`, or else the shipped one."""
    device = choose_device(device_name)
    return TeethModel.load(model_folder(Task.TEETH, chosen), device)


def label_files(
    paths: Sequence[Path], out: Path, model: TeethModel, units: Units | None, jaw: Jaw | None
) -> Iterator[Event]:
    """Labels the teeth of the scans in `paths`, and writes the labels and tables into the folder `out`.

    Without `units`, a scan that does not look like millimetres is left out. Without `jaw`, the model tells which it is.
    """
    files = yield from find_files(paths, [Kind.SCAN], skip=[out])
    mm_per_unit = (units or Units.MILLIMETRES).millimetres
    written = 0
    with open_scan_folder(out) as folder:
        for done, path in enumerate(files):
            yield Progress("Labelling", done, len(files))
            try:
                contents = read_scan(path)
            except FileError as error:
                yield Failure(str(error))
                continue
            scan = contents.scan
            for note in contents.notes:
                yield Notice(f"{path}: {note}")
            question = None if units else question_about_units(path, scan)
            if question:
                yield question
                continue

            scan_in_mm = scan.scaled(mm_per_unit)
            labelling = model.label(scan_in_mm, Labelling(jaw=jaw))
            name = readable_name(path)
            stem = folder.write(Path(name).stem, f"{digest(path)} {name}", scan_files(scan, labelling, mm_per_unit))
            status = Status.PREDRAWN if labelling.teeth else Status.NO_TEETH
            doubt = doubt_on_jaw(scan_in_mm, labelling)
            result = JawResult.of({"scan": name, "status": status, "doubt": doubt}, scan_in_mm, labelling)
            add_rows(folder, result, stem)
            if doubt:
                yield Notice(f"{path}: doubted. {doubt}")
            written += 1
            if not labelling.teeth:
                yield Notice(f"{path}: {status}")
    yield Finished(f"Wrote the labels of {count_of(written, 'scan')} to {out}.")
