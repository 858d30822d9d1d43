"""Writing the drawing of a waiting save as an ordinary file, which can be imported beside its picture or scan."""

from pathlib import Path, PurePath

from meibodesk.errors import MeiboDeskError
from meibodesk.files import free_stem, write_whole
from meibodesk.formats.outlines import labelme
from meibodesk.formats.outlines.flags import as_roi_set
from meibodesk.formats.scans.files import encode_labels
from meibodesk.lids.annotation import Annotation
from meibodesk.study import cases, revisions
from meibodesk.study.folder import Study
from meibodesk.workflows.cases.saving.saves import Save, SavedCase


def write_drawing(study: Study, save: Save, folder: Path) -> Path:
    """Writes a lid's outlines as a LabelMe file, or a scan's labels as JSON, under a free name. Returns its path."""
    if save.case and save.packed:
        case = save.case
        work = revisions.unpack(*save.packed)
    else:  # release 0.1 stored less with a save
        with study.reading() as db:
            case = SavedCase.of(cases.get_case(db, save.case_id))
            work = revisions.unpack(*save.packed) if save.packed else revisions.work_at(db, save.head.revision_id)

    if isinstance(work, Annotation) and not case.scan:
        content = labelme.write([as_roi_set(work, case.name, case.size)])
    elif not isinstance(work, Annotation) and case.scan:
        content = encode_labels(work, case.scan.vertices, case.scan.mm_per_unit)
    else:
        raise MeiboDeskError(f"The waiting edit is not a drawing of {case.name}, so it cannot be written.")
    stem = free_stem(PurePath(case.name).stem, lambda stem: (folder / f"{stem}.json").exists())
    path = folder / f"{stem}.json"
    write_whole(path, content)
    return path
