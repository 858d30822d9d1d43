"""The import job: pictures, their masks and outlines, scans and tables go into a study."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from meibodesk.errors import FileError, MeiboDeskError
from meibodesk.formats.scans.files import Units
from meibodesk.progress import Event, Failure, Finished, Notice
from meibodesk.study import cases, splits
from meibodesk.study.folder import Study
from meibodesk.study.terms import Kind, Person, Split, is_study
from meibodesk.wording import count_of
from meibodesk.workflows.importing.case_tables import read_case_table
from meibodesk.workflows.importing.depths import settle_depths
from meibodesk.workflows.importing.describing import apply_table
from meibodesk.workflows.importing.finding import files_under, image_key
from meibodesk.workflows.importing.intake import Intake
from meibodesk.workflows.importing.layouts import export_of, one_for_each_export, with_mgd1k_files, withheld_stems
from meibodesk.workflows.importing.masks.reading import MaskReader
from meibodesk.workflows.importing.name_patterns import NamePattern, fill_from_names
from meibodesk.workflows.importing.outlines.survey import Survey
from meibodesk.workflows.importing.page_lids import restore_pages
from meibodesk.workflows.importing.request import Import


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
    *earlier_parts, last_part = one_for_each_export(request)
    for part in earlier_parts:
        for event in _import_part(study, part):
            yield Notice(event.message) if isinstance(event, Finished) else event
    yield from _import_part(study, last_part)


def _import_part(study: Study, request: Import) -> Iterator[Event]:
    """Carries out an import that has at most one table of images."""
    request, mgd1k_pictures = with_mgd1k_files(request)
    rows = []
    if request.table:
        table = read_case_table(request.table, request.dates, request.encoding, of_mgd1k=mgd1k_pictures is not None)
        rows = table.rows
        yield from map(Notice, table.remarks)
    pattern = NamePattern(request.pattern) if request.pattern else None
    export = export_of(request)
    absent_stems = (yield from withheld_stems(export, rows, request.paths)) if export else set()
    rows = [row for row in rows if image_key(row.stem or "") not in absent_stems]

    stems_of_cut_lids = {image_key(row.stem) for row in rows if row.stem and row.page_box}
    with Survey(request, study, stems_of_cut_lids) as survey:
        intake = Intake(study, request, survey, rows, mgd1k_pictures)
        yield from survey.run()
        yield from intake.run(absent_stems)
    if intake.has_stored_outlines:
        yield from restore_pages(study, intake.case_ids, rows)

    # The table comes after the file names, so that its values win.
    if pattern:
        with study.reading() as db:
            imported = [cases.get_case(db, case_id) for case_id in intake.case_ids]
        yield from fill_from_names(study, imported, pattern, request.dates)
    if request.table:
        # An export's stems are those of another study, and may here belong to other cases.
        only_ids = set(intake.case_ids) if export and intake.case_ids else None
        yield from apply_table(study, request.table, rows, intake.files_by_case, only_ids)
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
    """Says what the outlines would be taken for and which masks are in doubt, and changes nothing.

    The study in `folder` need not exist yet.
    """
    opening = Study.open(folder) if is_study(folder) else nullcontext()
    with opening as study, Survey(request, study) as survey:
        yield from survey.run()
        mask_reader = MaskReader(survey.masks)
        for target in survey.masks.targets:
            yield from mask_reader.masks_of(target, request)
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
        image_count = len({*survey.targets, *survey.masks.targets})
        yield Finished(f"Found outlines for {count_of(image_count, 'image')}. Nothing was imported.")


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
