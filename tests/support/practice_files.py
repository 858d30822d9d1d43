"""Generated files such as a lab would bring, for the manual's pictures and for trying its commands."""

from itertools import product

import cv2
import numpy as np

from meibodesk.formats.outlines import imagej
from meibodesk.formats.outlines.interface import Roi, RoiSet
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.lids.synthetic.anatomy import SIZE
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Eye, Lid
from tests.support.lab import save
from tests.support.synthetic_jaws import jaw_picture, lifelike_jaw, save_scan

FIRST_SEED = 9000  # no model has learned from these lids


def save_cohort(folder, subjects):
    """Saves the right upper lid of each subject in `lids`, and `subjects.csv`. The patients have lost more glands."""
    rng = np.random.default_rng(0)
    rows = ["image,subject,visit_date,group,age,osdi,full name"]
    for number in range(1, subjects + 1):
        group = "patient" if number % 2 else "control"
        loss = rng.uniform(0.2, 0.55) if group == "patient" else rng.uniform(0.02, 0.3)
        name = f"P{number:03}_OD_upper.png"
        save(folder / "lids" / name, generate_lid(FIRST_SEED + number, Lid.UPPER, loss).pixels)
        age = rng.integers(25, 75)
        osdi = round(8 + 60 * loss + rng.normal(0, 4))
        rows.append(f"{name},P{number:03},2025-03-{1 + number % 28:02},{group},{age},{osdi},Subject {number}")
    (folder / "subjects.csv").write_text("\n".join(rows), "utf-8")


def save_visit(folder, day, loss):
    """Saves one patient's four lids. They are the same lids at every visit, with this much of each gland gone."""
    for index, (eye, lid) in enumerate(product(Eye, Lid)):
        save(folder / f"{day}_{eye}_{lid}.png", generate_lid(FIRST_SEED + 100 + index, lid, loss).pixels)


def save_fiji_project(folder, count):
    """Saves lids, each with the ROI set that someone traced in Fiji. As is usual, the ROIs were never named."""
    for number in range(1, count + 1):
        generated = generate_lid(FIRST_SEED + 200 + number, loss=0.3)
        save(folder / f"lid{number}.png", generated.pixels)
        rois = []
        for _, shape in generated.annotation.every_shape():
            middle = shape.outline.centroid
            rois.append(Roi(shape.outline, name=f"{middle.y:04.0f}-{middle.x:04.0f}"))
        (folder / f"lid{number}_RoiSet.zip").write_bytes(imagej.write([RoiSet(rois=tuple(rois), size=SIZE)]))


def as_new_device(pixels):
    """Returns a picture as a worse camera would take it: soft, grainy and washed out."""
    soft = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 3.5)
    grain = cv2.GaussianBlur(np.random.default_rng(int(pixels.sum())).normal(0, 14, pixels.shape), (0, 0), 1.5)
    return np.clip(110 + 0.4 * soft + grain, 0, 255).astype(np.uint8)


def save_jaw(folder):
    """Saves an upper jaw that lacks tooth 25, as `jaw.ply`, `front.png` and `occlusal.png`."""
    folder.mkdir(parents=True, exist_ok=True)
    scan, _ = lifelike_jaw(without=(25,))
    save_scan(folder / "jaw.ply", scan)
    for aspect in Aspect:
        save(folder / f"{aspect}.png", jaw_picture(aspect=aspect, without=(25,)))
