"""Scores what MeiboDesk wrote against a data set's labels: `python -m benchmarks.scoring lids|teeth OUT REFERENCE`.

OUT is from `meibodesk analyze` or `meibodesk teeth`. This uses none of MeiboDesk's own code, so that a fault there
cannot hide itself. A file that is missing is an error, and never a case that is left out.
"""

import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray
from PIL import Image
from skimage.measure import label, regionprops
from sklearn.metrics import cohen_kappa_score, recall_score

GRADES = [0, 1, 2, 3]
MATCHING_IOU = 0.5

# What counts as one gland. Sizes are pixels of MGD-1K.
MIN_LONE_GLAND_AREA = 200
MAX_SPECK_AREA = 20
MAX_MEAN_WIDTH = 40
MAX_OUTLINE_OVER_LENGTH = 2.8  # a branch makes the outline much more than twice the length

MIN_LABEL_VERTICES = 20  # a label with fewer, in both the result and the reference, is not scored

FITTED_POINT_STRIDE = 8
MAX_FIT_ROUNDS = 200
SETTLED_MM = 0.001


def iou(first: NDArray, second: NDArray) -> float:
    """Returns the overlap of two masks over their union, or 0 if both are empty."""
    union = np.count_nonzero(first | second)
    return np.count_nonzero(first & second) / union if union else 0.0


def looks_like_one_gland(mask: NDArray) -> bool:
    """Says whether a mask is a single narrow piece, without a hole or a branch."""
    contours, _ = cv2.findContours(np.pad(mask, 1).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    match [contour for contour in contours if cv2.contourArea(contour) > MAX_SPECK_AREA]:
        case [outline]:
            length = scipy.spatial.distance.pdist(cv2.convexHull(outline).reshape(-1, 2)).max()
            is_unbranched = cv2.arcLength(outline, closed=True) <= MAX_OUTLINE_OVER_LENGTH * length
            return is_unbranched and np.count_nonzero(mask) <= MAX_MEAN_WIDTH * length
    return False


def lone_glands_found(numbers: NDArray, true_glands: NDArray) -> Iterator[bool]:
    """Yields, for each gland that stands alone in a one-class mask, whether one of the numbered glands matches it."""
    for piece in regionprops(label(true_glands, connectivity=1)):
        if piece.area < MIN_LONE_GLAND_AREA or not looks_like_one_gland(piece.image):
            continue
        touching, shared_areas = np.unique(numbers[piece.slice][piece.image], return_counts=True)
        yield any(
            shared / (piece.area + np.count_nonzero(numbers == number) - shared) >= MATCHING_IOU
            for number, shared in zip(touching, shared_areas, strict=True)
            if number
        )


def rows_by_stem(table: Path) -> dict[str, dict[str, str]]:
    """Reads a CSV table with the column `image`, and returns its rows by that file's stem."""
    lines = table.read_text("utf-8-sig").splitlines(keepends=True)
    return {Path(row["image"]).stem: row for row in csv.DictReader(lines)}


def mean_grade(row: dict[str, str]) -> float:
    """Returns the mean of the grades that MGD-1K's observers gave a lid, over all rounds, or else its one grade."""
    rounds = [int(grade) for column, grade in row.items() if column.startswith("observer") and grade]
    return fmean(rounds or [int(row["meiboscore"])])


def _mask(folder: Path, layer: str, stem: str) -> NDArray:
    with Image.open(folder / layer / f"{stem}.png") as image:
        return np.asarray(image)


def _score_outlines(out: Path, reference: Path, stems: list[str]) -> dict[str, float]:
    eyelid_ious = []
    gland_ious = []
    found = []
    counts = []
    gland_area = 0
    fused_area = 0
    for stem in stems:
        numbers = _mask(out, "glands", stem)
        true_glands = _mask(reference, "glands", stem) != 0
        eyelid_ious.append(iou(_mask(out, "eyelid", stem) != 0, _mask(reference, "eyelid", stem) != 0))
        gland_ious.append(iou(numbers != 0, true_glands))
        found += lone_glands_found(numbers, true_glands)
        glands = regionprops(numbers)
        counts.append(len(glands))
        gland_area += sum(gland.area for gland in glands)
        fused_area += sum(gland.area for gland in glands if not looks_like_one_gland(gland.image))
    return {
        "eyelid_iou": fmean(eyelid_ious),
        "gland_iou": fmean(gland_ious),
        "lone_gland_recall": fmean(found),
        "fused_share": fused_area / gland_area if gland_area else 1.0,
        "glands_per_lid": median(counts),
    }


def _atrophy_of_masks(out: Path, stem: str, row: dict[str, str]) -> float:
    """Returns the percent atrophy that a lid's masks give, and raises an error if its row says otherwise."""
    if not row["meiboscore"]:
        return 0.0
    percent = 100 * np.mean(_mask(out, "atrophy", stem)[_mask(out, "eyelid", stem) != 0] != 0)
    if abs(percent - float(row["atrophy_pct"])) > 0.5:
        raise ValueError(f"{stem}: its masks have {percent:.1f}% of atrophy, and its row {row['atrophy_pct']}%")
    return percent


def _score_grades(out: Path, true_rows: dict[str, dict[str, str]]) -> dict[str, float]:
    """A lid with no grade counts as having the one that is furthest from true."""
    rows = rows_by_stem(out / "images.csv")
    true = []
    measured = []
    suggested = []
    for stem, true_row in true_rows.items():
        true.append(int(true_row["meiboscore"]))
        furthest = GRADES[-1] if true[-1] < 2 else GRADES[0]
        measured.append(int(rows[stem]["meiboscore"] or furthest))
        suggested.append(int(rows[stem]["suggested_grade"] or measured[-1]))
    atrophy = [_atrophy_of_masks(out, stem, rows[stem]) for stem in true_rows]
    return {
        "meiboscore_accuracy": np.mean(np.equal(true, measured)),
        "meiboscore_kappa": cohen_kappa_score(true, measured, labels=GRADES, weights="quadratic"),
        "atrophy_spearman": scipy.stats.spearmanr(atrophy, list(map(mean_grade, true_rows.values()))).statistic,
        "suggested_kappa": cohen_kappa_score(true, suggested, labels=GRADES, weights="quadratic"),
        "suggested_balanced_accuracy": recall_score(true, suggested, labels=sorted(set(true)), average="macro"),
    }


def score_lids(out: Path, reference: Path) -> dict[str, float]:
    """Scores a mask layout against a split of MGD-1K."""
    true_rows = rows_by_stem(reference / "grades.csv")
    return {"images": len(true_rows)} | _score_outlines(out, reference, list(true_rows)) | _score_grades(out, true_rows)


def score_teeth(out: Path, reference: Path) -> dict[str, float]:
    """Scores each JSON file of labels against the reference's file of that name."""
    accuracies = []
    mean_ious = []
    teeth_right = []
    for path in reference.glob("*.json"):
        true, given = (np.array(json.loads(file.read_bytes())["labels"]) for file in (path, out / path.name))
        if len(true) != len(given):
            raise ValueError(f"{path.name}: the result has {len(given)} labels, and the reference {len(true)}")
        true_sizes, given_sizes = (np.bincount(labels, minlength=100) for labels in (true, given))
        scored = np.flatnonzero(np.maximum(true_sizes, given_sizes) >= MIN_LABEL_VERTICES)
        ious = {number: iou(true == number, given == number) for number in scored}
        accuracies.append(np.mean(true == given))
        mean_ious.append(fmean(ious.values()))
        teeth_right += [value >= MATCHING_IOU for number, value in ious.items() if number and true_sizes[number]]
    return {
        "scans": len(accuracies),
        "accuracy": fmean(accuracies),
        "mean_iou": fmean(mean_ious),
        "teeth_right": fmean(teeth_right),
    }


def surface_distance(points: NDArray, true_points: NDArray) -> float:
    """Returns the mean distance to the other cloud's nearest point, both ways, once the first is fitted rigidly."""
    true_tree = scipy.spatial.KDTree(true_points)
    moved = points + (true_points.mean(axis=0) - points.mean(axis=0))
    for _ in range(MAX_FIT_ROUNDS):
        fitted = moved[::FITTED_POINT_STRIDE]
        _, nearest = true_tree.query(fitted)
        middle = fitted.mean(axis=0)
        true_middle = true_points[nearest].mean(axis=0)
        turn, _ = scipy.spatial.transform.Rotation.align_vectors(true_points[nearest] - true_middle, fitted - middle)
        moved = true_middle + turn.apply(moved - middle)
        if np.allclose(moved[::FITTED_POINT_STRIDE], fitted, rtol=0, atol=SETTLED_MM):
            break
    from_result, _ = true_tree.query(moved)
    from_true, _ = scipy.spatial.KDTree(moved).query(true_points)
    return fmean([from_result.mean(), from_true.mean()])


def main(kind: str, out: str, reference: str) -> None:
    figures = {"lids": score_lids, "teeth": score_teeth}[kind](Path(out), Path(reference))
    for name, value in figures.items():
        print(f"{name:30}{round(value, 3):g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
