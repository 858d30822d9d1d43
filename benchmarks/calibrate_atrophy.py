"""Fits the atrophy rule to the observers' grades of MGD-1K's `train`, on the shipped model's own outlines.

It prints the best settings of `AtrophyRule`, and the share of glands that the ghost rule marks.
"""

from dataclasses import astuple, replace
from itertools import product

import numpy as np
from scipy.stats import spearmanr

from benchmarks.common import MGD1K, graded_lids, report
from meibodesk.formats.images import read_picture
from meibodesk.layers import Layer
from meibodesk.lids.grading import meiboscore
from meibodesk.lids.rules import CALIBRATED, AtrophyRule, derive_atrophy
from meibodesk.lids.statistics import quadratic_kappa
from meibodesk.models.lid_model import Drawing
from meibodesk.workflows.drawing import Drawer

# Narrower gaps would count the space between neighbours, and a larger least area would call real loss none.
SHAPES = list(product((0.02, 0.035), (0.05, 0.075, 0.1), (0.1, 0.2, 0.3)))
LEAST_AREAS = (0.04, 0.06, 0.08, 0.1, 0.12)


def shares(drawings: list[Drawing], rule: AtrophyRule) -> np.ndarray:
    derived = (derive_atrophy(drawing.annotation, drawing.lid, rule) for drawing in drawings)
    return np.array([lid.outline(Layer.ATROPHY).area / lid.eyelid.area for lid in derived])


def agreement(areas: np.ndarray, rows: list[dict[str, str]]) -> tuple[float, float]:
    """Kappa with the consensus grade, and Spearman's correlation with the observers' mean."""
    consensus = np.array([int(row["meiboscore"]) for row in rows])
    means = [np.mean([int(grade) for name, grade in row.items() if "observer" in name and grade]) for row in rows]
    return quadratic_kappa(np.array([meiboscore(100 * area) for area in areas]), consensus), spearmanr(areas, means)[0]


def drawn(split: str) -> tuple[list[Drawing], list[dict[str, str]]]:
    drawer, drawings, rows = Drawer.load("auto", None), [], []
    for row in graded_lids(split):
        drawing = drawer.draw(read_picture(MGD1K / split / "images" / row["image"]).pixels)
        if drawing.annotation.eyelid:
            drawings.append(replace(drawing, evidence=None))
            rows.append(row)
    return drawings, rows


if __name__ == "__main__":
    drawings, rows = drawn("train")
    tried = []
    for shape in SHAPES:
        areas = shares(drawings, AtrophyRule(*shape, least_area=0))
        tried += [(agreement(areas * (areas >= least), rows), (*shape, float(least))) for least in LEAST_AREAS]
    best = sorted(tried, key=lambda trial: -sum(trial[0]))[:8]
    for (kappa, spearman), settings in [*best, (agreement(shares(drawings, CALIBRATED), rows), astuple(CALIBRATED))]:
        print(f"kappa {kappa:.3f}  Spearman {spearman:.3f}  {AtrophyRule(*settings)}")
    report("Glands marked as ghosts (%)", 100 * np.mean([g.ghost for d in drawings for g in d.annotation.glands]))
