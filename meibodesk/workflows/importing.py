"""Bringing pictures, their masks, scans and a table into a study."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sqlalchemy import Connection

from meibodesk.errors import EXPECTED, FileError, MeiboDeskError, describe
from meibodesk.files import folded, readable_name
from meibodesk.formats.cells import eye_and_lid_in_name
from meibodesk.formats.images import read_picture
from meibodesk.formats.mask_layout import GLANDS, IMAGES, PICTURES
from meibodesk.formats.masks import read_mask
from meibodesk.formats.scans.files import is_scan
from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import ANATOMY, Annotation, Tracing
from meibodesk.lids.raster import Size, rasterise
from meibodesk.progress import CaseChanged, Event, Failure, Finished, Notice, Progress
from meibodesk.study import cases, heads, review, revisions, splits
from meibodesk.study.cases import Case, Details, Kind
from meibodesk.study.database import StorageError
from meibodesk.study.folder import Study
from meibodesk.study.people import Person
from meibodesk.workflows.case_tables import TableRow, apply_table, image_key, read_case_table
from meibodesk.workflows.gland_tables import GhostMarks
from meibodesk.workflows.name_patterns import NamePattern, fill_from_names
from meibodesk.workflows.pictures import files_under, find_files
from meibodesk.workflows.requests import Import
from meibodesk.workflows.scans.importing import import_scan
from meibodesk.workflows.wording import count_of


def mask_folder_import(folder: Path, images: Path | None, person: Person) -> Import:
    """For a folder in the mask layout, with its pictures in `images` or in a folder of that name inside it."""
    masks = {layer: folder / layer for layer in ANATOMY if (folder / layer).is_dir()}
    if not masks:
        raise FileError(folder, "not a mask folder: it has no folder named eyelid, atrophy or glands")
    if not (images := images or folder / PICTURES).is_dir():
        raise FileError(images, "the masks' images are not there; export with the images, or name their folder")
    table, gland_table = (path if (path := folder / name).is_file() else None for name in (IMAGES, GLANDS))
    return Import([images], person, masks, table, gland_table)


def import_files(study: Study, request: Import) -> Iterator[Event]:
    if request.approve:
        request.person.must_lead("approve a case")
    if request.masks and not request.person.may_edit:
        raise MeiboDeskError("Clinicians can import images and tables, but no outlines.")
    rows = read_case_table(request.table, request.dates) if request.table else []
    ghosts = request.gland_table and GhostMarks(request.gland_table)
    masks, pattern = _MaskFolders(request.masks), NamePattern(request.pattern) if request.pattern else None
    paths = yield from find_files(request.paths, list(Kind), skip=[study.folder, *request.masks.values()])
    namesakes = Counter(folded(path.stem) for path in paths if not is_scan(path))
    about = {image_key(row.stem or row.image): row for row in rows if row.image}
    added: Counter[Kind] = Counter()
    imported = []
    for done, path in enumerate(paths):
        yield Progress("Importing", done, len(paths))
        try:
            if is_scan(path):
                if taken := (yield from import_scan(study, path, request)):
                    added[Kind.SCAN] += taken[1]
                    imported.append(taken[0].id)
                continue
            case, new, twin = _import_picture(study, path, request)
            added[Kind.IMAGE] += new
            imported.append(case.id)
            yield CaseChanged(case.id)
            if twin:
                yield Notice(f"{path}: the same picture as {twin.name}, which is already in the study")
            layers = {}
            for layer in request.masks:
                try:
                    if mask := masks.find(layer, path, alone=namesakes[folded(path.stem)] == 1):
                        layers[layer] = read_mask(mask, layer, case.size)
                except FileError as error:
                    yield Failure(str(error))
            if layers:
                layers = _qualified(layers, request, about.get(folded(path.stem)))
                if ghosts and Layer.GLANDS in layers:
                    layers[Layer.GLANDS] = ghosts.applied(layers[Layer.GLANDS], path.stem)
                yield from _import_layers(study, case, layers, request)
        except StorageError:
            raise
        except EXPECTED as error:
            yield Failure(describe(error))
    yield from masks.unmatched(namesakes)
    if pattern:
        with study.reading() as db:
            named = [cases.get_case(db, case_id) for case_id in imported]
        yield from fill_from_names(study, named, pattern, request.dates)
    if request.table:
        yield from apply_table(study, request.table, rows)
    if request.split:
        yield from _choose_split(study, imported, request.split)
    if not request.paths and request.table:
        yield Finished(f"Read {count_of(len(rows), 'row')} of {request.table.name} into {study.name}.")
        return
    known = f"; {others} were there already or failed" if (others := len(paths) - added.total()) else ""
    counts = " and ".join(count_of(added[kind], kind) for kind in added or [Kind.IMAGE])
    yield Finished(f"Added {counts} to {study.name}{known}.", str(imported[0]) if imported else "")


def _import_picture(study: Study, path: Path, request: Import) -> tuple[Case, bool, Case | None]:
    picture = read_picture(path)
    size = Size(*picture.pixels.shape)
    fingerprint = hashlib.sha256(np.array(size, "<i8").tobytes() + picture.pixels.tobytes()).hexdigest()
    original = study.keep_original(path)
    with study.writing() as db:
        twins = cases.cases_with_picture(db, fingerprint)
        case_id, new = cases.add_case(db, readable_name(path), original, fingerprint, size)
        details = Details(device=request.device, mm_per_pixel=request.mm_per_pixel)
        if new:
            eye, lid = eye_and_lid_in_name(path.stem)
            details = replace(details, eye=eye, lid=lid, mm_per_pixel=request.mm_per_pixel or picture.mm_per_pixel)
        cases.update_case(db, case_id, Source.IMPORT, **details.known())
        return cases.get_case(db, case_id), new, twins[0] if twins and new else None


def _choose_split(study: Study, case_ids: list[int], split: splits.Split) -> list[Failure]:
    failures = []
    with study.writing() as db:
        for case in (cases.get_case(db, case_id) for case_id in case_ids):
            try:
                splits.choose_split(db, splits.units_of(case)[0], split, case.details.subject or case.name)
            except MeiboDeskError as error:
                failures.append(Failure(f"{case.name}: {error}"))
    return failures


def _qualified(layers: dict[Layer, Tracing], request: Import, row: TableRow | None) -> dict[Layer, Tracing]:
    """An exported table remembers what a mask cannot: where glands were traced, and whether one by one."""
    glands = layers.get(Layer.GLANDS)
    if glands is None:
        return layers
    separated = glands.separated if row is None or row.separated is None else row.separated
    return layers | {Layer.GLANDS: replace(glands, extent=(row and row.traced) or request.traced, separated=separated)}


def _import_layers(study: Study, case: Case, layers: dict[Layer, Tracing], request: Import) -> Iterator[Event]:
    with study.writing() as db:
        case = cases.get_case(db, case.id)
        before = revisions.annotation_at(db, case.current_id)
        held = _peoples_layers(db, case, before) & layers.keys()
        refused = [layer for layer in held if not _same_pixels(before.layers[layer], layers[layer], case.size)]
        after = replace(before, layers={**before.layers, **{k: v for k, v in layers.items() if k not in held}})
        if (atrophy := after.layers.get(Layer.ATROPHY)) and atrophy.origin.source is Source.RULE and after != before:
            after = replace(after, layers={k: v for k, v in after.layers.items() if k is not Layer.ATROPHY})
        revision_id = case.current_id
        if after != before:
            revision = revisions.Revision(case.id, case.current_id, request.person.name, Source.IMPORT, "Import masks")
            revisions.append(db, revision, after)
            revision_id = revision.id
            heads.build_on_current(db, case, revision_id, bool(after.undrawn), cases.Status.IN_PROGRESS)
        if request.approve and (wanted := [layer for layer in layers if layer not in refused]):
            review.approve(db, review.Verdict(case.id, revision_id, request.person), wanted)
    yield CaseChanged(case.id)
    for layer in refused:
        yield Failure(
            f"{request.masks[layer] / layers[layer].origin.name}: not imported, "
            f"as {case.name} has other {layer} outlines that are a person's work"
        )


def _peoples_layers(db: Connection, case: Case, annotation: Annotation) -> set[Layer]:
    drawn = {
        layer for layer, tracing in annotation.layers.items() if tracing.origin.source in (Source.PERSON, Source.IMPORT)
    }
    vouched = annotation.layers if case.status is cases.Status.SUBMITTED else review.approvals_of(db, case.id)
    return (drawn | set(vouched)) & annotation.layers.keys()


def _same_pixels(one: Tracing, other: Tracing, size: Size) -> bool:
    return np.array_equal(rasterise([one.outline], size), rasterise([other.outline], size))


class _MaskFolders:
    def __init__(self, folders: dict[Layer, Path]) -> None:
        self._folders = folders
        self._paths: dict[Layer, dict[str, list[Path]]] = {layer: defaultdict(list) for layer in folders}
        for layer, folder in folders.items():
            if not folder.is_dir():
                raise FileError(folder, "there is no such folder of masks")
            for path in files_under(folder, [Kind.IMAGE]):
                self._paths[layer][folded(path.stem)].append(path)

    def find(self, layer: Layer, picture: Path, alone: bool) -> Path | None:
        """Among pictures that share a stem, the one whose folder has the same name as the mask's is meant."""
        paths = self._paths[layer].get(folded(picture.stem), [])
        if paths and (len(paths) > 1 or not alone):
            beside = [path for path in paths if path.parent.name == picture.parent.name]
            if len(beside) != 1:
                raise FileError(paths[0], f"not imported for {picture}: several images or masks have this stem")
            return beside[0]
        return paths[0] if paths else None

    def unmatched(self, stems: Counter[str]) -> Iterator[Event]:
        for layer, paths in self._paths.items():
            if bare := sum(count for stem, count in stems.items() if stem not in paths):
                report = Failure if bare == stems.total() else Notice
                yield report(f"{self._folders[layer]}: no {layer} mask has the stem of {count_of(bare, 'image')}")
