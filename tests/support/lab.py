"""The people, lids and studies that tests share."""

import csv
from dataclasses import replace
from datetime import date
from functools import cache
from itertools import product

import numpy as np
import shapely

from meibodesk.formats.pictures.images import encode
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import Annotation, Shape, Tracing
from meibodesk.lids.geometry.raster import Size, rasterise
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Eye, Lid
from meibodesk.progress import Failure, Finished
from meibodesk.study import cases, heads, revisions
from meibodesk.study.terms import Person, Role, Status
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.lids.editing import LidEditor
from meibodesk.workflows.selection.dealing import Deal, assign_cases
from tests.support.second_visit import second_visit

LEAD = Person("lead", Role.LEAD)
CLINICIAN = Person("clinician", Role.CLINICIAN)
FIRST = Person("first", Role.ANNOTATOR)
SECOND = Person("second", Role.ANNOTATOR)
MODEL = Origin(Source.MODEL, "test model")

# The plain lid: a rectangular eyelid with five upright, rectangular glands.
SIZE = Size(240, 400)
EYELID = shapely.box(20, 20, 380, 220)
STRIPS = [shapely.box(x - 8, 30, x + 8, 200) for x in (80, 140, 200, 260, 320)]
GLAND_GREY = 160
BACKGROUND_GREY = 100


def lid_of(outlines=STRIPS, eyelid=EYELID, atrophy=None):
    """Returns an annotation with these glands, as a model drew it. Each gland is less certain than the one before."""
    glands = tuple(
        Shape(outline, MODEL, number, ghost=False, certainty=1 - number / 100)
        for number, outline in enumerate(outlines, 1)
    )
    return Annotation(
        {
            Layer.EYELID: Tracing.of(eyelid, MODEL),
            Layer.ATROPHY: Tracing.of(atrophy or shapely.Polygon(), MODEL),
            Layer.GLANDS: Tracing(MODEL, glands),
        }
    )


def glands_to(end):
    """Returns close, straight glands that run from the top of the plain lid's eyelid down to y = `end`."""
    return [shapely.box(x, 20, x + 8, end) for x in range(21, 373, 13)]


def picture_of(outlines=STRIPS, size=SIZE):
    """Returns an 8-bit picture in which the outlines are bright on an even background."""
    return np.where(rasterise(outlines, size), GLAND_GREY, BACKGROUND_GREY).astype(np.uint8)


def without_gland(annotation, place=0):
    """Returns the annotation without the gland at this index."""
    tracing = annotation.layers[Layer.GLANDS]
    kept = tuple(gland for gland in tracing.shapes if gland is not tracing.shapes[place])
    return annotation.with_layer(Layer.GLANDS, replace(tracing, shapes=kept))


def save(path, pixels):
    """Writes a picture in the format of the path's suffix, making its folder if need be. Returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(pixels, path.suffix))
    return path


def rows_of(path):
    """Reads a CSV file as one dictionary for each row."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def failures(study, request):
    """Runs a job, and returns the messages of its failures."""
    return [event.message for event in run_job(study.folder, request) if isinstance(event, Failure)]


def finish(study, request):
    """Runs a job that must succeed, and returns its `Finished` event."""
    events = list(run_job(study.folder, request))
    assert not [event for event in events if isinstance(event, Failure)]
    assert isinstance(events[-1], Finished)
    return events[-1]


def every_case(study):
    with study.reading() as db:
        return cases.all_cases(db)


def editor_of(study, person, case_id=1):
    return LidEditor(study, case_id, person, Outbox(study))


def assign_blind(study, case_ids, names, start):
    return deal(study, case_ids, Deal(names, all_read_all=True, blind_start=start))


def deal(study, case_ids, how):
    with study.reading() as db:
        seen = cases.some_cases(db, case_ids)
    return assign_cases(study, LEAD, seen, how)


def store_predrawing(db, case_id, drawing, summary, **progress):
    """Stores a lid's annotation, or a scan's labelling, as the case's current revision, as if a model had made it."""
    revision = revisions.Revision(case_id, parent_id=None, author=MODEL.name, source=Source.MODEL, summary=summary)
    revisions.append(db, revision, drawing)
    heads.build_on_current(db, cases.get_case(db, case_id), revision.id, undrawn=False, status=Status.PREDRAWN)
    cases.update_progress(db, case_id, predrawn_id=revision.id, **progress)


def add_case(study, annotation=None, pixels=None, name=None, **details):
    """Imports a picture, stores `annotation` as its pre-drawing, and returns the case's id.

    By default it is the plain lid, and an upper one. Each case is less certain than the one before.
    """
    number = len(every_case(study)) + 1
    if pixels is None:
        pixels = picture_of()
        pixels[0, :2] = divmod(number, 256)  # identical pictures would count as one subject
    path = save(study.folder.parent / "pictures" / (name or f"lid{number}.png"), pixels)
    case_id = finish(study, Import([path], LEAD)).first_case_id

    details.setdefault("lid", Lid.UPPER)
    with study.writing() as db:
        store_predrawing(db, case_id, annotation or lid_of(), "Pre-draw", certainty=1 - number / 100)
        cases.update_case(db, case_id, Source.IMPORT, **details)
    return case_id


@cache
def _generated_once(seed, lid=None):
    """Generating a lid takes a fifth of a second, and many tests ask for the same seeds."""
    return generate_lid(seed, lid)


def add_generated(study, count, approve=True, first_seed=5000, change=lambda pixels: pixels):
    """Adds generated lids with their exact labels, each of another subject. `change` alters each picture first."""
    for seed in range(first_seed, first_seed + count):
        generated = _generated_once(seed)
        pixels = change(generated.pixels.copy())
        case_id = add_case(study, generated.annotation, pixels, lid=generated.lid, subject=f"s{seed}")
        if approve:
            editor_of(study, LEAD, case_id).approve()


def add_two_visits(study):
    """Adds two visits of subject S's right upper lid, which loses two glands and half of a third between them."""
    earlier = generate_lid(9002, Lid.UPPER, loss=0.1)
    later = second_visit(earlier.pixels, earlier.annotation, seed=2, lost=2, shortened=1)
    add_case(study, earlier.annotation, earlier.pixels, subject="S", eye=Eye.RIGHT, visit_day=date(2024, 1, 5))
    add_case(study, later.annotation, later.pixels, subject="S", eye=Eye.RIGHT, visit_day=date(2025, 3, 25))


def add_cohort(study, subjects):
    """Adds the subjects P0, P1 and so on, each with two lids, a group, an age and a full name.

    The even subjects are in group A, and the odd ones in group B. Atrophy starts at 10% in A and at 40% in B, and is
    one point more in each further subject of the group. A full name starts with "=", like a spreadsheet's formula.
    """
    rows = ["subject,group,age,full name"]
    for number in range(subjects):
        rank_in_group, group_index = divmod(number, 2)
        atrophy_top = 200 - 60 * group_index - 2 * rank_in_group  # the eyelid is 200 high, and ends at y = 220
        for eye in Eye:
            add_case(
                study,
                lid_of(atrophy=shapely.box(20, atrophy_top, 380, 220)),
                name=f"Person{number}_{eye}.png",
                subject=f"P{number}",
                eye=eye,
                visit_day=date(2025, 3, 25),
            )
        rows.append(f"P{number},{'AB'[group_index]},{20 + number},=Person{number}")

    table = study.folder.parent / "subjects.csv"
    table.write_text("\n".join(rows))
    finish(study, Import([], LEAD, table=table))


def save_patients_lids(folder, name="{eye}_{lid}.png", first_seed=5000):
    """Saves four generated lids, as a device would export one patient's. Returns their paths."""
    paths = []
    for seed, (eye, lid) in enumerate(product(Eye, Lid), start=first_seed):
        paths.append(save(folder / name.format(eye=eye, lid=lid), _generated_once(seed, lid).pixels))
    return paths


def result_of(generator):
    while True:
        try:
            next(generator)
        except StopIteration as end:
            return end.value
