"""The import job: pictures, their masks and outlines, scans and tables go into a study."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.formats import mgd1k
from meibodesk.formats.mask_layout import GLANDS_TABLE, IMAGES_TABLE, PICTURES_FOLDER
from meibodesk.formats.scans.files import Units
from meibodesk.lids.annotation import ANATOMY
from meibodesk.progress import Event, Failure, Finished, Notice
from meibodesk.study import cases, splits
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind, Person, Split, is_study
from meibodesk.wording import count_of
from meibodesk.workflows.importing.case_tables import image_key, read_case_table
from meibodesk.workflows.importing.depths import settle_depths
from meibodesk.workflows.importing.describing import apply_table
from meibodesk.workflows.importing.finding import files_under
from meibodesk.workflows.importing.intake import Intake
from meibodesk.workflows.importing.name_patterns import NamePattern, fill_from_names
from meibodesk.workflows.importing.outlines.survey import Survey
from meibodesk.workflows.importing.page_lids import restore_pages
from meibodesk.workflows.importing.request import Import


def mask_folder_import(folder: Path, images: Path | None, person: Person) -> Import:
    """Returns the request that imports a folder in the mask layout, with its tables if it has them.

    `images` is the folder of the pictures. Without it, they must be in the layout's own folder for pictures.
    """
    masks = {layer: folder / layer for layer in ANATOMY if (folder / layer).is_dir()}
    if not masks:
        raise FileError(folder, "not a mask folder: it has no folder named eyelid, atrophy or glands")
    images = images or folder / PICTURES_FOLDER
    if not images.is_dir():
        raise FileError(images, "the masks' images are not there; export with the images, or name their folder")
    return Import(
        [images],
        person,
        masks,
        table=_if_present(folder / IMAGES_TABLE),
        gland_table=_if_present(folder / GLANDS_TABLE),
    )


def _if_present(file: Path) -> Path | None:
    return file if file.is_file() else None


def mesh_folder_import(folder: Path, person: Person) -> Import:
    """Returns the request that imports and approves a folder of meshes of any kind and size, to train on."""
    meshes = list(files_under(folder, [Kind.SCAN]))
    if not meshes:
        raise FileError(folder, "there is no such folder, or it has no meshes")
    return Import(meshes, person, approve=True, units=Units.MILLIMETRES, as_shapes=True)


def import_files(study: Study, request: Import) -> Iterator[Event]:
    """Carries out an import. A faulty table, pattern or folder of masks raises before anything is stored."""
    if request.approve:
        request.person.must_lead("approve a case")
    if (request.masks or request.gland_table) and not request.person.may_edit:
        raise MeiboDeskError("Clinicians can import images and tables, but no outlines.")
    request, mgd1k_pictures = _with_mgd1k_files(request)
    rows = []
    if request.table:
        table = read_case_table(request.table, request.dates, request.encoding, of_mgd1k=mgd1k_pictures is not None)
        rows = table.rows
        yield from map(Notice, table.remarks)
    pattern = NamePattern(request.pattern) if request.pattern else None

    stems_of_cut_lids = {image_key(row.stem) for row in rows if row.stem and row.page_box}
    with Survey(request, study, stems_of_cut_lids) as survey:
        intake = Intake(study, request, survey, rows, mgd1k_pictures)
        yield from survey.run()
        yield from intake.run()
    if intake.has_stored_outlines:
        yield from restore_pages(study, intake.case_ids, rows)

    # The table comes after the file names, so that its values win.
    if pattern:
        with study.reading() as db:
            imported = [cases.get_case(db, case_id) for case_id in intake.case_ids]
        yield from fill_from_names(study, imported, pattern, request.dates)
    if request.table:
        yield from apply_table(study, request.table, rows)
    # The depths come after the table, which may name the devices.
    yield from settle_depths(study, set(intake.case_ids), intake.new_case_ids, request.bit_depth)
    if request.split:
        yield from _put_in_split(study, intake.case_ids, request.split)

    if request.table and not request.paths:
        yield Finished(f"Read {count_of(len(rows), 'row')} of {request.table.name} into {study.name}.")
    else:
        summary = intake.summary()
        if intake.has_stored_outlines and _any_undrawn(study, intake.case_ids):
            summary = replace(summary, message=f"{summary.message} Pre-drawing adds what is missing, such as atrophy.")
        yield summary


def _any_undrawn(study: Study, case_ids: list[int]) -> bool:
    with study.reading() as db:
        return any(cases.get_case(db, case_id).undrawn for case_id in case_ids)


def preview_import(folder: Path, request: Import) -> Iterator[Event]:
    """Says what the outlines would be taken for, and changes nothing. The study in `folder` need not exist yet."""
    opening = Study.open(folder) if is_study(folder) else nullcontext()
    with opening as study, Survey(request, study) as survey:
        yield from survey.run()
        roles_by_label: dict[str, Counter[str]] = defaultdict(Counter)
        for target in survey.targets:
            try:
                placement = survey.placement(target, request.labels, request.roles)
            except FileError as error:
                yield Failure(str(error))
                continue
            yield from placement.remarks()
            for outline in placement.placed:
                role = f"{outline.role} (guessed)" if outline.guessed else outline.role
                roles_by_label[outline.key][role] += 1
        for label, roles in roles_by_label.items():
            counts = ", ".join(f"{count:,} {role}" for role, count in roles.items())
            yield Notice(f"Label '{label}': {counts}" if label else f"Unnamed: {counts}")
        yield Finished(f"Found outlines for {count_of(len(survey.targets), 'image')}. Nothing was imported.")


def _with_mgd1k_files(request: Import) -> tuple[Import, Path | None]:
    """Adds the masks and grades of the MGD-1K data set to a request that names its folder.

    Returns the request, and the folder of the data set's pictures or None.
    """
    for folder in request.paths:
        data_set = mgd1k.find(folder) if folder.is_dir() else None
        if data_set:
            paths = [data_set.pictures if path == folder else path for path in request.paths]
            masks = (data_set.masks | request.masks) if request.person.may_edit else {}
            table = request.table or data_set.grades
            return replace(request, paths=paths, masks=masks, table=table), data_set.pictures
    return request, None


def _put_in_split(study: Study, case_ids: list[int], split: Split) -> list[Failure]:
    """Puts the cases' subjects in a split, and returns a failure for each case where that was refused."""
    failures = []
    with study.writing() as db:
        for case_id in case_ids:
            case = cases.get_case(db, case_id)
            try:
                splits.choose_split(db, splits.units_of(case)[0], split, case.details.subject or case.name)
            except MeiboDeskError as error:
                failures.append(Failure(f"{case.name}: {error}"))
    return failures
