"""Pages as devices export them: lids among text, buttons and photos of the outer eye."""

import cv2
import numpy as np

from meibodesk.layers import Source
from meibodesk.lids.framing import shift_annotation
from meibodesk.lids.pages import Box
from meibodesk.lids.terms import Lid
from meibodesk.study import cases
from meibodesk.study.doubts import add_doubt
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.lids.cutting import cut_page
from tests.support.lab import LEAD, SIZE, STRIPS, finish, lid_of, picture_of, save, store_predrawing

DOUBT = "Glare hides much of the lid."


def outer_eye(rng, width=480, height=360):
    """Returns a drawing in colour (BGR) of an open eye, with the grain of a photo."""
    photo = np.full((height, width, 3), (120, 145, 195), np.uint8)
    centre = (width // 2, height // 2)
    cv2.ellipse(photo, centre, (width * 2 // 5, height // 4), 0, 0, 360, (215, 220, 228), -1)
    cv2.circle(photo, centre, height // 4, (60, 85, 110), -1)
    cv2.circle(photo, centre, height // 10, (12, 12, 12), -1)
    shading = cv2.resize(rng.normal(0, 14, (9, 12)), (width, height), interpolation=cv2.INTER_CUBIC)
    grain = rng.normal(0, 4, (height, width))
    return np.clip(cv2.GaussianBlur(photo, (0, 0), 2) + (shading + grain)[..., None], 0, 255).astype(np.uint8)


def page_of(lids, columns=2, ground=225, gap=20, panel=(640, 320), others=(), furnished=True):
    """Returns a page in colour (BGR) with grey `lids` in a grid, and the box of each.

    `others` are photos in colour, which go in a column on the right. A `furnished` page has a title bar, a side bar
    with buttons, and captions where the gaps leave room.
    """
    width, height = panel
    left, top = (170, 70) if furnished else (0, 0)
    rows = -(-len(lids) // columns)
    grid_right = left + columns * (width + gap) - gap
    page_width = grid_right + (gap + width // 2 if others else 0) + left // 8
    page = np.full((top + rows * (height + gap) - gap + top // 2, page_width, 3), ground, np.uint8)
    ink = (20, 20, 20) if ground > 128 else (230, 230, 230)

    def write(text, x, y):
        cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, ink, 1, cv2.LINE_AA)

    if furnished:
        page[:40] = (150, 100, 60)
        write("Meibography    Subject 0042    2025-03-17 10:41    Examination 3 of 3", 12, 26)
        for number, title in enumerate(["Capture", "Compare", "Print", "Close"]):
            cv2.rectangle(page, (14, 80 + 56 * number), (140, 120 + 56 * number), (140, 140, 140), -1)
            write(title, 30, 106 + 56 * number)

    boxes = []
    for number, lid in enumerate(lids):
        row, column = divmod(number, columns)
        x = left + column * (width + gap)
        y = top + row * (height + gap)
        boxes.append(Box(x, y, x + width, y + height))
        boxes[-1].of(page)[:] = cv2.resize(lid, panel, interpolation=cv2.INTER_AREA)[..., None]
        if furnished and gap >= 20:
            write(f"Picture {number + 1}, infrared", x, y - 5)
    for number, photo in enumerate(others[:rows]):
        y = top + number * (height + gap)
        place = Box(grid_right + gap, y, grid_right + gap + width // 2, y + height * 3 // 4)
        place.of(page)[:] = cv2.resize(photo, place.size[::-1], interpolation=cv2.INTER_AREA)
    return page, boxes


def as_grey(page, jpeg_quality=None):
    """Returns a page's grey pixels, as they are read from a PNG file or from a JPEG of this quality."""
    if jpeg_quality:
        page = cv2.imdecode(cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality])[1], cv2.IMREAD_COLOR)
    return cv2.cvtColor(page, cv2.COLOR_BGR2GRAY)


def plain_page(count=2):
    """Returns a grey page of plain lids with some grain, and their boxes. The first has five glands, the next four."""
    rng = np.random.default_rng(0)
    # They are blurred, as a long, straight and sharp edge is what parts two photographs.
    blurred = [cv2.GaussianBlur(picture_of(STRIPS[number:]), (0, 0), 4) for number in range(count)]
    lids = [lid + rng.integers(0, 12, SIZE, np.uint8) for lid in blurred]
    page, boxes = page_of(lids, panel=SIZE[::-1])
    return as_grey(page), boxes


def import_page(study, count=2, name="page.png"):
    """Imports a plain page, uncut. Returns its case's id and its lids' boxes."""
    pixels, boxes = plain_page(count)
    path = save(study.folder.parent / "pictures" / name, pixels)
    return finish(study, Import([path], LEAD)).first_case_id, boxes


def add_page(study, count=2, name="page.png", **details):
    """Adds a plain page that is cut and pre-drawn, with its upper lids first. Returns its cases' ids and boxes."""
    case_id, boxes = import_page(study, count, name)
    ids = cut_page(study, case_id, boxes, LEAD)
    with study.writing() as db:
        for number, (lid_id, box) in enumerate(zip(ids, boxes, strict=True)):
            store_predrawing(db, lid_id, shift_annotation(lid_of(STRIPS[number:]), box.left, box.top), "Pre-draw")
            cases.update_case(db, lid_id, Source.MODEL, lid=Lid.UPPER if number < 2 else Lid.LOWER, **details)
    return ids, boxes


def doubt(study, case_id):
    """Doubts a case's current revision, as a model does its own."""
    with study.writing() as db:
        add_doubt(db, cases.get_case(db, case_id).current_id, DOUBT)
