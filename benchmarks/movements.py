"""Moves real jaws' teeth by known amounts, and measures them again: `python -m benchmarks.movements [SPLIT [model]]`.

Each tooth goes 2 mm and turns 8 degrees, its own way. The later scan gets a finer mesh, noise and a random pose.
Both have their true labels or, with `model`, those that the shipped model gives each. A movement is compared
with that of the true tooth under the crown that was measured, and crowns with a wrong number are counted.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.common import report, scratch_study
from benchmarks.teeth import jaw_paths
from meibodesk.arrays import Array, lengths
from meibodesk.errors import MeiboDeskError
from meibodesk.formats.json_files import read_json
from meibodesk.formats.scans.files import read_labels, read_scan
from meibodesk.jaws.comparing.movement import Movement
from meibodesk.jaws.comparing.movements import UP, directions_at
from meibodesk.jaws.comparing.regions import Region
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.scan import Scan, transform
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import CompareScans, Predraw
from meibodesk.workflows.scans.fits import Comparison
from tests.support.lab import LEAD, finish
from tests.support.scan_variations import random_pose, scanned_again, with_teeth_moved
from tests.support.synthetic_jaws import save_scan, scan_editor

MAX_ERROR_MM = 0.2
TURN_DEGREES = 8
NOT_MEASURED = (np.nan, np.nan, False)


def true_shift(crown: Scan, motion: Array) -> Array:
    """Returns how far the centre of a crown's surface goes."""
    middle = np.average(crown.vertices[crown.faces].mean(axis=1), axis=0, weights=lengths(crown.face_vectors))
    return transform(motion, middle) - middle


def measured_shift(movement: Movement) -> Array:
    mesial, outward = directions_at(movement.tooth)
    return movement.mesial_mm * mesial + movement.outward_mm * outward + movement.extrusion_mm * UP


def errors_on(path: Path, seed: int, by_model: bool) -> list[tuple[float, float, bool]]:
    """Returns each tooth's error in millimetres and in degrees, or NaNs, and whether it was given a wrong number."""
    contents = read_scan(path)
    truth = read_labels(path, contents)
    scan = contents.scan
    labels = truth.labels(len(scan.vertices))
    moved, motions = with_teeth_moved(scan, labels, seed, degrees=TURN_DEGREES)
    later, later_labels = scanned_again(moved, labels, seed)

    with scratch_study() as study:
        folder = study.folder.parent / "scans"
        paths = [
            save_scan(folder / "a.ply", scan, None if by_model else labels),
            save_scan(folder / "b.ply", later.moved(random_pose(seed)), None if by_model else later_labels),
        ]
        finish(study, Import(paths, LEAD))
        finish(study, Predraw())
        region = Region.PALATE if truth.jaw is Jaw.UPPER else Region.GUM
        try:
            comparison = read_json(finish(study, CompareScans(2, 1, region=region)).path, Comparison)
        except MeiboDeskError as error:
            print(f"{path.name}: {error}")
            return [NOT_MEASURED] * len(motions)
        labelling = scan_editor(study, LEAD).annotation

    if comparison.fitted.poor:
        print(f"{path.name}: the fit is called poor")
    rows = []
    for movement in comparison.movements:
        if movement.distance_mm is None:
            continue
        true_tooth = np.bincount(labels[labelling.vertices_of(movement.tooth)]).argmax()
        shift = np.zeros(3)  # of a "crown" that is mostly gum
        if true_tooth in motions:
            shift = labelling.matrix[:3, :3] @ true_shift(scan.part(labels == true_tooth), motions[true_tooth])
        error = lengths(measured_shift(movement) - shift)
        rows.append((error, movement.turn_degrees - TURN_DEGREES, true_tooth != movement.tooth))
    return rows + [NOT_MEASURED] * (len(motions) - len(rows))


def main(split: str = "test", labels: str = "true") -> None:
    errors = [errors_on(path, seed, by_model=labels == "model") for seed, path in enumerate(jaw_paths(split))]
    millimetres, degrees, is_misnumbered = np.abs(np.concatenate(errors)).T
    is_measured = np.isfinite(millimetres)
    report(f"Teeth measured, of {len(millimetres)}", is_measured.sum())
    report("Of those, under a wrong number", is_misnumbered.sum())
    report("Mean error, mm", millimetres[is_measured].mean())
    report("Largest error, mm", millimetres[is_measured].max(), at_most=MAX_ERROR_MM)
    report(f"Errors over {MAX_ERROR_MM} mm", (millimetres[is_measured] > MAX_ERROR_MM).sum())
    report("Largest error of a turn, degrees", degrees[is_measured].max())


if __name__ == "__main__":
    main(*sys.argv[1:])
